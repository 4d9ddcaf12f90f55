"""A linear support vector machine on feature sets, its cross-validation, and a quick test against chance."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from sklearn.svm import SVC

from reports.stats.arrays import Floats
from reports.stats.permutation import PERMUTATIONS, sign_flips
from reports.style.chunks import Counts, Flags, ratio
from reports.style.corpus import Ints
from reports.style.features import FEATURE_SETS
from reports.style.sampling import Sample

FOLDS = 10


class Scaling(NamedTuple):
    """The columns that a classifier takes from one feature set, learnt from its training chunks alone."""

    columns: Ints
    centre: Floats
    factor: Floats

    @classmethod
    def of(cls, name: str, counts: Counts, training: Flags) -> "Scaling":
        rows = counts.matrix[training]
        totals = abs(rows).sum(axis=0)
        used = np.flatnonzero(totals)
        columns = used[np.argsort(-totals[used], kind="stable")[: FEATURE_SETS[name].most]]
        values = rows[:, columns].toarray()
        spread = values.std(axis=0).round(12)
        # Rare features vary by chance more than by style, so they are not blown up to the size of the frequent.
        factor = ratio(spread > 0, spread + (np.median(spread) if len(columns) else 0))
        return cls(columns, values.mean(axis=0), ratio(factor, np.sqrt(np.sum((spread * factor) ** 2))))

    def apply(self, counts: Counts) -> Floats:
        values: Floats = (counts.matrix[:, self.columns].toarray() - self.centre) * self.factor
        return values


class Machine(NamedTuple):
    scalings: dict[str, Scaling]
    weights: Floats
    bias: float
    scores: Floats
    """Of all chunks, trained on or not. Above 0 is the second label."""


def scaled(features: Mapping[str, Counts], training: Flags) -> tuple[dict[str, Scaling], Floats]:
    scalings = {name: Scaling.of(name, counts, training) for name, counts in features.items()}
    return scalings, np.hstack([scalings[name].apply(counts) for name, counts in features.items()])


def train(features: Mapping[str, Counts], sides: Ints, training: Flags) -> Machine:
    scalings, values = scaled(features, training)
    known = values[training]
    machine = SVC(kernel="precomputed", class_weight="balanced").fit(known @ known.T, sides[training])
    weights, bias = machine.dual_coef_[0] @ known[machine.support_], float(machine.intercept_[0])
    return Machine(scalings, weights, bias, values @ weights + bias)


def folds_of(sample: Sample) -> Ints:
    """Whole groups are dealt out in turn, label by label and domain by domain."""
    order = sorted(range(len(sample.sides)), key=lambda chunk: (sample.sides[chunk], sample.domains[chunk]))
    turns = {group: turn for turn, group in enumerate(dict.fromkeys(sample.groups[order]))}
    fewest = min(len(set(sample.groups[sample.sides == side])) for side in (0, 1))
    return np.array([turns[group] % min(FOLDS, fewest) for group in sample.groups])


def held_out_right(features: Mapping[str, Counts], sample: Sample) -> Flags:
    """Whether each chunk is classed rightly by a machine that has seen none of its documents."""
    folds, scores = folds_of(sample), np.zeros(len(sample.sides))
    for fold in np.unique(folds):
        scores[folds == fold] = train(features, sample.sides, folds != fold).scores[folds == fold]
    right: Flags = (scores > 0) == sample.sides
    return right


def relabellings(sample: Sample, rng: np.random.Generator) -> Floats:
    """Labels as ±1, the true ones first. Groups trade labels within their domain; one with both may swap its own."""
    signs, groups = 2.0 * sample.sides - 1, sample.groups
    kinds = np.bincount(groups, signs) / np.bincount(groups)
    pure, flips = np.abs(kinds) == 1, sign_flips(len(kinds), rng)
    domains = np.array(sample.domains)[np.unique(groups, return_index=True)[1]]
    for domain in np.unique(domains):
        alike = pure & (domains == domain)
        flips[1:, alike] = rng.permuted(np.tile(kinds[alike], (PERMUTATIONS, 1)), axis=1) * kinds[alike]
    labels: Floats = flips[:, groups] * signs
    return labels


def relabelled_accuracies(features: Mapping[str, Counts], groups: Ints, labels: Floats) -> Floats:
    """The balanced accuracy under each row of labels, leaving out one group at a time.

    This uses the least-squares form of the machine, whose held-out scores are linear in the labels. So one
    inverse of the kernel serves for every relabelling. Nothing that goes into the kernel has seen a label.
    """
    values = scaled(features, np.ones(len(groups), bool))[1]
    inverse = np.linalg.inv(values @ values.T + np.eye(len(groups)))
    centred = labels - labels.mean(axis=1, keepdims=True)
    residuals = centred @ inverse
    for group in np.unique(groups):
        own = np.flatnonzero(groups == group)
        residuals[:, own] = residuals[:, own] @ np.linalg.inv(inverse[np.ix_(own, own)])
    right = (centred - residuals) * labels > 1e-9
    recalls = [ratio((right & side).sum(axis=1), side.sum(axis=1)) for side in (labels > 0, labels < 0)]
    return (recalls[0] + recalls[1]) / 2
