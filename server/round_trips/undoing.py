"""Taking a returned file back: its texts, times and confirmations stop counting, and stay on record."""

from collections.abc import Container, Iterable

from sqlmodel import Session, col, select

from postedit.errors import InputError
from server.core.actions import Done
from server.round_trips.return_events import own_returns
from server.round_trips.tables import ReturnedFile
from server.segments import versioning
from server.store import chunks
from server.store.columns import now_ms
from server.store.tables import Person, Segment, Share, StoredEvent


class Undone(Done, kw_only=True):
    reverted: int
    """Segments that now have the version from before."""
    built_on: int
    """Segments that someone has changed since. They keep that text."""
    repeated: int
    """Segments whose text came in a later return too. They keep it until that is undone."""


def undo(db: Session, person: Person, returned: ReturnedFile) -> Undone:
    if returned.undone_at:
        raise InputError(f"{returned.name} has been undone already. To take it in again, return it again.")
    returned.undone_at = now_ms()
    own = ReturnedFile.person_id == returned.person_id, ReturnedFile.file_id == returned.file_id
    files = db.exec(select(ReturnedFile).where(*own)).all()
    # A file undone earlier may have left versions behind that only this one vouched for.
    runs = {file.run for file in files if file.undone_at}
    vouched = {version for file in files if not file.undone_at for version in file.repeated}
    touched = select(StoredEvent.segment_id).join(Segment).where(Segment.file_id == returned.file_id)
    segment_ids = db.exec(touched.where(StoredEvent.person_id == returned.person_id).distinct()).all()
    undone, reverted, built_on, repeated = {}, [], 0, 0
    for segment_id, log in versioning.each_log(db, segment_ids):
        brought = {id_ for id_, event in log.events.items() if event.run.partition(".")[0] in runs}
        lineage = [version.id for version in log.history().lineage] if brought else []
        if gone := brought - vouched:
            undone[segment_id] = sorted(gone | _times_alone(log, returned.person_id, gone, files))
        if lineage and lineage[0] in gone:
            reverted.append(segment_id)
        elif gone.intersection(lineage):
            built_on += 1
        elif any(version.startswith(returned.run) for version in lineage):
            repeated += 1
    check_access(db, person, returned, reverted)
    versioning.undo(db, person, undone)
    staying = {"that were changed since": built_on, "whose text came in a later return too": repeated}
    return Undone(
        f"{returned.name} is undone. Segments that are as before it: {len(reverted):,}.",
        warning=" ".join(f"Segments {which} stay as they are: {count:,}." for which, count in staying.items() if count),
        reverted=len(reverted),
        built_on=built_on,
        repeated=repeated,
    )


def check_access(db: Session, person: Person, returned: ReturnedFile, segment_ids: Iterable[int]) -> None:
    """Refuse a translator a change to these segments that their editor would refuse them."""
    if person.role != "translator":
        return
    share = db.get(Share, (person.id, returned.file_id))
    finished = db.get_one(Person, person.id).finished or (share and share.finished)
    for ids in chunks(segment_ids):
        holders = select(Segment.position, Segment.translator_id).where(col(Segment.id).in_(ids))
        for position, translator_id in db.exec(holders.order_by(col(Segment.position))):
            if translator_id != person.id:
                raise InputError(f"Segment {position + 1} is no longer yours. Ask your project manager.")
            if finished:
                raise InputError("You have finished this file. Unlock it first, or ask your project manager.")


def _times_alone(log: versioning.Log, person_id: int, gone: Container[str], files: Iterable[ReturnedFile]) -> set[str]:
    """The times that came from a log, if no work of the sender's is left for them to belong to."""
    left = [event for event in own_returns(log, person_id) if event.id not in gone]
    runs = {file.run for file in files}
    return set() if any(event.run in runs for event in left) else {event.id for event in left}
