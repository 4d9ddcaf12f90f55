"""A project's shortlist, and what engines were sent and answered for it."""

from sqlalchemy import JSON
from sqlmodel import Field, SQLModel

from server.store.columns import moment, owner, serial


class ShortlistRun(SQLModel, table=True):
    project_id: int = owner("project", primary_key=True)
    plan: int = 0
    """Rises with each new sample, so that nobody starts one whose cost they have not seen."""
    turn: int = 0
    """Rises whenever a thread is started. One that finds another number here has been replaced."""
    state: str
    alive_at: int = moment()
    memory: str
    """The name of its file, or empty for the project's own."""
    specs: list[str] = Field(sa_type=JSON)
    holdings: str | None = None
    """The stamp of the client's assets when the sample and its context were taken."""
    trouble: str | None = None
    asked: int = 0
    answered: int = 0
    """Both count the translations of the present turn."""
    sample: bytes | None = None
    costs: bytes | None = None
    result: bytes | None = None
    """All three are JSON, of the types in `reports.shortlist`."""


class ShortlistAnswer(SQLModel, table=True):
    """Made before the engine is asked, as the record of what was sent. It outlives the run, for the next one."""

    id: int = serial()
    project_id: int = owner("project")
    key: str = Field(index=True)
    at: int = moment()
    engine: str
    destination: str
    source: str
    context: str
    """The key of a `SentContext`, or empty."""
    answer: bytes | None = None
    """JSON. There is none while one may still be had by asking again."""
