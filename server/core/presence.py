"""Shows in the store that this process is alive, for as long as it has work under way that others must leave alone."""

import logging
import secrets
import threading
import time
from collections.abc import Callable

from sqlmodel import Session, col, delete, select

from server.store import Store
from server.store.columns import now_ms
from server.store.tables import JobLease

LEASE_MS = 5000
"""Work that is older than this, of a process that has been silent for as long, died with it."""

_BEAT_SECONDS = 1.0
_OUTAGE_SECONDS = 3.5
"""Longer than the time between two looks for the dead, and shorter than an outage in which a lease can lapse."""
_PREFIX = "process "
_OF_PROCESSES = col(JobLease.name).startswith(_PREFIX)

log = logging.getLogger(__name__)


class Presence:
    def __init__(self, store: Store, is_busy: Callable[[], bool]) -> None:
        self.name = _PREFIX + secrets.token_hex(8)
        self._store, self._is_busy = store, is_busy
        self._lock, self._closing = threading.Lock(), threading.Event()
        self._thread: threading.Thread | None = None
        self._looked_at: float | None = None
        self._in_doubt_until = 0.0

    def keep_up(self) -> None:
        """Call it when work has begun."""
        with self._lock:
            if self._thread is None:
                self._thread = threading.Thread(target=self._beat, name="presence", daemon=True)
                self._thread.start()

    def living(self, db: Session) -> set[str]:
        """The names of the processes that are at work."""
        names = set(db.exec(select(JobLease.name).where(_OF_PROCESSES, JobLease.due_at > now_ms())))
        return names | {self.name} if self._is_busy() else names

    def can_tell_who_lives(self) -> bool:
        """Call it after each look at `living`. Nobody can renew a lease in an outage, so all get time after one."""
        now = time.monotonic()
        if self._looked_at is not None and now - self._looked_at > _OUTAGE_SECONDS:
            self._in_doubt_until = now + LEASE_MS / 1000
        self._looked_at = now
        return now >= self._in_doubt_until

    def close(self) -> None:
        self._closing.set()
        if thread := self._thread:
            thread.join()

    def _beat(self) -> None:
        while not self._closing.wait(_BEAT_SECONDS):
            with self._lock:
                if not self._is_busy():
                    self._thread = None
                    return
            try:
                with self._store.write(durable=False) as db:
                    db.exec(delete(JobLease).where(_OF_PROCESSES, col(JobLease.due_at) < now_ms()))
                    db.merge(JobLease(name=self.name, due_at=now_ms() + LEASE_MS))
            except Exception:
                log.exception("This server could not note that it is alive.")
