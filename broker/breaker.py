"""A circuit breaker: stop calling what keeps failing, and try it again now and then."""

import threading
import time
from collections.abc import Callable

from broker.faults import Fault, ServiceError

FAILURES_TO_OPEN = 3
FIRST_PAUSE_SECONDS = 15.0
LONGEST_PAUSE_SECONDS = 900.0

# These last until a person acts, so one failure is proof enough.
_PAUSE_SECONDS = {Fault.KEY: 60.0, Fault.SETUP: 60.0, Fault.LANGUAGE: 60.0, Fault.QUOTA: LONGEST_PAUSE_SECONDS}
# Every project that uses the engine is told why it is paused, and the detail of these may quote one project's text.
_MAY_QUOTE_TEXT = Fault.DOWN, Fault.MALFORMED, Fault.REJECTED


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

    def failed(self, error: ServiceError) -> None:
        """Count a failure towards a pause. After a pause one more failure opens it again, for twice as long."""
        with self._lock:
            if self.trouble():
                return  # a call that was under way when it opened
            self._failures += 1
            least_seconds = max(_PAUSE_SECONDS.get(error.fault, 0.0), error.retry_after_seconds)
            if least_seconds or self._failures >= FAILURES_TO_OPEN:
                self._pause_seconds = min(max(FIRST_PAUSE_SECONDS, 2 * self._pause_seconds), LONGEST_PAUSE_SECONDS)
                self._cause = error.fault.value if error.fault in _MAY_QUOTE_TEXT else str(error)
                self._open_until = self._clock() + max(least_seconds, self._pause_seconds)
