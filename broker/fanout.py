"""Asks many engines at once. Each has its own queue and threads, so a slow or dead one delays no other."""

import logging
import queue
import threading
import time
from collections.abc import Callable, Sequence

from broker.batches import Outgoing, Output, Reply, Usage, batches
from broker.caller import Caller
from broker.spec import EngineSpec
from postedit.context import Passage

__all__ = ["FanOut", "Output", "Reply", "Usage"]

CLOSING_SECONDS = 2.0

log = logging.getLogger(__name__)

_Task = tuple[list[Outgoing], tuple[str, str], Callable[[Reply], None]]


class _Lane:
    def __init__(self, caller: Caller) -> None:
        self.caller, self.threads = caller, list[threading.Thread]()
        self.tasks = queue.SimpleQueue[_Task | None]()
        self._idle = threading.Semaphore(0)

    def add(self, task: _Task) -> None:
        self.tasks.put(task)
        if not self._idle.acquire(blocking=False) and len(self.threads) < int(self.caller.spec.settings["concurrency"]):
            # Daemons, unlike an executor's threads, let the program end while an engine hangs.
            self.threads.append(threading.Thread(target=self._work, name="engine", daemon=True))
            self.threads[-1].start()

    def run(self, task: _Task) -> None:
        batch, pair, on_reply = task
        for reply in self.caller.replies(batch, pair):
            try:
                on_reply(reply)
            except Exception:
                log.exception("A reply from engine %s could not be stored.", reply.spec.name)

    def _work(self) -> None:
        while task := self.tasks.get():
            self.run(task)
            self._idle.release()


class FanOut:
    """Long-lived and thread-safe."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._lock, self._closing = clock, threading.Lock(), threading.Event()
        self._lanes: dict[EngineSpec, _Lane] = {}

    def submit(
        self,
        spec: EngineSpec,
        sources: Sequence[str | Passage],
        source_lang: str,
        target_lang: str,
        on_reply: Callable[[Reply], None],
    ) -> None:
        """Queue the sources for the engine, and return at once.

        A worker thread calls `on_reply` for each batch; each distinct `spec.passage(source)` is in exactly one.
        """
        passages = dict.fromkeys(map(spec.passage, sources))
        tasks = [(batch, (source_lang, target_lang), on_reply) for batch in batches(spec.adapter, passages)]
        lane = self._lane(spec)
        with self._lock:
            if not self._closing.is_set():
                for task in tasks:
                    lane.add(task)
                return
        for task in tasks:
            lane.run(task)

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
        return self._lane(spec).caller.trouble(pair)

    def available(self, spec: EngineSpec) -> bool:
        return self.trouble(spec) is None

    def close(self) -> None:
        """Fail what is still queued, and give calls under way a moment to finish."""
        with self._lock:
            self._closing.set()
            lanes = list(self._lanes.values())
        for lane in lanes:
            for _ in lane.threads:
                lane.tasks.put(None)
        give_up_at = time.monotonic() + CLOSING_SECONDS
        for lane in lanes:
            for thread in lane.threads:
                thread.join(max(0, give_up_at - time.monotonic()))
            lane.caller.close()

    def _lane(self, spec: EngineSpec) -> _Lane:
        with self._lock:
            if spec not in self._lanes:
                self._lanes[spec] = _Lane(Caller(spec, self._closing, self._clock))
            return self._lanes[spec]
