"""Drives waitress's connections at a cost that does not grow with their number.

Its own loop asks every open connection what it wants at every turn. This one asks a connection when it has had an
event or its worker has called, and all of them once a second, for time-outs.
"""

import heapq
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
                    self._make_room()
                    self._stirred += {*self._watched, *self._channels}
                    sweep_at = time.monotonic() + _SWEEP_SECONDS
                while self._stirred:
                    self._watch(self._stirred.popleft())
                for key, events in self._selector.select(_SWEEP_SECONDS):
                    self._handle(key, events)

    def _make_room(self) -> None:
        """At the limit, close the tenth that have been idle longest. Else a new client would wait for a time-out."""
        if len(self._channels) >= (limit := self._server.adj.connection_limit):
            channels = list(self._server.active_channels.values())
            idle = [each for each in channels if not (each.request or each.requests or each.writable())]
            for channel in heapq.nsmallest(limit // 10 + 1, idle, key=lambda each: each.last_activity):
                channel.handle_close()

    def _hear_worker(self) -> None:
        """Most replies leave whole, on a connection that is still watched for its next request."""
        channel = self._channels.get(number := _served.get())
        if channel is None or self._watched.get(number) != (channel, _wanted_by(channel)):
            self._stirred.append(number)
            self._server.trigger.pull_trigger()

    def _handle(self, key: selectors.SelectorKey, events: int) -> None:
        channel, unwanted = key.data, events & ~_wanted_by(key.data)
        for event, handle in _HANDLERS:
            if events & event & ~unwanted and self._channels.get(key.fd) is channel:
                handle(key.data)
        # A client that has sent a request is silent until the reply, so its connection can stay as it is.
        if unwanted or events != selectors.EVENT_READ or not getattr(channel, "requests", None):
            self._stirred.append(key.fd)
        if channel is self._server:
            self._stirred += list(self._channels)[-1:]  # the connection that it has just taken

    def _watch(self, number: int) -> None:
        """Watch a descriptor for what its channel wants now."""
        was = self._watched.pop(number, None)  # first, so that a worker who changes the channel from here on calls
        channel = self._channels.get(number)
        now = (channel, wanted) if channel is not None and (wanted := _wanted_by(channel)) else None
        if was and was != now:
            self._selector.unregister(number)
        if now:
            with suppress(OSError):  # a worker has just closed it
                if was != now:
                    self._selector.register(number, wanted, channel)
                self._watched[number] = now


def _wanted_by(channel: Any) -> int:
    return (selectors.EVENT_READ if channel.readable() else 0) | (selectors.EVENT_WRITE if channel.writable() else 0)
