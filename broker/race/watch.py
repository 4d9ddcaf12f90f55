"""Watches a verdict: Page's CUSUM on how far the recommended engine's scores lag behind its rival's.

Suspicion is the log likelihood ratio of "it has fallen well behind" to "it has not", from the likeliest moment of
change. The terms are kept in blocks of segments, so that a revised segment changes them where it stands.
"""

from typing import NamedTuple, Self

import numpy as np
from msgspec import Struct

from broker.race.batches import Array, Column, Entries, pair_precision
from broker.race.comparison import Bets, Scale

NO_MT_SHARE = 0.05
RIVAL_SHARE, MOST_RIVAL_SHARE = 0.07, 0.5
"""Of the MT draws: while there is no suspicion, and at its height."""

# In nats. Tuned for a false alarm in under 5% of trials of 20,000 segments, even between level engines.
ALARM = 5.0
EARLY_ALARM = 3.0
"""Enough to start afresh, where the whole evidence no longer bears the verdict out."""
_SHARE_RISES_FROM, _SHARE_RISES_TO = 0.6, 1.8
# In margins.
_TOLERATED_LAG, _EXPECTED_LAG = 0.5, 2.5

_BLOCK_SEGMENTS, _BLOCKS = 20, 300
_NEARBY, _USUAL_EXCESS = 2, 1.3
"""In blocks to each side, and how far their variance exceeds the usual one by chance."""


class Suspicion(NamedTuple):
    now: float = 0.0
    highest: float = 0.0
    since: int = 0
    """The number of the segment from which it rose to its highest."""

    @property
    def rival_share(self) -> float:
        return float(np.interp(self.now, (_SHARE_RISES_FROM, _SHARE_RISES_TO), (RIVAL_SHARE, MOST_RIVAL_SHARE)))


class Watch(Struct):
    sums: Array
    """By block, term and the engine that was recommended at the draw.

    The terms are the log likelihood ratio at a variance of 1, what an error of 1 in all predictions would add to it,
    and the number, sum and sum of squares of the errors.
    """
    first_block: int = 0

    @classmethod
    def new(cls, engines: int) -> Self:
        return cls(np.zeros((0, 5, engines)))

    def admit(self, column: Column) -> None:
        self.sums = column.blank(self.sums)

    def add(self, entries: Entries, efforts: Array, bets: Bets, scale: Scale, sign: int = 1) -> None:
        draws, blocks = entries.draws, entries.number // _BLOCK_SEGMENTS
        rows = np.flatnonzero((((draws.watch != 0) & bets.eligible).sum(1) == 2) & ~bets.lost)
        if not len(rows):
            return
        chosen, rival = (rows, draws.watch[rows].argmax(1)), (rows, draws.watch[rows].argmin(1))
        chances, lag = draws.chances(), bets.least[chosen] - bets.most[rival]
        tolerated, expected = _TOLERATED_LAG * scale.margin, _EXPECTED_LAG * scale.margin
        weights = pair_precision(chances[chosen], chances[rival]) * (expected - tolerated)
        ratios, confirmed = weights * (lag - (expected + tolerated) / 2), bets.confirmed[rows]
        by_error = draws.scores(np.zeros_like(draws.effort), np.ones(len(draws)))
        imbalances = weights * confirmed * (by_error[chosen] - by_error[rival])
        errors = np.nan_to_num(efforts - draws.effort[np.arange(len(draws)), draws.engine])[rows]
        terms = np.column_stack([ratios, imbalances, confirmed, errors, errors**2])

        end = max(self.first_block + len(self.sums), int(blocks[rows].max()) + 1)
        first = max(self.first_block, end - _BLOCKS)
        kept = self.sums[first - self.first_block :]
        self.sums, self.first_block = np.pad(kept, [(0, end - first - len(kept)), (0, 0), (0, 0)]), first
        recent = blocks[rows] >= first
        np.add.at(self.sums.swapaxes(1, 2), (blocks[rows][recent] - first, chosen[1][recent]), sign * terms[recent])

    def suspicion(self, engine: int, start: int, variance: float) -> Suspicion:
        """From the segments numbered `start` and up."""
        skipped = max(-(-start // _BLOCK_SEGMENTS) - self.first_block, 0)
        ratios, imbalances, *moments = self.sums[skipped:, :, engine].T
        if not len(ratios):
            return Suspicion()
        # After a change or in a second pass, predictions are all off, and their errors may be more varied too.
        count, errors, squares = (np.convolve(terms, np.ones(2 * _NEARBY + 1))[_NEARBY:-_NEARBY] for terms in moments)
        bias = errors / count.clip(min=1)
        local_variance = squares / count.clip(min=1) - bias**2
        ratios = (ratios - bias * imbalances) / np.maximum(variance, local_variance / _USUAL_EXCESS)
        total = np.append(0, ratios.cumsum())
        risen = total - np.minimum.accumulate(total)
        peak = int(risen.argmax())
        low = peak - int(total[peak::-1].argmin())
        return Suspicion(float(risen[-1]), float(risen[peak]), (self.first_block + skipped + low) * _BLOCK_SEGMENTS)
