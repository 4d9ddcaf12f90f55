"""Where a returned file clashes with other text, both are kept, and someone is asked which to deliver."""

import secrets
from collections.abc import Iterator
from functools import cache, partial
from typing import Any, Literal

import sqlalchemy as sa
from msgspec import Struct
from sqlmodel import Session, col, select

from postedit.errors import InputError
from postedit.events import Event, Revise, Save
from postedit.tags import labelled
from server.round_trips.tables import Clash, ReturnedFile
from server.round_trips.undoing import check_access
from server.segments import versioning
from server.store.columns import now_ms
from server.store.prepared import Prepared
from server.store.tables import Person, Segment

Side = Literal["returned", "earlier"]
_SEGMENTS = Prepared(
    sa.select(
        *map(col, (Segment.id, Segment.position, Segment.source, Segment.version)),
        *map(col, (Segment.original_target, Segment.original_confirmed)),
    ).where(col(Segment.id).in_(sa.bindparam("ids", expanding=True)))
)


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
    choices, person_with_id = [], cache(partial(db.get, Person))
    for clash, segment, log in _open_clashes(db, returned):
        author = person_with_id(log.authors.get(clash.earlier, 0))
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
    run, at, events = f"{returned.run}.{secrets.token_hex(6)}", now_ms(), dict[int, Event]()
    for seq, (clash, segment, log) in enumerate(_open_clashes(db, returned)):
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
    if not events:
        raise InputError(f"{returned.name} has no open question. It was answered, or its segments have changed since.")
    check_access(db, person, returned, (event.segment for event in events.values()))
    versioning.record_in_parts(db, person, events)
    return f"{returned.name}: the {use} text is now delivered. Segments settled: {len(events):,}."


def _open_clashes(db: Session, returned: ReturnedFile) -> Iterator[tuple[Clash, Any, versioning.Log]]:
    """In file order, those in which one of the two texts is still the current one, and neither was undone."""
    if returned.undone_at or not returned.clashes:
        return
    positions = dict(db.exec(select(Segment.id, Segment.position).where(Segment.file_id == returned.file_id)).all())
    clashes = sorted((Clash(*clash) for clash in returned.clashes), key=lambda clash: positions[clash.segment_id])
    for part in versioning.in_parts(clashes):
        segments = {row.id: row for row in _SEGMENTS.rows(db, ids=[clash.segment_id for clash in part])}
        current = [clash for clash in part if segments[clash.segment_id].version in (clash.returned, clash.earlier)]
        logs = versioning.logs_of(db, (clash.segment_id for clash in current))
        for clash in current:
            if {clash.returned, clash.earlier} - {""} <= (log := logs[clash.segment_id]).events.keys():
                yield clash, segments[clash.segment_id], log


def _version(segment: Any, log: versioning.Log, version: str) -> tuple[str, bool]:
    if isinstance(save := log.events.get(version), Save):
        return save.text or "", save.confirmed
    return segment.original_target, segment.original_confirmed
