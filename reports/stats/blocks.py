"""Finds where arms came in blocks of work, whose segments share a day's form and so do not count one by one."""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from reports.stats.regression import Codes

PERIODS = 6
"""Into how many parts the work is cut to allow for practice. Halves and thirds both end where a part does."""

_PERIOD_SEGMENTS = 30
_BUNCHED = -2.5
"""Standard deviations: arms that change less often than this, against a random order, come in blocks."""
_SIDE_BY_SIDE = 0.5
"""Arms that were in use at the same time for less than this share of the work were changed by everyone at once."""
_MOST_CHANGED = 0.8


def with_sequences(frame: pl.DataFrame) -> pl.DataFrame:
    """Ranks the rows in two orders that the work may have had. Both follow `date` and `order` as far as those tell.

    Beyond that, `by_table` trusts the order of the table, and `by_name` the names of documents and segments.
    """
    frame = frame.with_columns(number=pl.col("segment").str.extract(r"(\d{1,18})\D*$").cast(pl.Int64))
    own_place = pl.struct("translator_id", "date", "order")
    restarts = (own_place.is_duplicated().mean() > 0.05) & (
        pl.struct("translator_id", "date", "order", "document_id").is_duplicated().mean() < 0.05
    )
    # If the numbers rise within each arm, the table is in reading order, or was until it was sorted by engine.
    steps = pl.col("number").diff().over("translator_id", "document_id", "arm")
    restarted, in_reading_order, sorted_by_arm = frame.select(
        restarts=restarts,
        rising=((steps > 0).mean() > 0.95) & pl.col("number").is_not_null().all(),
        sorted_by_arm=pl.col("arm").rle_id().n_unique() == pl.col("arm").n_unique(),
    ).row(0)
    stated = ["translator_id", "date"] if restarted else ["translator_id", "date", "order"]
    if not in_reading_order:
        listed = [pl.col("row").first().over("translator_id", "passage_id")]
    elif restarted or sorted_by_arm:
        # Nothing tells in what order each person took the documents, so all are taken to have had the same.
        listed = [pl.col("passage_id").median().over("document_id"), pl.col("document_id"), pl.col("number")]
    else:
        listed = [pl.col("row").first().over("translator_id", "document_id"), pl.col("number")]
    named = [_natural_ranks(frame[name]) for name in ("client", "domain", "project", "job", "document")]
    return frame.with_columns(
        by_table=pl.arg_sort_by(*stated, *listed, "row").arg_sort(),
        by_name=pl.arg_sort_by(*stated, *named, "number", "row").arg_sort(),
        sequenced=pl.lit(not restarted) & (pl.col("order") != 0) | pl.col("date").is_not_null(),
    ).drop("number")


def _natural_ranks(names: pl.Series) -> pl.Series:
    """Ranks in which "part 9" comes before "part 10"."""
    distinct = names.unique()
    padded = distinct.str.replace_all(r"\d+", "000000000$0").str.replace_all(r"0*(\d{9})", "$1")
    return names.replace_strict(distinct, padded.rank("dense"))


class Blocks(NamedTuple):
    """The units of a comparison between two arms that came in blocks."""

    clusterings: list[Codes]
    """Each translator's blocks and, if everyone changed arms at once, the spells between the changes."""

    @property
    def in_step(self) -> bool:
        return len(self.clusterings) > 1


class Schedule:
    """Who met which arm when. The rows have been through `with_sequences`, and the codes are theirs."""

    def __init__(self, rows: pl.DataFrame, arm: Codes, translator: Codes) -> None:
        self._arm, self._translator = arm, translator
        self._orders = [rows[name].arg_sort().to_numpy() for name in ("by_table", "by_name")]
        dates = rows["date"]
        dated = not dates.has_nulls() and dates.n_unique() > 1
        self._day: Codes | None = dates.rank("min").cast(pl.Int64).to_numpy() - 1 if dated else None
        self.sequenced = bool(rows["sequenced"].all())
        """Whether the input says in what order the work was done."""

    def blocks(self, one: int, other: int) -> Blocks | None:
        """None if the two arms were mixed segment by segment."""
        compared = (self._arm == one) | (self._arm == other)
        order = next((order for order in self._orders if self._bunched(order[compared[order]], one)), None)
        if order is None:
            return None
        own, others = order[compared[order]], order[~compared[order]]
        blocks = np.empty(len(order), np.int64)
        blocks[own] = runs = self._runs(own)
        blocks[others] = self._runs(others) + len(own)
        first_runs = runs[np.searchsorted(self._translator[own], self._translator[own])]
        clocks = [] if self._day is None else [self._day[own]]
        # People who kept to one arm show what time alone did. Without them, everyone's second block is one event.
        if np.isin(self._translator[own], self._translator[own][runs > first_runs]).mean() > _MOST_CHANGED:
            clocks.append(runs - first_runs)
        clusterings = [blocks]
        for clock in clocks:
            if (spells := _spells(clock, self._arm[own] == one)) is not None:
                clusterings.append(blocks.copy())
                clusterings[-1][own] = spells
        return Blocks(clusterings)

    def periods(self) -> Codes:
        """Which part of the work each row is in: of the calendar if it is dated, or else of its translator's own."""
        count = min(PERIODS, max(len(self._arm) // _PERIOD_SEGMENTS, 1))
        if self._day is not None:
            return self._day * count // len(self._arm)
        order = min(self._orders, key=lambda order: self._runs(order)[-1])
        sizes, place = np.bincount(self._translator), np.argsort(order)
        periods: Codes = (place - (sizes.cumsum() - sizes)[self._translator]) * count // sizes[self._translator]
        return periods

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
        return not switches or bool(switches - expected.sum() < _BUNCHED * np.sqrt(max(variance, 1e-9)))


def _spells(clock: Codes, first: NDArray[np.bool_]) -> Codes | None:
    """Numbers the stretches of time in which one of two arms prevailed. None if they mostly ran side by side."""
    moments = np.unique(clock, return_inverse=True)[1]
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
