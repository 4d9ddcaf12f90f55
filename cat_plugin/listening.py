"""Runs a web application on waitress in the background, for the agent and the server."""

import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import Any

from flask import Flask
from waitress import wasyncore
from waitress.server import create_server

from cat_plugin.socket_loop import SocketLoop


class _Pool:
    """Keeps the same number of threads at work, however many others are waiting, and has them start in turn.

    Threads that run side by side hand the interpreter to and fro at every row that they read, which can triple the
    cost of a short request. So each has a head start, and the next begins when that is over or it has finished.
    """

    def __init__(self, dispatcher: Any, threads: int, head_start_seconds: float) -> None:
        self._dispatcher, self._threads, self._head_start_seconds = dispatcher, threads, head_start_seconds
        self._lock, self._stopped = threading.Lock(), False
        self._queue, self._last_turn, self._last_turn_ends_at = threading.Lock(), threading.Event(), 0.0

    def take_turn(self) -> None:
        with self._queue:
            self._last_turn.wait(self._last_turn_ends_at - time.monotonic())
            self._last_turn, self._last_turn_ends_at = threading.Event(), time.monotonic() + self._head_start_seconds
            _at_work.set((self, self._last_turn))

    @contextmanager
    def with_one_more(self) -> Iterator[None]:
        _end_turn()
        self._resize(1)
        try:
            yield
        finally:
            self._resize(-1)
            self.take_turn()

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
        self._dispatcher.shutdown(timeout=2)

    def _resize(self, by: int) -> None:
        with self._lock:
            self._threads += by
            if not self._stopped:
                self._dispatcher.set_thread_count(self._threads)


_at_work = ContextVar[tuple[_Pool, threading.Event] | None]("at_work", default=None)
"""In a request: its pool and its turn."""
_Way = Callable[[], AbstractContextManager[None]]
_other_way = ContextVar[_Way]("other_way", default=nullcontext)


def _end_turn() -> None:
    end_head_start()
    _at_work.set(None)


def end_head_start() -> None:
    """Before a request's brief wait, as for the disk: the next one need not wait for it."""
    if found := _at_work.get():
        found[1].set()


def standing_aside() -> AbstractContextManager[None]:
    """For a request's long wait: meanwhile another thread takes its place."""
    found = _at_work.get()
    return found[0].with_one_more() if found else _other_way.get()()


@contextmanager
def standing_aside_by(way: _Way) -> Iterator[None]:
    """Say how a thread of another pool stands aside. Without that it simply waits."""
    token = _other_way.set(way)
    try:
        yield
    finally:
        _other_way.reset(token)


@contextmanager
def listening(app: Flask, listener: socket.socket, head_start_seconds: float = 0, **adjustments: Any) -> Iterator[None]:
    """Serves until the block ends, then lets requests under way finish and closes the socket."""

    def answer(environ: Any, start_response: Any) -> Any:
        pool.take_turn()
        try:
            return app(environ, start_response)
        finally:
            _end_turn()

    channels: dict[int, Any] = {}
    server: Any = create_server(answer, map=channels, sockets=[listener], **adjustments)
    pool = _Pool(server.task_dispatcher, server.adj.threads, head_start_seconds)
    thread = threading.Thread(target=SocketLoop(server, channels).run, name="waitress", daemon=True)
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
