"""How well each feature set tells originals from translations (Wintner 2017, sections 3.1 to 3.4)."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from reports.stats.permutation import corrected_p_values
from reports.style import DISTINGUISHABLE, NOT_DISTINGUISHABLE, RISK, TOO_LITTLE_TEXT, svm
from reports.style.chunks import Counts
from reports.style.features import FEATURE_SETS, extract
from reports.style.sampling import CHUNK_TOKENS, Sample, Text, balanced_sample, too_little

ACROSS_DOMAINS = ("function_words", "character_trigrams", "pos_trigrams", "contextual_function_words")
_MOST_DOMAINS = 8
_MIN_TRAINING_CHUNKS = 4


@dataclass
class Feature:
    name: str
    lang: str
    category: str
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
    result = Evaluation(language, tokens, [Feature(name, language, FEATURE_SETS[name].hypothesis) for name in wanted])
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
    labels = svm.relabellings(sample, rng)
    by_chance = [svm.relabelled_accuracies({name: counts}, sample.groups, labels) for name, counts in features.items()]
    for feature, p_value in zip(result.features, corrected_p_values(np.column_stack(by_chance)), strict=True):
        feature.accuracy = float(svm.held_out_right({feature.name: features[feature.name]}, sample).mean())
        feature.p_value = float(p_value)
        feature.distinguishable = feature.p_value <= RISK and feature.accuracy > 0.5
        feature.verdict = DISTINGUISHABLE if feature.distinguishable else NOT_DISTINGUISHABLE
    result.cross_domain = list(_transfers({n: features[n] for n in names or ACROSS_DOMAINS if n in features}, sample))
    return result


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
