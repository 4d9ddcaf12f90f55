"""The long-lived parts of one server process."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

import numpy as np

from broker.fanout import FanOut
from server.core.kept import Kept
from server.core.pacing import Pacing
from server.core.settings import Settings
from server.store import Store

_Found = TypeVar("_Found")


@dataclass
class Services:
    settings: Settings
    rng: np.random.Generator = field(default_factory=np.random.default_rng)
    fanout: FanOut = field(default_factory=FanOut)
    pacing: Pacing = field(default_factory=Pacing)
    kept: Kept = field(default_factory=Kept)
    answered: threading.Condition = field(default_factory=threading.Condition)
    """Notified when an engine's reply has been stored."""

    @cached_property
    def store(self) -> Store:
        return Store(self.settings.database_url)

    def wait_until(self, look: Callable[[], _Found], done: Callable[[_Found], object], seconds: float) -> _Found:
        """Look again whenever an engine has answered, until it is done or the time is up. Gives the last look."""
        give_up_at = time.monotonic() + seconds
        while not done(found := look()) and time.monotonic() < give_up_at:
            with self.answered:
                self.answered.wait(0.05)  # short, because another server may be the one that stores the reply
        return found

    def __enter__(self) -> "Services":
        self.store  # noqa: B018 - opened and migrated before any thread needs it
        return self

    def __exit__(self, *_: object) -> None:
        self.fanout.close()
        self.store.close()
