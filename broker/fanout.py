"""Asks many engines at once. Each has its own queue and threads, so a slow or dead one delays no other."""

import logging
import math
import queue
import threading
import time
from collections.abc import Callable, Collection, Container, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from itertools import repeat
from typing import NamedTuple

from broker.backlog import Backlog
from broker.batches import Outgoing, Output, Reply, Usage
from broker.caller import Caller
from broker.spec import EngineSpec
from postedit.context import Passage

__all__ = ["FanOut", "Output", "Reply", "Usage", "giving_way"]

CLOSING_SECONDS = 2.0
GATHERING_SECONDS = 0.25
"""Sources that are not yet due wait so long for others to share their call."""
BACKLOG = "The segment was not sent, as the engine could not keep up."
UNWANTED = "The segment was no longer wanted."

log = logging.getLogger(__name__)

_OnReply = Callable[[Reply], None]
_OnSending = Callable[[Collection[Passage]], Container[Passage]]


class _Sender(NamedTuple):
    pair: tuple[str, str]
    on_reply: _OnReply
    on_sending: _OnSending | None


class _Lane:
    """Its threads live only while it has work."""

    def __init__(self, caller: Caller, clock: Callable[[], float]) -> None:
        self.caller, self.threads = caller, set[threading.Thread]()
        self.lock, self.backlog, self._clock = threading.Lock(), Backlog[_Sender](caller.spec.adapter), clock
        self._places = int(caller.spec.settings["concurrency"])
        """For threads: one more for each that is giving way."""
        self._gathered: threading.Event | None = None
        """Ends the wait of the thread that is gathering sources, if one is."""

    def start_work(self, *, at_once: bool = True) -> None:
        """With the lock held."""
        if self._gathered and at_once:
            self._gathered.set()
        elif not self._gathered and self.backlog and len(self.threads) < self._places:
            self._gathered = None if at_once else threading.Event()
            # Daemons, unlike an executor's threads, let the program end while an engine hangs.
            thread = threading.Thread(target=self._work, args=(self._gathered,), name="engine", daemon=True)
            self.threads.add(thread)
            thread.start()

    @contextmanager
    def giving_way(self, sender: _Sender) -> Iterator[None]:
        with self.lock:
            self._places += 1
            self.backlog.hold_back(sender)
            self.start_work()
        try:
            yield
        finally:
            with self.lock:
                self._places -= 1
                self.backlog.let_go(sender)

    def _work(self, gathered: threading.Event | None) -> None:
        if gathered:
            gathered.wait(GATHERING_SECONDS)
            with self.lock:
                self._gathered = None
        while True:
            with self.lock:
                if not self.backlog or len(self.threads) > self._places:
                    self.threads.remove(threading.current_thread())
                    return
                sender, batch, expired = self.backlog.take(self._clock())
                self.start_work()
            _serving.set((self, sender))
            for reply in self._replies(sender, batch, expired):
                try:
                    sender.on_reply(reply)
                except Exception:
                    log.exception("A reply from engine %s could not be stored.", reply.spec.name)

    def _replies(self, sender: _Sender, batch: list[Outgoing], expired: list[Outgoing]) -> Iterator[Reply]:
        pair, _, on_sending = sender
        if expired:
            yield self.caller.failure(expired, pair, BACKLOG)
        if batch and on_sending and not self.caller.holds_back(pair):
            try:
                wanted = on_sending([sent.passage for sent in batch])
            except Exception:
                log.exception("A call to engine %s could not be noted.", self.caller.spec.name)
                wanted = ()
            if unwanted := [sent for sent in batch if sent.passage not in wanted]:
                yield self.caller.failure(unwanted, pair, UNWANTED)
            batch = [sent for sent in batch if sent.passage in wanted]
        if batch:
            yield from self.caller.replies(batch, pair)


_serving = ContextVar[tuple[_Lane, _Sender]]("serving")


def giving_way() -> AbstractContextManager[None]:
    """For a callback's long wait: meanwhile the engine works for other senders, and this one's sources stay queued."""
    lane, sender = _serving.get()
    return lane.giving_way(sender)


class FanOut:
    """Long-lived and thread-safe."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._lock, self._closing = clock, threading.RLock(), threading.Event()
        self._lanes: dict[EngineSpec, _Lane] = {}

    def submit(
        self,
        spec: EngineSpec,
        sources: Sequence[str | Passage],
        source_lang: str,
        target_lang: str,
        on_reply: _OnReply,
        *,
        on_sending: _OnSending | None = None,
        due_seconds: Sequence[float] | None = None,
        overdue_seconds: float = math.inf,
    ) -> None:
        """Queue the sources for the engine, and return at once.

        A worker thread calls `on_reply` for each batch; each distinct `spec.passage(source)` is in exactly one.
        Sources that wait with equal callbacks share calls. They leave in the order in which they are due, and fail
        once they are so long overdue. `on_sending` hears of each call beforehand, and gives what is still wanted.
        """
        sender, now = _Sender((source_lang, target_lang), on_reply, on_sending), self._clock()
        due = dict(zip(map(spec.passage, sources), due_seconds or repeat(0), strict=False))
        outgoing = [(Outgoing.of(spec.adapter, passage), now + seconds) for passage, seconds in due.items()]
        with self._lock, (lane := self._lane(spec)).lock:
            for sent, due_at in outgoing:
                lane.backlog.add(sender, sent, due_at, due_at + overdue_seconds)
            lane.start_work(at_once=0 in due.values())

    def hurry(self, spec: EngineSpec, passage: Passage) -> None:
        """Put a source at the head of the engine's queue, if it is still there."""
        if lane := self._lanes.get(spec):
            with lane.lock:
                lane.backlog.hurry(passage)
                lane.start_work()

    def translate(
        self, spec: EngineSpec, sources: Sequence[str | Passage], source_lang: str, target_lang: str
    ) -> list[Reply]:
        """Submit, and wait for every answer."""
        arrived, replies, waiting = queue.SimpleQueue[Reply](), [], len(set(map(spec.passage, sources)))
        self.submit(spec, sources, source_lang, target_lang, arrived.put)
        while waiting:
            replies.append(arrived.get())
            waiting -= len(replies[-1].outputs)
        return replies

    def continuations(
        self, spec: EngineSpec, source: str, prefix: str, source_lang: str, target_lang: str, count: int = 1
    ) -> list[str]:
        """A local model's best translations that begin with the whole words of `prefix`, without tags.

        Runs in the caller's thread. Other engines give none, and are sent nothing.
        """
        return self._lane(spec).caller.continuations(source, prefix, (source_lang, target_lang), count)

    def trouble(self, spec: EngineSpec, pair: tuple[str, str] | None = None) -> str | None:
        """Why the engine is paused, if it is: altogether, or for this source and target language."""
        lane = self._lanes.get(spec)
        return lane.caller.trouble(pair) if lane else None

    def available(self, spec: EngineSpec) -> bool:
        return self.trouble(spec) is None

    def resume(self, spec: EngineSpec) -> None:
        """End the engine's pause, because someone may have mended its cause."""
        if lane := self._lanes.get(spec):
            lane.caller.resume()

    def pause(self, seconds: float) -> bool:
        """For a callback that would try again. False, and at once, if the fan-out is closing."""
        return not self._closing.wait(seconds)

    @property
    def busy(self) -> bool:
        """Whether a reply is still to come."""
        return any(lane.threads for lane in list(self._lanes.values()))

    @property
    def specs(self) -> list[EngineSpec]:
        """The engines that it has started."""
        return list(self._lanes)

    def release(self, spec: EngineSpec) -> None:
        """Free an engine's connections, processes and model, unless it has work."""
        with self._lock:
            if (lane := self._lanes.get(spec)) is None or lane.threads:
                return
            del self._lanes[spec]
        lane.caller.close()

    def close(self) -> None:
        """Fail what is still queued, and give calls under way a moment to finish."""
        self._closing.set()
        give_up_at, lanes = time.monotonic() + CLOSING_SECONDS, list(self._lanes.values())
        for lane in lanes:
            with lane.lock:
                threads = list(lane.threads)
            for thread in threads:
                thread.join(max(0, give_up_at - time.monotonic()))
            lane.caller.close()

    def _lane(self, spec: EngineSpec) -> _Lane:
        with self._lock:
            if spec not in self._lanes:
                self._lanes[spec] = _Lane(Caller(spec, self._closing, self._clock), self._clock)
            return self._lanes[spec]
