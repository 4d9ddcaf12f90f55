"""Who has which part of each file, and how far they are."""

from typing import Any

import sqlalchemy as sa
from msgspec import Struct
from sqlmodel import Session, col, select

from server.store.tables import File, Person, Project, Segment, Share


class FileProgress(Struct):
    """One translator's share of a file. Locked segments are not counted."""

    file: str
    translator: str | None
    first: int
    last: int
    segments: int
    words: int
    in_trial: int
    confirmed: int
    conflicts: int
    finished: bool


def progress_of(db: Session, project: Project) -> list[FileProgress]:
    count, unlocked = sa.func.count, ~col(Segment.locked)
    share = col(Segment.file_id), col(Segment.translator_id)
    query = sa.select(
        *share,
        sa.func.min(Segment.position) + 1,
        sa.func.max(Segment.position) + 1,
        count().filter(unlocked),
        sa.cast(sa.func.coalesce(sa.func.sum(Segment.words).filter(unlocked), 0), sa.Integer),
        count().filter(col(Segment.ineligible).is_(None)),
        count().filter(unlocked, col(Segment.confirmed)),
        count().filter(col(Segment.conflicted)),
    )
    query = query.where(col(Segment.project_id) == project.id).group_by(*share)
    files = {file.id: file.name for file in db.exec(select(File).where(File.project_id == project.id))}
    shares = db.exec(select(Share, Person).join(Person).where(Person.project_id == project.id))
    people = {(s.file_id, person.id): (person.name, s.finished or person.finished) for s, person in shares}
    found = []
    rows: Any = db.connection().execute(query.order_by(share[0], sa.func.min(Segment.position)))
    for file_id, person_id, *counts in rows:
        name, finished = people.get((file_id, person_id), (None, False))
        found.append(FileProgress(files[file_id], name, *counts, finished=finished))  # type: ignore[misc]
    return found
