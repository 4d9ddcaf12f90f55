"""One job on the translator's disk: the files, the cached proposals, the outbox of events and those already sent."""

import secrets
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, TypeVar

import msgspec
from msgspec.json import decode, encode
from msgspec.structs import replace

from cat_plugin.agent.segment_states import ServedFile, read_state, serve, write_segment
from postedit.errors import InputError
from postedit.events import Close, EditorEvent, Offer, Open, at_level
from postedit.files import UserFile
from postedit.protocol import (
    KEEP_SENT_DAYS,
    MAX_LOOK_AHEAD,
    FileContent,
    FileSummary,
    Job,
    Proposal,
    Receipt,
    SegmentState,
)

_Value = TypeVar("_Value")

MAX_CACHED_PROPOSALS = 4 * MAX_LOOK_AHEAD

# Step N takes a journal from format N to N + 1. Journals hold unsent work, so a released step never changes.
_FORMAT_STEPS = (
    """
    CREATE TABLE settings (name TEXT PRIMARY KEY, value BLOB NOT NULL);
    CREATE TABLE files (id INTEGER PRIMARY KEY, name TEXT NOT NULL, finished INTEGER NOT NULL, original BLOB);
    CREATE TABLE segments (
        id INTEGER PRIMARY KEY, file INTEGER NOT NULL, position INTEGER NOT NULL,
        editable INTEGER NOT NULL, confirmed INTEGER NOT NULL, unopened INTEGER NOT NULL,
        served BLOB NOT NULL, state BLOB NOT NULL);
    CREATE INDEX segments_in_order ON segments (file, position);
    CREATE INDEX segments_unopened ON segments (file, position) WHERE unopened;
    CREATE TABLE proposals (
        n INTEGER PRIMARY KEY, segment INTEGER NOT NULL, draw TEXT NOT NULL, epoch INTEGER NOT NULL,
        proposal BLOB NOT NULL, UNIQUE (segment, draw));
    CREATE TABLE outbox (
        n INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, event BLOB NOT NULL,
        held TEXT NOT NULL DEFAULT '', reason TEXT NOT NULL DEFAULT '');
    CREATE TABLE saves (
        segment INTEGER NOT NULL, id TEXT NOT NULL, event BLOB NOT NULL, served INTEGER NOT NULL,
        PRIMARY KEY (segment, id));
    CREATE TABLE drafts (run TEXT PRIMARY KEY, event BLOB NOT NULL);
    CREATE TABLE sightings (
        n INTEGER PRIMARY KEY, project TEXT NOT NULL, segment INTEGER NOT NULL, mark TEXT NOT NULL,
        version TEXT NOT NULL, UNIQUE (project, segment, mark));
    """,
    """
    CREATE TABLE sent (n INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, event BLOB NOT NULL, at REAL NOT NULL);
    CREATE INDEX sent_by_age ON sent (at);
    CREATE INDEX saves_unserved ON saves (segment) WHERE NOT served;
    CREATE TABLE changes (n INTEGER PRIMARY KEY AUTOINCREMENT, segment INTEGER NOT NULL UNIQUE);
    CREATE TABLE rescued (n INTEGER PRIMARY KEY, name TEXT NOT NULL, data BLOB NOT NULL);
    """,
    # The level was this computer's alone. Now it waits for the server, where it may only lower a newer choice.
    """
    UPDATE settings SET value = CAST('{"level":' || value || ',"was":"keystrokes"}' AS BLOB) WHERE name = 'level'
    """,
)

_CACHED = msgspec.json.Decoder(list[tuple[int, SegmentState | None, Proposal | None]])
_EVENT = msgspec.json.Decoder(EditorEvent)
_CACHE_KIB = 256
_DAY_SECONDS = 86_400
_SEGMENTS_AT_ONCE = 200
_DELIVERED = "NOT served AND id NOT IN (SELECT id FROM outbox)"

Hold = Literal["postponed", "refused"]


def connect(path: Path) -> sqlite3.Connection:
    """A connection for any thread, with a small cache: the system caches the file too, and each job has several."""
    db = sqlite3.connect(path, check_same_thread=False)
    db.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")
    return db


class Journal:
    """A segment's `served` is what the server last said; its `state` adds the `saves` that this did not include."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self._writer = connect(path)
            self._upgrade()
            # A reader of its own, so that serving a proposal never waits for the disk to flush.
            self._reader = connect(path)
        except sqlite3.Error as error:
            raise InputError(f"{path}: the journal cannot be opened: {error}.") from None
        self._writing, self._reading = threading.Lock(), threading.Lock()
        self.device = self.setting("device", str) or secrets.token_hex(8)
        self.set("device", self.device)

    def _upgrade(self) -> None:
        found = self._writer.execute("PRAGMA user_version").fetchone()[0]
        if found > len(_FORMAT_STEPS):
            raise InputError(f"{self.path}: a newer tryandsee-cat wrote this journal. Install the agent again.")
        self._writer.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON")
        for number, step in enumerate(_FORMAT_STEPS[found:], found + 1):
            self._writer.executescript(f"BEGIN; {step}; PRAGMA user_version = {number}; COMMIT")

    def close(self) -> None:
        with self._writing, self._reading:
            self._reader.close()
            self._writer.close()

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._writing, self._writer:
            self._writer.execute("BEGIN IMMEDIATE")
            yield self._writer

    def _rows(self, query: str, *values: object) -> list[Any]:
        with self._reading:
            return self._reader.execute(query, values).fetchall()

    def setting(self, name: str, kind: type[_Value]) -> _Value | None:
        rows = self._rows("SELECT value FROM settings WHERE name = ?", name)
        return decode(rows[0][0], type=kind) if rows else None

    def set(self, name: str, value: object) -> None:
        if self._rows("SELECT value FROM settings WHERE name = ?", name) != [(encode(value),)]:
            with self._transaction() as db:
                _set(db, name, value)

    def forget(self, name: str) -> None:
        with self._transaction() as db:
            db.execute("DELETE FROM settings WHERE name = ?", (name,))

    # Files and segments

    def files(self) -> list[FileSummary]:
        """With the counts as they stand on this computer, and none of words."""
        rows = self._rows("""SELECT files.id, name, TOTAL(editable), TOTAL(editable AND confirmed), finished
                             FROM files LEFT JOIN segments ON file = files.id GROUP BY files.id""")
        return [FileSummary(id_, name, int(own), 0, int(done), bool(over)) for id_, name, own, done, over in rows]

    def file_ids(self) -> list[int]:
        return [id_ for (id_,) in self._rows("SELECT id FROM files")]

    def file(self, file_id: int) -> FileContent | None:
        for name, finished in self._rows("SELECT name, finished FROM files WHERE id = ?", file_id):
            rows = self._rows("SELECT state FROM segments WHERE file = ? ORDER BY position", file_id)
            return FileContent(file_id, name, bool(finished), [read_state(state) for (state,) in rows])
        return None

    def file_json(self, file_id: int) -> Iterator[bytes]:
        """The JSON of `file`, a few segments at a time."""
        [(name, finished)] = self._rows("SELECT name, finished FROM files WHERE id = ?", file_id)
        yield encode(FileContent(file_id, name, bool(finished), [])).removesuffix(b"]}")
        query = "SELECT position, state FROM segments WHERE file = ? AND position > ? ORDER BY position LIMIT ?"
        position, comma = -1, b""
        while rows := self._rows(query, file_id, position, _SEGMENTS_AT_ONCE):
            yield comma + b",".join(state for _, state in rows)
            position, comma = rows[-1][0], b","
        yield b"]}"

    def original(self, file_id: int) -> UserFile | None:
        rows = self._rows("SELECT name, original FROM files WHERE id = ? AND original NOT NULL", file_id)
        return UserFile(*rows[0]) if rows else None

    def lacking_originals(self) -> list[int]:
        return [id_ for (id_,) in self._rows("SELECT id FROM files WHERE original IS NULL")]

    def segment(self, segment: int) -> SegmentState | None:
        rows = self._rows("SELECT state FROM segments WHERE id = ?", segment)
        return read_state(rows[0][0]) if rows else None

    def file_of(self, segment: int) -> int | None:
        rows = self._rows("SELECT file FROM segments WHERE id = ?", segment)
        return int(rows[0][0]) if rows else None

    def finished(self, file_id: int) -> bool:
        return bool(self._rows("SELECT 1 FROM files WHERE id = ? AND finished", file_id))

    def store_original(self, file_id: int, data: bytes) -> None:
        with self._transaction() as db:
            db.execute("UPDATE files SET original = ? WHERE id = ?", (data, file_id))

    def changed_since(self, change: int) -> tuple[int, list[SegmentState]]:
        """The number of the last change, and the segments that changed after the given one."""
        query = "SELECT n, state FROM changes JOIN segments ON id = segment WHERE n > ? ORDER BY n"
        rows = self._rows(query, change)
        return rows[-1][0] if rows else change, [read_state(state) for _, state in rows]

    def last_change(self) -> int:
        return int(self._rows("SELECT COALESCE(MAX(n), 0) FROM changes")[0][0])

    def store_job(self, job: Job) -> None:
        with self._transaction() as db:
            _set(db, "job", job)
            db.executemany("UPDATE files SET finished = ? WHERE id = ?", [(f.finished, f.id) for f in job.files])

    def store_file(self, content: ServedFile) -> bool:
        """Take the server's word, and say if it was news. No event may have been delivered since it was asked for."""
        with self._transaction() as db:
            db.execute(
                "INSERT INTO files VALUES (?1, ?2, ?3, NULL) ON CONFLICT DO UPDATE SET name = ?2, finished = ?3",
                (content.id, content.name, content.finished),
            )
            in_file = "segment IN (SELECT id FROM segments WHERE file = ?)"
            db.execute(f"UPDATE saves SET served = 1 WHERE {_DELIVERED} AND {in_file}", (content.id,))
            gone = {id_ for (id_,) in db.execute("SELECT id FROM segments WHERE file = ?", (content.id,))}
            query, news = "SELECT served, state FROM segments WHERE id = ? AND file = ?", False
            for served in content.states():
                news |= serve(db, content.id, served, db.execute(query, (served.id, content.id)).fetchone())
                gone.discard(served.id)
            db.executemany("DELETE FROM segments WHERE id = ?", zip(gone))
        return news or bool(gone)

    def store_changes(self, segments: Sequence[SegmentState], cursor: str) -> None:
        """As `store_file`, for all that has changed up to the server's cursor."""
        with self._transaction() as db:
            delivered = db.execute(f"SELECT segment FROM saves WHERE {_DELIVERED}").fetchall()
            db.execute(f"UPDATE saves SET served = 1 WHERE {_DELIVERED}")
            news = dict.fromkeys(segment for (segment,) in delivered) | {state.id: state for state in segments}
            for segment, served in news.items():
                if row := db.execute("SELECT file, served, state FROM segments WHERE id = ?", (segment,)).fetchone():
                    serve(db, row[0], served or read_state(row[1]), row[1:])
            _set(db, "followed", cursor)

    def has_unserved(self) -> bool:
        """Whether the server has taken saves that its last word did not include."""
        return bool(self._rows(f"SELECT 1 FROM saves WHERE {_DELIVERED} LIMIT 1"))

    def displaced_by(self, content: ServedFile) -> list[int]:
        """Files whose ids, or whose segments' ids, the server now uses for another text. It was restored."""
        sources = {state.id: state.source for state in content.states()}
        query = "SELECT id, file, served FROM segments WHERE file = ? OR id IN (SELECT value FROM JSON_EACH(?))"
        with self._transaction() as db:  # not the reader, which proposals are waiting for
            rows = db.execute(query, (content.id, encode(list(sources)).decode()))
            return sorted(
                {file for id_, file, old in rows if (file, read_state(old).source) != (content.id, sources.get(id_))}
            )

    def rescue(self, translation: UserFile) -> None:
        with self._transaction() as db:
            db.execute("INSERT INTO rescued (name, data) VALUES (?, ?)", translation)

    def rescued(self) -> dict[int, UserFile]:
        """Translations of displaced files."""
        return {n: UserFile(name, data) for n, name, data in self._rows("SELECT n, name, data FROM rescued")}

    def drop_file(self, file_id: int) -> None:
        with self._transaction() as db:
            db.execute("DELETE FROM saves WHERE segment IN (SELECT id FROM segments WHERE file = ?)", (file_id,))
            db.execute("DELETE FROM segments WHERE file = ?", (file_id,))
            db.execute("DELETE FROM files WHERE id = ?", (file_id,))

    # Proposals

    def unopened(self, cursor: int | None, most: int) -> list[int]:
        """The segments that will need a proposal next, from the cursor on and then from the top."""
        query = """SELECT id FROM segments WHERE unopened AND (file, position) >= (?, ?)
                   AND file IN (SELECT id FROM files WHERE NOT finished) ORDER BY file, position LIMIT ?"""
        places = [*self._rows("SELECT file, position FROM segments WHERE id = ?", cursor), (0, 0)]
        return list(dict.fromkeys(id_ for place in places for (id_,) in self._rows(query, *place, most)))[:most]

    def proposal(self, segment: int, epoch: int) -> Proposal | None:
        return self.proposals([segment], epoch).get(segment)

    def proposals(self, segments: Sequence[int], epoch: int) -> dict[int, Proposal]:
        """What each segment was opened with, or else its newest draw if that is of this epoch."""
        # All in one row, because each row costs a turn at Python's lock, which a background thread may then hold.
        query = """SELECT '[' || COALESCE(GROUP_CONCAT(
                       '[' || value || ',' || COALESCE((SELECT state FROM segments WHERE id = value), 'null') || ','
                       || COALESCE((SELECT proposal FROM proposals WHERE segment = value AND epoch = ?
                                    ORDER BY n DESC LIMIT 1), 'null') || ']'), '') || ']' FROM JSON_EACH(?)"""
        found = {}
        for segment, state, drawn in _CACHED.decode(self._rows(query, epoch, encode(segments).decode())[0][0]):
            if state and not state.in_trial:
                drawn = Proposal(segment, "none")
            if proposal := (state and state.shown) or drawn:
                found[segment] = proposal
        return found

    def store_proposals(self, proposals: Iterable[Proposal], epoch: int) -> None:
        """Replaced draws stay until they are crowded out, as an editor may already be showing one."""
        rows = [(new.segment, new.draw or "", epoch, encode(new)) for new in proposals]
        with self._transaction() as db:
            db.executemany("REPLACE INTO proposals (segment, draw, epoch, proposal) VALUES (?, ?, ?, ?)", rows)
            db.execute(
                "DELETE FROM proposals WHERE n <= (SELECT n FROM proposals ORDER BY n DESC LIMIT 1 OFFSET ?)",
                (MAX_CACHED_PROPOSALS,),
            )

    # Events

    def record(self, events: Sequence[EditorEvent], draft: Close | None = None) -> None:
        """Put events on disk, all or none. `draft` is how the open visit ends if nothing more is heard of it."""
        with self._transaction() as db:
            for event in events:
                _record(db, event)
            if draft:
                db.execute("REPLACE INTO drafts VALUES (?, ?)", (draft.run, encode(draft)))

    def close_drafts(self) -> None:
        """End the visits that were open when the agent last stopped."""
        for (draft,) in self._rows("SELECT event FROM drafts"):
            self.record([decode(draft, type=Close)])

    def outbox(self, most: int) -> dict[int, msgspec.Raw]:
        rows = self._rows("SELECT n, event FROM outbox WHERE held = '' ORDER BY n LIMIT ?", most)
        return {n: msgspec.Raw(event) for n, event in rows}

    def settle(self, sent: Mapping[int, msgspec.Raw], refusals: Mapping[int, str], receipt: Receipt) -> None:
        """Keep the events that the server took, in case it forgets them. Those that it refused are held."""
        # What was typed expires on the server, and a copy here would outlive that.
        taken = [at_level(_EVENT.decode(raw), "timing") for n, raw in sent.items() if n not in refusals]
        with self._transaction() as db:
            if receipt.forgotten:
                _resend(db)
            db.executemany("DELETE FROM outbox WHERE n = ?", [(n,) for n in sent if n not in refusals])
            kept = [(event.id, encode(event), time.time()) for event in taken]
            db.executemany("REPLACE INTO sent (id, event, at) VALUES (?, ?, ?)", kept)
            _hold(db, refusals, "refused")
            _set(db, "mark", receipt.mark or "")

    def postpone(self, number: int, reason: str) -> None:
        with self._transaction() as db:
            _hold(db, {number: reason}, "postponed")

    def resend(self) -> None:
        with self._transaction() as db:
            _resend(db)

    def expire_sent(self) -> None:
        with self._transaction() as db:
            db.execute("DELETE FROM sent WHERE at < ?", (time.time() - KEEP_SENT_DAYS * _DAY_SECONDS,))

    def release(self, hold: Hold) -> None:
        if self._rows("SELECT 1 FROM outbox WHERE held = ? LIMIT 1", hold):
            with self._transaction() as db:
                db.execute("UPDATE outbox SET held = '' WHERE held = ?", (hold,))

    def unsent(self) -> int:
        return int(self._rows("SELECT COUNT(*) FROM outbox")[0][0])

    def refusals(self) -> dict[str, int]:
        """How many events are being held for each reason."""
        return dict(self._rows("SELECT reason, COUNT(*) FROM outbox WHERE held != '' GROUP BY reason"))

    # What a CAT tool's own project has been seen to hold

    def seen_translations(self, project: str, segment: int) -> dict[str, str]:
        """Marks of the segment's translations, oldest first, with the version that each stood for."""
        query = "SELECT mark, version FROM sightings WHERE project = ? AND segment = ? ORDER BY n"
        return dict(self._rows(query, project, segment))

    def note_seen(self, project: str, seen: Sequence[tuple[int, str, str]]) -> None:
        """Remember translations that OmegaT has held, each as a segment, a mark and a version."""
        query = "REPLACE INTO sightings (project, segment, mark, version) VALUES (?, ?, ?, ?)"
        with self._transaction() as db:
            db.executemany(query, [(project, *translation) for translation in seen])


def _set(db: sqlite3.Connection, name: str, value: object) -> None:
    db.execute("REPLACE INTO settings VALUES (?, ?)", (name, encode(value)))


def _hold(db: sqlite3.Connection, reasons: Mapping[int, str], hold: Hold) -> None:
    db.executemany("UPDATE outbox SET held = ?, reason = ? WHERE n = ?", [(hold, why, n) for n, why in reasons.items()])


def _resend(db: sqlite3.Connection) -> None:
    """Put all that was sent back in the outbox, where it shows over whatever the server says."""
    db.execute("INSERT OR IGNORE INTO outbox (id, event) SELECT id, event FROM sent ORDER BY n")
    db.execute("INSERT OR IGNORE INTO outbox (id, event) SELECT id, event FROM saves ORDER BY rowid")
    db.execute("DELETE FROM sent")
    db.execute("UPDATE saves SET served = 0")
    _set(db, "mark", "")
    _set(db, "followed", "")


def _record(db: sqlite3.Connection, event: EditorEvent) -> None:
    row = db.execute("SELECT file, served, state FROM segments WHERE id = ?", (event.segment,)).fetchone()
    served = read_state(row[1]) if row else None
    if served and not event.check:
        event = replace(event, check=served.check)
    db.execute("INSERT OR IGNORE INTO outbox (id, event) VALUES (?, ?)", (event.id, encode(event)))
    if isinstance(event, Close):
        db.execute("DELETE FROM drafts WHERE run = ?", (event.run,))
    if served is None or event.check != served.check or not isinstance(event, Open | Offer | Close):
        return
    if not isinstance(event, Close):
        query = "SELECT proposal FROM proposals WHERE segment = ? AND draw = ?"
        if served.shown is None and (drawn := db.execute(query, (event.segment, event.draw)).fetchone()):
            served.shown = decode(drawn[0], type=Proposal)
    elif event.text is not None:
        db.execute("INSERT OR IGNORE INTO saves VALUES (?, ?, ?, 0)", (event.segment, event.id, encode(event)))
    write_segment(db, row[0], served, row[2])
