"""What the store needs of SQLite or PostgreSQL."""

import threading
import time
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import ContextVar
from typing import Any

import msgspec
import sqlalchemy as sa
from sqlmodel import Session

from cat_plugin.turns import standing_aside
from server.store.holding import Claim, Holding

# Parameters hold client text, which must not reach an error message.
ENGINE_OPTIONS: dict[str, Any] = {"hide_parameters": True, "json_deserializer": msgspec.json.decode}
LOOK_AGAIN_SECONDS = 0.02
TAKE_TURN = "take_turn"
"""In a writing session's `info`: the function that locks a `Claim`."""
IS_LONG = "is_long"
LAST_CHANGES = "last_changes"
"""In a long transaction's `info`: the statements that are put off until its end."""

_gives_up = ContextVar("gives_up", default=False)


class _HeldError(Exception):
    pass


class Database(ABC):
    engine: sa.Engine

    def __init__(self) -> None:
        self._queues = defaultdict[Claim, threading.Lock](threading.Lock)

    @abstractmethod
    def begin_reading(self, db: Session, only_trial: int | None) -> None: ...

    @abstractmethod
    def begin_glancing(self, connection: sa.Connection) -> None: ...

    @abstractmethod
    def begin_migrating(self, connection: sa.Connection) -> None: ...

    @abstractmethod
    def write(self, *, long: bool, durable: bool) -> AbstractContextManager[Session]: ...

    @abstractmethod
    def held(self, trial_ids: Sequence[int]) -> set[int]:
        """Those of the trials of which a long transaction holds any part."""

    @abstractmethod
    def keep_up(self) -> None:
        """Do the upkeep without which requests would slow down."""

    def scrub(self) -> bool:
        """Rid the files of what is left of deleted rows, as far as a client can. False if it must be tried again."""
        return True

    def close(self) -> None:
        self.engine.dispose()

    def queue_for(self, claim: Claim, is_held: Callable[[], object]) -> None:
        """Wait for the end of long work, in no request's way. Only the first in a queue asks the database."""
        if _gives_up.get():
            raise _HeldError
        with standing_aside(), self._queues[claim]:
            while is_held():
                time.sleep(LOOK_AGAIN_SECONDS)


@contextmanager
def unless_held() -> Iterator[None]:
    """The block ends where a transaction in it, which has written nothing yet, would wait for long work."""
    before = _gives_up.set(True)
    try:
        with suppress(_HeldError):
            yield
    finally:
        _gives_up.reset(before)


@contextmanager
def long_transaction(db: Session, hold: Callable[[Claim], None]) -> Iterator[list[sa.Executable]]:
    """`hold` keeps other writers from what is claimed. Afterwards, make the last changes that it gives, and commit."""
    holding = Holding(db, hold)
    db.info.update({TAKE_TURN: holding.take, IS_LONG: True, LAST_CHANGES: []})
    yield db.info[LAST_CHANGES]
    holding.finish()
