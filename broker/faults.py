"""How a call to an outside service fails, and when it is worth making again."""

import random
import time
from collections.abc import Callable
from enum import Enum
from typing import TypeVar

_T = TypeVar("_T")

ATTEMPTS = 4
FIRST_WAIT_SECONDS = 0.5
LONGEST_WAIT_SECONDS = 30.0


class Fault(Enum):
    """Each value says what went wrong, for a manager to read."""

    KEY = "The key is missing or was refused."
    QUOTA = "The account's quota or credit is used up."
    SETUP = "The settings are wrong."
    LANGUAGE = "This language pair is not offered."
    BUSY = "The service asks us to slow down."
    DOWN = "The service is not working."
    UNREACHABLE = "The service cannot be reached."
    TIMEOUT = "The service did not answer in time."
    MALFORMED = "The answer could not be read."
    REJECTED = "The service rejected the request."


class ServiceError(Exception):
    """`detail` is a sentence or two on the cause and the cure. It never holds a key.

    `status` is the HTTP status of a refusal, and None where no answer came or the engine is not a service.
    """

    def __init__(
        self, fault: Fault, detail: str = "", retry_after_seconds: float = 0.0, *, status: int | None = None
    ) -> None:
        super().__init__(f"{fault.value} {detail}".strip())
        self.fault, self.detail = fault, detail
        self.retry_after_seconds, self.status = retry_after_seconds, status


def with_retries(call: Callable[[], _T], wait: Callable[[float], object] = time.sleep) -> _T:
    """Call again after a passing fault, with jitter and never sooner than the service asked.

    A time-out is not retried: the service may have done the work and billed it. `wait` returns true to give up,
    as `threading.Event.wait` does.
    """
    for attempt in range(ATTEMPTS - 1):
        try:
            return call()
        except ServiceError as error:
            passing = error.fault in (Fault.BUSY, Fault.DOWN, Fault.UNREACHABLE)
            seconds = error.retry_after_seconds + random.uniform(0, FIRST_WAIT_SECONDS * 2**attempt)
            if not passing or error.retry_after_seconds > LONGEST_WAIT_SECONDS or wait(seconds):
                raise
    return call()
