"""Long builds run in another process. In this one they would compete with translators' requests for the interpreter,
and keep their memory."""

import logging
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from server.core.child import call_in_child
from server.store import Store
from server.store.twins import read_with_twin

SILENCE_MS = 20_000
"""Work that has shown no sign of life for this long has died with its server."""

_BEAT_SECONDS = 4.0
_LONGEST_SECONDS = 600
_LOG = logging.getLogger(__name__)

_Built = TypeVar("_Built")
_building = threading.Lock()
"""One at a time, as a large build takes much memory."""


def in_child_process(store: Store, build: Callable[..., _Built], *arguments: Any) -> _Built:
    """Wait for `build(db, *arguments)`, which gets one consistent view of the store."""
    url = store.engine.url.set(drivername=store.engine.dialect.name).render_as_string(hide_password=False)
    with _building:
        built: _Built = call_in_child(_LONGEST_SECONDS, _run, url, build, arguments)
    return built


@contextmanager
def showing_life(sign: Callable[[], object]) -> Iterator[None]:
    """Give the sign again and again until the block ends."""
    ended = threading.Event()

    def beat() -> None:
        while not ended.wait(_BEAT_SECONDS):
            try:
                sign()
            except Exception:
                _LOG.exception("Work in the background could not note that it goes on.")

    (thread := threading.Thread(target=beat, name="beat", daemon=True)).start()
    try:
        yield
    finally:
        ended.set()
        thread.join()


def _run(database_url: str, build: Callable[..., _Built], arguments: tuple[Any, ...]) -> _Built:
    store = Store(database_url, migrate=False)  # the server has done that
    if hasattr(os, "nice"):
        os.nice(10)
    with read_with_twin(store) as db:
        return build(db, *arguments)
