"""Runs the application on waitress, with its scheduled jobs."""

import gc
import signal
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from urllib.parse import urlsplit

from cat_plugin.listening import listening
from postedit.errors import InputError
from postedit.files import MAX_FILE_BYTES
from postedit.protocol import PREFIX
from server.app import create_app
from server.core.logs import start_logging
from server.core.scheduler import scheduled_tasks
from server.core.services import Services
from server.core.settings import Settings
from server.engines.calls import settle_lost_calls
from server.segments.versioning import derive_due_earnings
from server.store.tables import ServerValue

MAX_CONNECTIONS = 4000
"""A browser opens up to six while the server is busy."""
_CAN_WAIT_SECONDS = {"/events": 0, "/proposals": 0.5, "/assist/checks": 20}
_OTHERS_CAN_WAIT_SECONDS = 5
"""For so long a busy server lets more pressing requests go first, well within the editor's time-outs."""


@contextmanager
def running_server(settings: Settings, log_requests: bool = False) -> Iterator[Services]:
    """Serves in the background until the block ends. With port 0, the services' settings tell the port."""
    start_logging(log_requests)
    with (
        _listen(settings) as listener,
        Services(replace(settings, port=listener.getsockname()[1])) as services,
    ):
        with services.store.write() as db:
            derive_due_earnings(db)
            db.merge(ServerValue(name="base_url", value=services.settings.base_url))
        settle_lost_calls(services, alone=services.store.engine.dialect.name == "sqlite")
        scheme = urlsplit(services.settings.base_url).scheme  # behind a TLS proxy, redirects must stay on https
        limits = {"connection_limit": MAX_CONNECTIONS, "max_request_body_size": MAX_FILE_BYTES}
        app = create_app(services)  # before any thread starts: in Python 3.11, compiling routes is not thread-safe
        with (
            scheduled_tasks(services),
            listening(app, listener, services.turns, _can_wait_seconds, url_scheme=scheme, **limits),
        ):
            yield services


@contextmanager
def until_stopped() -> Iterator[None]:
    """Runs the block, then waits for Ctrl+C or SIGTERM, which may also come during it."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # A request gives the interpreter up at every query, and beside a busy thread waits this long to get it back.
    sys.setswitchinterval(0.00005)
    gc.freeze()  # what start-up made lives for good, and scanning it would pause every request
    # Young garbage goes in pauses of a few ms. Full scans are rare, or reading a large file would scan its rows often.
    gc.set_threshold(2000, 5, 500)
    with suppress(KeyboardInterrupt):
        yield
        while True:
            time.sleep(3600)


def _can_wait_seconds(path: str) -> float:
    return _CAN_WAIT_SECONDS.get(path.removeprefix(PREFIX), _OTHERS_CAN_WAIT_SECONDS)


def _listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        return socket.create_server((settings.host, settings.port), family=family)
    except OSError as error:
        cause = (error.strerror or "").partition(" (")[0]
        raise InputError(f"Cannot listen on {settings.host}, port {settings.port}: {cause}. See --port.") from None
