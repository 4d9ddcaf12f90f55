"""95% intervals for rates of rare events, which stay honest when none was seen."""

import math

import numpy as np
from scipy.special import betaincinv, gammaincinv

from postedit.intervals import Interval
from reports.stats.arrays import Floats

_TAIL = 0.025


def share(values: Floats) -> Interval:
    """The mean of yes-or-no values, with the interval of Clopper and Pearson (1934)."""
    yes = float(values.sum())
    no = len(values) - yes
    low = betaincinv(yes, no + 1, _TAIL) if yes else 0
    high = betaincinv(yes + 1, no, 1 - _TAIL) if no else 1
    return Interval(yes / len(values), float(low), float(high))


def rate(amounts: Floats, exposures: Floats, unseen: float, ceiling: float = math.inf) -> Interval | None:
    """All amounts over all exposures, with the gamma interval of Fay and Feuer (1997).

    The upper bound allows for one more event, as large as the largest seen or as `unseen`.
    """
    total, exposure = float(amounts.sum()), float(exposures.sum())
    if not exposure:
        return None
    residuals = amounts - total / exposure * exposures
    largest = max(float(amounts.max()), unseen)
    # Never less than one event's worth, or a few equal values would pass for certainty.
    variance = max(float(np.square(residuals).sum()), float(amounts.max()) ** 2)
    low = _gamma_quantile(total, variance, _TAIL) if total else 0
    high = _gamma_quantile(total + largest, variance + largest**2, 1 - _TAIL)
    return Interval(total / exposure, low / exposure, min(high / exposure, ceiling))


def _gamma_quantile(mean: float, variance: float, level: float) -> float:
    return float(gammaincinv(mean**2 / variance, level)) * variance / mean
