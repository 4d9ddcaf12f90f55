"""Scheduled tasks. A feature registers its own with `every`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC
from typing import NamedTuple

from apscheduler.schedulers.background import BackgroundScheduler
from sqlmodel import col, update

from server.core.services import Services
from server.store import insert_new
from server.store.columns import now_ms
from server.store.tables import JobLease

_Task = Callable[[Services], None]
_LONGEST_TICK_SECONDS = 30


class Job(NamedTuple):
    task: _Task
    seconds: int
    leased: bool


_JOBS: list[Job] = []


def every(seconds: int, *, leased: bool = True) -> Callable[[_Task], _Task]:
    """A leased job runs once a period, however many servers share the database and however often they restart."""

    def register(task: _Task) -> _Task:
        _JOBS.append(Job(task, seconds, leased))
        return task

    return register


def run_if_due(services: Services, job: Job) -> None:
    if job.leased:
        name, now = job.task.__name__, now_ms()
        with services.store.write() as db:
            insert_new(db, JobLease, [{"name": name}])
            due = update(JobLease).where(col(JobLease.name) == name, col(JobLease.due_at) <= now)
            if not db.exec(due.values(due_at=now + 1000 * job.seconds)).rowcount:
                return
    job.task(services)


@contextmanager
def scheduled_jobs(services: Services) -> Iterator[None]:
    scheduler = BackgroundScheduler(timezone=UTC, job_defaults={"coalesce": True, "misfire_grace_time": None})
    for job in _JOBS:
        tick = min(job.seconds / 2, _LONGEST_TICK_SECONDS) if job.leased else job.seconds
        scheduler.add_job(run_if_due, "interval", (services, job), name=job.task.__name__, seconds=tick)
    scheduler.start()
    try:
        yield
    finally:
        scheduler.shutdown()
