"""NumPy and polars let go of the interpreter, so two threads can work on large columns side by side."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from operator import call
from typing import Any, TypeVar

_LEAST_ROWS = 20_000
"""With fewer, threads mostly wait for the interpreter."""
_spare = threading.Semaphore(1)
"""Leave for one more thread, however deeply calls are nested, as each holds several copies of the columns."""

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_Other = TypeVar("_Other")


def side_by_side(work: Callable[[_Item], _Result], items: Iterable[_Item], rows: int) -> list[_Result]:
    """As `map`, for work on so many rows. A second thread joins in as soon as there is leave for one."""
    if rows < _LEAST_ROWS:
        return list(map(work, items))
    numbered, results = list(enumerate(items)), dict[int, _Result]()
    waiting = iter(numbered)

    def join_in() -> None:
        try:
            for place, item in waiting:
                results[place] = work(item)
        finally:
            _spare.release()

    helper: Future[None] | None = None
    with ThreadPoolExecutor(1) as pool:
        for place, item in waiting:
            if not helper and place < len(numbered) - 1 and _spare.acquire(blocking=False):
                helper = pool.submit(join_in)
            results[place] = work(item)
        if helper:
            _spare.release()  # while this thread waits, the other may have help of its own
            try:
                helper.result()
            finally:
                _spare.acquire()
    return [results[place] for place, _ in numbered]


def both(first: Callable[[], _Result], second: Callable[[], _Other], rows: int) -> tuple[_Result, _Other]:
    jobs: list[Callable[[], Any]] = [first, second]
    one, other = side_by_side(call, jobs, rows)
    return one, other
