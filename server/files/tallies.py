"""Sums over a project's segments, which come from one index alone."""

from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlmodel import Session

from server.store.tables import Project, Segment


class Tally(NamedTuple):
    """Segments that are alike. The first fields are in the order of `ix_segment_progress`, so nothing is sorted."""

    confirmed: bool
    locked: bool
    translator_id: int | None
    file_id: int
    conflicted: bool
    ineligible: str | None
    segments: int
    words: float
    first: int
    last: int
    """Positions, from 0."""


ALIKE = Tally._fields[: Tally._fields.index("segments")]


def tallies_of(db: Session, project: Project) -> list[Tally]:
    """With the files that were removed."""
    return list(map(Tally._make, db.connection().execute(tallied(Segment).filter_by(project_id=project.id))))


def tallied(segments: Any) -> sa.Select[Any]:
    """Selects the tallies of a table of segments."""
    alike = [getattr(segments, name) for name in ALIKE]
    sums = sa.func.count(), sa.func.sum(segments.words), sa.func.min(segments.position), sa.func.max(segments.position)
    return sa.select(*alike, *sums).group_by(*alike)
