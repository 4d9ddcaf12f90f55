"""Keeps Python's garbage collector, which stops every thread, from scanning a large job's rows all at once."""

import gc
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_BRIEF = 5000, 4, 2**30
"""Thresholds at which no collection meets more than about 30,000 objects."""


class _Collector:
    def __init__(self) -> None:
        self._lock, self._at_work, self._usual = threading.Lock(), 0, gc.get_threshold()

    @contextmanager
    def collecting_briefly(self) -> Iterator[None]:
        """Put full collections off until the last such block has ended, and its objects have gone."""
        with self._lock:
            if not self._at_work:
                self._usual = gc.get_threshold()
                gc.set_threshold(*_BRIEF)
            self._at_work += 1
        try:
            yield
        finally:
            with self._lock:
                self._at_work -= 1
                if not self._at_work:
                    gc.set_threshold(*self._usual)


collecting_briefly = _Collector().collecting_briefly
