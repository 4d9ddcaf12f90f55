"""Takes a file out of a job. One that anyone has had is kept, so that no work, pay or evidence is lost."""

from itertools import count

from sqlalchemy import ColumnElement
from sqlalchemy.orm import aliased
from sqlmodel import Session, col, delete, select, update

from postedit.eligibility import repetition_key
from postedit.observations import Exclusion
from server.files import archives
from server.files.assets import changing_assets
from server.files.tables import ArchivedFile
from server.round_trips.tables import Package, ReturnedFile
from server.store.tables import REPEATABLE, Draw, File, Project, Segment, StoredEvent
from server.tms import snapshots


def has_been_out(db: Session, file: File) -> bool:
    """Whether anyone may have worked on it. An editor or another tool can hold work that the server has yet to get."""
    own = select(Segment.file_id).where(Segment.file_id == file.id)
    traces = [select(table.file_id).filter_by(file_id=file.id) for table in (Package, ReturnedFile)]
    traces += [own.join(Draw), own.join(StoredEvent), own.where(col(Segment.original_confirmed), _is_reused(file))]
    return file.fetched or any(db.exec(trace.limit(1)).first() for trace in traces)


def remove(db: Session, project: Project, file: File) -> None:
    _withdraw_own_translations(db, project, file)
    if has_been_out(db, file):
        _keep_aside(db, project, file)
    else:
        db.exec(delete(Segment).where(col(Segment.file_id) == file.id))
        db.delete(file)
    db.flush()
    archives.forget_unused(db)
    _promote_repetitions(db, project)
    project.reloads += 1


def _keep_aside(db: Session, project: Project, file: File) -> None:
    taken = set(db.exec(select(File.name).where(File.project_id == project.id)))
    names = (f"(removed{f' {number}' if number > 1 else ''}) {file.name}" for number in count(1))
    name = next(name for name in names if name not in taken)
    snapshots.keep_link(db, project, file.name, name)
    file.name, file.removed = name, True
    db.exec(update(Segment).where(col(Segment.file_id) == file.id).values(translator_id=None))
    db.exec(delete(ArchivedFile).where(col(ArchivedFile.file_id) == file.id))


def _withdraw_own_translations(db: Session, project: Project, file: File) -> None:
    """What a wrong file came with is nobody's work, so it leaves the memory, and makes no later copy a repetition."""
    untouched = col(Segment.file_id) == file.id, col(Segment.original_confirmed), col(Segment.version) == ""
    withdrawn = update(Segment).where(*untouched, ~_is_reused(file))
    if db.exec(withdrawn.values(confirmed=False, original_confirmed=False)).rowcount:
        changing_assets(db, project)


def _is_reused(file: File) -> ColumnElement[bool]:
    """Selects the `Segment`s of which another file has a confirmed repetition, whose rate of pay rests on them."""
    copy = aliased(Segment)
    copies = select(copy.digest).filter_by(project_id=file.project_id, ineligible=Exclusion.REPETITION, confirmed=True)
    return col(Segment.digest).in_(copies.where(copy.file_id != file.id))


def _promote_repetitions(db: Session, project: Project) -> None:
    """A repetition whose first copy has gone unseen takes that copy's place in the trial."""
    repeated = select(Segment.digest).filter_by(project_id=project.id, ineligible=Exclusion.REPETITION)
    copies = select(Segment, File.format).join(File).where(Segment.project_id == project.id, REPEATABLE)
    seen = set()
    for segment, file_format in db.exec(
        copies.where(col(Segment.digest).in_(repeated)).order_by(col(Segment.id))
    ).all():
        key = repetition_key(segment.digest, segment.note, file_format)
        if (
            key not in seen
            and segment.ineligible == Exclusion.REPETITION
            and not (segment.version or segment.worker_id)
        ):
            segment.ineligible, segment.excluded = None, Exclusion.NOT_STARTED
        seen.add(key)
