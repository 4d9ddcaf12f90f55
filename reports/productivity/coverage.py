"""What a verdict rests on, where no race has kept count."""

import polars as pl

from broker.race import Coverage
from postedit.observations import NO_MT, Exclusion
from reports.inputs.frame import IN_ARM
from reports.output.tables import counted, listed
from reports.productivity.findings import MEASURE_COLUMNS, Measure


def coverage(frame: pl.DataFrame, measure: Measure) -> Coverage | None:
    """The frame has the excluded segments too. None if no engine was measured."""
    rows = frame.lazy().filter(IN_ARM, pl.col(MEASURE_COLUMNS[measure]).is_not_null())
    measured = rows.select("arm", "project", "document", "translator", "date", "source_words").collect()
    if not (engines := sorted(set(measured["arm"].unique()) - {NO_MT})):
        return None
    files, translators, first, last, words = measured.select(
        files=pl.struct("project", "document").n_unique(),
        translators=pl.col("translator").n_unique(),
        first=pl.col("date").min().cast(pl.String),
        last=pl.col("date").max().cast(pl.String),
        words=pl.col("source_words").sum(),
    ).row(0)
    to_do = frame.filter(pl.col("excluded").is_in([Exclusion.NOT_STARTED, Exclusion.UNCONFIRMED]))
    words_left = round(to_do["source_words"].sum())
    parts = [
        f"This rests on {'time' if measure == 'time' else 'edit distance'} for {listed(engines, 20)}",
        f"in {counted(words, 'word')} of {counted(files, 'file')}",
        f"by {counted(translators, 'translator')}" if (measured["translator"] != "").any() else "",
        first and (f"on {first}" if first == last else f"from {first} to {last}"),
    ]
    sentence = ", ".join(filter(None, parts))
    sentence += f". Still to come: {counted(words_left, 'word')}." if words_left else "."
    segments = len(measured)
    return Coverage(measure, engines, files, translators, first, last, segments, round(words), words_left, sentence)
