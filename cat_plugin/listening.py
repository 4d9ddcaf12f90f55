"""Runs a web application on waitress in the background, for the agent and the server."""

import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from flask import Flask
from waitress import wasyncore
from waitress.server import create_server

from cat_plugin.socket_loop import SocketLoop
from cat_plugin.turns import Turns


@contextmanager
def listening(
    app: Flask,
    listener: socket.socket,
    turns: Turns,
    can_wait_seconds: Callable[[str], float] = lambda _path: 0,
    **adjustments: Any,
) -> Iterator[None]:
    """Serves until the block ends, then lets requests under way finish, stops the turns and closes the socket."""

    def take(channel: Any) -> None:
        turns.submit(channel.service, can_wait_seconds(getattr(channel.requests[0], "path", "")))

    channels: dict[int, Any] = {}
    server: Any = create_server(app, map=channels, sockets=[listener], threads=0, **adjustments)
    server.add_task = take
    thread = threading.Thread(target=SocketLoop(server, channels).run, name="waitress", daemon=True)
    thread.start()
    try:
        yield
    finally:
        turns.stop()
        pulled = threading.Event()

        def close() -> None:
            # The loop may get here first, and would close the trigger while it is being pulled.
            pulled.wait()
            wasyncore.close_all(channels)

        server.trigger.pull_trigger(close)
        pulled.set()
        thread.join()
