"""Finds where arms came in blocks of work, whose segments share a day's form and so do not count one by one."""

from typing import Literal, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import chdtrc, ndtri

from reports.inputs.frame import varies
from reports.stats.arrays import Codes, codes_of, distinct, examples, summed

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
    """What counts as one, if not a segment: each translator's blocks, and the spells of an arm that the team took up
    together. Each numbers the schedule's units, from 0 without gaps."""
    control: Control


class Schedule:
    """Who met which arm when.

    The work is cut into units wherever a block, a period or a document could end. A unit thus lies within one of
    each, and designs and factors have a code for each unit.
    """

    def __init__(self, rows: pl.DataFrame, arm: Codes, condition: Codes, translator: Codes, document: Codes) -> None:
        """The rows have been through `with_sequences`, and the codes are theirs.

        `condition` is what the translator was given. It is the arm, unless the arms split that into groups.
        """
        self._rows, self._totals, self._sequenced = len(rows), np.bincount(translator), bool(rows["sequenced"].all())
        self._periods = min(PERIODS, max(len(rows) // _PERIOD_SEGMENTS, 1))
        stretches = min(len(rows) // _STRETCH_SEGMENTS, _MOST_STRETCHES)
        self._stretches = max(min(2 * PERIODS, stretches // len(self._totals)), 1)
        orders = [examples(codes_of(rows[name])) for name in ("by_table", "by_name")]
        order = min(orders, key=lambda order: _runs(translator[order], condition[order])[-1])
        runs = [_restored(_runs(translator[each], arm[each]), each) for each in orders]
        dates = rows["date"]
        day = dates.rank("min").cast(pl.Int64).to_numpy() - 1 if not dates.has_nulls() and varies(dates) else None

        totals = self._totals.repeat(self._totals)
        done = np.arange(len(rows)) - (self._totals.cumsum() - self._totals).repeat(self._totals)
        progress = {parts: done * parts // totals for parts in {_MOMENTS, PERIODS, self._periods, self._stretches}}
        units = _runs(*progress.values(), *(each[order] for each in (*runs, document, day) if each is not None))
        self.units = _restored(units, order)
        """Of each row. They are numbered in the order that has the fewer blocks."""

        place = examples(units)
        row, self._sizes = order[place], np.bincount(units).astype(float)
        self._arm, self._condition, self._translator = arm[row], condition[row], translator[row]
        self._orders = [np.argsort(each[row], kind="stable") for each in runs]
        self._day: Codes | None = None if day is None else day[row]
        self._progress = {parts: each[place] for parts, each in progress.items()}
        """How far each unit is into its translator's work, in so many parts."""
        self._spells: dict[int, Codes | None] = {}

    def design(self, one: int, other: int) -> Design:
        compared = (self._arm == one) | (self._arm == other)
        order = next((order for order in self._orders if self._bunched(order[compared[order]], one)), None)
        if order is None:
            return Design([], "stretch" if self._tilted(compared, one) else "period" if self._sequenced else None)
        own, others = order[compared[order]], order[~compared[order]]
        blocks, sizes = np.empty(len(order), np.int64), self._sizes[own]
        blocks[own], blocks[others] = self._runs(own), self._runs(others) + len(order)
        stray = summed(blocks[own], sizes)[blocks[own]] <= _STRAY_SEGMENTS
        of_arms = (sizes * (self._arm[own] == arm) for arm in (one, other))
        if any(each @ stray / each.sum() > _MOST_STRAYS for each in of_arms):
            return Design([distinct(blocks)[1]], "stretch")
        # A segment or two of the other arm, such as those for which MT failed, do not end a block.
        last_settled = np.maximum.accumulate(np.where(stray, 0, np.arange(len(own))))
        blocks[own] = _runs(self._translator[own], self._arm[own][last_settled])
        conditions = np.flatnonzero(np.bincount(self._condition[own])).tolist()
        if self._condition.max() == 1:  # the spells of one are those of the other
            conditions = conditions[:1]
        spells = [np.where(compared, each, blocks) for each in map(self._spells_of, conditions) if each is not None]
        # Where everyone changed arms at once, the periods are the arms. They then count as one, and are no terms.
        return Design([distinct(each)[1] for each in (blocks, *spells)], None if spells else "period")

    def factors(self, control: Control) -> list[Codes]:
        """The model's terms for who did the work, and when."""
        if control == "stretch":
            return [self._translator * self._stretches + self._progress[self._stretches]]
        if control == "period":
            period = self._progress[self._periods] if self._day is None else self._day * self._periods // self._rows
            return [self._translator, period]
        return [self._translator]

    def _tilted(self, compared: NDArray[np.bool_], one: int) -> bool:
        """Whether the mix of two arms changes in the course of people's work, by Pearson's chi-squared test."""
        parts, cells = self._translator * PERIODS + self._progress[PERIODS], len(self._totals) * PERIODS
        sizes, firsts = (
            summed(parts, self._sizes * counted, cells).reshape(-1, PERIODS) for counted in (compared, self._arm == one)
        )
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
            clocks = (clock for clock in (self._day, self._turns(given), self._progress[_MOMENTS]) if clock is not None)
            spells = (self._spells_by(clock, given) for clock in clocks)
            self._spells[condition] = next((each for each in spells if each is not None), None)
        return self._spells[condition]

    def _spells_by(self, clock: Codes, given: NDArray[np.bool_]) -> Codes | None:
        """Numbers the stretches of time in which these units prevail, or do not. None if the two are mostly mixed."""
        moments = distinct(clock)[1]
        sizes, givens = summed(moments, self._sizes), summed(moments, self._sizes * given)
        shares, share = givens / sizes, givens.sum() / self._rows
        if sizes @ (shares * (1 - shares)) >= _SIDE_BY_SIDE * self._rows * share * (1 - share):
            return None
        return _runs(shares > share)[moments]

    def _turns(self, given: NDArray[np.bool_]) -> Codes | None:
        """How often each unit's translator had changed to or from a condition, if nearly all changed as often.

        People who change together need not have done the same share of their work by then.
        """
        runs, counts = _runs(self._translator, given), np.bincount(self._translator)
        ends = counts.cumsum()
        turns: Codes = runs - runs[ends - counts][self._translator]
        return None if np.bincount(turns[ends - 1], self._totals).max() < _NEARLY_ALL * self._rows else turns

    def _runs(self, order: Codes) -> Codes:
        """Numbers the runs of these units that have one translator and one arm."""
        return _runs(self._translator[order], self._arm[order])

    def _bunched(self, order: Codes, one: int) -> bool:
        """Wald and Wolfowitz's runs test, summed over the translators. Arms that nobody had both of are bunched."""
        sizes = summed(self._translator[order], self._sizes[order])
        firsts = summed(self._translator[order], self._sizes[order] * (self._arm[order] == one))[sizes > 0]
        sizes = sizes[sizes > 0]
        expected = 2 * firsts * (sizes - firsts) / sizes
        variance = (expected * (expected - 1) / np.maximum(sizes - 1, 1)).sum()
        switches = self._runs(order)[-1] + 1 - len(sizes)
        return not switches or bool(switches - expected.sum() < ndtri(_UNLIKELY) * np.sqrt(max(variance, 1e-9)))


def _restored(codes: Codes, order: Codes) -> Codes:
    """Puts back what was worked out in this order of the rows."""
    restored = np.empty_like(codes)
    restored[order] = codes
    return restored


def _runs(*columns: NDArray[np.generic]) -> Codes:
    """Numbers, from 0, the stretches in which no column changes."""
    runs = np.zeros(len(columns[0]), np.int64)
    runs[1:] = np.logical_or.reduce([column[1:] != column[:-1] for column in columns])
    return runs.cumsum(out=runs)
