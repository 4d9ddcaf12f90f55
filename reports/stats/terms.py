"""The terms of a regression, and the sums over them that a fit needs. The design matrix itself is never built."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from reports.stats.arrays import Codes, Floats, distinct, summed

Matrix = Any
"""An array, which is sparse if most of it would be zeros."""

_MOST_EMPTY = 8
"""Up to this many places for each value, whole arrays multiply faster than sparse ones."""
_SMALL_MATRIX = 50_000


class Terms:
    """An effect for each value of each factor, and last a slope on the logarithm of length.

    Rows with the same values have one pattern, and a cell is the rows of one pattern in one text. Most sums need only
    `moments`, and so cost as much as there are cells.
    """

    def __init__(self, factors: Sequence[Codes], text: Codes, length: Floats) -> None:
        sizes = [int(factor.max()) + 1 for factor in factors]
        self.count, self.texts = sum(sizes) + 1, int(text.max()) + 1
        self.length = length
        patterns, self._pattern = distinct(np.ravel_multi_index(tuple(factors), sizes))
        places = np.array(np.unravel_index(patterns, sizes)) + np.cumsum([0, *sizes[:-1]])[:, None]
        owners = np.tile(np.arange(len(patterns)), len(sizes))
        self._patterns = tabulated(owners, places.ravel(), np.ones(places.size), (len(patterns), self.count))
        cells, self.cell = distinct(text * len(patterns) + self._pattern)
        self.cell_text, self._cell_pattern = np.divmod(cells, len(patterns))
        self._cell_places = np.vstack([places[:, self._cell_pattern], np.full(len(cells), self.count - 1)])

    def of_cells(self, effects: Floats) -> Floats:
        """The sum of each cell's effects, without that of length."""
        return np.asarray(self._patterns @ effects)[self._cell_pattern]

    def moments(self, weights: Floats) -> Floats:
        """Three rows: each cell's sum of the weights, of the weights times length, and times length squared."""
        by_length = weights * self.length
        return np.array([summed(self.cell, each) for each in (weights, by_length, by_length * self.length)])

    def totals(self, moments: Floats) -> Floats:
        """The weighted sum of each term."""
        return self._by_term(summed(self._cell_pattern, moments[0]), moments[1].sum())

    def products(self, moments: Floats) -> Floats:
        """The weighted sum of each term times each other."""
        sizes, lengths = (summed(self._cell_pattern, each) for each in moments[:2])
        products = whole(self._patterns.T @ scaled(self._patterns, sizes))
        products[-1] = products[:, -1] = self._by_term(lengths, moments[2].sum())
        return products

    def by_text(self, moments: Floats) -> Matrix:
        """The weighted sum of each term, with a row for each text."""
        terms = len(self._cell_places)
        values = np.concatenate([moments[0]] * (terms - 1) + [moments[1]])
        return tabulated(np.tile(self.cell_text, terms), self._cell_places.ravel(), values, (self.texts, self.count))

    def by_cluster(self, clusters: Codes, count: int, weights: Floats, rows: Codes | slice = np.s_[:]) -> Floats:
        """The weighted sum of each term in these rows, with a column for each of so many clusters."""
        by_pattern = tabulated(self._pattern[rows], clusters, weights, (self._patterns.shape[0], count))
        return self._by_term(by_pattern, summed(clusters, weights * self.length[rows], count))

    def _by_term(self, by_pattern: Matrix, of_length: Floats | float) -> Floats:
        sums = whole(self._patterns.T @ by_pattern)
        sums[-1] = of_length
        return sums


class Factor:
    """A matrix with a row for each text, by which many others are multiplied.

    Most texts have every translator, say, but one document. So it is sparse or not column by column.
    """

    def __init__(self, matrix: Matrix) -> None:
        self._width, self._parts = matrix.shape[1], list[tuple[Any, Matrix]]([(np.s_[:], matrix)])
        if isinstance(matrix, np.ndarray) and matrix.size > _SMALL_MATRIX:
            rare = np.count_nonzero(matrix, 0) * _MOST_EMPTY**2 < len(matrix)
            if rare.any():
                self._parts = [
                    (~rare, np.ascontiguousarray(matrix[:, ~rare])),
                    (rare, sparse.csc_array(matrix[:, rare])),
                ]

    def products(self, other: Matrix) -> Floats:
        """Of each of its columns, in a row, with each of the other's."""
        products = np.empty((self._width, other.shape[1]))
        for columns, part in self._parts:
            products[columns] = whole(other.T @ part).T
        return products


def tabulated(rows: Codes, columns: Codes, values: Floats, shape: tuple[int, int]) -> Matrix:
    """The sum of the values at each place."""
    if (size := shape[0] * shape[1]) > _MOST_EMPTY * len(values) + _SMALL_MATRIX:
        return sparse.csr_array((values, (rows, columns)), shape)
    return summed(rows * shape[1] + columns, values, size).reshape(shape)


def scaled(matrix: Matrix, factors: Floats) -> Matrix:
    """Each row times its factor."""
    return matrix * factors[:, None] if isinstance(matrix, np.ndarray) else sparse.diags_array(factors) @ matrix


def whole(matrix: Matrix) -> Floats:
    return matrix if isinstance(matrix, np.ndarray) else np.asarray(matrix.toarray())
