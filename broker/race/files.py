"""Whether what the race has found holds for the whole job, given that engines differ from file to file.

A pair's difference in each file is taken to be normal about a common mean, with a spread that is learnt from the
files so far. Work that is still to come is in files of which nothing is known.
"""

from statistics import NormalDist
from typing import Self

import numpy as np
from msgspec import Struct

from broker.race.batches import Array, Column, Entries, slices
from broker.race.comparison import Bets, Scale

GROUPS = 24
"""Files are dealt into groups, so that the state has a fixed size. Many small jobs then make a few large samples."""

_SPREADS = np.array([0.1, 0.35, 0.7, 1.4, 2.5])[:, None, None]
"""Equally likely beforehand, in units of the spread of engines' means. Real files reach the fourth."""


class ByFile(Struct):
    """Over the whole trial, by group of files."""

    segments: Array
    precision: Array
    differences: Array

    @classmethod
    def new(cls, engines: int) -> Self:
        return cls(np.zeros(GROUPS), *np.zeros((2, GROUPS, engines, engines)))

    def admit(self, column: Column) -> None:
        self.precision, self.differences = column.blank(self.precision, 2), column.blank(self.differences, 2)

    def add(self, entries: Entries, bets: Bets, sign: int = 1) -> None:
        groups = sign * np.eye(GROUPS)[:, entries.file % GROUPS]
        self.segments = self.segments + groups @ entries.measured
        groups *= bets.confirmed
        for rows, part in zip(slices(*bets.eligible.shape), bets.parts(), strict=True):
            precision = part.precisions()
            self.precision = self.precision + np.tensordot(groups[:, rows], precision, 1)
            self.differences = self.differences + np.tensordot(groups[:, rows], precision * part.differences(), 1)

    def doubts(
        self, engine: int, rivals: list[int], scale: Scale, variance: float, segments_left: float, files_left: int
    ) -> dict[int, float]:
        """For each rival, the probability that it is better than the engine by more than the margin over all work."""
        rivals = [rival for rival in rivals if self.precision[:, engine, rival].sum() > 0.1]
        if not rivals:
            return {}
        # By spread, group and rival.
        precision = self.precision[:, engine, rivals].clip(min=1e-9)
        seen, spreads = precision > 1e-6, (_SPREADS * scale.spread) ** 2
        means = seen * self.differences[:, engine, rivals] / precision
        weights = seen / (variance / precision + spreads)
        common_variance = 1 / weights.sum(1, keepdims=True)
        common = (weights * means).sum(1, keepdims=True) * common_variance
        misfit = weights * (means - common) ** 2 - np.log(np.where(seen, weights, 1))
        fit = (np.log(common_variance).sum((1, 2)) - misfit.sum((1, 2))) / 2  # the restricted log likelihood
        likelihood = np.exp(fit - fit.max())

        total = self.segments.sum() + segments_left
        done, left = self.segments[:, None] / total, segments_left / total
        borrowed = 1 - spreads * weights
        on_common = (done * borrowed).sum(1) + left
        mean = (done * (1 - borrowed) * means).sum(1) + on_common * common[:, 0]
        unexplained = (done**2 * borrowed).sum(1) + left**2 / max(files_left, 1)
        error = np.sqrt(spreads[:, 0] * unexplained + on_common**2 * common_variance[:, 0])
        chances = np.vectorize(NormalDist().cdf)((mean - scale.margin) / error)
        return dict(zip(rivals, (likelihood @ chances / likelihood.sum()).tolist(), strict=True))
