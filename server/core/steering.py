"""Who may see a trial, and who may make the changes that reach all of its projects."""

import sqlalchemy as sa
from sqlmodel import Session, col, func, select
from werkzeug.exceptions import Forbidden

from server.core import access
from server.store import hold_whole_trial
from server.store.tables import Account, Project, Trial

_STEERING = "change its engines or its race"


def managed_by(account: Account) -> sa.ColumnElement[bool]:
    """A condition on `Project`."""
    return access.manages(account, Project.id)


def seen_by(account: Account) -> sa.ColumnElement[bool]:
    """A condition on `Trial`. A manager sees the trials that they have a project in."""
    if account.administrator:
        return sa.true()
    return col(Trial.id).in_(select(Project.trial_id).where(managed_by(account)))


def count_projects(db: Session, trial: Trial, *conditions: sa.ColumnElement[bool]) -> int:
    return db.exec(select(func.count()).where(Project.trial_id == trial.id, *conditions)).one()


def may_steer(db: Session, account: Account, trial: Trial) -> bool:
    """Whoever joins another's trial takes it as it is: they must not send the others' text to an engine of theirs."""
    return account.id == trial.starter_id or not count_projects(db, trial, ~managed_by(account))


def must_steer(db: Session, account: Account, trial: Trial, deed: str = _STEERING) -> None:
    """From here on, the trial's other projects wait."""
    hold_whole_trial(db, trial)
    check_steering(db, account, trial, deed)


def check_steering(db: Session, account: Account, trial: Trial, deed: str = _STEERING) -> None:
    if not may_steer(db, account, trial):
        raise Forbidden(
            f"This trial has other managers' jobs, so only the manager who started it or an administrator can {deed}."
        )


def is_shared(db: Session, trial: Trial) -> bool:
    """Whether it is more than one project's own."""
    return trial.name is not None or count_projects(db, trial) > 1


def batch_of(db: Session, account: Account, project: Project) -> list[Project]:
    """The manager's projects that one upload made with this one."""
    if project.batch is None:
        return [project]
    batch = db.exec(select(Project).where(Project.batch == project.batch, managed_by(account)))
    return sorted(batch, key=lambda member: member.target_lang)
