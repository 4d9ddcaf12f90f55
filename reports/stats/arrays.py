"""Arrays as the estimates take them."""

from collections.abc import Hashable, Iterable

import numpy as np
import polars as pl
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
    present = np.zeros(keys.max(initial=0) + 1, bool)  # several times as fast as sorting
    present[keys] = True
    found, places = np.flatnonzero(present), np.empty(len(present), np.int64)
    places[found] = np.arange(len(found))
    return found, places[keys]


def codes_of(ids: pl.Series) -> Codes:
    """The place of each among the different ones."""
    numbers = ids.to_numpy()
    return distinct(np.subtract(numbers, numbers.min(), dtype=np.int64))[1]


def paired(first: Codes, second: Codes) -> Codes:
    """Numbers the pairs that occur, in rising order."""
    return distinct(first * (second.max() + 1) + second)[1]


def examples(codes: Codes) -> Codes:
    """For each code, a place at which it stands. They count from 0 without gaps."""
    places = np.empty(codes.max() + 1, np.int64)
    places[codes] = np.arange(len(codes))
    return places


def varying(codes: Codes, values: Codes) -> NDArray[np.bool_]:
    """For each place, whether the values differ among those with its code."""
    some, differs = np.empty(codes.max() + 1, np.int64), np.zeros(codes.max() + 1, bool)
    some[codes] = values
    differs[codes[values != some[codes]]] = True
    return differs[codes]


def summed(codes: Codes, values: Floats, count: int = 0) -> Floats:
    """The sum of the values for each code, of which there are at least `count`."""
    return np.asarray(np.bincount(codes, values, count), np.float64)
