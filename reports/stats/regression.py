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

from reports.stats.arrays import Codes, Floats, distinct, examples, summed
from reports.stats.bundles import Bundles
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


class Estimate(NamedTuple):
    """One arm minus another; for a ratio, its logarithm. It has what tells whether the two can be compared."""

    one: int
    other: int
    value: float
    support: float
    """About how many segments of the thinner arm it rests on."""
    by_blocks: list[Spread]


class Difference(NamedTuple):
    """An estimate with all that its interval takes."""

    estimate: float
    independent: Spread | None
    """If segments are independent of each other. None if there are too few to tell."""
    clustered: list[Spread]
    """One for each way in which segments hang together."""
    support: float
    slack: tuple[float, float] = 0, 0
    """How far below and above the estimate the missing values could put it."""

    def reach(self, tail: float) -> float:
        """How far off a bound lies that is passed this often. Clusters can agree by luck, so the widest counts."""
        return max(spread.reach(tail) for spread in (self.independent, *self.clustered) if spread)

    def reversed(self) -> "Difference":
        return self._replace(estimate=-self.estimate, slack=self.slack[::-1])


class Clustering(NamedTuple):
    """Rows or bundles that may hang together. A cell is those that share a cluster and a text."""

    clusters: Codes
    cells: Codes
    cell_clusters: Codes
    cell_texts: Codes

    @classmethod
    def of(cls, clusters: Codes, text: Codes) -> "Clustering":
        texts = text.max() + 1
        keys, cells = distinct(clusters * texts + text)
        return cls(clusters, cells, keys // texts, keys % texts)


class _Sums(NamedTuple):
    """Of the rows in each bundle, or of each row by itself."""

    weights: Floats
    squares: Floats
    """Of the weights."""
    residuals: Floats
    """Times the weights."""
    text_weights: Floats
    """One for each text."""


class _Projection(NamedTuple):
    """The influence on an estimate, with a column for each cluster."""

    by_text: Matrix
    by_effect: Floats
    """Its products with the terms, less the terms' means in each text."""
    squares: float
    """The sum of the squares of each cluster's product with the residuals."""


class _Uneven(NamedTuple):
    """The sums of squared weights that the covariance of clusters needs, in the form in which it multiplies by them."""

    of_bundles: Floats
    text_sums: Factor
    text_effect: Factor
    effect_effect: Floats


class Fit:
    """Codes count from 0 without gaps. The texts are absorbed, so the cost is linear however many there are.

    A row's influence on an estimate is its weight times the `lean` of its bundle.
    """

    def __init__(
        self, values: Floats, weights: Floats, bundles: Bundles, arm: Codes, factors: Sequence[Codes], *, ratio: bool
    ) -> None:
        """Values and weights are the rows', and the rest the bundles'.

        `factors` are the translator, and whatever else has an effect for each of a few values.
        """
        self._terms = Terms([arm, *factors], bundles.text, bundles.length)
        self._bundles, self._arm, self._ratio = bundles, arm, ratio
        weights, residuals = (self._fit_ratios if ratio else self._fit_means)(values, weights)
        self._rows = _Sums(weights, np.square(weights), weights * residuals, summed(bundles.text_of_rows, weights))
        self._even = weights.min() == weights.max()
        weights, squares, residuals = map(bundles.summed, self._rows[:3])
        self._sums = _Sums(weights, squares, residuals, self._text_weights)

    def gap(self, one: int, other: int) -> float:
        """Between two arms' effects. It costs nothing, but has a meaning only if there is an `estimate`."""
        return float(self._effects[one] - self._effects[other])

    def estimate(self, one: int, other: int, blocks: Sequence[Codes] = ()) -> Estimate | None:
        """None if the two arms cannot be told from their translators or texts, or from the luck of these `blocks`."""
        direction = self._contrast(one, other) * self._scale
        if np.linalg.norm(self._unknowable.T @ direction) > 1e-5 * np.linalg.norm(direction):
            return None
        lean, spreads = self._lean(one, other), []
        for block in blocks:
            if not (spread := self._block_spread(lean, block)):
                return None
            spreads.append(spread)
        support = 1 / float(summed(self._arm, lean**2 * self._sums.squares)[[one, other]].max())
        return Estimate(one, other, self.gap(one, other), support, spreads)

    def difference(
        self, estimate: Estimate, segments: Clustering | None, wider: Sequence[Clustering] = (), untimed: float = 0
    ) -> Difference:
        """`segments` are clusters of rows, and None if each has one. The `wider` ones are of bundles.

        `untimed` is the share by which more of the first arm's values are missing than of the other's.
        """
        one, other, value, support, by_blocks = estimate
        lean = self._lean(one, other)
        independent = self._spread(lean, segments, self._bundles.of_rows) if segments else self._row_spread(lean)
        clustered = [*by_blocks, *filter(None, (self._wider_spread(lean, each) for each in wider))]
        slack = self._trimmed(-lean, other, untimed) if untimed > 0 else self._trimmed(lean, one, -untimed)[::-1]
        return Difference(value, independent, clustered, support, slack)

    def _contrast(self, one: int, other: int) -> Floats:
        contrast = np.zeros(len(self._effects))
        contrast[[one, other]] = 1, -1
        return contrast

    def _lean(self, one: int, other: int) -> Floats:
        return self._predicted(self._inverse @ self._contrast(one, other))

    def _trimmed(self, lean: Floats, arm: int, share: float) -> tuple[float, float]:
        """How far the log of an arm's total would rise without this share of its lowest values, or fall without its
        highest. Leaving them out matches it to an arm that lost such values (Lee's bounds), here to first order.
        """
        if not share:
            return 0, 0
        own = np.flatnonzero((self._arm == arm)[self._bundles.of_rows])
        if not (count := min(round(share * len(own)), len(own) - 1)):
            return 0, 0
        lean, weights = lean[self._bundles.of_rows[own]], self._rows.weights[own]
        pulls = lean * self._rows.residuals[own] / self._rest_of_text[own].clip(0.5, 1)
        ranked = np.argsort(pulls)
        lowest, highest = (
            pulls[gone].sum() / max(1 - np.abs(lean[gone]) @ weights[gone], 0.01)
            for gone in (ranked[:count], ranked[-count:])
        )
        return math.log1p(max(-lowest, 0)), -math.log1p(-min(max(highest, 0), 0.99))

    def _fit_means(self, values: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """Gives the rows' weights and residuals."""
        terms, bundles, text = self._terms, self._bundles, self._bundles.text_of_rows
        self._weigh(terms.moments(bundles.summed(weights)))
        within = values - (summed(text, weights * values) / summed(text, weights))[text]
        self._effects = self._inverse @ terms.totals(terms.moments(bundles.summed(weights * within)))
        return weights, within - self._predicted(self._effects)[bundles.of_rows]

    def _fit_ratios(self, values: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """Gives the rows' weights, which grow with their expected values, and their relative residuals."""
        values = np.maximum(values / values.mean(), 1e-6)  # a text with only zeros would have no finite effect
        terms, bundles, text = self._terms, self._bundles, self._bundles.text_of_rows
        weighted, sizes = weights * values, bundles.summed(weights)
        observed = terms.moments(bundles.summed(weighted))
        totals, wanted = summed(terms.cell_text, observed[0]), terms.totals(observed)
        self._effects = np.zeros(terms.count)
        for _ in range(60):
            for_length = np.exp((1 + self._effects[-1]) * terms.length)
            moments, for_cell = terms.moments(sizes * for_length), np.exp(terms.of_cells(self._effects))
            for_cell *= (totals / summed(terms.cell_text, for_cell * moments[0]))[terms.cell_text]
            moments *= for_cell
            self._weigh(moments)
            step = self._inverse @ (wanted - terms.totals(moments))
            size = np.abs(step).max()
            self._effects += step / max(size, 1)  # Newton's method overshoots from afar
            if size < 1e-5:
                break
        expected = (for_length * for_cell[terms.cell])[bundles.of_rows]
        expected *= (summed(text, weighted) / summed(text, weights * expected))[text]  # alike texts differ in this
        return weights * expected, values / expected - 1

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
        """What these effects add up to in each bundle, less the mean of that in its text."""
        terms = self._terms
        predicted: Floats = (terms.of_cells(effects) - (self._text_means @ effects)[terms.cell_text])[terms.cell]
        predicted += effects[-1] * terms.length
        return predicted

    @cached_property
    def _rest_of_text(self) -> Floats:
        """The share of its text's weight that each row leaves to the others."""
        return np.asarray(1 - self._rows.weights / self._rows.text_weights[self._bundles.text_of_rows])

    @cached_property
    def _fourth_powers(self) -> Floats:
        return self._bundles.summed(np.square(self._rows.squares))

    def _row_spread(self, lean: Floats) -> Spread | None:
        """As `_spread` with a cluster for each row. It works in place, as a report does this a hundred times."""
        squared = np.square(lean)
        information = squared @ self._sums.weights
        # Each row's leverage is its share of the information and of its text. `left` becomes one less that.
        left = (squared / -information)[self._bundles.of_rows]
        shares = left * self._rows.residuals
        left *= self._rows.weights
        left += self._rest_of_text
        shares /= left.clip(0.1, 1, out=left)
        clusters = (squared @ self._sums.squares) ** 2 / (np.square(squared) @ self._fourth_powers)
        return self._sandwich(lean, float(-information * (shares @ self._rows.residuals)), float(clusters))

    def _spread(self, lean: Floats, clustering: Clustering, of_rows: Codes | None = None) -> Spread | None:
        """The sandwich variance, with each cluster's sum corrected for its leverage."""
        own, parts = (lean, self._sums) if of_rows is None else (lean[of_rows], self._rows)
        influence = own * parts.weights
        sizes, sums, information = (
            summed(clustering.clusters, each * own) for each in (own * parts.squares, parts.residuals, influence)
        )
        by_cell = summed(clustering.cells, influence) ** 2 / parts.text_weights[clustering.cell_texts]
        absorbed = summed(clustering.cell_clusters, by_cell) / (information + 1e-300)
        left = (1 - information / information.sum() - absorbed).clip(0.1, 1)
        return self._sandwich(lean, sums @ (sums / left), sizes.sum() ** 2 / (sizes @ sizes))

    def _sandwich(self, lean: Floats, variance: float, clusters: float) -> Spread | None:
        """From the sum over the clusters, and how many equal ones they are worth. None if the fit leaves no freedom."""
        spare = len(self._rows.weights) - len(self._rows.text_weights)
        rank = len(self._effects) - self._unknowable.shape[1]
        if (freedom := min(max(clusters - 1, 1), spare - rank)) < 1:
            return None
        variance *= (spare - 1) / (spare - rank)
        if self._ratio:
            variance *= _ALLOWANCE**2
        else:
            variance += (_UNSEEN_VALUE * (np.abs(lean) * self._heaviest).max()) ** 2
        return Spread(math.sqrt(variance), float(freedom))

    @cached_property
    def _heaviest(self) -> Floats:
        """The weight of each bundle's heaviest row."""
        heaviest = np.zeros(len(self._arm))
        np.maximum.at(heaviest, self._bundles.of_rows, self._rows.weights)
        return heaviest

    def _wider_spread(self, lean: Floats, clustering: Clustering) -> Spread | None:
        if clustering.cell_clusters[-1] >= _FEW_CLUSTERS:
            return self._spread(lean, clustering)
        spread = self._exact_spread(lean, clustering.clusters, self._project(clustering.clusters, lean))
        return spread and spread._replace(degrees_of_freedom=max(spread.degrees_of_freedom, 2))

    def _block_spread(self, lean: Floats, blocks: Codes) -> Spread | None:
        """The spread if each block has luck of its own. None if the fit leaves too little of that luck to be seen.

        Two blocks show why independent rows are not enough to calibrate on: their luck is the estimate itself.
        """
        influence = lean * self._sums.weights
        exposure = np.abs(summed(blocks, influence))
        # Rounded, so that blocks of equal weight keep their order, whatever the processor does with the last digit.
        ranks = examples(np.argsort(-exposure.round(10), kind="stable"))
        # Blocks that are dealt into groups are as independent as before, and bound the work.
        clusters, largest = (ranks % _FEW_CLUSTERS)[blocks], np.flatnonzero((ranks < _FEW_CLUSTERS)[blocks])
        own = self._project(clusters, lean)
        if not (spread := self._exact_spread(lean, clusters, own)):
            return None
        count, weights = own.by_effect.shape[1], self._sums.weights[largest]
        clusters, (texts, text) = clusters[largest], distinct(self._bundles.text[largest])
        by_text = tabulated(text, clusters, weights, (len(texts), count))
        luck = self._terms.by_cluster(clusters, count, weights, largest) - whole(self._text_means[texts].T @ by_text)
        exposure = summed(clusters, influence[largest], count)
        # What one unit of luck in each block adds to each cluster's sum, once the fit has taken its part.
        left = np.diag(exposure) - own.by_effect.T @ self._inverse @ luck
        left -= whole(own.by_text[texts].T @ scaled(by_text, 1 / self._text_weights[texts]))
        kept, freedom = _satterthwaite(left @ left.T, float(exposure @ exposure))
        freedom = min(freedom, spread.degrees_of_freedom)
        if kept < _LEAST_KEPT or freedom < _LEAST_FREEDOM:
            return None
        return Spread(max(spread.error, math.sqrt(own.squares / kept)) * (_ALLOWANCE if self._ratio else 1), freedom)

    def _exact_spread(self, lean: Floats, clusters: Codes, own: _Projection) -> Spread | None:
        """Scales the sandwich variance to be unbiased if rows are independent, with Satterthwaite's degrees of freedom.

        Both follow from the covariance of the clusters' sums after the fit, as in Bell and McCaffrey's method.
        `own` is the projection of the influence.
        """
        by_effect, by_squares = self._inverse @ own.by_effect, lean * self._sums.squares
        if self._even:
            rooted = scaled(own.by_text, self._text_weights**-0.5)
            taken = self._rows.weights[0] * (whole(rooted.T @ rooted) + own.by_effect.T @ by_effect)
        else:
            uneven, count = self._uneven, by_effect.shape[1]
            by_text = tabulated(self._bundles.text, clusters, lean * uneven.of_bundles, own.by_text.shape)
            left = self._terms.by_cluster(clusters, count, by_squares)
            left -= uneven.text_sums.products(by_text) + uneven.text_effect.products(own.by_text)
            half = whole(by_text.T @ own.by_text) + (left - uneven.effect_effect @ by_effect / 2).T @ by_effect
            taken = half + half.T
        sizes = summed(clusters, lean * by_squares)
        kept, freedom = _satterthwaite(np.diag(sizes) - taken, float(sizes.sum()))
        if kept < 1e-6:
            return None  # the fit has used up every difference between these clusters
        return Spread(math.sqrt(own.squares / kept), freedom)

    def _project(self, clusters: Codes, lean: Floats) -> _Projection:
        count, influence = int(clusters.max()) + 1, lean * self._sums.weights
        by_text = tabulated(self._bundles.text, clusters, influence, (self._terms.texts, count))
        by_term = self._terms.by_cluster(clusters, count, influence)
        sums = summed(clusters, lean * self._sums.residuals)
        return _Projection(by_text, by_term - self._means.products(by_text), float(sums @ sums))

    @cached_property
    def _means(self) -> Factor:
        return Factor(self._text_means)

    @cached_property
    def _uneven(self) -> _Uneven:
        moments, per_text = self._terms.moments(self._sums.squares), 1 / self._text_weights
        text_text, by_text = summed(self._terms.cell_text, moments[0]), self._terms.by_text(moments)
        text_effect = by_text - scaled(self._text_means, text_text / 2)
        explained, text = self._means.products(text_effect), self._bundles.text
        return _Uneven(
            (self._sums.squares - self._sums.weights * (text_text * per_text / 2)[text]) * per_text[text],
            Factor(scaled(self._text_means, self._text_weights)),
            Factor(scaled(text_effect, per_text)),
            self._terms.products(moments) - explained - explained.T,
        )


def _satterthwaite(covariance: Floats, variance: float) -> tuple[float, float]:
    """For the clusters' sums: the share of the true variance that their squares hold, and its degrees of freedom."""
    total = float(covariance.trace())
    return total / max(variance, 1e-300), total**2 / max(float(np.square(covariance).sum()), 1e-300)
