"""Keeps what is slow to build, and builds it where no request waits long."""

import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from typing import Any, TypeVar

_Built = TypeVar("_Built")

MOST_KEPT = 16


class Kept:
    """One version under each name. What has gone unused the longest makes room."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._kept: dict[Hashable, tuple[Hashable, Future[Any]]] = {}

    def get(
        self, name: Hashable, version: Hashable, build: Callable[[], _Built], seconds: float | None
    ) -> _Built | None:
        """None if it is still being built after so many seconds. A build that fails raises once, and is tried again."""
        with self._lock:
            kept = self._kept.pop(name, None)
            if kept is None or kept[0] != version:
                kept = version, Future()
                threading.Thread(target=_build, args=(kept[1], build), name="building", daemon=True).start()
            self._kept[name] = kept
            if len(self._kept) > MOST_KEPT:
                del self._kept[next(iter(self._kept))]
        future: Future[_Built] = kept[1]
        if not wait([future], seconds).done:
            return None
        if future.exception():
            with self._lock:
                self._kept.pop(name, None)
        return future.result()


def _build(future: Future[_Built], build: Callable[[], _Built]) -> None:
    try:
        future.set_result(build())
    except Exception as error:
        future.set_exception(error)
