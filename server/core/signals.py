"""Lets a request sleep until something that it names has happened in this process."""

import threading
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager


class Signals:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._listeners: dict[Hashable, list[threading.Event]] = {}

    @contextmanager
    def expecting(self, name: Hashable) -> Iterator[threading.Event]:
        """An event that is set whenever the name is sent."""
        event = threading.Event()
        with self._lock:
            self._listeners.setdefault(name, []).append(event)
        try:
            yield event
        finally:
            with self._lock:
                self._listeners[name].remove(event)
                if not self._listeners[name]:
                    del self._listeners[name]

    def send(self, names: Iterable[Hashable]) -> None:
        with self._lock:
            for name in names:
                for event in self._listeners.get(name, ()):
                    event.set()
