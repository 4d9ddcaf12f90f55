"""Which repetitions were translated from nothing, and so earn the full rate."""

from collections import defaultdict
from typing import Any, NamedTuple

import msgspec
import sqlalchemy as sa
from sqlmodel import Session, col, select

from postedit.eligibility import RepetitionKey, repetition_key
from postedit.observations import Exclusion
from reports.pay.rates import REPETITION_BAND
from server.pay.tables import ClosedStatement
from server.segments.tables import StoredEarning
from server.store.tables import File, Person, Project, Segment

Unaided = set[tuple[int, int]]
"""Segments, each with the person who confirmed it."""


class _Confirmation(NamedTuple):
    date: int
    segment: int
    person: int
    """0 where the file came with the translation."""


def unaided_repetitions(db: Session, project: Project) -> Unaided:
    """Those confirmed before any other copy, by someone who has not confirmed the first copy themselves."""
    segment: Any = Segment
    earning: Any = StoredEarning
    ours = segment.project_id == project.id
    repeated = sa.select(segment.digest).where(ours, segment.ineligible == Exclusion.REPETITION)
    query = (
        sa.select(segment.id, segment.digest, segment.note, segment.file_id, segment.ineligible)
        .add_columns(segment.original_confirmed, earning.person_id, earning.band, earning.confirmed_at)
        .outerjoin(earning, (earning.segment_id == segment.id) & earning.confirmed_at.is_not(None))
        .where(ours, segment.digest.in_(repeated), segment.original_confirmed | earning.person_id.is_not(None))
    )
    formats = dict(db.exec(select(File.id, File.format).where(File.project_id == project.id)).all())
    copies, own_firsts, repetitions = defaultdict[RepetitionKey, list[_Confirmation]](list), set(), []
    for id_, digest, note, file_id, ineligible, came_confirmed, person, band, date in db.connection().execute(query):
        key = repetition_key(digest, note, formats[file_id])
        copies[key].append(
            confirmation := _Confirmation(0, id_, 0) if came_confirmed else _Confirmation(date, id_, person)
        )
        if ineligible != Exclusion.REPETITION:
            own_firsts.add((key, person))
        elif band == REPETITION_BAND:
            repetitions.append((key, confirmation))

    # Erasure dates a person's work to the start of its day, which must not put it ahead of anyone else's.
    closed = select(ClosedStatement).join(Person).where(col(Person.project_id) == project.id)
    ahead_of = {one.person_id: msgspec.json.decode(one.unaided, type=Unaided) for one in db.exec(closed)}

    def aids(copy: _Confirmation, own: _Confirmation) -> bool:
        return copy < own and copy.segment != own.segment and own[1:] not in ahead_of.get(copy.person, ())

    for confirmations in copies.values():
        confirmations.sort()
    return {
        (own.segment, own.person)
        for key, own in repetitions
        if (key, own.person) not in own_firsts and not any(aids(copy, own) for copy in copies[key])
    }
