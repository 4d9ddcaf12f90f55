"""Each engine's speed gain against no MT, as a ratio of total active time, with an always-valid interval.

The interval holds each ratio r for which the weighted sum of (no-MT score − r · engine's score) lies within the
normal-mixture boundary of Waudby-Smith et al., arXiv 2103.06476: Fieller's method, made sequential.
An arm with few observations has often met none of the rare long times, and so understates both its mean and its
variance. The variance is therefore half the arms' own, and half what the relative errors of all arms imply.
Times have no upper limit, so this bound is asymptotic, and is withheld until both arms have some observations.
"""

import math
from typing import Self

import numpy as np
from msgspec import Struct

from broker.race.batches import NO_ENGINE, Array, Draws, widened
from postedit.intervals import Interval

MIN_TIMED_SEGMENTS = 15
UNCONFIRMED_TIME = (0.5, 3.0)
"""An unconfirmed segment is taken to need between these multiples of its predicted time."""

_TUNING_SEGMENTS = 10
"""The boundary is tightest at about ten times this many observations of the rarer arm."""


class Speed(Struct):
    sums: Array
    """By case (worst for MT, as predicted, best for MT), term and engine.

    The terms are no MT's weighted score x, the engine's y, and xx, xy, yy: x − ry has the variance xx − 2r·xy + r²·yy.
    """
    precision: Array
    counts: Array
    """Of timed segments without MT and with the engine, where both could have been drawn."""

    @classmethod
    def new(cls) -> Self:
        return cls(np.zeros((3, 5, 0)), np.zeros(0), np.zeros((2, 0)))

    def widen(self) -> None:
        self.sums, self.precision, self.counts = widened(self.sums), widened(self.precision), widened(self.counts)

    def add(self, draws: Draws, seconds: Array) -> None:
        """Draws in which no MT was an arm. `seconds` is NaN for the unconfirmed."""
        no_mt, timed, share = draws.engine == NO_ENGINE, ~np.isnan(seconds), draws.no_mt_share
        weights = draws.eligible * pair_precision(share[:, None], (1 - share[:, None]) * draws.shares)
        predicted = np.where(no_mt, draws.no_mt_seconds, draws.seconds[np.arange(len(draws)), draws.engine])
        least, most = UNCONFIRMED_TIME
        cases = []
        for factor in (np.where(no_mt, least, most), 1.0, np.where(no_mt, most, least)):
            taken = np.where(timed, seconds, factor * predicted)
            x = weights * (draws.no_mt_seconds + no_mt * (taken - draws.no_mt_seconds) / share)[:, None]
            y = weights * draws.scores(draws.seconds, taken, 1 - share)
            pooled = weights * ((taken / predicted - 1)[:, None] * draws.seconds) ** 2
            cases.append(np.stack([x, y, x * x / 2, x * y / 2, (y * y + pooled) / 2]).sum(1))
        self.sums = self.sums + cases
        self.precision = self.precision + weights.sum(0)
        self.counts = self.counts + np.stack([draws.eligible & no_mt[:, None], draws.twins])[:, timed].sum(1)

    def gain(self, engine: int, risk: float) -> Interval | None:
        if self.counts[:, engine].min() < MIN_TIMED_SEGMENTS:
            return None
        limit = boundary(self.precision[engine], risk) ** 2
        worst, middle, best = self.sums[:, :, engine].tolist()
        lower, upper = _fieller(worst, limit), _fieller(best, limit)
        if lower is None or upper is None or min(middle[:2]) <= 0:
            return None
        ratio = middle[0] / middle[1]
        return Interval(ratio - 1, min(max(lower[0], 0), ratio) - 1, max(upper[1], ratio) - 1)

    def variance(self, engine: int) -> float:
        """Of one observation, as a fraction of the squared mean time. Needs an engine whose gain is known."""
        x, y, xx, xy, yy = self.sums[1, :, engine].tolist()
        return float((xx / x**2 - 2 * xy / (x * y) + yy / y**2) * self.precision[engine])


def pair_precision(one: Array | float, other: Array | float) -> Array:
    """What a segment tells about the difference of two arms with these chances, in observations."""
    return np.asarray(one * other / (one + other))


def boundary(precision: float, risk: float) -> float:
    """The two-sided limit, in standard errors."""
    spread = 1 + precision / _TUNING_SEGMENTS
    return math.sqrt(spread / (spread - 1) * math.log(spread / risk**2))


def _fieller(sums: list[float], limit: float) -> tuple[float, float] | None:
    """The roots of (x − ry)² = limit · variance, or None while the interval is unbounded."""
    x, y, xx, xy, yy = sums
    a, b, c = y * y - limit * yy, x * y - limit * xy, x * x - limit * xx
    if a <= 0 or y <= 0:
        return None
    root = math.sqrt(max(b * b - a * c, 0))
    return (b - root) / a, (b + root) / a
