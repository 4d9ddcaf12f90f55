"""A scripted editor, for work that was recorded or is simulated."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import ceil
from typing import Any

import msgspec

from postedit.events import Close, Discard, Edit, Event, Level, Open
from postedit.protocol import Batch, Proposal
from server.store.columns import now_ms


@dataclass
class Script:
    """One run of an editor. Its clock moves only as the visits say."""

    level: Level = "timing"
    started_at: int = field(default_factory=now_ms)
    run: str = field(default_factory=lambda: secrets.token_hex(12))
    seq: int = 0
    ms: int = 0

    def visit(self, proposal: Proposal, text: str, gaps_ms: Sequence[int] | None, discarded: bool = False) -> Batch:
        """Events that confirm the text, with an edit between each two gaps. With no gaps the visit is untimed."""

        def event(kind: type[Event], after_ms: int, **fields: Any) -> Event:
            self.seq, self.ms = self.seq + 1, self.ms + after_ms
            fields |= {"device": "script", "run": self.run, "seq": self.seq, "segment": proposal.segment}
            return kind(at=self.started_at + self.ms, ms=self.ms if gaps_ms else None, **fields)

        events, (*before_edits, last) = [event(Open, 0, draw=proposal.draw, level=self.level)], gaps_ms or [0]
        length = len(proposal.text)
        if discarded:
            events += [event(Discard, before_edits.pop(0)), event(Edit, 0, length=(length := 0))]
        for count, gap_ms in enumerate(before_edits, 1):
            events.append(event(Edit, gap_ms, length=length + ceil((len(text) - length) * count / len(before_edits))))
        events.append(event(Close, last, text=text, confirmed=True))
        return Batch([msgspec.Raw(msgspec.json.encode(event)) for event in events])
