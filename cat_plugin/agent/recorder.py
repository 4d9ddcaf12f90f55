"""Makes protocol events for tools that cannot make their own, within the translator's logging level."""

import secrets
from typing import Any, cast

from cat_plugin.agent.relay import Relay
from postedit.events import Close, EditorEvent, Level
from postedit.linguists import LevelChoice


class Recorder:
    def __init__(self, relay: Relay, prefix: str) -> None:
        self.run = f"{prefix}-{secrets.token_hex(8)}"
        self.events: list[EditorEvent] = []
        self.paused = False
        self._relay = relay
        self._seq = self._ms = 0

    @property
    def level(self) -> Level:
        return self._relay.sync.level

    @property
    def timing(self) -> bool:
        return self.level != "text" and not self.paused

    def choose(self, level: str) -> None:
        self._relay.choose_level(LevelChoice(cast(Level, level)))

    def stamp(self, segment: int, at: int, ms: int | None = None) -> dict[str, Any]:
        """The fields that every event has. Each call takes the next place in the run."""
        self._seq += 1
        self._ms = max(self._ms, ms or 0)
        timed = self._ms if ms is not None and self.timing else None
        device = self._relay.journal.device
        return {"device": device, "run": self.run, "seq": self._seq, "segment": segment, "at": max(0, at), "ms": timed}

    def flush(self, draft: Close | None = None) -> None:
        if self.events or draft:
            self._relay.keep(self.events, draft)
            self.events = []
