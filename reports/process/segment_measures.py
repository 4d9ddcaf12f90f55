"""Each segment's time, keys, gaze and pauses."""

import polars as pl

from reports.process.logs import PAUSE_MS, SOURCE, TARGET, Detail
from reports.process.study import Study
from reports.process.units import typed
from reports.process.words import numbers_joined

LONG_BREAK_MS = 200_000
"""TPR-DB leaves longer pauses out of `FDur`."""


def segment_measures(study: Study) -> pl.DataFrame:
    """In a log of a whole text, the time before a key belongs to the segment that the key changes."""
    words = study.words
    segments = words.segments.join(study.passages, "passage", maintain_order="left")
    length = (pl.col("start") + pl.col("token").str.len_chars()).max() - pl.col("start").min()
    parts = (
        words.source.group_by("segment").agg(
            TokS=pl.len(), LenS=length, Cross=pl.col("Cross").abs().mean(), HTra=pl.col("HTra").mean()
        ),
        words.target.group_by("segment").agg(
            TTseg=numbers_joined("sentence"), TokT=pl.len(), LenT=length, String=pl.col("token").str.join("_")
        ),
        _times(study),
        study.keys.group_by("segment").agg(*typed(), rows=pl.len()),
        study.fixations.group_by("segment").agg(
            measure.alias(name + side)
            for window, side in ((SOURCE, "S"), (TARGET, "T"))
            for name, measure in (
                ("Fix", (pl.col("Win") == window).sum()),
                ("Trt", pl.col("Dur").filter(pl.col("Win") == window).sum()),
            )
        ),
    )
    for part in parts:
        segments = segments.join(part, "segment", how="left", maintain_order="left")
    counted = study.events.group_by(passage=study.visits["passage"].gather(study.events["visit"])).agg(events=pl.len())
    timed, detail, duration = (
        pl.col("passage").is_in(study.visits["passage"].implode()),
        pl.col("detail"),
        pl.col("Dur"),
    )
    own_count = pl.when("whole_text").then("rows").otherwise("events").fill_null(0)
    return (
        segments.join(counted, "passage", how="left", maintain_order="left")
        .with_columns(
            pl.col("TokS", "LenS", "TokT", "LenT").fill_null(0),
            pl.when(timed).then(pl.col("Dur", "FDur").fill_null(0)),
            pl.when(detail > Detail.NONE).then(
                pl.col("Nedit", "PreGap", "^T[GDB]1000$", "Pauses", "PauseDur").fill_null(0)
            ),
            pl.when(detail == Detail.KEYSTROKES).then(pl.col("Ins", "Del").fill_null(0)),
            pl.when("gaze").then(pl.col("^(Fix|Trt)[ST]$").fill_null(0)),
            nKey=pl.coalesce("keystrokes", pl.when(detail == Detail.KEYSTROKES).then(own_count)),
        )
        .with_columns(
            PR=pl.when(duration > 0).then(pause_ratio()), APR=pl.when(pl.col("Pauses") > 0).then(average_pause_ratio())
        )
    )


def pause_ratio() -> pl.Expr:
    """The share of the time that is pauses (O'Brien)."""
    return pl.col("PauseDur") / pl.col("Dur")


def average_pause_ratio() -> pl.Expr:
    """The mean pause over the mean time for a target token (Lacruz). Many short pauses, a sign of effort, lower it."""
    return pl.col("PauseDur") / pl.col("Pauses") / (pl.col("Dur") / pl.col("TokT"))


def _times(study: Study) -> pl.DataFrame:
    keys = study.keys.select("segment", "visit", "t", gap="Pause").with_columns(
        entering=((pl.col("segment").diff() != 0) | (pl.col("visit").diff() != 0)).fill_null(True), after=False
    )
    last_keys = keys.group_by("visit").agg(pl.col("t").max())
    tails = (
        study.visits.join(study.passages.filter(~pl.col("whole_text")), "passage", how="semi")
        .join(study.words.segments, "passage")
        .join(last_keys, "visit", how="left")
        .select("segment", gap=pl.col("end") - pl.coalesce("t", "start"), entering=False, after=True)
    )
    gap, entering = pl.col("gap"), pl.col("entering")
    pause, between = gap > PAUSE_MS, ~entering & ~pl.col("after")
    return (
        pl.concat([keys.drop("visit", "t"), tails])
        .group_by("segment")
        .agg(
            Nedit=entering.sum(),
            Dur=gap.sum(),
            FDur=pl.when(gap <= LONG_BREAK_MS).then(gap).sum(),
            PreGap=(gap * entering).sum(),
            TG1000=(gap * (between & pause)).sum(),
            TD1000=(gap * (between & ~pause)).sum(),
            TB1000=(between & pause).sum(),
            Pauses=pause.sum(),
            PauseDur=(gap * pause).sum(),
        )
    )
