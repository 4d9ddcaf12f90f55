"""A reviewer's judgement of one translation, and how tables record it."""

import re
from collections import defaultdict
from collections.abc import Iterable
from operator import attrgetter
from typing import NamedTuple

from postedit.distance import edit_distance
from postedit.observations import Observation
from postedit.tables import Table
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
        return None if self.corrected is None else edit_distance(self.work.target, self.corrected)

    @property
    def changed(self) -> bool | None:
        return None if self.corrected is None else bool(self.distance)

    @property
    def points(self) -> int | None:
        return None if self.errors is None else sum(SEVERITY_POINTS[error.severity] for error in self.errors)

    @property
    def faults(self) -> list[Error] | None:
        """Neutral remarks are not errors."""
        return None if self.errors is None else [error for error in self.errors if SEVERITY_POINTS[error.severity]]


def by_translation(reviews: Iterable[Review]) -> list[list[Review]]:
    """Reviews of one and the same translation, together."""
    groups = defaultdict(list)
    for review in reviews:
        work = review.work
        place = work.project, work.document, work.segment
        groups[*place, work.translator, work.engine, work.source, work.target].append(review)
    return list(groups.values())


def table_reviews(table: Table, observations: list[Observation]) -> list[Review]:
    """From the columns `reviewed`, `review_verdict` and `review_errors`. There is an observation for each row."""
    if not any(column in table for column in _REVIEW_COLUMNS):
        return []
    # Where nothing else marks the rows that were reviewed, a blank among the errors can only mean that none was found.
    every_row = not any(column in table for column in ("reviewed", "review_verdict", "reviewer"))
    cells = zip(observations, *map(table.texts, _REVIEW_COLUMNS), strict=True)
    reviews = []
    for index, (work, corrected, verdict, errors) in enumerate(cells):
        if (verdict := verdict.strip().casefold()) not in _VERDICTS:
            raise table.error(index, f"review_verdict “{verdict[:40]}” must be right, wrong or empty.")
        judged = corrected.strip() or verdict or errors.strip()
        named = work.reviewer and "reviewed" not in table and "review_verdict" not in table
        if judged or named or every_row:
            text = corrected if corrected.strip() and work.target.strip() else None
            tagged = _errors(table, index, errors) if "review_errors" in table else None
            reviews.append(Review(work, text, _VERDICTS[verdict], tagged))
    return reviews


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


def _errors(table: Table, index: int, cell: str) -> tuple[Error, ...]:
    errors = []
    for entry in filter(str.strip, re.split(r"[;,\n]", cell)):
        category, _, severity = (part.strip() for part in entry.casefold().rpartition(":"))
        if not category or severity not in _SEVERITIES:
            raise table.error(index, f"review_errors “{entry[:40]}” must be a category, a colon and a severity: "
                              "neutral, minor, major, critical, or 1 to 4.")  # fmt: skip
        errors.append(Error(category, _SEVERITIES[severity]))
    return tuple(errors)
