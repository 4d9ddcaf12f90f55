"""The ratio of each two arms' total active time, with an always-valid interval. Arm 0 is no MT.

The interval holds each ratio r for which the weighted sum of (a's score − r · b's score) lies within the
normal-mixture boundary of Waudby-Smith et al., arXiv 2103.06476: Fieller's method, made sequential.
An arm with few observations has often met none of the rare long times, and so understates both its mean and its
variance. The variance is therefore half the arms' own, and half what the relative errors of all arms imply.
Times have no upper limit, so this bound is asymptotic, and is withheld until both arms have some observations.
Pending and lost segments count as they do in `comparison`.
"""

from typing import Self

import numpy as np
from msgspec import Struct

from broker.race.batches import NO_ENGINE, Array, Column, Entries, pair_precisions, slices

MIN_TIMED_SEGMENTS = 15

_UNCONFIRMED_LEAST, _UNCONFIRMED_MOST = 0.5, 3.0
_TUNING_SEGMENTS = 10
"""The boundary is tightest at about ten times this many observations of the rarer arm."""
_ORDINARY_LIMIT = 1.96
_JUST_OVER = 1.01


class Speed(Struct):
    """Matrices are indexed [a, b] and concern a's time over b's."""

    sums: Array
    """By case (lost segments short, as predicted, long), term and pair.

    The terms are a's weighted score x, b's y, and xx, xy, yy: x − ry has the variance xx − 2r·xy + r²·yy.
    In the first and last case, pending segments are short if they are a's, and long if they are b's.
    """
    precision: Array
    counts: Array
    """Of a's timed segments on which b could have been drawn."""
    held: Array
    """Lower bounds that a finding rests on."""

    @classmethod
    def new(cls, engines: int) -> Self:
        pairs = (engines + 1, engines + 1)
        return cls(np.zeros((3, 5, *pairs)), *np.zeros((3, *pairs)))

    def admit(self, column: Column) -> None:
        for name in self.__struct_fields__:
            setattr(self, name, column.blank(getattr(self, name), 2))

    def add(self, entries: Entries, sign: int = 1) -> None:
        # Draws of format 1 have no predicted times if their trial had no use for any.
        rows = (~np.isnan(entries.outcomes.seconds) | entries.pending | entries.lost) & (
            entries.draws.no_mt_seconds > 0
        )
        if rows.any():
            entries = entries if rows.all() else entries[rows]
            for part in slices(len(entries), len(self.held)):
                self._add(entries[part], sign)

    def _add(self, entries: Entries, sign: int) -> None:
        draws, seconds = entries.draws, entries.outcomes.seconds
        no_mt, timed, share = draws.engine == NO_ENGINE, ~np.isnan(seconds), draws.no_mt_share
        chances = np.column_stack([share, (1 - share[:, None]) * draws.shares * draws.eligible])
        weights, possible = pair_precisions(chances), chances > 0
        predictions = np.column_stack([draws.no_mt_seconds, draws.seconds])
        predicted = predictions[np.arange(len(draws)), draws.engine + 1]
        errors = (np.where(timed, seconds / predicted - 1, 0)[:, None] * predictions) ** 2
        pooled = np.triu(np.einsum("sab,sb->ab", weights, errors))  # in the later arm's terms

        def scores(unconfirmed: Array) -> Array:
            taken = np.where(timed, seconds, unconfirmed)
            surprise = np.divide(taken - draws.no_mt_seconds, share, out=np.zeros(len(draws)), where=no_mt)
            return np.column_stack([draws.no_mt_seconds + surprise, draws.scores(draws.seconds, taken, 1 - share)])

        def terms(first: Array, second: Array) -> Array:
            x, y = weights * scores(first)[:, :, None], weights * scores(second)[:, None, :]
            xx, xy, yy = (np.einsum("sab,sab->ab", *factors) for factors in ((x, x), (x, y), (y, y)))
            return np.stack([x.sum(0), y.sum(0), (xx + pooled.T) / 2, xy / 2, (yy + pooled) / 2])

        if timed.all():
            cases = terms(predicted, predicted)
        else:
            (least, most), pending = unconfirmed_seconds(predictions, possible), entries.pending
            # A proposal that is put off is likely to save no time.
            likely = np.where(pending, most / _UNCONFIRMED_MOST, predicted)
            short = terms(least, np.where(pending, most, least))
            long = terms(np.where(pending, least, most), most)
            cases = np.stack([short, terms(likely, likely), long])
        self.sums = self.sums + sign * cases
        self.precision = self.precision + sign * weights.sum(0)
        shown = np.column_stack([no_mt, draws.identical])[timed].astype(float)
        self.counts = self.counts + sign * (shown.T @ possible[timed]) * (1 - np.eye(len(self.held)))

    def known(self, least_segments: int = MIN_TIMED_SEGMENTS) -> Array:
        enough = np.minimum(self.counts, self.counts.T) >= least_segments
        known: Array = enough & (self.sums[1, :2] > 0).all(0)
        return known

    def ratios(self) -> Array:
        x, y = self.sums[1, :2]
        ratios: Array = np.divide(x, y, out=np.ones_like(x), where=self.known(1))
        return ratios

    def lower(self, limit: Array | float) -> Array:
        """The least ratio that lies within this many standard errors."""
        x, y, xx, xy, yy = self.sums[[0, 2]].swapaxes(0, 1)
        a, b, c = y * y - limit**2 * yy, x * y - limit**2 * xy, x * x - limit**2 * xx
        divisor = b + np.sqrt(np.maximum(b * b - a * c, 0))
        roots = np.divide(c, divisor, out=np.zeros_like(c), where=(x > 0) & (c > 0) & (divisor > 0))
        lower: Array = np.minimum(roots.min(0), self.ratios())
        return lower

    def bounds(self, risks: Array) -> Array:
        """The always-valid lower bounds, or 0. Each pair's risk covers both of its ends."""
        limits = boundaries(np.maximum(self.precision, 1e-9), risks)
        bounds: Array = np.maximum(self.lower(limits), self.held) * self.known()
        return bounds

    def hold(self, risks: Array, marks: Array) -> None:
        """Keep each bound that has passed its mark just above it, while an ordinary 95% interval agrees.

        A bound that has only just passed would soon dip again. All bounds hold at once, so an earlier one may stay.
        """
        if self.counts.any():
            bounds = self.bounds(risks)
            stands = (bounds > marks) & (self.lower(_ORDINARY_LIMIT) > marks)
            self.held = np.minimum(bounds, marks * _JUST_OVER) * stands

    def variance(self, engine: int) -> float:
        """Of one observation, as a fraction of the squared mean time. Needs an engine whose gain is known."""
        x, y, xx, xy, yy = self.sums[1, :, 0, engine + 1].tolist()
        return float((xx / x**2 - 2 * xy / (x * y) + yy / y**2) * self.precision[0, engine + 1])


def unconfirmed_seconds(predictions: Array, possible: Array) -> tuple[Array, Array]:
    """The least and the most that each segment is taken to need while it is unconfirmed, whatever its arm."""
    quickest, slowest = np.where(possible, predictions, np.inf).min(1), np.where(possible, predictions, 0).max(1)
    return _UNCONFIRMED_LEAST * quickest, _UNCONFIRMED_MOST * slowest


def boundaries(precision: Array | float, risk: Array | float) -> Array:
    """The two-sided limit, in standard errors."""
    spread = 1 + precision / _TUNING_SEGMENTS
    return np.asarray(np.sqrt(spread / (spread - 1) * np.log(spread / risk**2)))


def boundary(precision: float, risk: float) -> float:
    return float(boundaries(precision, risk))
