"""Times that come in a tool's log, before or after the file that they belong to."""

import secrets
from collections.abc import Sequence

from sqlmodel import Session, col, delete, func, select

from postedit.events import Return
from postedit.formats.logs import Timing
from postedit.words import ignoring_spaces_and_tags
from server.round_trips.return_events import own_returns
from server.round_trips.tables import LoggedVisit
from server.segments import versioning
from server.store import chunks, insert_new
from server.store.columns import now_ms
from server.store.tables import Person, Segment


def keep(db: Session, person: Person, documents: Sequence[Sequence[Timing]]) -> int:
    """Keep each visit to the person's segments once, and return how many segments have one."""
    query = select(Segment.id, Segment.key, Segment.source, Segment.ineligible).where(
        Segment.translator_id == person.id
    )
    segments = [
        (id_, key, ignoring_spaces_and_tags(source), ineligible) for id_, key, source, ineligible in db.exec(query)
    ]
    by_key = {(key, source): id_ for id_, key, source, _ in segments}
    # A tool that converted the file has keys of its own. No two segments in the trial have one source.
    by_source = {source: id_ for id_, _, source, ineligible in segments if not ineligible}
    sources = {source for _, source in by_key}
    rows = []
    for timings in documents:
        named = {(timing.key, timing.letters): None for timing in timings}
        ours = {name: by_key[name] for name in named if name in by_key}
        # Another client's document may share a heading or two with ours.
        if not ours and 2 * sum(source in sources for _, source in named) > len(named):
            first_keys = {source: key for key, source in reversed(named)}
            ours = {(key, source): by_source[source] for source, key in first_keys.items() if source in by_source}
        rows += [
            {"person_id": person.id, "segment_id": ours[timing[:2]], "started": timing.started, "ms": timing.ms}
            for timing in timings
            if timing.ms and timing[:2] in ours
        ]
    for ids in chunks(row["segment_id"] for row in rows if not row["started"]):  # a running total replaces the last
        db.exec(
            delete(LoggedVisit).where(col(LoggedVisit.person_id) == person.id, col(LoggedVisit.segment_id).in_(ids))
        )
    insert_new(db, LoggedVisit, rows)
    return len({row["segment_id"] for row in rows})


def apply(db: Session, person: Person) -> None:
    """Give each segment that has come back the sum of its logged visits."""
    query = select(LoggedVisit.segment_id, func.sum(LoggedVisit.ms)).where(LoggedVisit.person_id == person.id)
    totals = dict(db.exec(query.group_by(col(LoggedVisit.segment_id))).all())
    run, events = secrets.token_hex(12), dict[int, Return]()
    for id_, log in versioning.each_log(db, totals):
        own = own_returns(log, person.id)
        if own and (last := own[-1]).total_ms != totals[id_]:
            at, seq = max(now_ms(), last.at + 1), len(events)
            events[seq] = Return(
                device="server", run=run, seq=seq, segment=id_, at=at, draw=last.draw, total_ms=totals[id_]
            )
    versioning.record_in_parts(db, person, events)
