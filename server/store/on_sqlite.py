"""Transactions on SQLite, which has one writer at a time. A long one lets the others in between its slices."""

import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast

import portalocker
import sqlalchemy as sa
from sqlmodel import Session
from werkzeug.exceptions import ServiceUnavailable

from cat_plugin.turns import renew_head_start, standing_aside
from server.store import undo
from server.store.database import ENGINE_OPTIONS, LOOK_AGAIN_SECONDS, TAKE_TURN, Database, long_transaction
from server.store.holding import Claim
from server.store.slices import (
    LOG_PAGES,
    PATIENCE_SECONDS,
    SlicedConnection,
    UndoableConnection,
    WriteLock,
    without_waiting,
)

_Sliced = TypeVar("_Sliced", bound=SlicedConnection)
# With isolation_level None the driver starts no transaction of its own.
_DRIVER: dict[str, Any] = {
    "timeout": PATIENCE_SECONDS,
    "isolation_level": None,
    "check_same_thread": False,
    "cached_statements": 512,
}
_CUT_BYTES = 128 * 2**20
"""Writers wait while the write-ahead log is cut, about a second for 2 GB. So a longer one goes in steps."""
# secure_delete overwrites deleted text.
_PRAGMAS = (
    "journal_mode=WAL",
    "synchronous=FULL",
    "foreign_keys=ON",
    "secure_delete=ON",
    f"wal_autocheckpoint={3 * LOG_PAGES}",
)


class Sqlite(Database):
    def __init__(self, url: sa.URL) -> None:
        super().__init__()
        self._path = Path(url.database or "").resolve()
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._path.touch(mode=0o600)
        self._turn_path = Path(f"{self._path}-turn")
        if not self._turn_path.exists():  # it is only ever read, so it does not matter which user has made it
            self._turn_path.touch()
        self._lock, self._long_turn_among_threads = WriteLock(), threading.Lock()
        self.engine = sa.create_engine(
            url, connect_args=_DRIVER, pool_size=32, max_overflow=-1, pool_use_lifo=True, **ENGINE_OPTIONS
        )
        sa.event.listen(self.engine, "connect", lambda connection, _: _set_pragmas(connection))
        self._long_engine = sa.create_engine(
            url, creator=partial(self._sliced, UndoableConnection), poolclass=sa.StaticPool, **ENGINE_OPTIONS
        )

    def begin_reading(self, db: Session, only_trial: int | None) -> None:
        _begin_reading(_driver_of(db.connection()), only_trial)

    def begin_glancing(self, connection: sa.Connection) -> None:
        _begin_reading(_driver_of(connection), None)

    def begin_migrating(self, connection: sa.Connection) -> None:
        self._recover()
        driver = _driver_of(connection)
        # SQLite alters a table by dropping it, which would cascade: sqlite.org/lang_altertable.html#otheralter
        connection.detach()
        connection.exec_driver_sql("PRAGMA foreign_keys=OFF")
        WriteLock().begin(driver)  # no other thread has this store yet

    def write(self, *, long: bool, durable: bool) -> AbstractContextManager[Session]:
        return self._write_in_slices() if long else self._write_at_once(durable)

    def held(self, trial_ids: Sequence[int]) -> set[int]:
        held = self._held_by_the_living()
        return {trial_id for trial_id in trial_ids if _holds(held, Claim(trial_id, None))}

    def keep_up(self) -> None:
        """Checkpoint, which would otherwise fall to some commit."""
        with self.engine.connect() as connection:
            self._lock.checkpoint(_driver_of(connection))

    def scrub(self) -> bool:
        """Cut the write-ahead log to nothing, which a reader or writer can prevent."""
        self._recover()
        with self.engine.connect() as connection:
            self._lock.checkpoint(driver := _driver_of(connection))  # the slow part keeps no writer out
            if (to_keep := Path(f"{self._path}-wal").stat().st_size - _CUT_BYTES) > 0:
                self._shorten_log(driver, to_keep)
                return False
            ((busy, _, _),) = without_waiting(driver, "PRAGMA wal_checkpoint(TRUNCATE)")
        return not busy

    def _shorten_log(self, connection: sqlite3.Connection, size: int) -> None:
        """The first commit after a restart cuts it to the limit of its connection."""
        with self._lock.among_threads, suppress(sqlite3.OperationalError):  # another process is writing
            try:
                connection.execute(f"PRAGMA journal_size_limit={size}")
                without_waiting(connection, "PRAGMA wal_checkpoint(RESTART)")
                without_waiting(connection, "PRAGMA user_version=0")
            finally:
                connection.execute("PRAGMA journal_size_limit=-1")

    def close(self) -> None:
        self._long_engine.dispose()
        super().close()

    @contextmanager
    def _write_at_once(self, durable: bool) -> Iterator[Session]:
        with Session(self.engine, expire_on_commit=False) as db, ExitStack() as locked:

            def begin() -> tuple[sqlite3.Connection, int]:
                connection = _driver_of(db.connection())
                connection.execute(f"PRAGMA synchronous={'FULL' if durable else 'NORMAL'}")
                self._lock.begin(connection)
                renew_head_start()
                locked.callback(self._lock.release)
                locked.callback(lambda: db.rollback() if db.in_transaction() else None)
                return connection, connection.total_changes

            connection, changes_before = begin()

            def take_turn(claim: Claim) -> None:
                nonlocal connection, changes_before
                while _holds(undo.held(connection), claim):
                    if connection.total_changes != changes_before:
                        raise ServiceUnavailable("A manager's action is under way. Try again in a moment.")
                    locked.close()
                    self.queue_for(claim, lambda: _holds(self._held_by_the_living(), claim))
                    connection, changes_before = begin()

            db.info[TAKE_TURN] = take_turn
            yield db
            db.commit()

    @contextmanager
    def _write_in_slices(self) -> Iterator[Session]:
        with ExitStack() as turn:
            if not self._take_long_turn(turn):
                with standing_aside():
                    while not self._take_long_turn(turn):
                        time.sleep(LOOK_AGAIN_SECONDS)
            self._clear_journal()
            turn.callback(self._clear_journal)
            db = turn.enter_context(Session(self._long_engine, expire_on_commit=False))
            connection = cast(UndoableConnection, _driver_of(db.connection()))
            with long_transaction(db, connection.hold) as last_changes:
                yield db
            connection.begin_last_slice()
            for change in last_changes:
                db.connection().execute(change)
            db.commit()

    def _take_long_turn(self, turn: ExitStack) -> bool:
        """One long transaction at a time, until the stack closes. The system frees the turn of a process that dies."""
        with ExitStack() as attempt:
            if not self._long_turn_among_threads.acquire(blocking=False):
                return False
            attempt.callback(self._long_turn_among_threads.release)
            try:
                attempt.enter_context(portalocker.Lock(self._turn_path, "r", timeout=0, fail_when_locked=True))
            except portalocker.LockException:
                return False
            turn.push(attempt.pop_all())
        return True

    def _held_by_the_living(self) -> list[Claim] | None:
        self._recover()
        with self.engine.connect() as connection:
            connection.exec_driver_sql("BEGIN")
            return undo.held(_driver_of(connection))

    def _recover(self) -> None:
        """Take back the long work of a process that has died, if there is any."""
        with ExitStack() as turn:
            if self._has_journal() and self._take_long_turn(turn):
                self._clear_journal()

    def _has_journal(self) -> bool:
        with self.engine.connect() as connection:
            return undo.is_left(_driver_of(connection))

    def _clear_journal(self) -> None:
        if self._has_journal():
            with closing(self._sliced(SlicedConnection)) as connection:
                connection.execute("PRAGMA foreign_keys=OFF")
                for step in list(undo.clearing_steps(connection)):
                    connection.cursor().execute(step)
                connection.commit()

    def _sliced(self, kind: type[_Sliced]) -> _Sliced:
        connection = sqlite3.connect(self._path, factory=kind, **_DRIVER)
        _set_pragmas(connection, "temp_store=MEMORY", "wal_autocheckpoint=0", "cache_size=-32000")
        connection.share(self._lock)
        return connection


def _begin_reading(connection: sqlite3.Connection, only_trial: int | None) -> None:
    connection.execute("BEGIN")
    if (held := undo.held(connection)) is not None and (only_trial is None or _holds(held, Claim(only_trial, None))):
        undo.hide_unfinished(connection)


def _holds(held: list[Claim] | None, claim: Claim) -> bool:
    return any(map(claim.meets, held or ()))


def _driver_of(connection: sa.Connection) -> sqlite3.Connection:
    return cast(sqlite3.Connection, connection.connection.driver_connection)


def _set_pragmas(connection: sqlite3.Connection, *more: str) -> None:
    connection.executescript("".join(f"PRAGMA {pragma};" for pragma in (*_PRAGMAS, *more)))
