"""The long-lived parts of one server process."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from typing import TypeVar

import numpy as np

from broker.fanout import FanOut
from cat_plugin.turns import Turns, standing_aside
from server.core.kept import Kept
from server.core.pacing import Pacing
from server.core.presence import Presence
from server.core.settings import Settings
from server.core.signals import Signals
from server.store import Store
from server.store.columns import now_ms

THREADS = 16
"""At work on requests. One that waits for an engine or for long work is not counted."""
_HEAD_START_SECONDS = 0.03
"""Longer than nearly all of an editor's calls."""
_Found = TypeVar("_Found")
_SHORTEST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.02, 0.5


@dataclass(eq=False)
class Services:
    settings: Settings
    rng: np.random.Generator = field(default_factory=np.random.default_rng)
    fanout: FanOut = field(default_factory=FanOut)
    turns: Turns = field(default_factory=lambda: Turns(THREADS, _HEAD_START_SECONDS))
    pacing: Pacing = field(default_factory=Pacing)
    kept: Kept = field(default_factory=Kept)
    signals: Signals = field(default_factory=Signals)
    """A project's and an engine's id with a source's digest are sent when the reply has been stored."""
    started_at: int = field(default_factory=now_ms)

    @cached_property
    def store(self) -> Store:
        return Store(self.settings.database_url)

    @cached_property
    def presence(self) -> Presence:
        return Presence(self.store, lambda: self.fanout.busy)

    def wait_until(self, look: Callable[[], _Found], done: Callable[[_Found], object], seconds: float) -> _Found:
        """Look ever less often, until it is done or the time is up. Gives the last look. It holds up no request."""
        began_at = time.monotonic()
        with ExitStack() as waiting:
            for turn in count():
                busy_before = time.thread_time()
                if done(found := look()) or (waited := time.monotonic() - began_at) >= seconds:
                    break
                if not turn:
                    waiting.enter_context(standing_aside())
                pause = min(max(waited / 4, _SHORTEST_PAUSE_SECONDS), _LONGEST_PAUSE_SECONDS)
                rest = 20 * (time.thread_time() - busy_before)  # so that a costly look takes little of the processor
                time.sleep(min(max(pause, rest), seconds - waited))
        return found

    def __enter__(self) -> "Services":
        self.presence  # noqa: B018 - with the store, which is opened and migrated before any thread needs it
        return self

    def __exit__(self, *_: object) -> None:
        self.turns.stop()
        self.fanout.close()
        self.presence.close()
        self.store.close()
