"""Which thread has the interpreter next.

Threads that run side by side hand it to and fro at every row that they read, which can triple the cost of a short
request. So they start one after another, the most pressing first. The next begins when the last has finished, has
had its head start, or leaves the processor idle, as it does while a database server is at work.
"""

import logging
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass
from queue import SimpleQueue

_LOOK_SECONDS = 0.002
_SHARE_OVER_THE_PRESSING = 0.1
"""How much of its head start a turn has over one that can wait less."""
_BRIEF_SECONDS = 1
"""A turn that cannot wait so long keeps all of it: such work is soon over, and has the lock that a sync needs."""
_IDLE_SHARE = 0.5
"""Of a processor, between two looks."""
_PRESSING_SECONDS, _PRESSING_IN_A_ROW = 1, 3
"""While pressing work waits, the rest gets one turn in four at most, however overdue it is."""
_STOPPING_SECONDS = 2

_Way = Callable[[], AbstractContextManager[None]]


@dataclass(eq=False)
class _Turn:
    can_wait_seconds: float
    turns: "Turns"
    work: Callable[[], None]
    """A request's. For a thread that is waiting already, what wakes it."""
    way: _Way
    """How its place is filled while it stands aside."""

    def __post_init__(self) -> None:
        self.due_at = time.monotonic() + self.can_wait_seconds

    @property
    def is_pressing(self) -> bool:
        return self.can_wait_seconds <= _PRESSING_SECONDS


_own = ContextVar[_Turn | None]("own", default=None)


class Turns:
    def __init__(self, threads: int = 4, head_start_seconds: float = 0) -> None:
        """So many `threads` are at work on requests at most, however many others stand aside."""
        self._threads, self._head_start_seconds = threads, head_start_seconds
        self._lock = threading.Lock()
        self._crowded, self._finished = threading.Condition(self._lock), threading.Condition(self._lock)
        self._requests, self._threads_waiting = (defaultdict[float, deque[_Turn]](deque) for _ in range(2))
        """Lines, by how long those in them can wait."""
        self._pressing_in_a_row = 0
        self._idle: list[SimpleQueue[_Turn | None]] = []
        self._under_way = self._aside = 0
        self._leader: _Turn | None = None
        self._leads_since, self._watched, self._stopped = 0.0, False, False

    def submit(self, request: Callable[[], None], can_wait_seconds: float = 0) -> None:
        """Have a thread run it. It lets more pressing work go first for so long."""
        turn = _Turn(can_wait_seconds, self, request, self._one_more)
        with self._lock:
            if not self._stopped:
                self._requests[can_wait_seconds].append(turn)
                self._admit()

    @contextmanager
    def taken(self, can_wait_seconds: float = 0, way: _Way = nullcontext) -> Iterator[None]:
        """For a thread of another pool, which stands aside in its own `way`."""
        turn = _Turn(can_wait_seconds, self, _nothing, way)
        self._wait_for(turn)
        before = _own.set(turn)
        try:
            yield
        finally:
            _own.reset(before)
            self._pass_on(turn)

    def stop(self) -> None:
        """Drop the requests that have not begun, and give the others a moment to finish."""
        with self._lock:
            self._stopped, self._head_start_seconds, self._leader = True, 0, None
            self._requests.clear()
            self._admit()
            self._crowded.notify()
            while self._idle:
                self._idle.pop().put(None)
            self._finished.wait_for(lambda: not self._under_way, _STOPPING_SECONDS)

    def _wait_for(self, turn: _Turn) -> None:
        begun = threading.Lock()
        begun.acquire()
        turn.work = begun.release
        with self._lock:
            self._threads_waiting[turn.can_wait_seconds].append(turn)
            self._admit()
        begun.acquire()

    def _pass_on(self, turn: _Turn) -> None:
        with self._lock:
            if self._leader is turn:
                self._leader = None
            self._admit()

    def _put_in_front(self, turn: _Turn) -> None:
        with self._lock:
            self._leader, self._leads_since = turn, time.monotonic()

    @contextmanager
    def _one_more(self) -> Iterator[None]:
        with self._lock:
            self._aside += 1
            self._admit()
        try:
            yield
        finally:
            with self._lock:
                self._aside -= 1

    def _next_line(self) -> deque[_Turn] | None:
        """The one whose first may begin."""
        requests = self._requests.values() if self._under_way - self._aside < self._threads else ()
        lines = list(filter(None, (*self._threads_waiting.values(), *requests)))
        if self._pressing_in_a_row < _PRESSING_IN_A_ROW:
            lines = [line for line in lines if line[0].is_pressing] or lines
        return min(lines, key=lambda line: line[0].due_at, default=None)

    def _is_held_back(self, turn: _Turn) -> bool:
        if self._leader is None:
            return False
        can_wait_seconds = self._leader.can_wait_seconds
        overtakes = can_wait_seconds > turn.can_wait_seconds and can_wait_seconds >= _BRIEF_SECONDS
        share = _SHARE_OVER_THE_PRESSING if overtakes else 1
        return time.monotonic() < self._leads_since + share * self._head_start_seconds

    def _admit(self) -> None:
        """With the lock held."""
        while line := self._next_line():
            if self._is_held_back(line[0]):
                if not self._watched:
                    self._watched = True
                    threading.Thread(target=self._watch, name="turns", daemon=True).start()
                self._crowded.notify()
                break
            turn = line.popleft()
            self._pressing_in_a_row = self._pressing_in_a_row + 1 if turn.is_pressing else 0
            self._leader, self._leads_since = turn, time.monotonic()
            if line is self._threads_waiting[turn.can_wait_seconds]:
                turn.work()
                continue
            self._under_way += 1
            if not self._idle:
                self._idle.append(inbox := SimpleQueue[_Turn | None]())
                threading.Thread(target=self._serve, args=(inbox,), name="request", daemon=True).start()
            self._idle.pop().put(turn)

    def _serve(self, inbox: SimpleQueue[_Turn | None]) -> None:
        while turn := inbox.get():
            _own.set(turn)
            try:
                turn.work()
            except BaseException:
                logging.getLogger(__name__).exception("A request could not be answered.")
            with self._lock:
                self._under_way -= 1
                if self._stopped or len(self._idle) >= self._threads:
                    inbox.put(None)
                    self._finished.notify()
                else:
                    self._idle.append(inbox)  # last, so that it takes the next request itself
            self._pass_on(turn)

    def _watch(self) -> None:
        """Ends head starts, for as long as others are waiting."""
        while not self._stopped:
            with self._lock:
                self._crowded.wait_for(lambda: self._next_line() or self._stopped)
            began_at, busy_before = time.monotonic(), time.process_time()
            time.sleep(_LOOK_SECONDS)
            with self._lock:
                if time.process_time() - busy_before < _IDLE_SHARE * (time.monotonic() - began_at):
                    self._leader = None
                self._admit()


def renew_head_start() -> None:
    """On getting a lock that others need: whatever began beside this thread would make them wait longer."""
    if turn := _own.get():
        turn.turns._put_in_front(turn)


@contextmanager
def standing_aside(then_seconds: float = 0) -> Iterator[None]:
    """For a long wait: meanwhile another thread takes this one's place.

    Then it goes on as if it had never left the line or, with `then_seconds`, as if it came so much later than now.
    """
    if (turn := _own.get()) is None:
        yield
        return
    turn.turns._pass_on(turn)
    _own.set(None)
    with turn.way():  # until it goes on, or a crowd that came back at once would keep even syncs from beginning
        try:
            yield
        finally:
            _own.set(turn)
            if then_seconds:
                turn.due_at = time.monotonic() + then_seconds + turn.can_wait_seconds
            turn.turns._wait_for(turn)


def _nothing() -> None:
    pass
