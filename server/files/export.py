"""A job file as it was uploaded, or with its translations merged in."""

from typing import Any

import sqlalchemy as sa
from sqlmodel import Session, col, select

from postedit.files import UserFile
from postedit.formats import as_taken_in, write_job
from postedit.segments import Translation
from server.store.tables import File, Original, Project, Segment


def original_of(db: Session, file: File) -> UserFile:
    """The file as it was uploaded, which reads as the job's own segments."""
    sources = dict(db.exec(select(Segment.position, Segment.source).where(Segment.file_id == file.id)).all())
    original, project = db.get_one(Original, file.id), db.get_one(Project, file.project_id)
    return as_taken_in(UserFile(file.name, original.data), sources, complete=True, target_lang=project.target_lang)


def delivered(segment: Any) -> Translation:
    """What the delivery holds for a segment's row. A target that is to be replaced stays until then, as a draft."""
    if not segment.version and segment.replaced_target:
        return Translation(segment.replaced_target, confirmed=False)
    return Translation(segment.target, segment.confirmed)


def translation_of(db: Session, file: File) -> UserFile:
    """Everyone's current text. A proposal that was only passed through is not in it."""
    columns: tuple[Any, ...] = (
        Segment.position,
        Segment.version,
        Segment.target,
        Segment.confirmed,
        Segment.replaced_target,
    )
    changed = (col(Segment.version) != "") | (col(Segment.replaced_target) != "")
    segments = db.execute(sa.select(*columns).where(col(Segment.file_id) == file.id, changed))
    return UserFile(file.name, write_job(original_of(db, file), {row.position: delivered(row) for row in segments}))
