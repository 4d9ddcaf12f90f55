"""Who has which part of each file, and how far they are."""

from typing import Any

import sqlalchemy as sa
from msgspec import Struct
from sqlmodel import Session, col, select

from server.store.tables import IN_JOB, File, Person, Project, Segment, Share


class FileProgress(Struct):
    """An unbroken range of a file that one translator has. Locked segments are not counted."""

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
    share = col(Segment.file_id), col(Segment.translator_id)
    # Along an unbroken range, a segment's place in the file and its place in the share rise together.
    offset = Segment.position - sa.func.row_number().over(partition_by=share, order_by=col(Segment.position))
    counted = Segment.position, Segment.locked, Segment.words, Segment.ineligible, Segment.confirmed, Segment.conflicted
    ranged = sa.select(*share, *map(col, counted), offset.label("offset")).where(col(Segment.project_id) == project.id)
    segment = ranged.where(IN_JOB).subquery().c
    count, unlocked = sa.func.count, ~segment.locked
    query = sa.select(
        segment.file_id,
        segment.translator_id,
        sa.func.min(segment.position) + 1,
        sa.func.max(segment.position) + 1,
        count().filter(unlocked),
        sa.cast(sa.func.coalesce(sa.func.sum(segment.words).filter(unlocked), 0), sa.Integer),
        count().filter(segment.ineligible.is_(None)),
        count().filter(unlocked, segment.confirmed),
        count().filter(segment.conflicted),
    )
    query = query.group_by(segment.file_id, segment.translator_id, segment.offset)
    files = {file.id: file.name for file in db.exec(select(File).where(File.project_id == project.id))}
    shares = db.exec(select(Share, Person).join(Person).where(Person.project_id == project.id))
    people = {(s.file_id, person.id): (person.name, s.finished or person.finished) for s, person in shares}
    found = []
    rows: Any = db.connection().execute(query.order_by(segment.file_id, sa.func.min(segment.position)))
    for file_id, person_id, *counts in rows:
        name, finished = people.get((file_id, person_id), (None, False))
        found.append(FileProgress(files[file_id], name, *counts, finished=finished))  # type: ignore[misc]
    return found
