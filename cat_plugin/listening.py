"""Runs a web application on waitress in the background, for the agent and the server."""

import selectors
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from contextvars import ContextVar
from typing import Any

from flask import Flask
from waitress import wasyncore
from waitress.server import create_server

_SWEEP_SECONDS = 1.0


class _Pool:
    """Keeps the same number of threads at work, however many others are waiting."""

    def __init__(self, dispatcher: Any, threads: int) -> None:
        self._dispatcher, self._threads = dispatcher, threads
        self._lock, self._stopped = threading.Lock(), False

    @contextmanager
    def with_one_more(self) -> Iterator[None]:
        self._resize(1)
        try:
            yield
        finally:
            self._resize(-1)

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
        self._dispatcher.shutdown(timeout=2)

    def _resize(self, by: int) -> None:
        with self._lock:
            self._threads += by
            if not self._stopped:
                self._dispatcher.set_thread_count(self._threads)


_serving_pool = ContextVar[_Pool | None]("serving_pool", default=None)


def standing_aside() -> AbstractContextManager[None]:
    """For a request's long wait: meanwhile another thread takes its place. Outside a request it does nothing."""
    pool = _serving_pool.get()
    return pool.with_one_more() if pool else nullcontext()


@contextmanager
def listening(app: Flask, listener: socket.socket, **adjustments: Any) -> Iterator[None]:
    """Serves until the block ends, then lets requests under way finish and closes the socket."""

    def answer(environ: Any, start_response: Any) -> Any:
        _serving_pool.set(pool)
        return app(environ, start_response)

    channels: dict[int, Any] = {}
    server: Any = create_server(answer, map=channels, sockets=[listener], **adjustments)
    pool = _Pool(server.task_dispatcher, server.adj.threads)
    thread = threading.Thread(target=_serve, args=[channels], name="waitress", daemon=True)
    thread.start()
    try:
        yield
    finally:
        pool.stop()
        pulled = threading.Event()

        def close() -> None:
            # The loop may get here first, and would close the trigger while it is being pulled.
            pulled.wait()
            wasyncore.close_all(channels)

        server.trigger.pull_trigger(close)
        pulled.set()
        thread.join()


def _serve(channels: dict[int, Any]) -> None:
    """In place of waitress's own loop, which asks every open connection what it wants at every turn.

    One that only waits for its next request is asked again when it has an event, and at each sweep for time-outs.
    """
    busy, known, sweep_at = set[int](), dict[int, Any](), 0.0
    with selectors.DefaultSelector() as selector:
        while channels:
            if time.monotonic() >= sweep_at:
                busy, sweep_at = {*known, *channels}, time.monotonic() + _SWEEP_SECONDS
            for number in reversed(list(channels)):  # the newest come last
                if known.get(number) is channels.get(number):
                    break
                busy.add(number)
            busy = {number for number in busy if _watch(selector, known, number, channels.get(number))}
            for key, events in selector.select(_SWEEP_SECONDS):
                busy.add(key.fd)
                for event, handle in ((selectors.EVENT_READ, wasyncore.read), (selectors.EVENT_WRITE, wasyncore.write)):
                    if events & event and channels.get(key.fd) is key.data:
                        handle(key.data)


def _watch(selector: selectors.BaseSelector, known: dict[int, Any], number: int, channel: Any) -> bool:
    """Watch a descriptor for what its channel wants now. Gives whether that may change without an event."""
    wanted = 0
    if channel is None:
        known.pop(number, None)
    else:
        known[number] = channel
        wanted |= selectors.EVENT_READ if channel.readable() else 0
        wanted |= selectors.EVENT_WRITE if channel.writable() else 0
    key = selector.get_map().get(number)
    if key is None or (key.data, key.events) != (channel, wanted):
        if key:
            selector.unregister(number)
        if wanted:
            with suppress(OSError):  # a worker has just closed it
                selector.register(number, wanted, channel)
    return channel is not None and wanted != selectors.EVENT_READ
