"""Drives waitress's connections at a cost that does not grow with their number.

Its own loop asks every open connection what it wants at every turn. This one asks a connection when it has had an
event or its worker has called, and all of them once a second, for time-outs.
"""

import selectors
import time
from collections import deque
from contextlib import suppress
from contextvars import ContextVar
from typing import Any

from waitress import wasyncore
from waitress.channel import HTTPChannel

_SWEEP_SECONDS = 1.0
_HANDLERS = (selectors.EVENT_READ, wasyncore.read), (selectors.EVENT_WRITE, wasyncore.write)
_served = ContextVar[int]("served")
"""In a worker: the descriptor of the connection that it serves."""


class _Channel(HTTPChannel):
    def __init__(self, server: Any, sock: Any, *arguments: Any, **options: Any) -> None:
        self._number = sock.fileno()
        super().__init__(server, sock, *arguments, **options)

    def service(self) -> None:
        _served.set(self._number)
        super().service()


class SocketLoop:
    def __init__(self, server: Any, channels: dict[int, Any]) -> None:
        self._server, self._channels, self._selector = server, channels, selectors.DefaultSelector()
        self._watched: dict[int, tuple[Any, int]] = {}
        self._stirred = deque[int]()
        server.channel_class, server.pull_trigger = _Channel, self._hear_worker

    def run(self) -> None:
        """Until all channels are closed."""
        sweep_at = 0.0
        with self._selector:
            while self._channels:
                if time.monotonic() >= sweep_at:
                    self._stirred += {*self._watched, *self._channels}
                    sweep_at = time.monotonic() + _SWEEP_SECONDS
                while self._stirred:
                    self._watch(self._stirred.popleft())
                for key, events in self._selector.select(_SWEEP_SECONDS):
                    self._handle(key, events)

    def _hear_worker(self) -> None:
        self._stirred.append(_served.get())
        self._server.trigger.pull_trigger()

    def _handle(self, key: selectors.SelectorKey, events: int) -> None:
        for event, handle in _HANDLERS:
            if events & event and self._channels.get(key.fd) is key.data:
                handle(self._channels[key.fd])
        self._stirred.append(key.fd)
        if key.data is self._server:
            self._stirred += list(self._channels)[-1:]  # the connection that it has just taken

    def _watch(self, number: int) -> None:
        """Watch a descriptor for what its channel wants now."""
        channel, wanted = self._channels.get(number), 0
        if channel is not None:
            wanted |= selectors.EVENT_READ if channel.readable() else 0
            wanted |= selectors.EVENT_WRITE if channel.writable() else 0
        if self._watched.get(number) != ((channel, wanted) if wanted else None):
            if self._watched.pop(number, None):
                self._selector.unregister(number)
            if wanted:
                with suppress(OSError):  # a worker has just closed it
                    self._selector.register(number, wanted, channel)
                    self._watched[number] = channel, wanted
