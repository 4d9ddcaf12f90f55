"""Watches a verdict: a CUSUM of bets that the recommended engine has fallen behind its rival (arXiv 2203.03532).

Suspicion is the logarithm of what a bettor would have won who began at the best moment. The winnings are kept in
blocks of segments, so that a revised segment changes them where it stands.
"""

from typing import NamedTuple, Self

import numpy as np
from msgspec import Struct

from broker.race.batches import Array, Column, Entries, pair_precision
from broker.race.comparison import MOST_FORFEITED, Bets, Scale

NO_MT_SHARE = 0.05
RIVAL_SHARE, MOST_RIVAL_SHARE = 0.07, 0.5
"""Of the MT draws: while there is no suspicion, and at its height."""

# In nats. Tuned for a false alarm in under 5% of trials of 20,000 segments, even between level engines.
ALARM = 5.5
_SHARE_RISES_FROM, _SHARE_RISES_TO = 1.2, 3.0
# In margins.
_TOLERATED_LAG, _EXPECTED_LAG = 0.4, 2.5

_BLOCK_SEGMENTS, _BLOCKS = 20, 300


class Suspicion(NamedTuple):
    now: float = 0.0
    highest: float = 0.0
    since: int = 0
    """The number of the segment from which it rose to its highest."""

    @property
    def rival_share(self) -> float:
        return float(np.interp(self.now, (_SHARE_RISES_FROM, _SHARE_RISES_TO), (RIVAL_SHARE, MOST_RIVAL_SHARE)))


class Watch(Struct):
    winnings: Array
    """By block, and by the engine that was recommended at the draw."""
    first_block: int = 0

    @classmethod
    def new(cls, engines: int) -> Self:
        return cls(np.zeros((0, engines)))

    def admit(self, column: Column) -> None:
        self.winnings = column.blank(self.winnings)

    def add(self, entries: Entries, bets: Bets, scale: Scale, sign: int = 1) -> None:
        draws, blocks = entries.draws, entries.number // _BLOCK_SEGMENTS
        rows = np.flatnonzero((((draws.watch != 0) & bets.eligible).sum(1) == 2) & ~bets.lost)
        if not len(rows):
            return
        chosen, rival = (rows, draws.watch[rows].argmax(1)), (rows, draws.watch[rows].argmin(1))
        chances, predicted = draws.chances(), draws.effort
        tolerated = _TOLERATED_LAG * scale.margin
        edge = _EXPECTED_LAG * scale.margin - tolerated
        drop = np.maximum(predicted[chosen] / chances[chosen], (bets.top[rows] - predicted[rival]) / chances[rival])
        stake = np.minimum(
            edge * pair_precision(chances[chosen], chances[rival]) / bets.variance[rows],
            MOST_FORFEITED / (drop + np.abs(predicted[chosen] - predicted[rival]) + tolerated),
        )
        lag = bets.least[chosen] - bets.most[rival]
        won = np.log(np.maximum(1 + stake * (lag - tolerated), 1 - MOST_FORFEITED))

        end = max(self.first_block + len(self.winnings), int(blocks[rows].max()) + 1)
        first = max(self.first_block, end - _BLOCKS)
        kept = self.winnings[first - self.first_block :]
        self.winnings, self.first_block = np.pad(kept, [(0, end - first - len(kept)), (0, 0)]), first
        recent = blocks[rows] >= first
        np.add.at(self.winnings, (blocks[rows][recent] - first, chosen[1][recent]), sign * won[recent])

    def suspicion(self, engine: int, start: int) -> Suspicion:
        """From the segments numbered `start` and up."""
        skipped = max(-(-start // _BLOCK_SEGMENTS) - self.first_block, 0)
        capital = np.append(0, self.winnings[skipped:, engine].cumsum())
        risen = capital - np.minimum.accumulate(capital)
        peak = int(risen.argmax())
        low = peak - int(capital[peak::-1].argmin())
        return Suspicion(float(risen[-1]), float(risen[peak]), (self.first_block + skipped + low) * _BLOCK_SEGMENTS)
