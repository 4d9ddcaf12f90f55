"""Runs the agent in this process."""

import logging
import secrets
import socket
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from cat_plugin.agent.app import create_app
from cat_plugin.agent.home import Address, Home
from cat_plugin.agent.joining import LaterJobs
from cat_plugin.agent.relay import Relay
from cat_plugin.listening import listening
from cat_plugin.omegat.sessions import Sessions
from cat_plugin.turns import Turns
from cat_plugin.wire import MAX_REQUEST_BYTES
from postedit.errors import InputError
from postedit.files import write_whole

_REMOVAL_TRIES = 300
_LOOPBACK = "127.0.0.1"


class Agent(NamedTuple):
    url: str
    relays: list[Relay]
    omegat: Sessions
    stopping: threading.Event
    later_jobs: LaterJobs


@contextmanager
def serving(home: Home, port: int) -> Iterator[Agent]:
    """Serve every job in the folder, which must be locked. If the port is taken, a free one is used."""
    with ExitStack() as stack:
        relays: list[Relay] = []
        # Jobs end after the listeners, also those that were joined later.
        jobs = stack.enter_context(ExitStack())

        def serve(path: Path) -> None:
            relay = jobs.enter_context(closing(Relay(path)))
            with suppress(sqlite3.OperationalError):
                relay.journal.close_drafts()
            relay.start()
            jobs.callback(relay.stop)
            relays.append(relay)

        listener = loopback_socket(port) or socket.create_server((_LOOPBACK, 0))
        address = Address(f"http://{_LOOPBACK}:{listener.getsockname()[1]}", secrets.token_urlsafe())
        agent = Agent(address.url, relays, Sessions(relays), threading.Event(), LaterJobs(home, relays, serve))
        # Before any thread starts: in Python 3.11, compiling routes is not thread-safe.
        app, gateway_app = create_app(relays, address.key, agent.omegat, agent.stopping.set), None
        if home.gateway_file.exists():
            from cat_plugin.gateways.opus_cat import opus_cat_app

            gateway_app = opus_cat_app(relays)
        for path in home.journals():
            try:
                serve(path)
            except InputError as error:
                logging.getLogger(__name__).warning("%s", error)
        agent.later_jobs.worker.start()
        stack.callback(agent.later_jobs.stop)
        agent.omegat.sweeper.start()
        stack.callback(agent.omegat.stop)
        stack.enter_context(listening(app, listener, Turns(threads=8), max_request_body_size=MAX_REQUEST_BYTES))
        if gateway_app and (gateway := loopback_socket(int(home.gateway_file.read_text()))):
            stack.enter_context(listening(gateway_app, gateway, Turns(), max_request_body_size=MAX_REQUEST_BYTES))
        elif gateway_app:
            logging.getLogger(__name__).warning("The OPUS-CAT gateway is off: its port is taken.")
        _remove(home.address_file)
        write_whole(home.address_file, " ".join(address).encode())
        stack.callback(_remove, home.address_file)
        yield agent


def _remove(path: Path) -> None:
    """Windows removes no file that is being read, and whoever waits for the agent reads its address again and again."""
    for _ in range(_REMOVAL_TRIES):
        with suppress(PermissionError):
            return path.unlink(missing_ok=True)
        time.sleep(0.01)
    return path.unlink(missing_ok=True)


def loopback_socket(port: int) -> socket.socket | None:
    """None if the port is taken."""
    try:
        return socket.create_server((_LOOPBACK, port))
    except OSError:
        return None
