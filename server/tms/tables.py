"""A project's TMS, as it was last read."""

from sqlalchemy import JSON
from sqlmodel import Field, SQLModel

from server.store.columns import moment, owner, serial


class TmsConnection(SQLModel, table=True):
    project_id: int = owner("project", primary_key=True)
    spec: str
    """It holds no credential."""
    snapshot: bytes
    """The last whole one, without its edits."""
    read_at: int = moment()
    failure: str | None = None
    """Why the latest attempt gave no snapshot."""
    notes: list[str] = Field(default_factory=list, sa_type=JSON)
    files: dict[str, str] = Field(default_factory=dict, sa_type=JSON)
    """The manager's own links, from our name to the TMS's id. An empty id means “not in the TMS”."""
    people: dict[str, str] = Field(default_factory=dict, sa_type=JSON)


class TmsRate(SQLModel, table=True):
    """A rate as the TMS gave it, from when we learnt of it until the next."""

    id: int = serial()
    project_id: int = owner("project")
    person_id: int | None = owner("person", default=None)
    """None for the rate of everyone who has none of their own."""
    since: int = moment()
    rate: str | None = None
    """JSON, or None if no single rate fits."""


class ErasedMember(SQLModel, table=True):
    """Someone whom later reads of a TMS must leave out. It outlives the project that they were erased from."""

    digest: str = Field(primary_key=True)
    project_id: int = Field(primary_key=True)
