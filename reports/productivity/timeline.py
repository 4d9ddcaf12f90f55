"""Each engine as the work went on."""

import polars as pl

from reports.inputs.frame import WITH_MT
from reports.productivity.breakdowns import TOTALLED, totals_by
from reports.productivity.findings import Stretch
from reports.stats.adjustment import MIN_SEGMENTS

_LEAST_MONTHS, _MOST_STRETCHES, _STRETCH_SEGMENTS = 3, 10, 40


def timeline(frame: pl.DataFrame) -> list[Stretch]:
    """By month. Work of fewer months is cut into equal parts, if it has dates or a trial numbered it."""
    frame = frame.lazy().filter(WITH_MT).select(*TOTALLED, "period", "date", "randomised", "order", "row").collect()
    if frame["period"].drop_nulls().n_unique() >= _LEAST_MONTHS:
        frame = frame.drop_nulls("period").with_columns(stretch="period")
        names = frame["period"].unique().sort()
    elif frame["date"].drop_nulls().n_unique() > 1 or frame["randomised"].all():
        parts = min(len(frame) // _STRETCH_SEGMENTS, _MOST_STRETCHES)
        place = pl.int_range(1, pl.len() + 1)
        frame = frame.sort("date", "order", "row").with_columns(place=place, part=(place - 1) * parts // pl.len())
        frame = frame.with_columns(stretch=pl.col("place").max().over("part").cast(pl.String))
        names = frame["stretch"].unique(maintain_order=True)
    else:
        return []
    stretches = {name: Stretch(name, {}) for name in names}
    for (name, engine), totals in totals_by(frame, "stretch", "arm").items():
        if totals.segments >= MIN_SEGMENTS:
            stretches[name].engines[engine] = totals
    return list(stretches.values()) if len(stretches) > 1 else []
