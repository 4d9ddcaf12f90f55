"""Expiry of keystrokes, and the export and erasure of one person's data."""

import io
import secrets
from collections.abc import Callable, Iterator
from typing import Any

import msgspec
import sqlalchemy as sa
from msgspec.structs import replace
from sqlmodel import Session, SQLModel, col, select

from postedit.earnings import DAY_MS
from postedit.events import Aid, AnyEvent, Event, Offer, Open, Save, Undo, at_level
from server.core.prebuilt import forget_prebuilt
from server.race import ledger
from server.reporting.tables import SavedReport
from server.round_trips.tables import Remark, ReturnedData, ReturnedFile
from server.segments import versioning
from server.store import chunks
from server.store.tables import Draw, JobLink, Linguist, Person, Project, Segment, Share, StoredEvent
from server.tms import snapshots

# The translation rests on these, so erasure redacts them instead.
_KEPT = {table.__tablename__ for table in (Draw, ReturnedFile, Segment, Share, StoredEvent)}
# Draws would unblind, segments are the client's text, and a link's hash is a secret.
_NOT_EXPORTED = {table.__tablename__ for table in (Draw, JobLink, Segment, StoredEvent)}


def expire_keystrokes(db: Session, project: Project, now_ms: int) -> None:
    """What was typed goes. When it was typed stays, so no report changes."""
    old = col(StoredEvent.received_at) < now_ms - project.keystroke_days * DAY_MS
    ours = sa.exists().where(col(Segment.id) == StoredEvent.segment_id, col(Segment.project_id) == project.id)
    if _redact(db, sa.and_(col(StoredEvent.keystrokes) == sa.true(), old, ours), lambda e: at_level(e, "timing")):
        project.trial.revision += 1


def data_of(db: Session, person: Person) -> dict[str, Any]:
    """Everything stored about the person in their project, by table. It names no engine.

    Its rows are read only as `export_json` writes them, so call that in the same transaction.
    """

    def rows(query: sa.Executable) -> Iterator[sa.Row[Any]]:
        yield from db.connection().execute(query.execution_options(yield_per=versioning.SEGMENTS_AT_ONCE))

    events = rows(sa.select(col(StoredEvent.body)).where(col(StoredEvent.person_id) == person.id))
    data: dict[str, Any] = {
        "name": person.name,
        "role": person.role,
        "project": db.get_one(Project, person.project_id).name,
        "chosen_level": db.exec(select(Linguist.level).where(Linguist.id == person.linguist_id)).first(),
        "events": (msgspec.Raw(body) for (body,) in events),
    }
    for table, column in _references_to_people():
        if table.name not in _NOT_EXPORTED:
            data[table.name] = (row._asdict() for row in rows(sa.select(table).where(column == person.id)))
    return data


def export_json(data: dict[str, Any]) -> bytes:
    """A line for each row of its iterators. A large job's rows would take several times the room of their JSON."""
    file = io.BytesIO()
    file.writelines(_json_pieces(data))
    return file.getvalue()


def _json_pieces(value: object) -> Iterator[bytes]:
    encode = msgspec.json.encode
    if isinstance(value, dict):
        yield b"{"
        for number, (key, item) in enumerate(value.items()):
            yield (b",\n" if number else b"\n") + encode(str(key)) + b": "
            yield from _json_pieces(item)
        yield b"\n}"
    elif isinstance(value, list | Iterator):
        yield b"["
        for number, item in enumerate(value):
            yield b",\n  " if number else b"\n  "
            yield from _json_pieces(item) if isinstance(value, list) else [encode(item)]
        yield b"]"
    else:
        yield encode(value)


def erase(db: Session, project: Project, person: Person) -> int:
    """Erase a person from one project, and return how many unconfirmed segments this leaves without a translator.

    The name, links, times and logs go. The texts stay, dated to the day, with the proposals they began from.
    """
    conflicted = set(db.exec(select(Segment.id).where(Segment.project_id == project.id, Segment.conflicted)))

    def bare(event: Event) -> Event | None:
        other_mt = isinstance(event, Aid) and event.name == "other_mt"
        if not (other_mt or isinstance(event, Open | Offer | Save | Undo)):
            return None
        # Between conflicting versions, the time decides which is delivered.
        at = event.at if event.segment in conflicted else event.at - event.at % DAY_MS
        return replace(at_level(event, "text"), device="erased", at=at)

    ledger.detach_work_of(db, project.trial, person)
    _redact(db, col(StoredEvent.person_id) == person.id, bare)
    for table, moment in ((StoredEvent, col(StoredEvent.received_at)), (Draw, col(Draw.created_at))):
        db.exec(sa.update(table).where(col(table.person_id) == person.id).values({moment: moment - moment % DAY_MS}))
    _erase_returned_files(db, person)
    for other, column in _references_to_people():
        if other.name not in _KEPT:
            db.connection().execute(sa.delete(other).where(column == person.id))
    db.exec(sa.delete(SavedReport).where(col(SavedReport.project_id) == project.id))  # they name the person
    forget_prebuilt(db, project)
    name = person.name
    # With a new key, no editor's store can send the erased events again.
    person.name, person.erased, person.key = f"Erased {person.role} {person.id}", True, secrets.token_hex(16)
    snapshots.forget(db, project, person, name)
    versioning.rebuild(db, project)
    project.reloads += 1  # colleagues' editors hold their queries and terms
    to_do = col(Segment.translator_id) == person.id, ~col(Segment.confirmed), ~col(Segment.locked)
    return db.connection().execute(sa.update(Segment).where(*to_do).values(translator_id=None)).rowcount


def _erase_returned_files(db: Session, person: Person) -> None:
    """A remark may hold the only copy of a translation, so it stays, under a file that has lost its name and data."""
    own = col(ReturnedFile.person_id) == person.id
    db.exec(sa.delete(ReturnedFile).where(own, ~sa.exists().where(col(Remark.returnedfile_id) == ReturnedFile.id)))
    db.exec(sa.delete(ReturnedData).where(col(ReturnedData.returnedfile_id).in_(select(ReturnedFile.id).where(own))))
    day = ReturnedFile.received_at - ReturnedFile.received_at % DAY_MS
    db.exec(sa.update(ReturnedFile).where(own).values(name="Erased file", digest="", last_change="", received_at=day))


def _references_to_people() -> Iterator[tuple[sa.Table, sa.Column[Any]]]:
    for table in reversed(SQLModel.metadata.sorted_tables):
        yield from ((table, key.parent) for key in table.foreign_keys if key.column.table.name == Person.__tablename__)


def _redact(db: Session, which: sa.ColumnElement[bool], redacted: Callable[[Event], Event | None]) -> bool:
    """Rewrite these events, or delete them where there is nothing left. Returns whether there were any."""
    run, decode = db.connection().execute, msgspec.json.Decoder(AnyEvent).decode
    key = col(StoredEvent.segment_id), col(StoredEvent.run), col(StoredEvent.seq)
    one = [column == sa.bindparam(name) for column, name in zip(key, ("s", "r", "n"), strict=True)]
    segment_ids = run(sa.select(key[0]).where(which).distinct()).scalars().all()
    for chunk in chunks(segment_ids, 500):
        kept, gone = [], []
        for segment_id, run_id, seq, body in run(
            sa.select(*key, col(StoredEvent.body)).where(which, key[0].in_(chunk))
        ):
            place = {"s": segment_id, "r": run_id, "n": seq}
            if (event := redacted(decode(body))) is None:
                gone.append(place)
            else:
                kept.append({**place, "body": msgspec.json.encode(event), "keystrokes": False})
        if kept:
            run(sa.update(StoredEvent).where(*one), kept)
        if gone:
            run(sa.delete(StoredEvent).where(*one), gone)
    return bool(segment_ids)
