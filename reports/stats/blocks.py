"""Finds where arms came in blocks of work, whose segments share a day's form and so do not count one by one."""

from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import chdtrc, ndtri

from reports.stats.arrays import Codes, distinct

PERIODS = 6
"""Into how many parts the work is cut to allow for practice. Halves and thirds both end where a part does."""

_PERIOD_SEGMENTS, _STRETCH_SEGMENTS = 30, 15
_MOST_STRETCHES = 600
_UNLIKELY = 0.01
"""An order of arms that chance would give less often than this is taken not to be random."""
_STRAY_SEGMENTS, _MOST_STRAYS = 2, 0.15
"""Runs this short are strays in a block, unless they hold more than this share of an arm: then the arms are mixed."""
_SIDE_BY_SIDE = 0.5
"""Arms that were in use at the same time for less than this share of the work were changed by everyone at once."""
_MOMENTS = 48
"""Into how many parts undated work is cut to see that."""
_NEARLY_ALL = 0.8

Control = Literal["period", "stretch"] | None
"""What stands for time in the model: an effect for each part of the team's work, or of each translator's own."""


class Design(NamedTuple):
    """How two arms are to be compared."""

    blocks: list[Codes]
    """The units, if not segments: each translator's blocks, and the spells of an arm that the team took up together."""
    control: Control


class Schedule:
    """Who met which arm when. The rows have been through `with_sequences`, and the codes are theirs."""

    def __init__(self, rows: pl.DataFrame, arm: Codes, condition: Codes, translator: Codes) -> None:
        """`condition` is what the translator was given. It is the arm, unless the arms split that into groups."""
        self._arm, self._condition, self._translator = arm, condition, translator
        self._orders = [rows[name].arg_sort().cast(pl.Int64).to_numpy() for name in ("by_table", "by_name")]
        dates = rows["date"]
        dated = not dates.has_nulls() and dates.n_unique() > 1
        self._day: Codes | None = dates.rank("min").cast(pl.Int64).to_numpy() - 1 if dated else None
        self._spells: dict[int, Codes | None] = {}
        self._sizes, self._progresses = np.bincount(translator), dict[int, Codes]()
        self._sequenced = bool(rows["sequenced"].all())

    def design(self, one: int, other: int) -> Design:
        compared = (self._arm == one) | (self._arm == other)
        order = next((order for order in self._orders if self._bunched(order[compared[order]], one)), None)
        if order is None:
            return Design([], "stretch" if self._tilted(compared, one) else "period" if self._sequenced else None)
        own, others = order[compared[order]], order[~compared[order]]
        blocks = np.empty(len(order), np.int64)
        blocks[own], blocks[others] = self._runs(own), self._runs(others) + len(order)
        stray = np.bincount(blocks[own])[blocks[own]] <= _STRAY_SEGMENTS
        if any(stray[self._arm[own] == arm].mean() > _MOST_STRAYS for arm in (one, other)):
            return Design([blocks], "stretch")
        # A segment or two of the other arm, such as those for which MT failed, do not end a block.
        last_settled = np.maximum.accumulate(np.where(stray, 0, np.arange(len(own))))
        blocks[own] = _runs(self._translator[own], self._arm[own][last_settled])
        conditions = np.flatnonzero(np.bincount(self._condition[own])).tolist()
        if self._condition.max() == 1:  # the spells of one are those of the other
            conditions = conditions[:1]
        spells = [np.where(compared, each, blocks) for each in map(self._spells_of, conditions) if each is not None]
        # Where everyone changed arms at once, the periods are the arms. They are then units, not terms of the model.
        return Design([blocks, *spells], None if spells else "period")

    def factors(self, control: Control) -> list[Codes]:
        """The model's terms for who did the work, and when."""
        rows, translators = len(self._arm), int(self._translator.max()) + 1
        if control == "stretch":
            count = max(min(2 * PERIODS, min(rows // _STRETCH_SEGMENTS, _MOST_STRETCHES) // translators), 1)
            return [self._translator * count + self._progress(count)]
        if control == "period":
            count = min(PERIODS, max(rows // _PERIOD_SEGMENTS, 1))
            return [self._translator, self._progress(count) if self._day is None else self._day * count // rows]
        return [self._translator]

    def _tilted(self, compared: NDArray[np.bool_], one: int) -> bool:
        """Whether the mix of two arms changes in the course of people's work, by Pearson's chi-squared test."""
        first, parts = self._arm[compared] == one, self._parts[compared]
        cells = (self._translator.max() + 1) * PERIODS
        sizes, firsts = (np.bincount(parts, weights, cells).reshape(-1, PERIODS) for weights in (None, first))
        shares = firsts.sum(1, keepdims=True) / np.maximum(sizes.sum(1, keepdims=True), 1)
        variances = sizes * shares * (1 - shares)
        mixed = variances > 0
        freedom = mixed.sum() - mixed.any(1).sum()
        statistic = (np.square(firsts - sizes * shares)[mixed] / variances[mixed]).sum()
        return bool(freedom and chdtrc(freedom, statistic) < _UNLIKELY)

    def _spells_of(self, condition: int) -> Codes | None:
        """Numbers the stretches of time with and without a condition. None if it mostly ran beside others."""
        if condition not in self._spells:
            given = self._condition == condition
            clocks = (clock for clock in (self._day, self._turns(given), self._progress(_MOMENTS)) if clock is not None)
            spells = (_spells(clock, given) for clock in clocks)
            self._spells[condition] = next((each for each in spells if each is not None), None)
        return self._spells[condition]

    @cached_property
    def _order(self) -> Codes:
        """The order with the fewer blocks."""
        return min(self._orders, key=lambda order: _runs(self._translator[order], self._condition[order])[-1])

    @cached_property
    def _parts(self) -> Codes:
        return self._translator * PERIODS + self._progress(PERIODS)

    def _progress(self, parts: int) -> Codes:
        """How far each row is into its translator's work, in so many parts."""
        if parts not in self._progresses:
            done = self._place - (self._sizes.cumsum() - self._sizes)[self._translator]
            self._progresses[parts] = done * parts // self._sizes[self._translator]
        return self._progresses[parts]

    @cached_property
    def _place(self) -> Codes:
        """Where each row stands in `_order`."""
        place = np.empty_like(self._order)
        place[self._order] = np.arange(len(place))
        return place

    def _turns(self, given: NDArray[np.bool_]) -> Codes | None:
        """How often each row's translator had changed to or from a condition, if nearly all changed as often.

        People who change together need not have done the same share of their work by then.
        """
        translator = self._translator[self._order]
        runs = _runs(translator, given[self._order])
        ends = self._sizes.cumsum()
        firsts = runs[ends - self._sizes]
        if np.bincount(runs[ends - 1] - firsts, self._sizes).max() < _NEARLY_ALL * len(runs):
            return None
        turns: Codes = runs[self._place] - firsts[self._translator]
        return turns

    def _runs(self, order: Codes) -> Codes:
        """Numbers the runs of these rows that have one translator and one arm."""
        return _runs(self._translator[order], self._arm[order])

    def _bunched(self, order: Codes, one: int) -> bool:
        """Wald and Wolfowitz's runs test, summed over the translators. Arms that nobody had both of are bunched."""
        sizes = np.bincount(self._translator[order]).astype(float)
        firsts = np.bincount(self._translator[order], self._arm[order] == one)[sizes > 0]
        sizes = sizes[sizes > 0]
        expected = 2 * firsts * (sizes - firsts) / sizes
        variance = (expected * (expected - 1) / np.maximum(sizes - 1, 1)).sum()
        switches = self._runs(order)[-1] + 1 - len(sizes)
        return not switches or bool(switches - expected.sum() < ndtri(_UNLIKELY) * np.sqrt(max(variance, 1e-9)))


def _spells(clock: Codes, first: NDArray[np.bool_]) -> Codes | None:
    """Numbers the stretches of time in which the `first` rows prevail, or do not. None if the two are mostly mixed."""
    moments = distinct(clock)[1]
    sizes = np.bincount(moments)
    shares, share = np.bincount(moments, first) / sizes, first.mean()
    if sizes @ (shares * (1 - shares)) >= _SIDE_BY_SIDE * len(first) * share * (1 - share):
        return None
    return _runs(shares > share)[moments]


def _runs(*columns: NDArray[np.generic]) -> Codes:
    """Numbers, from 0, the stretches in which no column changes."""
    runs = np.zeros(len(columns[0]), np.int64)
    runs[1:] = np.logical_or.reduce([column[1:] != column[:-1] for column in columns]).cumsum()
    return runs
