"""Predicts effort before the draw. A poor prediction costs segments, never validity."""

from typing import Self

import numpy as np
from msgspec import Struct

from broker.race.batches import BUCKETS, FEATURES, Array, Column, Offers

MEMORY_SEGMENTS = 3000

# Ridge penalties and shrinkage are in observations, as the features are scaled to a spread of about 1.
_FEATURE_PENALTY = 50.0
_ARM_PENALTY = 20.0
_GROUP_PENALTY = np.array([[3.0], [10.0]])  # translators differ more than documents


def features(offers: Offers, eligible: Array, trust: Array) -> Array:
    """By segment, arm and feature; arm 0 is no MT. `trust` weighs each engine as a stand-in for the post-edit."""
    rows, engines = eligible.shape
    others = eligible[:, None, :] & ~np.eye(engines, dtype=bool)
    present = eligible / eligible.sum(1, keepdims=True)
    rivals = np.maximum(eligible.sum(1, keepdims=True) - 1, 1)
    weights = eligible * trust
    distance = np.einsum("sab,sb->sa", offers.disagreement, weights)
    distance /= np.maximum(weights.sum(1, keepdims=True) - weights, 1e-9)
    length = np.log(offers.chars + 5)
    words = offers.words[:, None]
    capped_distance = np.minimum(distance, 1)

    # Each is centred and scaled by what is usual in public post-editing studies. Stored draws hold them in this order.
    of_segment = {
        "intercept, scaled to escape the penalty": np.full((rows, 1), 30),
        "disagreement of all outputs": ((distance * present).sum(1, keepdims=True) - 0.3) / 0.12,
        "length": (np.log(words + 1) - 2.7) / 0.6,
        "shortness": (1 / (words + 2) - 0.07) / 0.06,
    }
    nearest = np.where(others, offers.disagreement, capped_distance[:, :, None]).min(2)
    of_output = {
        "distance from the others": (capped_distance - 0.3) / 0.08,
        "distance from the nearest": (nearest - 0.2) / 0.13,
        "share of identical outputs": (others & (offers.disagreement == 0)).sum(2) / rivals / 0.25,
        "length beside the others": (length - (length * present).sum(1, keepdims=True)).clip(-0.5, 0.5) / 0.12,
        "length beside the source": (length - np.log(offers.source_chars[:, None] + 5)).clip(-1.5, 1.5) / 0.25,
    }
    table = np.zeros((rows, engines + 1, FEATURES))
    table[:, :, : len(of_segment)] = np.stack(list(of_segment.values()), 2)
    table[:, 1:, len(of_segment) :] = np.stack(list(of_output.values()), 2)
    return table


class Predictor(Struct):
    """Ridge regression on the features and the arm, plus a shrunken offset for the translator and the document."""

    gram: Array
    moments: Array
    group_sums: Array
    group_counts: Array

    @classmethod
    def new(cls) -> Self:
        return cls(np.zeros((FEATURES + 1,) * 2), np.zeros(FEATURES + 1), *np.zeros((2, 2, BUCKETS)))

    def admit(self, column: Column) -> None:
        self.gram, self.moments = column.blank(self.gram, 2), column.blank(self.moments)

    def fade(self, kept: float) -> None:
        self.gram, self.moments = self.gram * kept, self.moments * kept
        self.group_sums, self.group_counts = self.group_sums * kept, self.group_counts * kept

    def predict(self, table: Array, translator: Array, document: Array) -> Array:
        slopes, offsets = self._slopes(), self._offsets()
        groups = offsets[0, translator] + offsets[1, document]
        predictions: Array = table @ slopes[:FEATURES] + slopes[FEATURES:] + groups[:, None]
        return predictions

    def learn(self, shown: Array, arm: Array, translator: Array, document: Array, outcome: Array) -> Array:
        """Fit these segments too, and return their residuals."""
        if not len(outcome):
            return outcome
        self.fade(np.exp(-len(outcome) / MEMORY_SEGMENTS))
        design = np.hstack([shown, np.eye(len(self.moments) - FEATURES)[arm]])
        groups, earlier_moments = (translator, document), self.moments

        def fit() -> Array:
            offsets = self._offsets()
            adjusted: Array = outcome - offsets[0, translator] - offsets[1, document]
            self.moments = earlier_moments + design.T @ adjusted
            return adjusted

        # One round of backfitting: the slopes, each kind of offset, then the slopes again.
        self.gram = self.gram + design.T @ design
        fit()
        fitted = design @ self._slopes()
        for kind, other in ((0, 1), (1, 0)):
            unexplained = outcome - fitted - self._offsets()[other, groups[other]]
            self.group_sums[kind] += np.bincount(groups[kind], unexplained, BUCKETS)
            self.group_counts[kind] += np.bincount(groups[kind], minlength=BUCKETS)
        residuals: Array = fit() - fitted
        return residuals

    def _slopes(self) -> Array:
        penalty = np.full(len(self.moments), _ARM_PENALTY)
        penalty[:FEATURES] = _FEATURE_PENALTY
        return np.linalg.solve(self.gram + np.diag(penalty), self.moments)

    def _offsets(self) -> Array:
        offsets: Array = self.group_sums / (self.group_counts + _GROUP_PENALTY)
        return offsets
