"""Scheduled tasks that are failing."""

from sqlmodel import SQLModel

from server.store.columns import NEVER_REUSE_IDS, moment, owner, serial


class TaskFailure(SQLModel, table=True):
    """A task that has failed ever since a moment, for one project, one trial or the whole server. It holds no text."""

    __table_args__ = NEVER_REUSE_IDS

    id: int = serial()
    task: str
    """Its function's name."""
    project_id: int | None = owner("project", default=None)
    trial_id: int | None = owner("trial", default=None)
    error: str
    """The exception's class. Its message can quote a segment."""
    since: int = moment()
