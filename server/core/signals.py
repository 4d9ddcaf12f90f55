"""Lets a request sleep until something that it names has happened in this process."""

import threading
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager


class Listener:
    """It hears all names, so a request can listen before it has read which to wait for."""

    def __init__(self, lock: threading.Lock) -> None:
        self._changed, self._heard = threading.Condition(lock), set[Hashable]()
        self._wanted = set[Hashable]()

    def wait_for(self, names: set[Hashable], seconds: float) -> bool:
        """Whether any has been sent since the last wait, or is within so many seconds."""
        with self._changed:
            self._wanted = names
            was_sent = self._changed.wait_for(lambda: not names.isdisjoint(self._heard), seconds)
            self._heard.clear()
        return was_sent

    def _hear(self, names: set[Hashable]) -> None:
        self._heard |= names
        if not self._wanted.isdisjoint(names):
            self._changed.notify()


class Signals:
    def __init__(self) -> None:
        self._lock, self._listeners = threading.Lock(), set[Listener]()

    @contextmanager
    def listening(self) -> Iterator[Listener]:
        with self._lock:
            self._listeners.add(listener := Listener(self._lock))
        try:
            yield listener
        finally:
            with self._lock:
                self._listeners.remove(listener)

    def send(self, names: Iterable[Hashable]) -> None:
        sent = set(names)
        with self._lock:
            for listener in self._listeners:
                listener._hear(sent)
