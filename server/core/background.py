"""Long builds run in another process. In this one they would compete with translators' requests for the interpreter,
and keep their memory."""

import gc
import multiprocessing
import os
import threading
from collections.abc import Callable
from typing import Any, TypeVar

from server.store import Store

LONGEST_MS = 10 * 60_000

_Built = TypeVar("_Built")
_building = threading.Lock()
"""One at a time, as a large build takes much memory."""


def in_child_process(store: Store, build: Callable[..., _Built], *arguments: Any) -> _Built:
    """Wait for `build(db, *arguments)`, which gets one consistent view of the store."""
    with _building, multiprocessing.get_context("spawn").Pool(1) as pool:
        url = store.engine.url.set(drivername=store.engine.dialect.name).render_as_string(hide_password=False)
        built: _Built = pool.apply_async(_run, (url, build, arguments)).get(LONGEST_MS / 1000)
    return built


def _run(database_url: str, build: Callable[..., _Built], arguments: tuple[Any, ...]) -> _Built:
    store = Store(database_url)  # which takes the write lock for a moment, so not yet at a low priority
    gc.disable()  # millions of rows hold no cycles, and this process ends with its one build
    if hasattr(os, "nice"):
        os.nice(10)
    with store.read() as db:
        return build(db, *arguments)
