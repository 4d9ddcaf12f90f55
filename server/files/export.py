"""A job file as it was uploaded, or with its translations merged in."""

from sqlmodel import Session, select

from postedit.files import UserFile
from postedit.formats import write_job
from postedit.segments import Translation
from server.store.tables import File, Original, Segment


def original_of(db: Session, file: File) -> UserFile:
    return UserFile(file.name, db.get_one(Original, file.id).data)


def translation_of(db: Session, file: File) -> UserFile:
    """Everyone's current text. A proposal that was only passed through is not in it."""
    query = select(Segment.position, Segment.target, Segment.confirmed)
    saved = db.exec(query.where(Segment.file_id == file.id, Segment.version != ""))
    translations = {position: Translation(text, confirmed) for position, text, confirmed in saved}
    return UserFile(file.name, write_job(original_of(db, file), translations))
