"""Each engine's level in each period of a trial, for drawing."""

from statistics import NormalDist
from typing import Self

import numpy as np
from msgspec import Struct

from broker.race.batches import Array, Column, Entries
from broker.race.records import Period
from postedit.intervals import Interval

_PERIODS = 20
_FEWEST_SEGMENTS = 5


class ByPeriod(Struct):
    sums: Array
    """By power (the count, the sum, the sum of squares), period and engine."""
    length: int = 100
    """In opened segments. It doubles as the trial grows."""

    @classmethod
    def new(cls, engines: int) -> Self:
        return cls(np.zeros((3, _PERIODS, engines)))

    def admit(self, column: Column) -> None:
        self.sums = column.blank(self.sums)

    def add(self, entries: Entries, values: Array, sign: int = 1) -> None:
        while entries.number.max() >= self.length * _PERIODS:
            merged = self.sums[:, ::2] + self.sums[:, 1::2]
            self.sums, self.length = np.concatenate([merged, np.zeros_like(merged)], 1), 2 * self.length
        known = ~np.isnan(values)
        periods = np.eye(_PERIODS)[:, entries.number[known] // self.length]
        powers = values[known] ** np.arange(3)[:, None]
        self.sums = self.sums + sign * (powers[:, None] * periods) @ entries.draws.identical[known]

    def periods(self, engines: list[str], opened: int, unit: float, risk: float) -> list[Period]:
        """With ordinary intervals, each of which holds by itself."""
        counts, totals, squares = self.sums
        means = totals / counts.clip(min=1)
        errors = np.sqrt((squares / counts.clip(min=1) - means**2).clip(min=0) / (counts - 1).clip(min=1))
        widths = NormalDist().inv_cdf(1 - risk / 2) * errors
        levels = (unit * np.stack([means, means - widths, means + widths], 2).clip(min=0)).round(4)
        return [
            Period(
                min((period + 1) * self.length, opened),
                {engines[engine]: Interval(*levels[period, engine].tolist()) for engine in np.flatnonzero(enough)},
            )
            for period, enough in enumerate(counts.round() >= _FEWEST_SEGMENTS)
            if enough.any()
        ]
