"""SQLite connections that never keep its one write lock for long."""

import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from math import inf
from typing import Any, Self

from server.store import undo
from server.store.holding import Claim
from server.store.steps import Statement, Stepper

PATIENCE_SECONDS = 120
SLICE_SECONDS = 0.04
_REST_SECONDS = 0.005
"""Between slices. It is longer than `_POLL_MS`, so that a writer in another process gets in."""
_POLL_MS = 2
LOG_PAGES = 10_000
"""The write-ahead log begins anew at about this size. If no server sees to that, a commit does at thrice as much."""
_CHECKPOINT = "PRAGMA wal_checkpoint(PASSIVE)"
_STEPS_BETWEEN_LOOKS = 5000  # of SQLite's virtual machine


class WriteLock:
    """SQLite has a waiting writer sleep ever longer. This hands over at once to a thread, and soon to a process."""

    def __init__(self) -> None:
        self.among_threads = threading.Lock()

    def begin(self, connection: sqlite3.Connection) -> None:
        """Take the lock and begin a transaction. Call `release` when that has ended."""
        give_up_at = time.monotonic() + PATIENCE_SECONDS
        if not self.among_threads.acquire(timeout=PATIENCE_SECONDS):
            raise sqlite3.OperationalError("database is locked")
        try:
            while not connection.in_transaction:
                try:
                    without_waiting(connection, "BEGIN IMMEDIATE")
                except sqlite3.OperationalError as error:
                    if not error.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() > give_up_at:
                        raise
        except BaseException:
            self.release()
            raise

    def release(self) -> None:
        self.among_threads.release()

    def checkpoint(self, connection: sqlite3.Connection) -> None:
        """Copy the log into the file beside the writers. Only its last pages keep them out, so that it restarts."""
        if connection.execute(_CHECKPOINT).fetchall()[0][1] >= LOG_PAGES:
            connection.execute(_CHECKPOINT).fetchall()
            with self.among_threads:
                connection.execute(_CHECKPOINT).fetchall()


def without_waiting(connection: sqlite3.Connection, statement: str) -> list[Any]:
    """Run a statement that gives up after a moment if the database is busy."""
    connection.execute(f"PRAGMA busy_timeout={_POLL_MS}")
    try:
        return connection.execute(statement).fetchall()
    finally:
        connection.execute(f"PRAGMA busy_timeout={1000 * PATIENCE_SECONDS}")


class SlicedConnection(sqlite3.Connection):
    """Begins a transaction when its `cursor` first writes, and commits a moment later, whatever the caller is doing."""

    def share(self, lock: WriteLock) -> None:
        """Call this before any use."""
        self._lock, self._in_use = lock, threading.RLock()
        self._timer: threading.Timer | None = None
        """Set while it has the lock."""
        self._ends_at = self._rested_at = 0.0
        self._failure: BaseException | None = None

    def cursor(self, *_: Any, **__: Any) -> Any:
        return super().cursor(_Cursor)

    def reading(self, fetch: Callable[[], list[Any]]) -> list[Any]:
        """A query that would outlast the slice is stopped, and run again after it."""
        with self._in_use:
            if self._timer:
                self.set_progress_handler(self.is_due, _STEPS_BETWEEN_LOOKS)
                try:
                    return fetch()
                except sqlite3.OperationalError as error:
                    if error.sqlite_errorcode != sqlite3.SQLITE_INTERRUPT:
                        raise
                finally:
                    self.set_progress_handler(None, 0)
                self._end_slice()
            return fetch()

    def writing(self, change: Callable[[], Any]) -> Any:
        with self._in_use:
            if self._timer and self.is_due():
                self._end_slice()
            if self._failure:
                raise self._failure
            if not self._timer:
                time.sleep(max(0, self._rested_at - time.monotonic()))
                self._lock.begin(self)
                self._ends_at = time.monotonic() + SLICE_SECONDS
                self._timer = threading.Timer(SLICE_SECONDS, self._end_slice_unasked)
                self._timer.start()
            return change()

    def steps(self, sql: str, parameters: Sequence[Any]) -> Iterable[tuple[Statement, bool]]:
        """As `Stepper.steps`."""
        return [((sql, parameters), True)]

    def is_due(self) -> bool:
        return time.monotonic() >= self._ends_at

    def commit(self) -> None:
        with self._in_use:
            super().commit()
            self._release()

    def rollback(self) -> None:
        with self._in_use:
            try:
                super().rollback()
            finally:
                self._release()

    def close(self) -> None:
        with self._in_use:
            super().close()
            self._release()

    def _end_slice(self) -> None:
        SlicedConnection.commit(self)
        self._rested_at = time.monotonic() + _REST_SECONDS
        self._lock.checkpoint(self)  # or the next writer would have to

    def _end_slice_unasked(self) -> None:
        """The caller is busy with something else."""
        with self._in_use:
            if self._timer is threading.current_thread() and self._ends_at != inf:
                try:
                    self._end_slice()
                except Exception as error:  # such as a full disk. The slice is lost, so no other may follow
                    self.rollback()
                    self._failure = error

    def _release(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
            self._lock.release()


class UndoableConnection(SlicedConnection):
    """Its slices count only once it commits. After a rollback, `undo.clearing_steps` take back the earlier ones."""

    def share(self, lock: WriteLock) -> None:
        super().share(lock)
        self._tables, self._claims = undo.start_noting(self), list[Claim]()
        self._stepper = Stepper(self, lambda sql, parameters: self.cursor().execute(sql, parameters).fetchall())

    def steps(self, sql: str, parameters: Sequence[Any]) -> Iterable[tuple[Statement, bool]]:
        return self._stepper.steps(sql, parameters)

    def hold(self, claim: Claim) -> None:
        """Keep other writers from it until the end."""
        self.writing(lambda: self._claims.append(claim))

    def begin_last_slice(self) -> None:
        """Let no other writer in from here to the end."""
        with self._in_use:
            self.writing(lambda: None)
            self._ends_at = inf

    def commit(self) -> None:
        with self._in_use:
            try:
                self.writing(lambda: undo.finish(self, self._tables))
                super().commit()
            except BaseException:  # SQLAlchemy takes it that a failed commit has ended the transaction
                self.rollback()
                raise
            self._claims.clear()

    def rollback(self) -> None:
        with self._in_use:
            super().rollback()
            self._claims.clear()
            self._failure = None

    def _end_slice(self) -> None:
        undo.keep_notes(self, self._tables, self._claims)
        self._claims.clear()
        super()._end_slice()


class _Cursor(sqlite3.Cursor):
    """Fetches all rows at once: a statement that stayed open would keep the connection in the past."""

    connection: SlicedConnection
    rowcount = -1
    _rows: Iterator[Any] = iter(())

    def execute(self, sql: str, parameters: Any = (), /) -> Self:
        if sql.startswith(("SELECT", "PRAGMA")):
            self._rows = iter(self.connection.reading(partial(self._run, sql, parameters)))
            return self
        returned, self.rowcount = [], 0
        for step, counts in self.connection.steps(sql, parameters):
            returned += self.connection.writing(partial(self._run, *step))
            self.rowcount += super().rowcount if counts else 0
        self._rows = iter(returned)
        return self

    def _run(self, sql: str, parameters: Any) -> list[Any]:
        super().execute(sql, parameters)
        return super().fetchall()

    def executemany(self, sql: str, rows: Iterable[Any], /) -> Self:
        rest, self.rowcount = iter(rows), 0
        for first in rest:
            self.connection.writing(partial(super().executemany, sql, chain([first], self._until_due(rest))))
            self.rowcount += super().rowcount
        return self

    def _until_due(self, rows: Iterator[Any]) -> Iterator[Any]:
        while not self.connection.is_due() and (few := list(islice(rows, 10))):
            yield from few

    def fetchone(self) -> Any:
        return next(self._rows, None)

    def fetchmany(self, size: int | None = 1) -> list[Any]:
        return list(islice(self._rows, size))

    def fetchall(self) -> list[Any]:
        return list(self._rows)
