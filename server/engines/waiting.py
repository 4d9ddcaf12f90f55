"""How long a draw waits for an engine. No wait depends on which engine will be drawn."""

from typing import NamedTuple

from broker.spec import EngineSpec
from postedit.context import Passage
from server.engines.tables import Engine

SHORTEST_WAIT_MS, LONGEST_WAIT_MS = 900, 4000
"""Of a translator who is in the segment. Our editor goes on without a proposal after 5 s."""


class Awaited(NamedTuple):
    """An engine that has been asked for a segment and is yet to answer. Times are milliseconds since 1970."""

    engine: Engine
    spec: EngineSpec
    passage: Passage
    asked_at: int
    sent_at: int | None = None
    wanted_at: int | None = None

    @property
    def deadline(self) -> int:
        """Time in the queue does not count while the engine works through it, or a rush would cost it its draws."""
        return self._last_progress + round(1000 * self.spec.deadline_seconds)

    def worth_waiting_until(self, now: int) -> int:
        """For a translator who is in the segment: as long as the engine's record says that it can be in time."""
        wanted_at, usual = self.wanted_at or now, self.engine.latency_ms
        until = wanted_at + SHORTEST_WAIT_MS
        if usual is not None:
            last_start = wanted_at + LONGEST_WAIT_MS - usual
            if (self.sent_at or now) > last_start:
                return 0
            latest = last_start + usual if self.sent_at else last_start
            until = min(max(until, self._last_progress + 2 * usual), latest)
        return min(until, self.deadline)

    def likely_done_at(self, now: int) -> int:
        """When to look again. What has taken longer than usual is given half as long again."""
        due = (self.sent_at or self.asked_at) + round(1.1 * (self.engine.latency_ms or 0))
        return min(due if due > now else now + (now - self.asked_at) // 2, self.deadline)

    @property
    def _last_progress(self) -> int:
        return self.sent_at or max(self.asked_at, self.engine.answered_at or 0)
