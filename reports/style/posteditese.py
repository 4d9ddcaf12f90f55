"""Whether post-edited text differs from text translated from scratch (Daems, De Clercq and Macken 2017, section 5)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from postedit.intervals import Interval
from postedit.languages import base_language
from postedit.observations import Observation
from postedit.words import count_words
from reports.inputs.pairs import by_pair
from reports.stats.arrays import Floats
from reports.stats.permutation import corrected_p_values, sign_flips
from reports.style import DISTINGUISHABLE, NOT_DISTINGUISHABLE, RISK, TOO_LITTLE_TEXT, contrast
from reports.style.chunks import Chunks, ratio
from reports.style.corpus import Corpus, Ints
from reports.style.features import extract_all
from reports.style.lexicon import UnavailableError
from reports.style.matching import Match, matches, warnings
from reports.style.measures import MEASURES
from reports.style.sampling import cuts

TEXT_WORDS = 150
"""As long as Daems's texts."""
MIN_GROUPS = 10
"""Independent pairs of texts that a test needs."""
ENOUGH_GROUPS = 20
"""With fewer, finding no difference means only that there is too little text."""
MOST_TEXTS = 400
"""On each side. A larger job is sampled."""
VARIETY = "lexical_variety"
_FUNCTION_WORDS = 100


@dataclass
class Effect:
    name: str
    group: str
    from_scratch: float
    post_edited: float
    difference: Interval
    """Post-edited minus from scratch. The intervals of all features hold together."""
    effect_size: Interval | None
    """The difference in standard deviations between texts. None for a measure of a whole side."""
    p_value: float
    """Corrected for all features and the classifier."""
    distinguishable: bool
    information_gain: float | None = None
    gain_ratio: float | None = None
    chi_squared: float | None = None


@dataclass
class Classifier:
    accuracy: float
    """On single held-out texts."""
    pair_accuracy: float
    """When shown both texts of a held-out pair. This is what is tested."""
    p_value: float
    distinguishable: bool


@dataclass
class Comparison:
    corpus: str
    source_lang: str
    target_lang: str
    effort: str
    matched_segments: int
    warnings: list[str]
    verdict: str = TOO_LITTLE_TEXT
    distinguishable: bool = False
    p_value: float | None = None
    risk: float = RISK
    texts: int = 0
    """On each side."""
    independent_texts: int = 0
    features: list[Effect] = field(default_factory=list)
    classifier: Classifier | None = None
    skipped: list[dict[str, str]] = field(default_factory=list)


class TextPair(NamedTuple):
    scratch: list[Observation]
    post_edits: list[Observation]
    group: int
    """Pairs from the same two documents share one."""


def compare(observations: Sequence[Observation], corpus: str = "", seed: int = 0) -> list[Comparison]:
    """One comparison for each language pair and kind of post-editing."""
    results = []
    for pair, work in by_pair(observations).items():
        rng = np.random.default_rng(seed)
        found = matches(work, rng)
        results.append(result := Comparison(corpus, *pair, len(found), warnings(found)))
        texts = text_pairs(found, rng)
        result.texts, result.independent_texts = len(texts), len({text.group for text in texts})
        if result.independent_texts >= MIN_GROUPS:
            _test(result, texts, rng)
    return results


def text_pairs(found: Sequence[Match], rng: np.random.Generator) -> list[TextPair]:
    """Each text has one translation of each of its sources, by one engine and translator as far as can be."""
    units: dict[int, list[Match]] = {}
    for place, match in enumerate(found):
        units.setdefault(-1 - place if match.documents is None else match.documents, []).append(match)
    whole, texts = list(units.values()), list[tuple[list[Match], int]]()
    lengths = [list(map(_words, unit)) for unit in whole]
    for group, (start, end) in enumerate(pairwise(cuts(list(map(sum, lengths)), TEXT_WORDS))):
        bundle = [match for unit in whole[start:end] for match in unit]
        places = cuts([words for unit in lengths[start:end] for words in unit], TEXT_WORDS)
        texts += [(bundle[first:last], group) for first, last in pairwise(places)]
    chosen = [texts[place] for place in sorted(rng.permutation(len(texts))[:MOST_TEXTS])]
    return [
        TextPair(_one_each([m.scratch for m in text], rng), _one_each([m.post_edits for m in text], rng), group)
        for text, group in chosen
    ]


def _words(match: Match) -> int:
    """The mean over both sides, so that neither decides where a text ends."""
    return (
        sum(sum(count_words(row.target) for row in side) // len(side) for side in (match.scratch, match.post_edits))
        // 2
    )


def _one_each(versions: list[list[Observation]], rng: np.random.Generator) -> list[Observation]:
    makers = sorted({(row.engine or "", row.translator) for rows in versions for row in rows})
    preference = dict(zip(makers, rng.permutation(len(makers)).tolist(), strict=True))
    return [
        min(rows, key=lambda row: (preference[row.engine or "", row.translator], rng.random())) for rows in versions
    ]


def _test(result: Comparison, texts: list[TextPair], rng: np.random.Generator) -> None:
    sides = [text.scratch for text in texts] + [text.post_edits for text in texts]
    corpus = Corpus([row.target for side in sides for row in side], base_language(result.target_lang))
    bounds = np.cumsum([0, *map(len, sides)])
    chunks = Chunks(corpus, [corpus.sentences(np.arange(start, end)) for start, end in pairwise(bounds)], parse=True)
    measured = dict(_measures(chunks, result.skipped))
    values = np.column_stack(list(measured.values()))
    groups = np.unique([text.group for text in texts], return_inverse=True)[1]
    flips = sign_flips(result.independent_texts, rng)

    scratch, edited = np.split(values, 2)
    means = contrast.mean_differences(scratch, edited, groups, flips)
    counts = chunks.type_counts
    varieties = contrast.varieties(counts[: len(texts)], counts[len(texts) :], groups, flips)
    variety_gaps = varieties[1] - varieties[0]
    accuracy, pair_accuracies = _classified(chunks, values, groups, flips)
    statistics = np.column_stack([np.abs(ratio(variety_gaps, variety_gaps.std())), np.abs(means.t),
                                  ratio(pair_accuracies - 0.5, pair_accuracies.std())])  # fmt: skip
    variety_p, *p_values, classifier_p = corrected_p_values(statistics).tolist()
    critical = np.quantile(statistics.max(axis=1), 1 - RISK, method="higher")

    def interval(estimate: float, error: float, unit: float = 1) -> Interval:
        return Interval(*(float(estimate + side * critical * error) / unit for side in (0, -1, 1)))

    gap, whole = interval(variety_gaps[0], variety_gaps.std()), (float(varieties[0][0]), float(varieties[1][0]))
    result.features = [Effect(VARIETY, "lexical", *whole, gap, None, variety_p, variety_p <= RISK)]
    for name, *two, estimate, error, p_value in zip(measured, scratch.T, edited.T, *means[:2], p_values, strict=True):
        spread = float(np.sqrt(np.var(two, axis=1, ddof=1).mean()).round(12))
        result.features.append(
            Effect(
                name,
                MEASURES[name].group or MEASURES[name].hypothesis,
                float(two[0].mean()),
                float(two[1].mean()),
                interval(estimate, error),
                interval(estimate, error, spread) if spread else None,
                p_value,
                p_value <= RISK,
                *contrast.informativeness(*two),
            )
        )
    result.classifier = Classifier(accuracy, float(pair_accuracies[0]), classifier_p, classifier_p <= RISK)
    result.p_value = min(variety_p, *p_values, classifier_p)
    result.distinguishable = result.p_value <= RISK
    if result.distinguishable or result.independent_texts >= ENOUGH_GROUPS:
        result.verdict = DISTINGUISHABLE if result.distinguishable else NOT_DISTINGUISHABLE


def _measures(chunks: Chunks, skipped: list[dict[str, str]]) -> Iterator[tuple[str, Floats]]:
    for name, measure in MEASURES.items():
        try:
            yield name, measure.of(chunks)
        except UnavailableError as error:
            skipped.append({"name": name, "reason": str(error)})


def _classified(chunks: Chunks, values: Floats, groups: Ints, flips: Floats) -> tuple[float, Floats]:
    """The classifier may also choose from the commonest function words."""
    rates = extract_all(chunks, ["function_words"])["function_words"].matrix
    common = rates[:, np.argsort(-rates.sum(axis=0), kind="stable")[:_FUNCTION_WORDS]].toarray()
    scratch, edited = np.split(np.hstack([values, common]), 2)
    return contrast.held_out_accuracies(scratch, edited, groups, flips)
