"""Differences between arms with a fixed effect for each translator and text. docs/method.md gives the reasons.

Ratios come from Poisson pseudo-likelihood, whose fitted totals equal the observed ones in every arm, translator and
text: so it compares total time, where a regression on logarithms would compare typical segments.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import stdtrit

Floats = NDArray[np.floating]
Codes = NDArray[np.int64]

_FEW_CLUSTERS = 60
"""Up to here, the bias and degrees of freedom of a clustered variance are worked out exactly."""
_LEAST_KEPT, _LEAST_FREEDOM = 0.05, 1.3
"""The fit must leave this share of the differences between blocks, and more than one of them, to judge chance by."""
_ALLOWANCE = 1.07
"""Times are heavy-tailed, so bare intervals on them can miss a little more often than they say. This widens them."""
_UNSEEN_VALUE = 0.25
"""A small sample of fractions may be all zero by luck, so its variance allows for one more value of this size."""


class Spread(NamedTuple):
    error: float
    degrees_of_freedom: float

    def reach(self, tail: float) -> float:
        return -float(stdtrit(self.degrees_of_freedom, tail)) * self.error


class Difference(NamedTuple):
    """One arm minus another; for a ratio, its logarithm."""

    estimate: float
    independent: Spread | None
    """If segments are independent of each other. None if there are too few to tell."""
    clustered: list[Spread]
    """One for each way in which segments hang together."""
    support: float
    """About how many segments of the thinner arm the estimate rests on."""
    slack: tuple[float, float] = 0, 0
    """How far below and above the estimate the missing values could put it."""

    def reach(self, tail: float) -> float:
        """How far off a bound lies that is passed this often. Clusters can agree by luck, so the widest counts."""
        return max(spread.reach(tail) for spread in (self.independent, *self.clustered) if spread)

    def reversed(self) -> "Difference":
        return self._replace(estimate=-self.estimate, slack=self.slack[::-1])


class Clustering(NamedTuple):
    """Rows that may hang together. A cell is the rows that share a cluster and a text."""

    clusters: Codes
    cells: Codes
    cell_clusters: Codes
    cell_texts: Codes

    @classmethod
    def of(cls, clusters: Codes, text: Codes) -> "Clustering":
        texts = text.max() + 1
        keys, cells = np.unique(clusters * texts + text, return_inverse=True)
        return cls(clusters, cells, keys // texts, keys % texts)


class Fit:
    """Codes count from 0 without gaps. The texts are absorbed, so the cost is linear however many there are."""

    def __init__(
        self,
        values: Floats,
        arm: Codes,
        factors: Sequence[Codes],
        text: Codes,
        words: Floats,
        weights: Floats,
        *,
        ratio: bool,
    ) -> None:
        """`factors` are the translator, and whatever else has an effect for each of a few values."""
        rows, columns = len(values), [arm, *factors, np.zeros_like(arm)]
        starts = np.cumsum([0, *(column.max() + 1 for column in columns)])
        length = np.log(np.maximum(words, 1))
        length -= length.mean()
        cells = np.column_stack([np.ones((rows, len(columns) - 1)), length]).ravel()
        places = (np.column_stack(columns) + starts[:-1]).ravel()
        self._design = sparse.csr_array((cells, places, len(columns) * np.arange(rows + 1)), shape=(rows, starts[-1]))
        self._arm, self._text, self._ratio = arm, text, ratio
        if ratio:
            self._fit_ratios(values, length, weights)
        else:
            self._weigh(weights)
            self._effects = self._inverse @ (self._design.T @ (weights * self._within(values)))
            self._residuals = self._within(values - self._design @ self._effects)

    def difference(
        self,
        one: int,
        other: int,
        segments: Clustering,
        wider: Sequence[Clustering] = (),
        blocks: Sequence[Codes] = (),
        untimed: float = 0,
    ) -> Difference | None:
        """None if the two arms cannot be told from their translators or texts, or from the luck of these `blocks`.

        `untimed` is the share by which more of the first arm's values are missing than of the other's.
        """
        contrast = np.zeros(len(self._effects))
        contrast[[one, other]] = 1, -1
        scaled = contrast * self._scale
        if np.linalg.norm(self._unknowable.T @ scaled) > 1e-5 * np.linalg.norm(scaled):
            return None
        influence = self._weights * self._within(self._design @ (self._inverse @ contrast))
        spreads = [self._block_spread(influence, each) for each in blocks]
        if not all(spreads):
            return None
        for each in wider:
            if each.clusters.max() >= _FEW_CLUSTERS:
                spreads.append(self._spread(influence, each))
            elif spread := self._exact_spread(influence, each.clusters):
                spreads.append(spread._replace(degrees_of_freedom=max(spread.degrees_of_freedom, 2)))
        support = min(1 / float(np.square(influence[self._arm == arm]).sum()) for arm in (one, other))
        estimate, independent = float(contrast @ self._effects), self._spread(influence, segments)
        slack = (
            self._trimmed(-influence, other, untimed) if untimed > 0 else self._trimmed(influence, one, -untimed)[::-1]
        )
        return Difference(estimate, independent, list(filter(None, spreads)), support, slack)

    def _trimmed(self, influence: Floats, arm: int, share: float) -> tuple[float, float]:
        """How far the log of an arm's total would rise without this share of its lowest values, or fall without its
        highest. Leaving them out matches it to an arm that lost such values (Lee's bounds), here to first order.
        """
        own = np.flatnonzero(self._arm == arm)
        count = min(round(share * len(own)), len(own) - 1)
        if not count:
            return 0, 0
        leverage = (self._weights / self._text_weights[self._text])[own].clip(0, 0.5)
        pulls = influence[own] * self._residuals[own] / (1 - leverage)
        ranked = np.argsort(pulls)
        lowest, highest = (
            pulls[gone].sum() / max(1 - np.abs(influence[own[gone]]).sum(), 0.01)
            for gone in (ranked[:count], ranked[-count:])
        )
        return math.log1p(max(-lowest, 0)), -math.log1p(-min(max(highest, 0), 0.99))

    def _fit_ratios(self, values: Floats, length: Floats, weights: Floats) -> None:
        values = np.maximum(values / values.mean(), 1e-6)  # a text with only zeros would have no finite effect
        totals = np.bincount(self._text, weights * values)
        self._effects = np.zeros(self._design.shape[1])
        for _ in range(60):
            expected = np.exp(self._design @ self._effects + length)
            expected *= (totals / np.bincount(self._text, weights * expected))[self._text]
            self._weigh(weights * expected)
            step = self._inverse @ (self._design.T @ (weights * (values - expected)))
            size = np.abs(step).max()
            self._effects += step / max(size, 1)  # Newton's method overshoots from afar
            if size < 1e-5:
                break
        self._residuals = values / expected - 1

    def _weigh(self, weights: Floats) -> None:
        self._weights, self._text_weights = weights, np.bincount(self._text, weights)
        weighted = _indicator(self._text, weights).T @ self._design
        self._text_means = sparse.diags_array(1 / self._text_weights) @ weighted
        gram = (self._design.T @ (sparse.diags_array(weights) @ self._design)).toarray()
        self._scale = 1 / np.sqrt(gram.diagonal() + 1e-12)
        within = (gram - (weighted.T @ self._text_means).toarray()) * np.outer(self._scale, self._scale)
        sizes, directions = np.linalg.eigh(within)
        known = sizes > 1e-9
        scaled = directions[:, known] * self._scale[:, None]
        self._inverse, self._unknowable = (scaled / sizes[known]) @ scaled.T, directions[:, ~known]

    def _within(self, values: Floats) -> Floats:
        """The values less the mean of their text."""
        return values - (np.bincount(self._text, self._weights * values) / self._text_weights)[self._text]

    def _spread(self, influence: Floats, clustering: Clustering) -> Spread | None:
        """The sandwich variance, with each cluster's sum corrected for its leverage."""
        clusters, squares = clustering.clusters, influence**2
        spare = len(influence) - len(self._text_weights)
        rank = len(self._effects) - self._unknowable.shape[1]
        information, sizes = np.bincount(clusters, squares / self._weights), np.bincount(clusters, squares)
        freedom = min(max(sizes.sum() ** 2 / (sizes @ sizes) - 1, 1), spare - rank)
        if freedom < 1:
            return None
        by_cell = np.bincount(clustering.cells, influence) ** 2 / self._text_weights[clustering.cell_texts]
        absorbed = np.bincount(clustering.cell_clusters, by_cell)
        leverage = (information / information.sum() + absorbed / (information + 1e-300)).clip(0, 0.9)
        sums = np.bincount(clusters, influence * self._residuals)
        variance = (sums**2 / (1 - leverage)).sum() * (spare - 1) / (spare - rank)
        if self._ratio:
            variance *= _ALLOWANCE**2
        else:
            variance += (_UNSEEN_VALUE * np.abs(influence).max()) ** 2
        return Spread(math.sqrt(variance), float(freedom))

    def _block_spread(self, influence: Floats, blocks: Codes) -> Spread | None:
        """The spread if each block has luck of its own. None if the fit leaves too little of that luck to be seen.

        Two blocks show why independent rows are not enough to calibrate on: their luck is the estimate itself.
        """
        exposure = np.bincount(blocks, influence)
        ranks = np.argsort(np.argsort(-np.abs(exposure), kind="stable"))[blocks]
        # Blocks that are dealt into groups are as independent as before, and bound the work.
        clusters = ranks % _FEW_CLUSTERS
        if not (spread := self._exact_spread(influence, clusters)):
            return None
        largest = ranks < _FEW_CLUSTERS
        by_text, by_effect = self._project(_indicator(clusters, influence))
        luck_by_text, luck_by_effect = self._project(_indicator(clusters, self._weights * largest))
        exposure = np.bincount(clusters, influence * largest)
        # What one unit of luck in each block adds to each cluster's sum, once the fit has taken its part.
        left = np.diag(exposure) - by_effect.T @ self._inverse @ luck_by_effect
        left -= (by_text.T @ (sparse.diags_array(1 / self._text_weights) @ luck_by_text)).toarray()
        kept, freedom = _satterthwaite(left @ left.T, float(exposure @ exposure))
        freedom = min(freedom, spread.degrees_of_freedom)
        if kept < _LEAST_KEPT or freedom < _LEAST_FREEDOM:
            return None
        sums = np.bincount(clusters, influence * self._residuals)
        return Spread(max(spread.error, math.sqrt(sums @ sums / kept)) * (_ALLOWANCE if self._ratio else 1), freedom)

    def _exact_spread(self, influence: Floats, clusters: Codes) -> Spread | None:
        """Scales the sandwich variance to be unbiased if rows are independent, with Satterthwaite's degrees of freedom.

        Both follow from the covariance of the clusters' sums after the fit, as in Bell and McCaffrey's method.
        """
        by_text, by_effect = self._project(_indicator(clusters, influence))
        by_text, by_effect = sparse.diags_array(1 / self._text_weights) @ by_text, self._inverse @ by_effect
        weighted_by_text, weighted_by_effect = self._project(_indicator(clusters, influence * self._weights))
        text_text, text_effect, effect_effect = self._squared_weights
        cross = (weighted_by_text.T @ by_text).toarray() + weighted_by_effect.T @ by_effect
        cross -= (by_text.T @ text_effect) @ by_effect
        fitted = (by_text.T @ (text_text @ by_text)).toarray() + by_effect.T @ effect_effect @ by_effect
        covariance = np.diag(np.bincount(clusters, influence**2)) - cross - cross.T + fitted
        kept, freedom = _satterthwaite(covariance, float(influence @ influence))
        if kept < 1e-6:
            return None  # the fit has used up every difference between these clusters
        sums = np.bincount(clusters, influence * self._residuals)
        return Spread(math.sqrt(sums @ sums / kept), freedom)

    def _project(self, columns: sparse.csr_array) -> tuple[sparse.csr_array, Floats]:
        """The products of these columns with the texts' indicators, and with the design less its texts' means."""
        by_text = _indicator(self._text, np.ones(len(self._text))).T @ columns
        return by_text, (self._design.T @ columns - self._text_means.T @ by_text).toarray()

    @cached_property
    def _squared_weights(self) -> tuple[sparse.dia_array, sparse.csr_array, Floats]:
        squares = self._weights**2
        text_text = sparse.diags_array(np.bincount(self._text, squares))
        by_text, by_effect = self._project(sparse.diags_array(squares) @ self._design)
        text_effect = by_text - text_text @ self._text_means
        return text_text, text_effect, by_effect - (text_effect.T @ self._text_means).toarray()


def _satterthwaite(covariance: Floats, variance: float) -> tuple[float, float]:
    """For the clusters' sums: the share of the true variance that their squares hold, and its degrees of freedom."""
    total = float(covariance.trace())
    return total / max(variance, 1e-300), total**2 / max(float(np.square(covariance).sum()), 1e-300)


def _indicator(codes: Codes, values: Floats) -> sparse.csr_array:
    """A row for each code, with its value in that code's column."""
    return sparse.csr_array((values, codes, np.arange(len(codes) + 1)))
