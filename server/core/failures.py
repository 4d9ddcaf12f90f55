"""Keeps a scheduled task's failure to the project or trial that it met, and on record until the task succeeds there."""

import logging
from collections.abc import Callable, Container, Iterable
from datetime import UTC, datetime
from functools import partial
from typing import Literal

import sqlalchemy as sa
from sqlmodel import Session, col, delete, select

from server.core import access
from server.core.steering import seen_by
from server.core.tables import TaskFailure
from server.store import Store
from server.store.tables import Account, Trial

_LOG = logging.getLogger(__name__)
_Owner = Literal["project_id", "trial_id"]


def failed_tasks(db: Session, account: Account | None = None) -> list[TaskFailure]:
    """What is failing now, oldest first: everything, or what concerns a manager. An id lasts as long as its failure."""
    query = select(TaskFailure).order_by(col(TaskFailure.id))
    if account and not account.administrator:
        in_their_trials = col(TaskFailure.trial_id).in_(select(Trial.id).where(seen_by(account)))
        query = query.where(access.manages(account, TaskFailure.project_id) | in_their_trials)
    return list(db.exec(query))


def in_words(failure: TaskFailure) -> str:
    """Says what has failed, where and since when. It names projects and trials by number alone."""
    where = f" for project {failure.project_id}" if failure.project_id else ""
    where += f" for trial {failure.trial_id}" if failure.trial_id else ""
    since = datetime.fromtimestamp(failure.since // 1000, UTC)
    return (
        f"The task “{failure.task.replace('_', ' ')}” has been failing{where} since {since:%Y-%m-%d %H:%M} UTC "
        f"({failure.error}). It keeps trying. The server's log has the details."
    )


def for_each(
    store: Store, task: str, of: _Owner, ids: Iterable[int], work: Callable[[int], object], idle: Container[int] = ()
) -> None:
    """Do a task's work for each project or trial, whatever befalls the others.

    A failure is over once the work succeeds or is no longer wanted. Those that are `idle` merely have none due now.
    """
    failing = _failing(store, task, of)
    failed = {id_ for id_ in ids if not _succeeds(store, task, partial(work, id_), id_ in failing, **{of: id_})}
    _forget(store, [number for id_, number in failing.items() if id_ not in failed and id_ not in idle])


def as_a_whole(store: Store, task: str, work: Callable[[], object]) -> bool:
    """Do a task, and record a failure that is no single project's or trial's. Gives whether it succeeded."""
    with store.read() as db:
        failing = db.exec(select(TaskFailure.id).filter_by(task=task, project_id=None, trial_id=None)).all()
    if succeeded := _succeeds(store, task, work, known=bool(failing)):
        _forget(store, list(failing))
    return succeeded


def _succeeds(store: Store, task: str, work: Callable[[], object], known: bool, **owner: int) -> bool:
    try:
        work()
    except Exception as error:
        if not known:  # some tasks run every second
            _record(store, TaskFailure(task=task, error=type(error).__name__, **owner), owner)
        return False
    return True


def _record(store: Store, failure: TaskFailure, owner: dict[str, int]) -> None:
    same = failure.model_dump(include={"task", "project_id", "trial_id"})
    try:
        with store.write() as db:
            if not db.exec(select(TaskFailure).filter_by(**same)).first():  # or another server was quicker
                db.add(failure)
    except sa.exc.IntegrityError:
        return  # the project or trial was deleted meanwhile, which is why the work failed
    _LOG.exception("a scheduled task failed", extra={"fields": {"task": failure.task, **owner}})


def _failing(store: Store, task: str, of: _Owner) -> dict[int, int]:
    """The failures' ids, by the id of their project or trial."""
    column = col(getattr(TaskFailure, of))
    with store.read() as db:
        return dict(db.exec(select(column, TaskFailure.id).where(TaskFailure.task == task, column.is_not(None))).all())


def _forget(store: Store, numbers: list[int]) -> None:
    if numbers:
        with store.write() as db:
            db.exec(delete(TaskFailure).where(col(TaskFailure.id).in_(numbers)))
