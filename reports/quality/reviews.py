"""A reviewer's judgement of one translation, and how tables record it."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from operator import attrgetter
from typing import NamedTuple

import polars as pl

from postedit.distance import edit_distance
from postedit.observations import Observation
from postedit.tables import Table
from reports.inputs.columns import columns_of
from reports.output.sheets import Sheet

# After MQM's error typology and its customary weights.
CATEGORIES = ("accuracy", "fluency", "terminology", "style", "locale", "markup", "other")
SEVERITY_POINTS = {"neutral": 0, "minor": 1, "major": 5, "critical": 10}

_REVIEW_COLUMNS = ("reviewed", "review_verdict", "review_errors")
_WORK_COLUMNS = ("project", "document", "segment", "translator", "source_lang", "target_lang", "effort", "engine",
                 "source", "source_words", "mt", "target", "reviewer")  # fmt: skip
_SEVERITIES = {spelling: name for number, name in enumerate(SEVERITY_POINTS, 1) for spelling in (name, str(number))}
_VERDICTS = {"right": True, "wrong": False, "": None}


class Error(NamedTuple):
    category: str
    severity: str


class Review(NamedTuple):
    """What the reviewer was not asked for is None."""

    work: Observation
    """Its `target` is the text that the reviewer was given, and its `reviewer` is who judged it."""
    corrected: str | None = None
    right: bool | None = None
    errors: tuple[Error, ...] | None = None

    @property
    def distance(self) -> float | None:
        return _distance(self.work.target, self.corrected)

    @property
    def changed(self) -> bool | None:
        return None if self.corrected is None else bool(self.distance)

    @property
    def points(self) -> int | None:
        return _points(self.errors)


def review_columns(reviews: Sequence[Review]) -> pl.DataFrame:
    """The work as in `reports.inputs.columns`, with each review's `distance`, `right`, `errors`, `faults` and `points`.

    Each of the errors is its category, a colon and its severity.
    """
    work, *given = (list(map(attrgetter(name), reviews)) for name in ("work", "work.target", *Review._fields[1:]))
    return _judged(columns_of(work), *given)


def table_reviews(table: Table, columns: pl.DataFrame) -> pl.DataFrame:
    """`review_columns` from the table's `reviewed`, `review_verdict` and `review_errors`, given its own columns."""
    if not any(column in table for column in _REVIEW_COLUMNS):
        return review_columns([])
    # Where nothing else marks the rows that were reviewed, a blank among the errors can only mean that none was found.
    every_row = not any(column in table for column in ("reviewed", "review_verdict", "reviewer"))
    by_name = "reviewed" not in table and "review_verdict" not in table
    targets, corrections, verdicts, errors = map(table.texts, ("target", *_REVIEW_COLUMNS))
    rights = {cell: _verdict(table, verdicts, cell) for cell in dict.fromkeys(verdicts)}
    tags = {cell: _errors(table, errors, cell) if "review_errors" in table else None for cell in dict.fromkeys(errors)}
    cells = enumerate(zip(corrections, verdicts, errors, table.names("reviewer"), strict=True))
    rows = [
        row
        for row, (corrected, verdict, tagged, reviewer) in cells
        if every_row or corrected.strip() or verdict.strip() or tagged.strip() or (by_name and reviewer)
    ]
    return _judged(
        columns[rows],
        [targets[row] for row in rows],
        [corrections[row] if corrections[row].strip() and targets[row].strip() else None for row in rows],
        [rights[verdicts[row]] for row in rows],
        [tags[errors[row]] for row in rows],
    )


def _judged(
    work: pl.DataFrame,
    targets: Sequence[str],
    corrections: Sequence[str | None],
    rights: Sequence[bool | None],
    errors: Sequence[tuple[Error, ...] | None],
) -> pl.DataFrame:
    kinds = {tagged: number for number, tagged in enumerate(dict.fromkeys(errors))}
    by_kind = pl.DataFrame(
        [(tagged and list(map(":".join, tagged)), _faults(tagged), _points(tagged)) for tagged in kinds],
        {"errors": pl.List(pl.String), "faults": pl.Int64, "points": pl.Int64},
        orient="row",
    )
    return work.hstack(by_kind[pl.Series(list(map(kinds.get, errors)), dtype=pl.UInt32)]).with_columns(
        pl.Series("distance", list(map(cache(_distance), targets, corrections)), pl.Float64),
        pl.Series("right", rights, pl.Boolean),
    )


def _distance(target: str, corrected: str | None) -> float | None:
    return None if corrected is None else edit_distance(target, corrected)


def _points(errors: tuple[Error, ...] | None) -> int | None:
    return None if errors is None else sum(SEVERITY_POINTS[error.severity] for error in errors)


def _faults(errors: tuple[Error, ...] | None) -> int | None:
    """Neutral remarks are not errors."""
    return None if errors is None else sum(1 for error in errors if SEVERITY_POINTS[error.severity])


def review_sheet(reviews: Iterable[Review]) -> Sheet:
    """Those in an arm, in the columns that `table_reviews` reads."""
    verdicts = {verdict: word for word, verdict in _VERDICTS.items()}
    work = attrgetter(*_WORK_COLUMNS)
    rows = (
        [*work(review.work), review.corrected, verdicts[review.right], "; ".join(map(":".join, review.errors or ()))]
        for review in reviews
        if not review.work.excluded
    )
    return Sheet("Reviews", [*_WORK_COLUMNS, *_REVIEW_COLUMNS], rows)


def _verdict(table: Table, cells: list[str], cell: str) -> bool | None:
    if (verdict := cell.strip().casefold()) not in _VERDICTS:
        raise table.error(cells.index(cell), f"review_verdict “{verdict[:40]}” must be right, wrong or empty.")
    return _VERDICTS[verdict]


def _errors(table: Table, cells: list[str], cell: str) -> tuple[Error, ...]:
    errors = []
    for entry in filter(str.strip, re.split(r"[;,\n]", cell)):
        category, _, severity = (part.strip() for part in entry.casefold().rpartition(":"))
        if not category or severity not in _SEVERITIES:
            raise table.error(cells.index(cell), f"review_errors “{entry[:40]}” must be a category, a colon and a "
                              "severity: neutral, minor, major, critical, or 1 to 4.")  # fmt: skip
        errors.append(Error(category, _SEVERITIES[severity]))
    return tuple(errors)
