"""Transactions on SQLite, which has one writer at a time. A long one lets the others in between its slices."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, TypeVar, cast

import portalocker
import sqlalchemy as sa
from sqlmodel import Session
from werkzeug.exceptions import ServiceUnavailable

from server.store import undo
from server.store.slices import PATIENCE_SECONDS, SlicedConnection, UndoableConnection, WriteLock, without_waiting

_Sliced = TypeVar("_Sliced", bound=SlicedConnection)
_TURN = "take_turn"
_LOOK_AGAIN_SECONDS = 0.02
_BUSY = "A manager's action on this job is under way. Try again in a moment."
# With isolation_level None the driver starts no transaction of its own.
_DRIVER: dict[str, Any] = {"timeout": PATIENCE_SECONDS, "isolation_level": None, "check_same_thread": False}
# secure_delete overwrites deleted text.
_PRAGMAS = "journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"


class SqliteFile:
    def __init__(self, url: sa.URL, **options: Any) -> None:
        self._path = Path(url.database or "")
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._path.touch(mode=0o600)
        self.lock, self._long_turn_among_threads = WriteLock(), threading.Lock()
        self.engine = sa.create_engine(url, connect_args=_DRIVER, max_overflow=-1, **options)
        sa.event.listen(self.engine, "connect", lambda connection, _: _set_pragmas(connection))
        self._long_engine = sa.create_engine(
            url, creator=lambda: self._sliced(UndoableConnection), poolclass=sa.StaticPool, **options
        )

    def begin_reading(self, db: Session, only_trial: int | None) -> None:
        connection = _driver_of(db.connection())
        connection.execute("BEGIN")
        if (held := undo.held_trials(connection)) is not None and (only_trial is None or only_trial in held):
            undo.hide_unfinished(connection)

    def held_trials(self) -> set[int]:
        with self.engine.connect() as connection:
            connection.exec_driver_sql("BEGIN")
            return undo.held_trials(_driver_of(connection)) or set()

    def begin_migrating(self, connection: sa.Connection) -> None:
        driver = _driver_of(connection)
        # SQLite alters a table by dropping it, which would cascade: sqlite.org/lang_altertable.html#otheralter
        connection.detach()
        connection.exec_driver_sql("PRAGMA foreign_keys=OFF")
        WriteLock().begin(driver)  # no other thread has this store yet

    @contextmanager
    def write(self) -> Iterator[Session]:
        with Session(self.engine, expire_on_commit=False) as db:
            transaction = _Brief(self, db)
            db.info[_TURN] = transaction.wait_for
            try:
                yield db
                db.commit()
            finally:
                db.close()
                transaction.release()

    @contextmanager
    def long_write(self) -> Iterator[Session]:
        with self._long_turn(wait=True):
            self._clear_journal()
            try:
                with Session(self._long_engine, expire_on_commit=False) as db:
                    db.info[_TURN] = cast(UndoableConnection, _driver_of(db.connection())).hold
                    yield db
                    db.commit()
            finally:
                self._clear_journal()

    def recover(self) -> None:
        """Take back the long work of a process that has died, if there is any."""
        with self._long_turn(wait=False) as ours:
            if ours:
                self._clear_journal()

    def empty_log(self) -> bool:
        """Cut the write-ahead log, with what it still has of deleted rows, to nothing. False if it is in use."""
        with self.engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)")  # the slow part, which keeps no writer out
            ((busy, _, _),) = without_waiting(_driver_of(connection), "PRAGMA wal_checkpoint(TRUNCATE)")
        return not busy

    def close(self) -> None:
        self._long_engine.dispose()

    @contextmanager
    def _long_turn(self, *, wait: bool) -> Iterator[bool]:
        """One long transaction at a time. The system frees the turn of a process that dies."""
        if not self._long_turn_among_threads.acquire(wait):
            yield False
            return
        try:
            with Path(f"{self._path.resolve()}-turn").open("a") as file:
                while not (ours := _locks(file)) and wait:
                    time.sleep(_LOOK_AGAIN_SECONDS)
                yield ours
        finally:
            self._long_turn_among_threads.release()

    def _clear_journal(self) -> None:
        with self.engine.connect() as pooled:
            if not undo.is_left(_driver_of(pooled)):
                return
        with closing(self._sliced(SlicedConnection)) as connection:
            connection.execute("PRAGMA foreign_keys=OFF")
            for step in list(undo.clearing_steps(connection)):
                connection.cursor().execute(step)
            connection.commit()

    def _sliced(self, kind: type[_Sliced]) -> _Sliced:
        connection = sqlite3.connect(self._path, factory=kind, **_DRIVER)
        _set_pragmas(connection, "temp_store=MEMORY", "wal_autocheckpoint=0", "cache_size=-32000")
        connection.share(self.lock)
        return connection


class _Brief:
    """A transaction that keeps the write lock throughout."""

    def __init__(self, file: SqliteFile, db: Session) -> None:
        self._file, self._connection = file, _driver_of(db.connection())
        self._changes_before, self._has_lock = self._connection.total_changes, False
        self._begin()

    def wait_for(self, trial_id: int | None) -> None:
        """While long work holds this trial, or for None any, step back. The transaction then begins anew."""
        give_up_at = time.monotonic() + PATIENCE_SECONDS
        while (held := undo.held_trials(self._connection)) is not None and (trial_id is None or trial_id in held):
            if self._connection.total_changes != self._changes_before or time.monotonic() > give_up_at:
                raise ServiceUnavailable(_BUSY, retry_after=5)
            self._connection.rollback()
            self.release()
            time.sleep(5 * _LOOK_AGAIN_SECONDS)
            self._file.recover()
            self._begin()

    def release(self) -> None:
        if self._has_lock:
            self._has_lock = False
            self._file.lock.release()

    def _begin(self) -> None:
        self._file.lock.begin(self._connection)
        self._has_lock = True


def take_turn(db: Session, trial_id: int | None) -> None:
    """What stands in for a row lock on the trial. None is that of a project which is gone, unless that is taken back."""
    if wait_or_hold := db.info.get(_TURN):
        wait_or_hold(trial_id)


def _driver_of(connection: sa.Connection) -> sqlite3.Connection:
    return cast(sqlite3.Connection, connection.connection.driver_connection)


def _set_pragmas(connection: sqlite3.Connection, *more: str) -> None:
    connection.executescript("".join(f"PRAGMA {pragma};" for pragma in (*_PRAGMAS, *more)))


def _locks(file: Any) -> bool:
    try:
        portalocker.lock(file, portalocker.LockFlags.EXCLUSIVE | portalocker.LockFlags.NON_BLOCKING)
    except portalocker.LockException:
        return False
    return True
