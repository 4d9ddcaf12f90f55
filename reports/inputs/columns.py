"""Observations as columns, which is how a million of them are read, passed on and reported on.

There is a column for each field of `Observation`, save that `probabilities` is spread over `chance:ARM` for each arm.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import count
from operator import itemgetter
from typing import Any

import numpy as np
import polars as pl

from postedit.observations import Exclusion, Observation

CHANCE = "chance:"
TYPES: dict[str, Any] = {
    **dict.fromkeys((name for name in Observation._fields if name != "probabilities"), pl.String),
    **dict.fromkeys(("source_words", "edit_distance", "raw_seconds", "active_seconds", "discard_seconds"), pl.Float64),
    **dict.fromkeys(("capped", "discarded", "confirmed", "simulated"), pl.Boolean),
    **dict.fromkeys(("order", "match", "segment_id"), pl.Int64),
    "date": pl.Date,
}


def columns_of(observations: Sequence[Observation]) -> pl.DataFrame:
    return columns_from(
        {name: list(map(itemgetter(place), observations)) for place, name in enumerate(Observation._fields)}
    )


def columns_from(fields: Mapping[str, Sequence[Any]]) -> pl.DataFrame:
    """From a list of values for each field. One that is left out has its default."""
    given = (_column(values, TYPES[name]).alias(name) for name, values in fields.items() if name in TYPES)
    rows = pl.DataFrame(height=len(fields["source"]))
    return completed(rows.with_columns(*given, *chances_of(fields.get("probabilities", ()))))


def _column(values: Sequence[Any], kind: Any) -> pl.Expr | pl.Series:
    """A value that every row has, and a text that comes again, are held once."""
    if values and values[0] == values[-1] and values.count(values[0]) == len(values):
        return pl.lit(pl.Series(values[:1], dtype=kind)[0], kind)
    if kind != pl.String:
        return pl.Series(values, dtype=kind)
    places = defaultdict[str | None, int](count().__next__)
    of_rows = np.fromiter(map(places.__getitem__, values), np.uint32, len(values))
    return pl.Series(list(places), dtype=kind).gather(of_rows)


def chances_of(draws: Sequence[Mapping[str, float] | None]) -> list[pl.Series]:
    """A column for each arm, which is null where it was not in the draw."""
    stated = [draw or {} for draw in draws]
    return [
        pl.Series(CHANCE + arm, [draw.get(arm) for draw in stated], pl.Float64) for arm in sorted(set().union(*stated))
    ]


def completed(columns: pl.DataFrame) -> pl.DataFrame:
    """With a default for each field that is missing, and without what is no field."""
    defaults = {name: pl.lit(Observation._field_defaults[name]) for name in TYPES if name not in columns}
    typed = (pl.col(name).cast(kind) for name, kind in TYPES.items())
    return columns.with_columns(**defaults).select(*typed, *chance_names(columns))


def chance_names(columns: pl.DataFrame) -> list[str]:
    return [name for name in columns.columns if name.startswith(CHANCE)]


def was_drawn(columns: pl.DataFrame) -> pl.Expr:
    """True for the rows whose arm was drawn at random."""
    return pl.any_horizontal(pl.lit(False), *(pl.col(name).is_not_null() for name in chance_names(columns)))


def joined(parts: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """One after another, though they may know different arms."""
    return pl.concat(parts, how="diagonal", rechunk=True) if parts else columns_of([])


def observations_in(columns: pl.DataFrame) -> list[Observation]:
    fields: dict[str, Any] = {name: columns[name].to_list() for name in TYPES}
    fields["excluded"] = [reason and Exclusion(reason) for reason in fields["excluded"]]
    names = chance_names(columns)
    arms = [name.removeprefix(CHANCE) for name in names]
    fields["probabilities"] = [
        {arm: chance for arm, chance in zip(arms, chances, strict=True) if chance is not None} or None
        for chances in (columns.select(names).iter_rows() if names else [()] * len(columns))
    ]
    return list(map(Observation._make, zip(*itemgetter(*Observation._fields)(fields), strict=True)))
