import threading
import time

import pytest

from reports.productivity.render import render
from reports.productivity.report import build_report
from reports.stats.threads import both, meanwhile, side_by_side
from tests.reports.productivity.placebos import two_engines

MANY = 10**6


def test_nested_work_keeps_its_order_and_has_two_threads_at_most():
    working, most = set(), []

    def square(number):
        working.add(number)
        most.append(len(working))
        time.sleep(0.005)
        working.remove(number)
        return number**2

    found = side_by_side(lambda tens: side_by_side(square, range(tens, tens + 10), MANY), [0, 10, 20], MANY)
    assert found == [[number**2 for number in range(tens, tens + 10)] for tens in (0, 10, 20)]
    assert max(most) == 2


@pytest.mark.parametrize("jobs", [(lambda: 1 / 0, int), (lambda: time.sleep(0.05), lambda: 1 / 0)])
def test_a_failure_in_either_thread_is_raised_and_leaves_the_second_free(jobs):
    with pytest.raises(ZeroDivisionError):
        both(*jobs, MANY)
    meeting = threading.Barrier(2, timeout=10)
    assert sorted(both(meeting.wait, meeting.wait, MANY)) == [0, 1]


def test_a_thread_that_comes_free_takes_up_work_that_began_while_it_was_busy():
    begun, meeting = threading.Event(), threading.Barrier(2, timeout=10)

    def first():
        begun.set()
        return meeting.wait()

    assert sorted(both(lambda: begun.wait(10), lambda: both(first, meeting.wait, MANY), MANY)[1]) == [0, 1]


def test_the_first_job_runs_in_the_callers_thread():
    assert {both(threading.get_ident, int, MANY)[0] for _ in range(20)} == {threading.get_ident()}


def test_light_work_needs_no_leave_and_its_failure_is_raised():
    meeting = threading.Barrier(3, timeout=10)
    both(meeting.wait, lambda: meanwhile(meeting.wait, meeting.wait, MANY), MANY)
    with pytest.raises(ZeroDivisionError):
        meanwhile(int, lambda: 1 / 0, MANY)


def test_a_report_is_the_same_from_two_threads(monkeypatch):
    work = two_engines(0, lambda row: 0.3 if row.client == "Acme" else -0.25)
    alone = build_report(work)
    monkeypatch.setattr("reports.stats.threads._LEAST_ROWS", 0)
    assert alone.pairs[0].reversals
    assert render(build_report(work), "json") == render(alone, "json")
