"""The sources that wait for one engine. The most pressing leaves first, with as many others as its call can take."""

import heapq
from collections.abc import Hashable
from dataclasses import dataclass
from itertools import count
from typing import Any, Generic, TypeVar

from broker.batches import Outgoing, company_of, size_of
from broker.engines.base import Engine
from postedit.context import Passage

_Sender = TypeVar("_Sender", bound=Hashable)


@dataclass(eq=False)
class _Waiting:
    sent: Outgoing
    line: tuple[Any, ...]
    """The sender, and whatever else is equal for those that may share a call."""
    expires_at: float
    taken: bool = False


_Heap = list[tuple[float, int, _Waiting]]
"""By when each is due. One that was hurried is there twice, and one that was taken stays until it comes to the top."""


class Backlog(Generic[_Sender]):
    """Not thread-safe. Sources share a call only if they have the same sender."""

    def __init__(self, engine: type[Engine]) -> None:
        self._engine, self._order = engine, count()
        self._all: _Heap = []
        self._lines: dict[Hashable, _Heap] = {}
        self._by_passage: dict[Passage, _Waiting] = {}
        self._held: dict[_Sender, _Heap] = {}
        """For each sender that is held back, what has been passed over."""

    def __bool__(self) -> bool:
        return self._next() is not None

    def add(self, sender: _Sender, sent: Outgoing, due_at: float, expires_at: float) -> None:
        waiting = _Waiting(sent, (sender, *company_of(self._engine, sent)), expires_at)
        self._by_passage[sent.passage] = waiting
        self._push(waiting, due_at)

    def hurry(self, passage: Passage) -> None:
        if waiting := self._by_passage.get(passage):
            self._push(waiting, float("-inf"))

    def hold_back(self, sender: _Sender) -> None:
        self._held.setdefault(sender, [])

    def let_go(self, sender: _Sender) -> None:
        for entry in self._held.pop(sender, ()):
            heapq.heappush(self._all, entry)

    def take(self, now: float) -> tuple[_Sender, list[Outgoing], list[Outgoing]]:
        """A sender, its next call, and those of its sources that were found to have expired. Either may be empty."""
        first = self._next()
        assert first
        sender, line, limits = first.line[0], self._lines[first.line], self._engine.limits
        batch, expired, texts, size = list[Outgoing](), [], 0, 0
        while waiting := _first(line):
            sent = waiting.sent
            if waiting.expires_at <= now:
                expired.append(sent)
            else:
                texts, size = texts + len(sent.texts), size + size_of(sent.texts + sent.added, limits)
                if batch and (texts > limits.texts or size > limits.size):
                    break
                batch.append(sent)
            waiting.taken = True
            self._by_passage.pop(sent.passage, None)
        if not line:
            del self._lines[first.line]
        return sender, batch, expired

    def _next(self) -> _Waiting | None:
        while (first := _first(self._all)) and first.line[0] in self._held:
            self._held[first.line[0]].append(heapq.heappop(self._all))
        return first

    def _push(self, waiting: _Waiting, due_at: float) -> None:
        entry = due_at, next(self._order), waiting
        heapq.heappush(self._all, entry)
        heapq.heappush(self._lines.setdefault(waiting.line, []), entry)


def _first(heap: _Heap) -> _Waiting | None:
    while heap and heap[0][2].taken:
        heapq.heappop(heap)
    return heap[0][2] if heap else None
