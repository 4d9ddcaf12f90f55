"""A circuit breaker: stop calling what keeps failing, and try it again now and then."""

import threading
import time
from collections import deque
from collections.abc import Callable, Hashable
from typing import Literal

from broker.faults import Fault, ServiceError

FAILURES_TO_OPEN = 3
REJECTIONS_TO_OPEN = 5
FIRST_PAUSE_SECONDS = 15.0
LONGEST_PAUSE_SECONDS = 900.0

# These last until a person acts, so one failure is proof enough.
_PAUSE_SECONDS = {Fault.KEY: 60.0, Fault.SETUP: 60.0, Fault.LANGUAGE: 60.0, Fault.QUOTA: LONGEST_PAUSE_SECONDS}
# Every project that uses the engine is told why it is paused, and the detail of these may quote one project's text.
_MAY_QUOTE_TEXT = Fault.DOWN, Fault.MALFORMED, Fault.REJECTED
_REMEMBERED_TEXTS = 1000


def cause_of(error: ServiceError) -> str:
    """What any project that uses the engine may be told."""
    return error.fault.value if error.fault in _MAY_QUOTE_TEXT else str(error)


class Breaker:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._lock = clock, threading.Lock()
        self._failures, self._pause_seconds, self._open_until = 0, 0.0, 0.0
        self._cause = ""

    def trouble(self) -> str | None:
        """Why calls are paused, if they are."""
        return self._cause if self._clock() < self._open_until else None

    def succeeded(self) -> None:
        with self._lock:
            self._failures, self._pause_seconds = 0, 0.0

    def reset(self) -> None:
        with self._lock:
            self._failures, self._pause_seconds, self._open_until = 0, 0.0, 0.0

    def failed(self, error: ServiceError) -> None:
        """Count a failure towards a pause. After a pause one more failure opens it again, for twice as long."""
        with self._lock:
            if self.trouble():
                return  # a call that was under way when it opened
            self._failures += 1
            least_seconds = max(_PAUSE_SECONDS.get(error.fault, 0.0), error.retry_after_seconds)
            if least_seconds or self._failures >= FAILURES_TO_OPEN:
                self._pause_seconds = min(max(FIRST_PAUSE_SECONDS, 2 * self._pause_seconds), LONGEST_PAUSE_SECONDS)
                self._cause = cause_of(error)
                self._open_until = self._clock() + max(least_seconds, self._pause_seconds)


class Rejections:
    """Tells a text that a service will not take from settings with which it takes none. Both can be a plain 400."""

    def __init__(self) -> None:
        self._lock, self._has_answered = threading.Lock(), False
        self._run = deque[int](maxlen=_REMEMBERED_TEXTS)
        """The texts that were rejected since the last answer."""
        self._earlier = deque[int](maxlen=_REMEMBERED_TEXTS)

    def __contains__(self, text: Hashable) -> bool:
        return hash(text) in self._run

    def answered(self) -> None:
        with self._lock:
            self._has_answered = True
            self._earlier += self._run
            self._run.clear()

    def blame(self, text: Hashable) -> Literal["text", "settings", "unknown"]:
        """Note a rejection. Only a new text adds to a run, so that a few bad ones cannot keep an engine paused."""
        with self._lock:
            if hash(text) in self._earlier:
                return "text"
            if is_new := text not in self:
                self._run.append(hash(text))
            if len(self._run) >= REJECTIONS_TO_OPEN:
                return "settings" if is_new else "unknown"
            return "text" if self._has_answered else "unknown"
