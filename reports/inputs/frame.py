"""Observations as a data frame, with the columns that a report is filtered and grouped by."""

import datetime
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import polars as pl

from postedit.eligibility import MATCH_BANDS
from postedit.errors import InputError
from postedit.observations import NO_MT, Observation
from reports.inputs.columns import chance_names, columns_of, was_drawn
from reports.inputs.unfinished import put_off

FILTERS = ("client", "domain", "project", "job", "document", "translator", "reviewer")
"""What a whole report can be narrowed to, besides the dates `since` and `until`."""
FACETS = (*FILTERS, "pair", "arm", "period", "length", "match_band", "stage", "excluded", "capped", "discard")
"""What the segments behind a figure are selected by. Each is a column of text."""
Selection = Mapping[str, str]

INSTANT_DISCARD_SECONDS = 2
"""Too soon to have read the proposal."""
LENGTHS = {"1–5 words": 0, "6–10 words": 6, "11–20 words": 11, "21–40 words": 21, "over 40 words": 41}
STAGES = ("first fifth", "second fifth", "third fifth", "fourth fifth", "last fifth")

IN_ARM = pl.col("excluded") == ""
WITH_MT = IN_ARM & (pl.col("arm") != NO_MT)
WITHOUT_MT = IN_ARM & (pl.col("arm") == NO_MT)

_Frame = TypeVar("_Frame", pl.DataFrame, pl.LazyFrame)


def frame_of(observations: Sequence[Observation] | pl.DataFrame) -> pl.DataFrame:
    """A row for each, in order, from a list or from `reports.inputs.columns`. `arm` is null for an excluded segment."""
    frame = observations if isinstance(observations, pl.DataFrame) else columns_of(observations)
    chances, days = list(map(pl.col, chance_names(frame))), frame["date"].unique()
    light = pl.when(pl.col("effort") == "full").then(pl.lit("")).otherwise(" " + pl.col("effort"))
    instant = pl.col("discard_seconds") < INSTANT_DISCARD_SECONDS
    namesakes = (pl.col("job") != "") & (pl.col("client") != "") & (pl.col("client").n_unique().over("job") > 1)
    frame = frame.with_columns(
        *(chance.fill_null(0) for chance in chances),
        pl.col("excluded").fill_null(""),
        pl.col("capped").cast(pl.String),
        randomised=was_drawn(frame),
        arm=pl.when(pl.col("excluded").is_null()).then(pl.col("engine").fill_null(NO_MT)),
        clients_job=pl.when(namesakes).then(pl.format("{} ({})", "job", "client")).otherwise("job"),
        pair=pl.col("source_lang") + ">" + pl.col("target_lang") + light,
        period=pl.col("date").replace_strict(days, days.dt.to_string("%Y-%m"), default=None, return_dtype=pl.String),
        length=_band(pl.col("source_words"), LENGTHS),
        match_band=_band(pl.col("match"), MATCH_BANDS),
        discard=pl.when("discarded").then(pl.when(instant).then(pl.lit("instant")).otherwise(pl.lit("considered"))),
    )
    return frame.with_columns(stage=_stage(), put_off=put_off(frame)).with_row_index("row")


def select(frame: _Frame, selection: Selection) -> _Frame:
    """The rows with these values. A value of `*` in `arm` or `discard` stands for any engine or any discard."""
    return frame.filter(_condition(*wanted) for wanted in selection.items()) if selection else frame


def partitions(frame: pl.DataFrame, *columns: str) -> list[tuple[tuple[Any, ...], pl.DataFrame]]:
    """The rows for each set of values, in the order of those. Mostly there is one, which needs no copy."""
    if len(frame) and not any(varies(frame[name]) for name in columns):
        return [(frame.select(columns).row(0), frame)]
    return sorted(frame.partition_by(columns, as_dict=True).items())


def varies(column: pl.Series) -> bool:
    return column.ne_missing(column.first()).any()


def _condition(facet: str, value: str) -> pl.Expr:
    match facet, value:
        case "arm", "*":
            return WITH_MT
        case "discard", "*":
            return pl.col("discard").is_not_null()
        case "job", _:
            return (pl.col("job") == value) | (pl.col("clients_job") == value)
        case "since", _:
            return pl.col("date") >= datetime.date.fromisoformat(value)
        case "until", _:
            return pl.col("date") <= datetime.date.fromisoformat(value)
    return pl.col(facet) == value


def spelt(frame: pl.DataFrame, column: str, name: str) -> str:
    """The column's own spelling of a name that a user typed."""
    names = frame[column].drop_nulls().unique().sort().to_list()
    if found := [known for known in names if known.casefold() == name.strip().casefold()]:
        return str(name if name in found else found[0])
    known = ", ".join(filter(None, names[:12])) + (", …" if len(names) > 12 else "")
    raise InputError(
        f"There is no {column} “{name}”. " + (f"These files have: {known}." if known else "These files name none.")
    )


def _band(values: pl.Expr, bands: Mapping[str, int]) -> pl.Expr:
    names = iter(bands)
    band = pl.lit(next(names))
    for name in names:
        band = pl.when(values >= bands[name]).then(pl.lit(name)).otherwise(band)
    return band


def _stage() -> pl.Expr:
    """How far each translator was into their own work, where the order of the work is known."""
    order, own = pl.when(IN_ARM).then("order"), ("pair", "translator")
    fifth = ((order.rank("min") - 1) * len(STAGES) // order.count()).over(own)
    known = order.n_unique().over(own) >= len(STAGES)
    return pl.when(known).then(fifth.replace_strict(dict(enumerate(STAGES)), default=None, return_dtype=pl.String))
