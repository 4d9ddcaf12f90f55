"""Files that go out to other CAT tools, and what comes back."""

from sqlalchemy import JSON
from sqlmodel import Field, SQLModel

from server.store.columns import moment, owner, serial


class Package(SQLModel, table=True):
    """A range of a file as one person was given it."""

    id: int = serial()
    person_id: int = owner("person")
    file_id: int = owner("file")
    name: str
    first: int
    last: int
    """Positions, both included."""
    versions: dict[str, str] = Field(sa_type=JSON)
    """By position, for the segments that had been worked on by then."""
    to_do: int
    """How many of its segments were unconfirmed."""
    issued_at: int = moment()


class ReturnedFile(SQLModel, table=True):
    id: int = serial()
    person_id: int = owner("person")
    file_id: int = owner("file")
    name: str
    digest: str
    run: str
    """Of the events that it gave."""
    step: str
    """`translation` or `review`."""
    last_change: str
    """As in `postedit.formats.records.Records`."""
    changed: int
    """How many segments got a new version."""
    received_at: int = moment()


class ReturnedData(SQLModel, table=True):
    """The file as it came, for whatever could not be merged. Compressed: each range of a file comes in a whole copy."""

    returnedfile_id: int = owner("returnedfile", primary_key=True)
    data: bytes


class Remark(SQLModel, table=True):
    """Something about a returned segment that its sender and the manager should know."""

    id: int = serial()
    returnedfile_id: int = owner("returnedfile")
    segment_id: int | None = owner("segment", default=None)
    problem: str
    source: str
    target: str


class LoggedVisit(SQLModel, table=True):
    """All that is kept of a tool's log. The log itself may hold keystrokes, and other clients' work."""

    person_id: int = owner("person", primary_key=True)
    segment_id: int = owner("segment", primary_key=True)
    started: str = Field(primary_key=True)
    ms: int
