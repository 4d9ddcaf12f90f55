"""The long-lived parts of one server process."""

import threading
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from broker.fanout import FanOut
from server.core.settings import Settings
from server.store import Store


@dataclass
class Services:
    settings: Settings
    rng: np.random.Generator = field(default_factory=np.random.default_rng)
    fanout: FanOut = field(default_factory=FanOut)
    answered: threading.Condition = field(default_factory=threading.Condition)
    """Notified when an engine's reply has been stored."""

    @cached_property
    def store(self) -> Store:
        return Store(self.settings.database_url)

    def __enter__(self) -> "Services":
        self.store  # noqa: B018 - opened and migrated before any thread needs it
        return self

    def __exit__(self, *_: object) -> None:
        self.fanout.close()
        self.store.close()
