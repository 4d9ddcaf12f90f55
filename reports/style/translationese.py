"""How well each feature set tells originals from translations (Wintner 2017, sections 3.1 to 3.4)."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from reports.stats.permutation import corrected_p_values
from reports.style import DISTINGUISHABLE, NOT_DISTINGUISHABLE, RISK, TOO_LITTLE_TEXT, svm
from reports.style.chunks import Counts
from reports.style.features import FEATURE_SETS, WITH_TOPIC, extract
from reports.style.sampling import CHUNK_TOKENS, MIN_GROUPS, Sample, Text, balanced_sample, too_little

ACROSS_DOMAINS = ("function_words", "character_trigrams", "pos_trigrams", "contextual_function_words")
_MOST_DOMAINS = 8
_MIN_TRAINING_CHUNKS = 4
_SUGGESTIVE = 0.75
"""An accuracy that only a lack of text can leave in doubt."""


@dataclass
class Feature:
    name: str
    lang: str
    category: str
    carries_topic: bool
    accuracy: float | None = None
    p_value: float | None = None
    """Corrected for the number of feature sets."""
    distinguishable: bool = False
    verdict: str = TOO_LITTLE_TEXT


@dataclass
class Transfer:
    feature: str
    train: str | None
    """None is all the other domains."""
    test: str
    training_chunks: int
    test_chunks: int
    accuracy: float


@dataclass
class Evaluation:
    lang: str
    chunk_tokens: int
    features: list[Feature]
    """Those that carry no topic come first."""
    headline: str = "There is too little text to tell."
    chunks: dict[str, int] = field(default_factory=dict)
    """By label."""
    risk: float = RISK
    cross_domain: list[Transfer] = field(default_factory=list)
    skipped: list[dict[str, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def evaluate(
    texts: Sequence[Text], language: str, names: Sequence[str] = (), tokens: int = CHUNK_TOKENS, seed: int = 0
) -> Evaluation:
    """With no names, every feature set."""
    rng, wanted = np.random.default_rng(seed), list(names or FEATURE_SETS)
    sample = balanced_sample(texts, language, tokens, rng)
    wanted.sort(key=lambda name: (name in WITH_TOPIC, name != "function_words"))
    result = Evaluation(
        language, tokens, [Feature(n, language, FEATURE_SETS[n].hypothesis, n in WITH_TOPIC) for n in wanted]
    )
    if sample:
        result.chunks, result.notes = dict(Counter(sample.labels[side] for side in sample.sides)), sample.notes
    if not sample or not sample.has_enough():
        result.notes.append(too_little(tokens))
        return result
    features, skipped = extract(sample.chunks, wanted)
    result.features = [feature for feature in result.features if feature.name in features]
    result.skipped = [{"name": name, "reason": reason} for name, reason in skipped.items()]
    if not features:
        return result
    labels, too_few = svm.relabellings(sample, rng), sample.effective_groups() < MIN_GROUPS
    by_chance = [svm.relabelled_accuracies({name: counts}, sample.groups, labels) for name, counts in features.items()]
    for feature, p_value in zip(result.features, corrected_p_values(np.column_stack(by_chance)), strict=True):
        feature.accuracy = float(svm.held_out_right({feature.name: features[feature.name]}, sample).mean())
        feature.p_value = float(p_value)
        feature.distinguishable = feature.p_value <= RISK and feature.accuracy > 0.5 and not too_few
        in_doubt = too_few or feature.accuracy >= _SUGGESTIVE
        feature.verdict = (
            DISTINGUISHABLE if feature.distinguishable else TOO_LITTLE_TEXT if in_doubt else NOT_DISTINGUISHABLE
        )
    if any(feature.verdict == TOO_LITTLE_TEXT for feature in result.features):
        result.notes.append(
            f"Chunks of one document count as one, so a label has the weight of only {sample.effective_groups():.0f} "
            "documents, and a high accuracy can be chance. Add text from more documents."
        )
    result.headline = _headline(result.features)
    result.cross_domain = list(_transfers({n: features[n] for n in names or ACROSS_DOMAINS if n in features}, sample))
    return result


def _headline(features: Sequence[Feature]) -> str:
    shown = [feature for feature in features if feature.distinguishable]
    if of_style := [feature for feature in shown if not feature.carries_topic]:
        first = of_style[0]
        return f"The labels differ in style: {first.name}, which carries no topic, is {first.accuracy:.1%} accurate."
    if any(feature.verdict == TOO_LITTLE_TEXT for feature in features):
        return "There is too little text to tell whether the labels differ in style."
    if shown:
        return "Only features that carry topic tell the labels apart, so the difference may be one of subject."
    return "No feature set tells the labels apart."


def _transfers(features: Mapping[str, Counts], sample: Sample) -> Iterator[Transfer]:
    """From each domain to each other, and from all others to each."""
    domains = np.array(sample.domains)
    largest = [domain for domain, _ in Counter(sample.domains).most_common(_MOST_DOMAINS) if domain]
    routes: list[tuple[str | None, str]] = [(train, test) for train in largest for test in largest if train != test]
    routes += [(None, test) for test in largest if len(largest) > 2]
    for name, counts in features.items():
        for train, test in routes:
            tested = domains == test
            training = (domains == train if train else ~tested) & ~np.isin(sample.groups, sample.groups[tested])
            if training.sum() >= _MIN_TRAINING_CHUNKS and len(set(sample.sides[training])) == 2:
                right = (svm.train({name: counts}, sample.sides, training).scores > 0) == sample.sides
                yield Transfer(name, train, test, int(training.sum()), int(tested.sum()), float(right[tested].mean()))
