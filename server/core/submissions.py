"""Has a form that is sent twice act once."""

import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from typing import Any

from server.core.actions import Done

_KEPT_SECONDS = 600


class Submissions:
    """Kept in memory only, since a reply can hold a person's link, of which the store has only the hash."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._running: dict[Hashable, Future[Any]] = {}
        self._done: dict[Hashable, tuple[float, Future[Any]]] = {}

    def once(self, key: Hashable, act: Callable[[], Any]) -> Any:
        """What `act` gives. A repeat waits for the first and gets its reply; one that was refused may try again."""
        outcome: Future[Any] = Future()
        with self._lock:
            self._done = {key: kept for key, kept in self._done.items() if kept[0] > time.monotonic()}
            earlier = self._done[key][1] if key in self._done else self._running.get(key)
            if earlier is None:
                self._running[key] = outcome
        if earlier is not None:
            return earlier.result()
        try:
            outcome.set_result(act())
        except Exception as error:
            outcome.set_exception(error)
        with self._lock:
            del self._running[key]
            if not outcome.exception() and isinstance(outcome.result(), Done):
                self._done[key] = time.monotonic() + _KEPT_SECONDS, outcome
        return outcome.result()
