"""How often open editors ask what has changed, so that a crowd of them costs no more than a few."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable

from postedit.protocol import FOLLOW_SECONDS

CALLS_A_SECOND = 40
_GONE_AFTER_SECONDS = 60


class Pacing:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._heard_at: OrderedDict[int, float] = OrderedDict()
        self._lock = threading.Lock()

    def wait_seconds(self, person_id: int) -> float:
        """Note that this person's editor has asked, and say when it should ask again."""
        with self._lock:
            self._heard_at[person_id] = now = self._clock()
            self._heard_at.move_to_end(person_id)
            while next(iter(self._heard_at.values())) < now - _GONE_AFTER_SECONDS:
                self._heard_at.popitem(last=False)
            return max(FOLLOW_SECONDS, len(self._heard_at) / CALLS_A_SECOND)
