"""NumPy and polars let go of the interpreter, so two threads can work on large columns side by side."""

import threading
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from operator import call
from typing import Any, TypeVar

_LEAST_ROWS = 20_000
"""With fewer, threads mostly wait for the interpreter."""
_spare = threading.Semaphore(1)
"""Leave for one more thread, however deeply calls are nested, as each holds several copies of the columns."""

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_Other = TypeVar("_Other")
_Job = Callable[[], None]


def side_by_side(work: Callable[[_Item], _Result], items: Iterable[_Item], rows: int) -> list[_Result]:
    """As `map`, for work on so many rows. A second thread joins in as soon as there is leave for one."""
    if rows < _LEAST_ROWS:
        return list(map(work, items))
    results, claim = dict[int, _Result](), threading.Lock()

    def keep(place: int, item: _Item) -> None:
        results[place] = work(item)

    waiting = deque[_Job](partial(keep, *numbered) for numbered in enumerate(items))
    own = deque([waiting.popleft()] if waiting else [])  # the first stays in this thread, where Ctrl+C reaches it
    pool = ThreadPoolExecutor(1)
    helper = pool.submit(_join_in, waiting, claim)
    pool.shutdown(wait=False)
    try:
        _work_through(own)
        _work_through(waiting)
    finally:
        waiting.clear()
        if not claim.acquire(blocking=False):
            _spare.release()  # while this thread waits, the other may have help of its own
            try:
                helper.result()
            finally:
                _spare.acquire()
    return [results[place] for place in sorted(results)]


def both(first: Callable[[], _Result], second: Callable[[], _Other], rows: int) -> tuple[_Result, _Other]:
    jobs: list[Callable[[], Any]] = [first, second]
    one, other = side_by_side(call, jobs, rows)
    return one, other


def meanwhile(work: Callable[[], _Result], light: Callable[[], object], rows: int) -> _Result:
    """As `both`, but what is `light` copies no columns, and so begins at once without leave."""
    if rows < _LEAST_ROWS:
        light()
        return work()
    with ThreadPoolExecutor(1) as pool:
        aside, result = pool.submit(light), work()
        aside.result()
    return result


def _join_in(waiting: deque[_Job], claim: "threading.Lock") -> None:
    """Leave may come only after the caller has finished. Until then this holds nothing but an empty queue."""
    with _spare:
        if waiting and claim.acquire(blocking=False):
            _work_through(waiting)


def _work_through(waiting: deque[_Job]) -> None:
    while True:
        try:
            job = waiting.popleft()
        except IndexError:
            return
        job()
