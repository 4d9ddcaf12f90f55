"""Where a returned file clashes with other text, both are kept, and someone is asked which to deliver."""

import secrets
from typing import Literal

from msgspec import Struct
from sqlmodel import Session, col, select

from postedit.errors import InputError
from postedit.events import Event, Revise, Save
from postedit.tags import labelled
from server.round_trips.tables import Clash, ReturnedFile
from server.round_trips.undoing import check_access
from server.segments import versioning
from server.store import chunks
from server.store.columns import now_ms
from server.store.tables import Person, Segment

Side = Literal["returned", "earlier"]


class Choice(Struct):
    """A segment with two texts, of which one is delivered until the question is answered."""

    segment: int
    """From 1."""
    reason: str
    source: str
    returned: str
    earlier: str
    earlier_by: str
    """`sender`, `translator`, `reviewer`, `manager`, or `file` for the job's own target."""
    delivered: Side


def question_of(db: Session, returned: ReturnedFile) -> list[Choice]:
    """Empty if there is nothing to ask, or no longer."""
    choices = []
    for clash, segment, log in _open_clashes(db, returned):
        author = db.get(Person, log.authors.get(clash.earlier, 0))
        choices.append(
            Choice(
                segment=segment.position + 1,
                reason=clash.reason,
                source=labelled(segment.source),
                returned=labelled(_version(segment, log, clash.returned)[0]),
                earlier=labelled(_version(segment, log, clash.earlier)[0]),
                earlier_by="file" if author is None else "sender" if author.id == returned.person_id else author.role,
                delivered="returned" if segment.version == clash.returned else "earlier",
            )
        )
    return choices


def answer(db: Session, person: Person, returned: ReturnedFile, use: Side) -> str:
    """Deliver one side in each segment of the question, and say so. Undoing the return undoes the answer too."""
    clashes = _open_clashes(db, returned)
    if not clashes:
        raise InputError(f"{returned.name} has no open question. It was answered, or its segments have changed since.")
    check_access(db, person, returned, [segment for _, segment, _ in clashes])
    run, at, events = f"{returned.run}.{secrets.token_hex(6)}", now_ms(), dict[int, Event]()
    for seq, (clash, segment, log) in enumerate(clashes):
        chosen, other = (clash.returned, clash.earlier) if use == "returned" else (clash.earlier, clash.returned)
        text, confirmed = _version(segment, log, chosen)
        events[seq] = Revise(
            device="server",
            run=run,
            seq=seq,
            segment=segment.id,
            at=at,
            text=text,
            confirmed=confirmed,
            base=chosen,
            replaces=(other,),
        )
    versioning.record(db, person, events)
    return f"{returned.name}: the {use} text is now delivered. Segments settled: {len(events):,}."


def _open_clashes(db: Session, returned: ReturnedFile) -> list[tuple[Clash, Segment, versioning.Log]]:
    """Those in which one of the two texts is still the current one, and neither was undone."""
    clashes = [] if returned.undone_at else [Clash(*clash) for clash in returned.clashes]
    segments = {
        segment.id: segment
        for ids in chunks(clash.segment_id for clash in clashes)
        for segment in db.exec(
            select(Segment).where(col(Segment.id).in_(ids)).execution_options(populate_existing=True)
        )
    }
    clashes = [clash for clash in clashes if segments[clash.segment_id].version in (clash.returned, clash.earlier)]
    logs = versioning.logs_of(db, (clash.segment_id for clash in clashes))
    return [
        (clash, segments[clash.segment_id], log)
        for clash in sorted(clashes, key=lambda clash: segments[clash.segment_id].position)
        if {clash.returned, clash.earlier} - {""} <= (log := logs[clash.segment_id]).events.keys()
    ]


def _version(segment: Segment, log: versioning.Log, version: str) -> tuple[str, bool]:
    if isinstance(save := log.events.get(version), Save):
        return save.text or "", save.confirmed
    return segment.original_target, segment.original_confirmed
