"""Rank correlation that can be resampled."""

import numpy as np
from numpy.typing import NDArray

from reports.stats.arrays import Floats
from reports.stats.bootstrap import resampled


def ranks(values: Floats) -> Floats:
    """From -0.5 to 0.5. Ties share their mean rank."""
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(counts) - counts / 2)[which] / len(values) - 0.5)


def ranks_within(values: Floats, groups: NDArray[np.int64]) -> Floats:
    result = np.empty(len(values))
    for rows in np.split(np.argsort(groups, kind="stable"), np.cumsum(np.bincount(groups))[:-1]):
        result[rows] = ranks(values[rows])
    return result


def correlations(x: Floats, y: Floats, segments: NDArray[np.int64]) -> Floats:
    """Pearson's, as `resampled` gives it. On ranks, that is Spearman's."""

    def from_sums(sums: Floats) -> Floats:
        mean_x, mean_y, xx, yy, xy = (sums[:, 1:] / sums[:, :1]).T
        return np.asarray((xy - mean_x * mean_y) / np.sqrt((xx - mean_x**2) * (yy - mean_y**2)))

    return resampled(from_sums, np.column_stack([np.ones(len(x)), x, y, x * x, y * y, x * y]), segments)
