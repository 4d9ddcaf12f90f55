"""Differences between arms with a fixed effect for each translator and text. docs/method.md gives the reasons.

Ratios come from Poisson pseudo-likelihood, whose fitted totals equal the observed ones in every arm, translator and
text: so it compares total time, where a regression on logarithms would compare typical segments.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from reports.stats.arrays import Codes, Floats, distinct, summed
from reports.stats.terms import Factor, Matrix, Terms, scaled, tabulated, whole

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
        keys, cells = distinct(clusters * texts + text)
        return cls(clusters, cells, keys // texts, keys % texts)


class _Projection(NamedTuple):
    """Values that are split among clusters, with a column for each cluster."""

    by_text: Matrix
    by_effect: Floats
    """Their products with the terms, less the terms' means in each text."""
    squares: float
    """The sum of the squares of each cluster's product with the residuals."""


class _Uneven(NamedTuple):
    """The sums of squared weights that the covariance of clusters needs, in the form in which it multiplies by them."""

    of_rows: Floats
    text_sums: Factor
    text_effect: Factor
    effect_effect: Floats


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
        self._terms = terms = Terms([arm, *factors], text, words)
        self._arm, self._text, self._ratio = arm, text, ratio
        self._arms_rows: dict[int, Codes] = {}
        if ratio:
            self._fit_ratios(values, weights)
        else:
            self._weights = weights
            self._weigh(terms.moments(weights))
            within = values - (summed(text, weights * values) / self._text_weights)[text]
            self._effects = self._inverse @ terms.totals(terms.moments(weights * within))
            self._residuals = within - self._predicted(self._effects)
        self._even = self._weights.min() == self._weights.max()

    def difference(
        self,
        one: int,
        other: int,
        segments: Clustering | None,
        wider: Sequence[Clustering] = (),
        blocks: Sequence[Codes] = (),
        untimed: float = 0,
    ) -> Difference | None:
        """None if the two arms cannot be told from their translators or texts, or from the luck of these `blocks`.

        `segments` is None if each has one row.
        `untimed` is the share by which more of the first arm's values are missing than of the other's.
        """
        contrast = np.zeros(len(self._effects))
        contrast[[one, other]] = 1, -1
        direction = contrast * self._scale
        if np.linalg.norm(self._unknowable.T @ direction) > 1e-5 * np.linalg.norm(direction):
            return None
        influence = self._predicted(self._inverse @ contrast)
        influence *= self._weights
        spreads: list[Spread | None] = []
        for block in blocks:
            spreads.append(self._block_spread(influence, block))
            if not spreads[-1]:
                return None
        for each in wider:
            if each.cell_clusters[-1] >= _FEW_CLUSTERS:
                spreads.append(self._spread(influence, each))
            elif spread := self._exact_spread(influence, each.clusters, self._project(each.clusters, influence)):
                spreads.append(spread._replace(degrees_of_freedom=max(spread.degrees_of_freedom, 2)))
        support = min(1 / float(np.square(influence[self._rows_of(arm)]).sum()) for arm in (one, other))
        estimate, independent = float(contrast @ self._effects), self._spread(influence, segments)
        slack = (
            self._trimmed(-influence, other, untimed) if untimed > 0 else self._trimmed(influence, one, -untimed)[::-1]
        )
        return Difference(estimate, independent, list(filter(None, spreads)), support, slack)

    def _trimmed(self, influence: Floats, arm: int, share: float) -> tuple[float, float]:
        """How far the log of an arm's total would rise without this share of its lowest values, or fall without its
        highest. Leaving them out matches it to an arm that lost such values (Lee's bounds), here to first order.
        """
        own = self._rows_of(arm)
        count = min(round(share * len(own)), len(own) - 1)
        if not count:
            return 0, 0
        leverage = self._shares_of_text[own].clip(0, 0.5)
        pulls = influence[own] * self._residuals[own] / (1 - leverage)
        ranked = np.argsort(pulls)
        lowest, highest = (
            pulls[gone].sum() / max(1 - np.abs(influence[own[gone]]).sum(), 0.01)
            for gone in (ranked[:count], ranked[-count:])
        )
        return math.log1p(max(-lowest, 0)), -math.log1p(-min(max(highest, 0), 0.99))

    def _rows_of(self, arm: int) -> Codes:
        if arm not in self._arms_rows:
            self._arms_rows[arm] = np.flatnonzero(self._arm == arm)
        return self._arms_rows[arm]

    def _fit_ratios(self, values: Floats, weights: Floats) -> None:
        values = np.maximum(values / values.mean(), 1e-6)  # a text with only zeros would have no finite effect
        terms = self._terms
        observed = terms.moments(weights * values)
        totals, wanted = summed(terms.cell_text, observed[0]), terms.totals(observed)
        self._effects = np.zeros(terms.count)
        for _ in range(60):
            for_length = np.exp((1 + self._effects[-1]) * terms.length)
            moments, for_cell = terms.moments(weights * for_length), np.exp(terms.of_cells(self._effects))
            for_cell *= (totals / summed(terms.cell_text, for_cell * moments[0]))[terms.cell_text]
            moments *= for_cell
            self._weigh(moments)
            step = self._inverse @ (wanted - terms.totals(moments))
            size = np.abs(step).max()
            self._effects += step / max(size, 1)  # Newton's method overshoots from afar
            if size < 1e-5:
                break
        expected = for_length * for_cell[terms.cell]
        self._weights, self._residuals = weights * expected, values / expected - 1

    def _weigh(self, moments: Floats) -> None:
        self._text_weights = summed(self._terms.cell_text, moments[0])
        by_text, gram = self._terms.by_text(moments), self._terms.products(moments)
        self._text_means = scaled(by_text, 1 / self._text_weights)
        self._scale = 1 / np.sqrt(gram.diagonal() + 1e-12)
        within = (gram - whole(by_text.T @ self._text_means)) * np.outer(self._scale, self._scale)
        sizes, directions = np.linalg.eigh(within)
        known = sizes > 1e-9
        basis = directions[:, known] * self._scale[:, None]
        self._inverse, self._unknowable = (basis / sizes[known]) @ basis.T, directions[:, ~known]

    def _predicted(self, effects: Floats) -> Floats:
        """What these effects add up to in each row, less the mean of that in its text."""
        terms = self._terms
        predicted: Floats = (terms.of_cells(effects) - (self._text_means @ effects)[terms.cell_text])[terms.cell]
        predicted += effects[-1] * terms.length
        return predicted

    @cached_property
    def _shares_of_text(self) -> Floats:
        return np.asarray(self._weights / self._text_weights[self._text])

    def _spread(self, influence: Floats, clustering: Clustering | None) -> Spread | None:
        """The sandwich variance, with each cluster's sum corrected for its leverage. None stands for single rows."""
        sizes, sums = np.square(influence), influence * self._residuals
        information = sizes / self._weights
        if not clustering:
            absorbed = self._shares_of_text
        else:
            sizes, sums, information = (summed(clustering.clusters, each) for each in (sizes, sums, information))
            by_cell = summed(clustering.cells, influence) ** 2 / self._text_weights[clustering.cell_texts]
            absorbed = summed(clustering.cell_clusters, by_cell) / (information + 1e-300)
        spare = len(influence) - len(self._text_weights)
        rank = len(self._effects) - self._unknowable.shape[1]
        freedom = min(max(sizes.sum() ** 2 / (sizes @ sizes) - 1, 1), spare - rank)
        if freedom < 1:
            return None
        # One less the leverage. It is worked out in place, as a report does this a hundred times on all of its rows.
        left = np.multiply(information, -1 / information.sum(), out=information)
        left -= absorbed
        left += 1
        variance = sums @ np.divide(sums, left.clip(0.1, 1, out=left), out=left) * (spare - 1) / (spare - rank)
        if self._ratio:
            variance *= _ALLOWANCE**2
        else:
            variance += (_UNSEEN_VALUE * np.abs(influence).max()) ** 2
        return Spread(math.sqrt(variance), float(freedom))

    def _block_spread(self, influence: Floats, blocks: Codes) -> Spread | None:
        """The spread if each block has luck of its own. None if the fit leaves too little of that luck to be seen.

        Two blocks show why independent rows are not enough to calibrate on: their luck is the estimate itself.
        """
        blocks = distinct(blocks)[1]
        exposure = np.abs(summed(blocks, influence))
        # Rounded, so that blocks of equal weight keep their order, whatever the processor does with the last digit.
        ranks = np.argsort(np.argsort(-exposure.round(10), kind="stable"))
        # Blocks that are dealt into groups are as independent as before, and bound the work.
        clusters, largest = (ranks % _FEW_CLUSTERS)[blocks], np.flatnonzero((ranks < _FEW_CLUSTERS)[blocks])
        own = self._project(clusters, influence)
        if not (spread := self._exact_spread(influence, clusters, own)):
            return None
        count = own.by_effect.shape[1]
        luck = self._project(clusters[largest], self._weights[largest], largest, count)
        exposure = summed(clusters[largest], influence[largest], count)
        # What one unit of luck in each block adds to each cluster's sum, once the fit has taken its part.
        left = np.diag(exposure) - own.by_effect.T @ self._inverse @ luck.by_effect
        left -= whole(scaled(luck.by_text, 1 / self._text_weights).T @ own.by_text).T
        kept, freedom = _satterthwaite(left @ left.T, float(exposure @ exposure))
        freedom = min(freedom, spread.degrees_of_freedom)
        if kept < _LEAST_KEPT or freedom < _LEAST_FREEDOM:
            return None
        return Spread(max(spread.error, math.sqrt(own.squares / kept)) * (_ALLOWANCE if self._ratio else 1), freedom)

    def _exact_spread(self, influence: Floats, clusters: Codes, own: _Projection) -> Spread | None:
        """Scales the sandwich variance to be unbiased if rows are independent, with Satterthwaite's degrees of freedom.

        Both follow from the covariance of the clusters' sums after the fit, as in Bell and McCaffrey's method.
        `own` is the projection of the influence.
        """
        by_effect = self._inverse @ own.by_effect
        if self._even:
            rooted = scaled(own.by_text, self._text_weights**-0.5)
            taken = self._weights[0] * (whole(rooted.T @ rooted) + own.by_effect.T @ by_effect)
        else:
            uneven, count = self._uneven, by_effect.shape[1]
            by_text = tabulated(self._text, clusters, influence * uneven.of_rows, own.by_text.shape)
            left = self._terms.by_cluster(clusters, count, influence * self._weights, np.s_[:])
            left -= uneven.text_sums.products(by_text) + uneven.text_effect.products(own.by_text)
            half = whole(by_text.T @ own.by_text) + (left - uneven.effect_effect @ by_effect / 2).T @ by_effect
            taken = half + half.T
        covariance = np.diag(summed(clusters, influence**2)) - taken
        kept, freedom = _satterthwaite(covariance, float(influence @ influence))
        if kept < 1e-6:
            return None  # the fit has used up every difference between these clusters
        return Spread(math.sqrt(own.squares / kept), freedom)

    def _project(self, clusters: Codes, values: Floats, rows: Codes | slice = np.s_[:], count: int = 0) -> _Projection:
        """For the values of these rows, in `count` clusters if those are not all in use."""
        count = count or int(clusters.max()) + 1
        by_text = tabulated(self._text[rows], clusters, values, (self._terms.texts, count))
        by_term = self._terms.by_cluster(clusters, count, values, rows)
        sums = summed(clusters, values * self._residuals[rows])
        return _Projection(by_text, by_term - self._means.products(by_text), float(sums @ sums))

    @cached_property
    def _means(self) -> Factor:
        return Factor(self._text_means)

    @cached_property
    def _uneven(self) -> _Uneven:
        moments, per_text = self._terms.moments(self._weights**2), 1 / self._text_weights
        text_text, by_text = summed(self._terms.cell_text, moments[0]), self._terms.by_text(moments)
        text_effect = by_text - scaled(self._text_means, text_text / 2)
        explained = self._means.products(text_effect)
        return _Uneven(
            (self._weights - (text_text * per_text / 2)[self._text]) * per_text[self._text],
            Factor(scaled(self._text_means, self._text_weights)),
            Factor(scaled(text_effect, per_text)),
            self._terms.products(moments) - explained - explained.T,
        )


def _satterthwaite(covariance: Floats, variance: float) -> tuple[float, float]:
    """For the clusters' sums: the share of the true variance that their squares hold, and its degrees of freedom."""
    total = float(covariance.trace())
    return total / max(variance, 1e-300), total**2 / max(float(np.square(covariance).sum()), 1e-300)
