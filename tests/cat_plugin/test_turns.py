"""In which order a busy server begins its work."""

import threading
from contextlib import contextmanager
from functools import partial
from queue import SimpleQueue

import pytest

from cat_plugin.turns import Turns, standing_aside

LONG = 30


@pytest.fixture
def done():
    return SimpleQueue()


@contextmanager
def occupied(turns):
    """By a request that waits without standing aside."""
    begun, free = threading.Event(), threading.Event()
    turns.submit(lambda: (begun.set(), free.wait(LONG)))
    assert begun.wait(LONG)
    yield
    free.set()


def test_pressing_requests_go_first_but_one_that_has_waited_its_time_is_not_overtaken(done):
    turns = Turns(threads=1)
    with occupied(turns):
        for name, can_wait_seconds in ("overdue page", 1e-9), ("page", LONG), ("sync", 0), ("next sync", 0):
            turns.submit(partial(done.put, name), can_wait_seconds)
    assert [done.get(timeout=LONG) for _ in range(4)] == ["overdue page", "sync", "next sync", "page"]
    turns.stop()


def test_a_backlog_that_is_overdue_gets_one_turn_in_four(done, monkeypatch):
    monkeypatch.setattr("cat_plugin.turns._PRESSING_SECONDS", 0)
    turns = Turns(threads=1)
    with occupied(turns):
        for name, can_wait_seconds in 4 * [("c", 1e-9)] + 6 * [("s", 0)]:
            turns.submit(partial(done.put, name), can_wait_seconds)
    assert "".join(done.get(timeout=LONG) for _ in range(10)) == "sscssscscc"
    turns.stop()


def test_a_head_start_is_not_left_to_a_request_that_is_only_waiting(done):
    turns = Turns(threads=2, head_start_seconds=10 * LONG)
    with occupied(turns):
        turns.submit(partial(done.put, "sync"))
        assert done.get(timeout=LONG / 2) == "sync"
    turns.stop()


def test_requests_that_stand_aside_leave_their_places_to_others(done):
    turns, all_waiting = Turns(threads=1), threading.Barrier(5)

    def wait_for_the_others():
        with standing_aside():
            all_waiting.wait(LONG)
        done.put(True)

    for _ in range(5):
        turns.submit(wait_for_the_others)
    assert all(done.get(timeout=LONG) for _ in range(5))
    turns.stop()


def test_a_crowd_that_comes_back_from_a_wait_can_let_new_requests_go_first(done, monkeypatch):
    """The head start of a busy request keeps them all in line."""
    monkeypatch.setattr("cat_plugin.turns._IDLE_SHARE", 0)
    turns, free = Turns(threads=2, head_start_seconds=LONG), threading.Event()
    aside, back = threading.Semaphore(0), threading.Semaphore(0)

    def wait_for_an_engine():
        with standing_aside(then_seconds=LONG):
            aside.release()
            free.wait(LONG)
            back.release()
        done.put("back")

    def busy():
        free.set()
        returned = 0
        while returned < 3:
            returned += back.acquire(blocking=False)
        turns.submit(partial(done.put, "new"))

    for _ in range(3):
        turns.submit(wait_for_an_engine)
        assert aside.acquire(timeout=LONG)
    turns.submit(busy)
    assert [done.get(timeout=LONG) for _ in range(4)] == ["new", "back", "back", "back"]
    turns.stop()


def test_a_request_that_fails_gives_its_place_back(done):
    turns = Turns(threads=1)
    turns.submit(lambda: 1 / 0)
    turns.submit(partial(done.put, "sync"))
    assert done.get(timeout=LONG) == "sync"
    turns.stop()


def test_an_engines_reply_is_still_stored_when_no_request_may_begin():
    turns, stored = Turns(threads=1), []
    with occupied(turns), turns.taken():
        stored.append("while all places are taken")
    turns.stop()
    with turns.taken():
        stored.append("while stopping")
    assert len(stored) == 2
