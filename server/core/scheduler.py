"""Scheduled tasks. A feature registers its own with `every`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC
from functools import partial
from typing import NamedTuple

from apscheduler.schedulers.background import BackgroundScheduler
from sqlmodel import col, update

from server.core.failures import as_a_whole
from server.core.services import Services
from server.store import insert_new
from server.store.columns import now_ms
from server.store.tables import JobLease

_Task = Callable[[Services], None]
_LONGEST_TICK_SECONDS = 30


class ScheduledTask(NamedTuple):
    run: _Task
    seconds: int
    leased: bool
    retry_seconds: int = 0


_SCHEDULE: list[ScheduledTask] = []


def every(seconds: int, *, leased: bool = True, retry_seconds: int = 0) -> Callable[[_Task], _Task]:
    """Schedule a task. A leased one runs once a period, however many servers share the database or restart.

    After a failure, a costly one rests for `retry_seconds`, or until a restart.
    One that goes through projects or trials does so by `server.core.failures.for_each`.
    """

    def register(task: _Task) -> _Task:
        _SCHEDULE.append(ScheduledTask(task, seconds, leased, retry_seconds))
        return task

    return register


def run_if_due(services: Services, task: ScheduledTask) -> bool:
    """False if it has failed."""
    if task.leased:
        name, now = task.run.__name__, now_ms()
        with services.store.write() as db:
            insert_new(db, JobLease, [{"name": name}])
            due = update(JobLease).where(col(JobLease.name) == name, col(JobLease.due_at) <= now)
            if not db.exec(due.values(due_at=now + 1000 * task.seconds)).rowcount:
                return True
    return as_a_whole(services.store, task.run.__name__, partial(task.run, services))


def ticks(services: Services, task: ScheduledTask) -> Callable[[], None]:
    """What the clock calls for the task."""
    resting_until = 0

    def tick() -> None:
        nonlocal resting_until
        with services.turns.taken(can_wait_seconds=1):
            if now_ms() >= resting_until and not run_if_due(services, task):
                resting_until = now_ms() + 1000 * task.retry_seconds

    return tick


@contextmanager
def scheduled_tasks(services: Services) -> Iterator[None]:
    scheduler = BackgroundScheduler(timezone=UTC, job_defaults={"coalesce": True, "misfire_grace_time": None})
    for task in _SCHEDULE:
        tick = min(task.seconds / 2, _LONGEST_TICK_SECONDS) if task.leased else task.seconds
        scheduler.add_job(ticks(services, task), "interval", name=task.run.__name__, seconds=tick)
    scheduler.start()
    try:
        yield
    finally:
        scheduler.shutdown()
