"""How often each engine's proposals are left untouched, and how often they use the glossary's terms."""

from collections.abc import Mapping

import polars as pl

from assist.glossary import Glossary
from postedit.intervals import Interval
from reports import terms
from reports.output.tables import Column, Row, Table, count, percent
from reports.productivity.findings import Pair
from reports.stats.rare_events import share


def untouched_share(rows: pl.DataFrame) -> Interval | None:
    """Of proposals with an edit distance. One that was discarded and then typed again is not untouched."""
    untouched = (pl.col("edit_distance") == 0) & ~pl.col("discarded").fill_null(False)
    return share(rows.select(untouched).to_series().to_numpy()) if len(rows) else None


def term_hits_of(proposals: pl.DataFrame, glossaries: Mapping[str, Glossary]) -> terms.TermHits | None:
    """Each proposal is held against the glossary of its own project."""
    rows = proposals.filter(pl.col("project").is_in(list(glossaries))).select("project", "source", "mt").iter_rows()
    return terms.term_hits(
        (glossary, glossary.find(source), mt) for project, source, mt in rows if (glossary := glossaries[project])
    )


def proposals_table(pair: Pair) -> Table:
    columns = [
        Column("Engine"),
        Column("Left untouched", percent, "of proposals; higher is better"),
        Column("Terms", count, "found in the sources"),
        terms.COLUMN,
    ]
    rows = [
        Row([arm.engine, arm.untouched, *((hits.terms, hits.rate) if (hits := arm.term_hits) else (None, None))])
        for arm in pair.arms
        if arm.untouched or arm.term_hits
    ]
    note = "Proposals as they were shown, with 95% intervals for a single look. Not adjusted for translator or text."
    if any(arm.term_hits for arm in pair.arms):
        note += " Terms are those of today's glossary, and count in any inflection."
    return Table("Proposals", columns, rows, note)
