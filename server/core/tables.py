"""Scheduled tasks that are failing, and figures that are kept."""

from sqlmodel import Field, SQLModel

from server.store.columns import moment, owner, serial


class TaskFailure(SQLModel, table=True):
    """A task that has failed ever since a moment, for one project, one trial or the whole server. It holds no text."""

    id: int = serial()
    task: str
    """Its function's name."""
    project_id: int | None = owner("project", default=None)
    trial_id: int | None = owner("trial", default=None)
    error: str
    """The exception's class. Its message can quote a segment."""
    since: int = moment()


class PrebuiltValue(SQLModel, table=True):
    """What a page shows of a large project. It follows from the rest of the store, so it can be deleted at any time."""

    project_id: int = owner("project", primary_key=True)
    key: str = Field(primary_key=True)
    """A digest of what it is, and for whom."""
    wide: bool = False
    """It draws on other projects too."""
    claimed_at: int | None = moment(default=None)
    """When a server began to build a newer one."""
    built_at: int = moment(default=0)
    took_ms: int = 0
    stamp: str = ""
    """A digest of the state that it was built from, if that is known."""
    body: bytes | None = None
    """MessagePack."""
