"""Permutation tests of many statistics at once."""

import numpy as np

from reports.stats.arrays import Floats

PERMUTATIONS = 1999


def corrected_p_values(statistics: Floats) -> Floats:
    """Row 0 is what was seen and each other row a relabelling; larger is more extreme.

    Each statistic is set against the largest of all in each row (Westfall and Young 1993). That bounds the chance
    of any false finding, however the columns are correlated.
    """
    p_values: Floats = (statistics.max(axis=1)[:, None] >= statistics[0] - 1e-9).mean(axis=0)
    return p_values


def sign_flips(groups: int, rng: np.random.Generator) -> Floats:
    """A row of ones, then a row of random signs for each permutation."""
    return np.vstack([np.ones(groups), rng.choice([-1.0, 1.0], (PERMUTATIONS, groups))])
