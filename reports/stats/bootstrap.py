"""Intervals for any statistic of sums, by resampling segments (Efron 1979; Koehn 2004)."""

from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import NDArray

from postedit.intervals import Interval
from postedit.observations import Observation
from reports.stats.arrays import Floats, numbered

RESAMPLES = 1000
MIN_SEGMENTS = 20
"""Fewer are not resampled, as the intervals would be too narrow."""
_MAX_GROUPS = 2000
_SEED = 12345


def segment_numbers(work: Iterable[Observation]) -> NDArray[np.int64]:
    """Translations of one source get one number."""
    return numbered(row.source or (row.project, row.document, row.segment or row.mt) for row in work)


def resampled(statistic: Callable[[Floats], Floats], rows: Floats, segments: NDArray[np.int64]) -> Floats:
    """The statistic of the rows' sums, and after it that of each resample. Rows of one segment stay together.

    The seed is fixed, so a report reads the same each time, and two calls on the same segments are paired.
    """
    rng = np.random.default_rng(_SEED)
    count = int(segments.max()) + 1
    # Random groups of segments are as independent as the segments, and bound the work.
    groups = rng.permutation(count)[segments] % _MAX_GROUPS
    sums = np.column_stack([np.bincount(groups, column) for column in rows.T])
    picks = rng.integers(len(sums), size=(RESAMPLES if count >= MIN_SEGMENTS else 0, len(sums)))
    weights = np.vstack([np.ones(len(sums)), *(np.bincount(pick, minlength=len(sums)) for pick in picks)])
    with np.errstate(divide="ignore", invalid="ignore"):
        return statistic(weights @ sums)


def percentile_interval(values: Floats) -> Interval | None:
    """95%, from what `resampled` gives. None if the segments were too few, or the statistic is often undefined."""
    defined = np.isfinite(values)
    if len(values) == 1 or not defined[0] or defined.mean() < 0.975:
        return None
    low, high = np.quantile(values[1:][defined[1:]], [0.025, 0.975])
    return Interval(float(values[0]), float(low), float(high))
