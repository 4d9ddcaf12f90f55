"""Arrays as the estimates take them."""

from collections.abc import Hashable, Iterable

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Codes = NDArray[np.int64]


def numbered(keys: Iterable[Hashable]) -> Codes:
    """Equal keys get equal numbers, from 0."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int64)


def distinct(keys: Codes) -> tuple[Codes, Codes]:
    """The different keys in rising order, and each key's place among them. No key is negative."""
    if keys.max(initial=0) > 8 * len(keys):
        return np.unique(keys, return_inverse=True)
    present = np.bincount(keys) > 0  # several times as fast as sorting
    return np.flatnonzero(present), (present.cumsum() - 1)[keys]


def summed(codes: Codes, values: Floats, count: int = 0) -> Floats:
    """The sum of the values for each code, of which there are at least `count`."""
    return np.asarray(np.bincount(codes, values, count), np.float64)
