"""Sums by arm and by group, and runs of discards."""

from collections.abc import Sequence

import polars as pl

from postedit.eligibility import MATCH_BANDS
from postedit.observations import NO_MT
from reports.inputs.frame import FILTERS, IN_ARM, LENGTHS, STAGES, WITH_MT, varies
from reports.productivity.findings import DiscardRun, Group, Totals
from reports.stats.adjustment import TAIL, mt_gains
from reports.stats.threads import side_by_side

MOST_GAINS = 50
"""Of a breakdown's groups, the largest get an adjusted gain."""
DISCARD_RUN = 5
TOTALLED = (
    "arm", "excluded", "source_words", "raw_seconds", "active_seconds", "capped", "edit_distance", "discarded",
    "discard_seconds",
)  # fmt: skip
"""The columns that `totals_by` reads."""

_SCALES = {"length": list(LENGTHS), "match_band": list(MATCH_BANDS), "stage": list(STAGES)}
BREAKDOWNS = (*FILTERS, "period", *_SCALES)


def totals_by(frame: pl.DataFrame, *columns: str) -> dict[tuple[str, ...], Totals]:
    """Of the segments that are in an arm."""
    timed = pl.col("active_seconds").is_not_null()

    def seconds(column: str) -> pl.Expr:
        return pl.when(pl.col(f"{column}_count") > 0).then(pl.col(column).round(6)).alias(column)

    def per_hour(column: str) -> pl.Expr:
        return pl.when(pl.col(column) > 0).then(3600 * pl.col("timed_words") / pl.col(column))

    sums = (
        frame.lazy()
        .filter(IN_ARM)
        .with_columns(
            timed_words=pl.col("source_words") * timed,
            capped=pl.col("capped") == "true",
            discard_rate=pl.when(WITH_MT).then("discarded"),
            discard_seconds=pl.when(WITH_MT).then("discard_seconds"),
        )
        .group_by(columns)
        .agg(  # only plain aggregates, for which polars has a fast path
            pl.col("raw_seconds", "active_seconds", "source_words", "timed_words", "capped").sum(),
            pl.col("raw_seconds", "active_seconds").count().name.suffix("_count"),
            pl.col("edit_distance", "discard_rate").mean(),
            pl.col("discard_seconds").median(),
            segments=pl.len(),
        )
        .with_columns(
            seconds("raw_seconds"),
            seconds("active_seconds"),
            pl.col("source_words", "timed_words").round(6),
            pl.col("edit_distance").round(12),
            timed_segments="active_seconds_count",
        )
        .drop("raw_seconds_count", "active_seconds_count")
        .with_columns(words_per_hour=per_hour("active_seconds"), raw_words_per_hour=per_hour("raw_seconds"))
        .sort(columns)
    )
    rows = sums.collect(engine="in-memory").iter_rows(named=True)  # streaming would copy the columns for the median
    return {tuple(map(row.pop, columns)): Totals(**row) for row in rows}


def breakdowns(frame: pl.DataFrame, wanted: Sequence[str], tail: float) -> dict[str, list[Group]]:
    """By each of these columns that tells the segments apart. Two clients' jobs of one name are two jobs."""
    frame = frame.filter(IN_ARM).with_columns(job="clients_job")
    facets = [facet for facet in wanted if varies(frame[facet])]
    return dict(zip(facets, side_by_side(lambda facet: groups(frame, facet, tail), facets, len(frame)), strict=True))


def groups(frame: pl.DataFrame, facet: str, tail: float = TAIL) -> list[Group]:
    totals = totals_by(frame.with_columns(side=pl.when(WITH_MT).then(pl.lit("*")).otherwise("arm")), facet, "side")
    found = []
    for name in dict.fromkeys(name for name, _ in totals if name is not None):
        mt, no_mt = (totals.get((name, side), Totals()) for side in ("*", NO_MT))
        words = round(mt.source_words + no_mt.source_words, 6)
        found.append(Group(name, mt.segments + no_mt.segments, words, mt, no_mt, None))
    found.sort(key=lambda group: _SCALES[facet].index(group.name) if facet in _SCALES else -group.source_words)
    compared = [group for group in found[:MOST_GAINS] if group.with_mt.segments and group.without_mt.segments]
    for group, gain in zip(compared, mt_gains(frame, facet, [group.name for group in compared], tail), strict=True):
        group.speed_gain = gain
    return sorted(found, key=lambda group: group.name) if facet == "period" else found


def discard_runs(frame: pl.DataFrame) -> list[DiscardRun]:
    """The longest first."""
    instant = pl.col("discard").eq_missing("instant")
    runs = (
        frame.lazy()
        .filter(WITH_MT, pl.col("discarded").is_not_null())
        .filter(instant.any().over("translator"))
        .sort("translator", "order", "row")
        .with_columns(run=pl.struct("translator", instant).rle_id())
        .filter(instant)
        .group_by("run")
        .agg(pl.col("translator", "document", "segment").first(), pl.len())
        .filter(pl.col("len") >= DISCARD_RUN)
        .sort("len", "run", descending=[True, False])
    )
    return [DiscardRun(*run) for run in runs.drop("run").collect().iter_rows()]
