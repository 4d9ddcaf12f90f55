"""A trial's engines, what they were sent and what they answered."""

from sqlalchemy import JSON, Index, UniqueConstraint, text
from sqlmodel import Field, SQLModel, col

from server.store.columns import moment, owner, serial

_UNANSWERED = text("answered_at IS NULL")


class Engine(SQLModel, table=True):
    __table_args__ = (UniqueConstraint("trial_id", "name"),)

    id: int = serial()
    trial_id: int = owner("trial")
    name: str
    spec: str
    fingerprint: str
    """Of the spec that its outputs came from."""
    uploaded: bool = False
    """Its outputs came as a file, so it is never asked."""
    removed: bool = False
    """It is out of the race, and kept for what it was sent, what it cost and the work done with it."""
    spent: str = "0"
    """A decimal: the sum of its calls' costs."""
    reserved: str = "0"
    """A decimal: the most that its unanswered calls can cost."""

    # Its health, which `server.engines.health` keeps.
    answered_at: int | None = moment(default=None)
    latency_ms: int | None = None
    """Of its recent calls."""
    failing_since: int | None = moment(default=None)
    failure: str | None = None
    recovered_at: int | None = moment(default=None)
    missed: float = 0.0
    """The share of recent draws that could wait no longer for it."""
    slow_since: int | None = moment(default=None)
    capped_since: int | None = moment(default=None)
    withheld: str | None = None
    """A decimal: what the segment that the cap then kept from it would have cost."""


class Output(SQLModel, table=True):
    """Made before the engine is asked, so that no other request or server asks for the same text.

    It belongs to one project, since a trial shares figures and never text.
    """

    __table_args__ = (Index(None, "asker", "engine_id", sqlite_where=_UNANSWERED, postgresql_where=_UNANSWERED),)

    engine_id: int = owner("engine", primary_key=True)
    project_id: int = Field(foreign_key="project.id", ondelete="CASCADE", primary_key=True, index=True)
    digest: str = Field(primary_key=True, index=True)
    context: str = Field(default="", primary_key=True)
    """The key of what the engine was sent with the source. Empty for nothing."""
    asked_at: int = moment()
    asker: str | None = None
    """The process that awaits the answer."""
    reserved: str | None = None
    """A decimal: the most that the answer can cost."""
    wanted_at: int | None = moment(default=None)
    """When a translator began to wait in the segment."""
    sent_at: int | None = moment(default=None)
    """When it left the engine's queue."""
    answered_at: int | None = moment(default=None)
    text: str | None = None
    failure: str | None = None
    permanent: bool = False
    tags_damaged: bool = False


OUTPUTS_ENGINE, OUTPUTS_PROJECT = col(Output.engine_id) + 0, col(Output.project_id) + 0
"""For a look-up by `digest` alone. PostgreSQL expects a new job to have no rows, and would read them all."""


class SentContext(SQLModel, table=True):
    """For the record of what was sent."""

    project_id: int = owner("project", primary_key=True)
    key: str = Field(primary_key=True)
    body: bytes
    """`postedit.context.SegmentContext` as JSON."""


class Call(SQLModel, table=True):
    """One batch that left for an engine."""

    id: int = serial()
    engine_id: int = owner("engine")
    project_id: int = owner("project")
    at: int = moment()
    destination: str
    digests: list[str] = Field(sa_type=JSON)
    contexts: list[str] | None = Field(default=None, sa_type=JSON)
    """The key of the context of each of those, if any had one."""
    characters: int
    tokens: int
    latency_ms: int
    """For one that died with its server, its engine's usual time."""
    cost: str
