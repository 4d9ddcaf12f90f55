"""What the store needs of SQLite or PostgreSQL."""

import threading
import time
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any

import msgspec
import sqlalchemy as sa
from sqlmodel import Session

from cat_plugin.listening import standing_aside

# Parameters hold client text, which must not reach an error message.
ENGINE_OPTIONS: dict[str, Any] = {"hide_parameters": True, "json_deserializer": msgspec.json.decode}
LOOK_AGAIN_SECONDS = 0.02
TAKE_TURN = "take_turn"
"""In a writing session's `info`: the function that locks a trial, given its id or None for a project that is gone."""


class Database(ABC):
    engine: sa.Engine

    def __init__(self) -> None:
        self._queues = defaultdict[int | None, threading.Lock](threading.Lock)

    @abstractmethod
    def begin_reading(self, db: Session, only_trial: int | None) -> None: ...

    @abstractmethod
    def begin_migrating(self, connection: sa.Connection) -> None: ...

    @abstractmethod
    def write(self, *, long: bool, durable: bool) -> AbstractContextManager[Session]: ...

    @abstractmethod
    def held(self, trial_ids: Sequence[int]) -> set[int]:
        """Those of the trials that a long transaction has locked."""

    def scrub(self) -> bool:
        """Rid the files of what is left of deleted rows, as far as a client can. False if it must be tried again."""
        return True

    def close(self) -> None:
        self.engine.dispose()

    def queue_for(self, trial_id: int | None, is_held: Callable[[], object]) -> None:
        """Wait for the end of long work, in no request's way. Only the first in a queue asks the database."""
        with standing_aside(), self._queues[trial_id]:
            while is_held():
                time.sleep(LOOK_AGAIN_SECONDS)
