"""Arrays as the estimates take them."""

from collections.abc import Hashable, Iterable

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


def numbered(keys: Iterable[Hashable]) -> NDArray[np.int64]:
    """Equal keys get equal numbers, from 0."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int64)
