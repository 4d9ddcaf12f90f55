"""The segment versioning system: events go in, and each segment's text and measures follow from them."""

import secrets
from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

import msgspec
import sqlalchemy as sa
from msgspec.structs import replace
from sqlmodel import Session, col

from broker.race import Outcome
from broker.race.outcomes import LEFT_OUT, outcome_of
from postedit.distance import edit_distance
from postedit.earnings import Calendar, Earning, earnings
from postedit.errors import InputError
from postedit.events import AnyEvent, Aside, Event, Offer, Open, Return, Revise, Save, Undo, at_level, recorded_at
from postedit.observations import Exclusion
from postedit.protocol import Receipt, Rejection
from postedit.undo import standing
from postedit.versions import History, history
from postedit.work import Work, joint_work, work_on
from server.core.levels import level_of
from server.race import ledger
from server.segments.asides import keep_aside
from server.segments.earnings import keep_earnings
from server.segments.tables import EarningsDue
from server.store import Store, append_rows, chunks, hold_whole_trial, is_long, lock_project
from server.store.columns import now_ms
from server.store.prepared import Prepared
from server.store.tables import Draw, File, Person, Project, Segment, Share, StoredEvent

CHECK_CHARS = 8
"""How much of a source's digest is the segment's `check`."""

MAX_SEGMENT_EVENTS = 100_000
"""Beyond this a segment takes only what holds its text."""

SEGMENTS_AT_ONCE = 2000
"""A segment's log takes several kB, so work on a whole file goes a part at a time."""

_BEYOND_A_BRIEF_LOG = Prepared(
    sa.select(col(StoredEvent.seq))
    .where(col(StoredEvent.segment_id).in_(sa.bindparam("ids", expanding=True)))
    .offset(10_000)
    .limit(1)
)
_REVISING = Revise | Undo
_CITING = Open | Offer | Return
_DECODER = msgspec.json.Decoder(AnyEvent)
_ENCODER = msgspec.json.Encoder()
_Row = sa.Row[Any]
_Item = TypeVar("_Item")

_IDS: sa.BindParameter[Any] = sa.bindparam("ids", expanding=True)
_EVENTS = Prepared(
    sa.select(
        *map(col, (StoredEvent.segment_id, StoredEvent.person_id, StoredEvent.late, StoredEvent.body)),
        col(StoredEvent.received_at),
    ).where(col(StoredEvent.segment_id).in_(_IDS))
)
_SHARES = Prepared(
    sa.select(col(Share.file_id), (col(Share.finished) | col(Person.finished)).label("finished"), col(File.removed))
    .select_from(Share)
    .join(Person)
    .join(File, col(File.id) == Share.file_id)
    .where(col(Person.id) == sa.bindparam("person"), ~col(Person.erased))  # a sync may have waited for the erasure
)
_SEGMENTS = Prepared(
    sa.select(Segment).where(
        col(Segment.project_id) + 0 == sa.bindparam("project"),  # + 0: look up by id, not by project
        col(Segment.id).in_(_IDS),
    )
)
_DRAWS = Prepared(
    sa.select(
        *map(col, (Draw.id, Draw.segment_id, Draw.engine, Draw.text, Draw.condition, Draw.created_at)),
        col(Draw.record).is_not(None).label("in_race"),
    ).where(col(Draw.segment_id).in_(_IDS))
)
_REWRITE = sa.update(Segment).where(col(Segment.id) == sa.bindparam("segment"))


@dataclass
class Log:
    """Everything that happened in one segment."""

    stored: dict[str, Event] = field(default_factory=dict)
    """As they came, with those that were undone."""
    authors: dict[str, int] = field(default_factory=dict)
    late: set[str] = field(default_factory=set)
    arrivals: dict[str, int] = field(default_factory=dict)
    _has_undo: bool = False
    _standing: dict[str, Event] | None = None
    _by_person: dict[int, list[Event]] | None = None

    @property
    def events(self) -> dict[str, Event]:
        """Those that count."""
        if self._standing is None:
            self._standing = standing(self.stored) if self._has_undo else self.stored
        return self._standing

    def add(self, event: Event, person_id: int, late: bool, received_at: int) -> None:
        event_id = event.id
        self.stored[event_id], self.authors[event_id], self.arrivals[event_id] = event, person_id, received_at
        self._has_undo, self._standing, self._by_person = self._has_undo or isinstance(event, Undo), None, None
        if late:
            self.late.add(event_id)

    def by_person(self) -> Mapping[int, Sequence[Event]]:
        if self._by_person is None:
            self._by_person = defaultdict(list)
            for event_id, event in self.events.items():
                self._by_person[self.authors[event_id]].append(event)
        return self._by_person

    def history(self) -> History:
        return history(self.events.values(), self.late)


def logs_of(db: Session, segment_ids: Iterable[int]) -> defaultdict[int, Log]:
    logs = defaultdict[int, Log](Log)
    for chunk in chunks(segment_ids):
        for segment_id, person_id, late, body, received_at in _EVENTS.rows(db, ids=chunk):
            logs[segment_id].add(_DECODER.decode(body), person_id, late, received_at)
    return logs


def in_parts(items: Iterable[_Item]) -> Iterator[list[_Item]]:
    """Of items that each stand for a segment."""
    return chunks(items, SEGMENTS_AT_ONCE)


def each_log(db: Session, segment_ids: Iterable[int]) -> Iterator[tuple[int, Log]]:
    """For any number of segments. Record nothing in them until the last has been taken."""
    for ids in in_parts(segment_ids):
        logs = logs_of(db, ids)
        yield from ((id_, logs[id_]) for id_ in ids)


@contextmanager
def transaction_for(store: Store, segment_ids: Collection[int]) -> Iterator[Session]:
    """To `record` events in these segments. It is a long one if there is much to derive again."""
    if not is_long(len(segment_ids)):
        with store.write() as db:
            if not _BEYOND_A_BRIEF_LOG.first(db, ids=list(segment_ids)):
                yield db
                return
    with store.write(long=True) as db:
        yield db


def _is_open(segment: Any, person_id: int, share: Any) -> bool:
    """A removed file has no translator, but work that was under way in it counts: nobody could confirm it again."""
    return not (segment.locked or share.finished) and (segment.translator_id == person_id or share.removed)


def record(db: Session, person: Person, events: Mapping[int, Event], set_aside: Container[int] = ()) -> Receipt:
    """Store each event once. They are keyed by their place in the batch, which rejections cite.

    An event for a segment that is locked, finished or no longer this translator's is kept, as a conflict,
    and so is one whose place is in `set_aside`. A `Revise` or `Undo` is the caller's to permit, and passes the locks.
    """
    project = lock_project(db, person.project_id)
    segments = _segments(db, project, {event.segment for event in events.values()})
    logs, draws = logs_of(db, segments), _draws(db, segments)
    shares = {share.file_id: share for share in _SHARES.rows(db, person=person.id)}
    person_id, level, received_at = person.id, level_of(db, person), now_ms()
    rows, rejected = [], []
    for index, event in events.items():
        segment, revising = segments.get(event.segment), isinstance(event, _REVISING)
        if segment is None or not (revising or segment.file_id in shares) or not segment.digest.startswith(event.check):
            rejected.append(Rejection(index, f"Segment {event.segment} is not part of your work."))
            continue
        log, cited = logs[event.segment], _cited_draw(event)
        if event.check:
            event = replace(event, check="")
        if cited is not None and cited not in draws and db.get(Draw, cited) is None:
            # A restored backup lacks the draw. The work is delivered and paid all the same, in no arm.
            if isinstance(event, Offer):
                continue
            event, cited = replace(event, draw=None), None
        if (known := log.stored.get(event.id)) is not None:
            if known != event and at_level(known, "text") != at_level(event, "text"):
                rejected.append(Rejection(index, f"Another event has the id {event.id}."))
        elif cited is not None and (cited not in draws or draws[cited].segment_id != event.segment):
            rejected.append(Rejection(index, f"Draw {cited} was not made for segment {event.segment}."))
        elif len(log.stored) >= MAX_SEGMENT_EVENTS and not isinstance(event, Save | Undo):
            rejected.append(Rejection(index, f"A segment keeps {MAX_SEGMENT_EVENTS:,} events, and then only its text."))
        elif recorded_at(event, level):
            late = index in set_aside or not (revising or _is_open(segment, person_id, shares[segment.file_id]))
            event = at_level(event, level)
            log.add(event, person_id, late, received_at)
            if isinstance(event, Aside):
                keep_aside(db, project, person, event, log.by_person()[person_id])
            keystrokes = level == "keystrokes" and at_level(event, "timing") is not event
            body = _ENCODER.encode(event)
            rows.append((event.segment, event.run, event.seq, person_id, body, late, keystrokes, received_at))
    columns = "segment_id", "run", "seq", "person_id", "body", "late", "keystrokes", "received_at"
    append_rows(db, StoredEvent, columns, rows)
    changed = {row[0] for row in rows}
    conflicted = _derive(db, project, [row for id_, row in segments.items() if id_ in changed], logs, draws)
    # A batch sent again, because its receipt was lost, hears of the same conflicts.
    conflicted += [id_ for id_, row in segments.items() if row.conflicted and id_ not in changed and logs[id_].events]
    return Receipt(project.editor_epoch, rejected, sorted(conflicted))


def record_in_parts(
    db: Session, person: Person, events: Mapping[int, Event], set_aside: Container[int] = ()
) -> list[Rejection]:
    """As `record`, for an event in each of any number of segments."""
    receipts = [record(db, person, dict(part), set_aside) for part in in_parts(events.items())]
    return [rejection for receipt in receipts for rejection in receipt.rejected]


def revise(
    db: Session, person: Person, segment_id: int, text: str, confirmed: bool, base: str, replaces: Sequence[str]
) -> str:
    """Store a reviewer's or manager's change, and return the new version's id."""
    revision = Revise(
        device="server",
        run=secrets.token_hex(12),
        seq=0,
        segment=segment_id,
        at=now_ms(),
        text=text,
        confirmed=confirmed,
        base=base,
        replaces=tuple(replaces),
    )
    if rejected := record(db, person, {0: revision}).rejected:
        raise InputError(rejected[0].reason)
    return revision.id


def undo(db: Session, person: Person, undone: Mapping[int, Sequence[str]]) -> None:
    """Take back the events with these ids, given by segment."""
    run, at = secrets.token_hex(12), now_ms()
    undos = {
        seq: Undo(device="server", run=run, seq=seq, segment=segment_id, at=at, undone=tuple(ids))
        for seq, (segment_id, ids) in enumerate(undone.items())
    }
    record_in_parts(db, person, undos)


def rebuild(db: Session, project: Project) -> None:
    """Derive every segment of the project again from its events."""
    for segments, logs, draws in _parts_of(db, project):
        _derive(db, project, segments, logs, draws)


def derive_due_earnings(db: Session) -> None:
    """Finish an upgrade, before anyone reads a statement. No migration can: it would need today's code and tables."""
    for project_id in db.scalars(sa.select(col(EarningsDue.project_id)).order_by(col(EarningsDue.project_id))).all():
        project = lock_project(db, project_id)
        if due := db.get(EarningsDue, project_id):  # or another server was quicker
            for segments, logs, draws in _parts_of(db, project):
                earned = [
                    (row, _earnings(project, row, logs[row.id], logs[row.id].history(), draws)) for row in segments
                ]
                keep_earnings(db, earned, draws)
            db.delete(due)


def _parts_of(db: Session, project: Project) -> Iterator[tuple[list[_Row], Mapping[int, Log], dict[str, _Row]]]:
    ids = db.scalars(sa.select(col(Segment.id)).where(col(Segment.project_id) == project.id)).all()
    for chunk in in_parts(ids):
        segments = _segments(db, project, chunk)
        yield list(segments.values()), logs_of(db, segments), _draws(db, segments)


def _segments(db: Session, project: Project, ids: Iterable[int]) -> dict[int, _Row]:
    parts = (_SEGMENTS.rows(db, project=project.id, ids=chunk) for chunk in chunks(ids))
    return {row.id: row for rows in parts for row in rows}


def _draws(db: Session, segment_ids: Iterable[int]) -> dict[str, _Row]:
    return {row.id: row for chunk in chunks(segment_ids) for row in _DRAWS.rows(db, ids=chunk)}


def _cited_draw(event: Event) -> str | None:
    return event.draw if isinstance(event, _CITING) else None


def _derive(
    db: Session, project: Project, segments: Sequence[_Row], logs: Mapping[int, Log], draws: Mapping[str, _Row]
) -> list[int]:
    """Bring the segments' rows in line with their logs, and return those in conflict."""
    if not segments:
        return []
    project.trial.revision += 1
    rows, entering, earned, outcomes = [], [], [], {}
    for segment in segments:
        log = logs[segment.id]
        versions = log.history()
        work = work_on(log.by_person(), versions, segment.words, 1000 * project.idle_seconds)
        draw = draws[work.draw] if work and work.draw else None
        current = versions.current
        row = {
            "segment": segment.id,
            "revision": project.trial.revision,
            "target": _storable(current.text or "") if current else segment.original_target,
            "version": current.id if current else "",
            "confirmed": current.confirmed if current else segment.original_confirmed,
            "conflicted": bool(versions.conflicts),
            "dismissed": versions.dismissed or None,
            "shown_draw": segment.shown_draw or next(filter(None, map(_cited_draw, log.events.values())), None),
            "race_order": segment.race_order,
            "race_draw": segment.race_draw,
            "excluded": segment.ineligible or _exclusion(project, work, draw),
            **_measures(work, draw),
        }
        seen = draw or draws.get(row["shown_draw"])
        if segment.race_order is None and seen and seen.in_race:
            row["race_draw"] = seen.id
            entering.append((min(event.at for event in log.stored.values()), segment.id, row))
        if row["race_draw"]:
            outcomes[segment.id] = _outcome(project, segment, log, versions, work, draws[row["race_draw"]])
        rows.append(row)
        earned.append((segment, _earnings(project, segment, log, versions, draws)))
    conflicted, numbers = [row["segment"] for row in rows if row["conflicted"]], {}
    keep_earnings(db, earned, draws)
    if is_long(len(entering)):  # so that the trial's other projects wait only for the numbering
        db.connection().execute(_REWRITE, rows)
        entering = [(at, id_, {"segment": id_}) for at, id_, _ in entering]
        rows = [row for _, _, row in entering]
    if entering:
        hold_whole_trial(db, project.trial)
    for order, (_, id_, row) in enumerate(sorted(entering, key=lambda entry: entry[:2]), project.trial.opened):
        row["race_order"] = numbers[id_] = order
    project.trial.opened += len(entering)
    ledger.write(db, project.trial, outcomes, numbers)
    db.connection().execute(_REWRITE, rows)
    return conflicted


def _outcome(project: Project, segment: _Row, log: Log, versions: History, work: Work | None, draw: _Row) -> Outcome:
    if segment.ineligible:
        return LEFT_OUT
    # Poor proposals are the likeliest to be handed on, so the race follows the work through all its translators.
    work = joint_work(work, log.by_person(), versions, segment.words, 1000 * project.idle_seconds)
    return outcome_of(work, draw.id, None if draw.engine is None else draw.text)


def _earnings(
    project: Project, segment: _Row, log: Log, versions: History, draws: Mapping[str, _Row]
) -> dict[int, Earning]:
    calendar = Calendar(project.created_at, draws, log.arrivals, project.earlier_idle_seconds)
    return earnings(log.by_person(), versions, log.late, calendar, segment.words, 1000 * project.idle_seconds)


def _storable(text: str) -> str:
    """PostgreSQL's text cannot hold NUL, and nor can any job file. The event keeps it."""
    return text.replace("\0", "")


def _exclusion(project: Project, work: Work | None, draw: _Row | None) -> Exclusion | None:
    if work is None:
        return Exclusion.NOT_STARTED
    if work.excluded:
        return work.excluded
    if draw is None:
        ended = project.ended_at is not None and project.ended_at <= work.began_at
        return Exclusion.AFTER_TRIAL if ended else Exclusion.OUTAGE
    if draw.condition != "postedit":
        return Exclusion.ASSISTED
    return None if draw.in_race else Exclusion.AFTER_TRIAL


def _measures(work: Work | None, draw: _Row | None) -> dict[str, Any]:
    proposal = draw.text if draw and draw.engine is not None else None
    edited = work is not None and work.excluded is None
    return {
        "worker_id": work and work.translator,
        "work_draw": work and work.draw,
        "began_at": work and work.began_at,
        "post_edit": _storable(work.text) if work else "",
        "edit_distance": edit_distance(proposal, work.text) if work and edited and proposal is not None else None,
        "raw_ms": work and work.raw_ms,
        "active_ms": work and work.active_ms,
        "discarded": work.discarded if work and proposal is not None else None,
        "discard_ms": work.discard_ms if work and proposal is not None else None,
    }
