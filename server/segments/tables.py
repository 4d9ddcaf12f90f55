"""What each person did in each segment, for pay, and what translators have put to the manager."""

from sqlalchemy import BigInteger
from sqlmodel import Field, SQLModel

from server.store.columns import moment, owner, serial


class StoredEarning(SQLModel, table=True):
    """A `postedit.earnings.Earning`. It follows from the events, and `versioning` can rebuild it."""

    __tablename__ = "earning"

    segment_id: int = owner("segment", primary_key=True)
    person_id: int = Field(foreign_key="person.id", ondelete="CASCADE", primary_key=True, index=True)
    band: str
    words: float
    state: str
    untimed: bool
    confirmed_at: int | None = moment(default=None)
    first_at: int = moment()
    last_at: int = moment()
    """All its dates lie from `first_at` to here. Unless a rate changed in between, the database can add it up."""
    active_ms: int = Field(sa_type=BigInteger)
    stretches: str
    """JSON."""


class EarningsDue(SQLModel, table=True):
    """An upgrade asks that a project's earnings be derived again. See `versioning.derive_due_earnings`."""

    project_id: int = owner("project", primary_key=True)


class StoredQuery(SQLModel, table=True):
    """A translator's `Query`, and what has become of it."""

    __tablename__ = "query"
    id: int = serial()
    project_id: int = owner("project")
    segment_id: int = owner("segment")
    person_id: int = owner("person")
    event: str
    question: str
    answer: str = ""
    settled: bool = False


class SuggestedTerm(SQLModel, table=True):
    """A translator's `Suggest`. It is an aid in this project, and in no glossary until a manager accepts it."""

    id: int = serial()
    project_id: int = owner("project")
    segment_id: int = owner("segment")
    person_id: int = owner("person")
    event: str
    source: str
    target: str
    note: str
    state: str = "open"
    """As in `postedit.protocol.TermState`."""
