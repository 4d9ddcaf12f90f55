"""Files that go out to other CAT tools, and what comes back."""

from typing import NamedTuple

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


class Download(SQLModel, table=True):
    """A package as it was fetched. Fetching it after its segments have changed makes another."""

    package_id: int = owner("package", primary_key=True)
    stamp: str = Field(primary_key=True)
    """Empty for whatever was fetched before files had stamps."""
    versions: dict[str, str] = Field(sa_type=JSON)
    """As in `Package`."""
    unproposed: list[int] = Field(sa_type=JSON)
    """The positions that no engine had answered for."""
    fetched_at: int = moment()


class Clash(NamedTuple):
    """Two versions of a segment, between which a returned file's question is to choose."""

    segment_id: int
    returned: str
    earlier: str
    reason: str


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
    """How many segments it gave a new text to deliver."""
    received_at: int = moment()
    stamp: str = ""
    """Of the download that it came from, if that is known."""
    timed: bool = True
    """False if the sender withheld their times."""
    repeated: list[str] = Field(default_factory=list, sa_type=JSON)
    """Earlier events that say what it says, so that it made none of its own."""
    clashes: list[tuple[int, str, str, str]] = Field(default_factory=list, sa_type=JSON)
    """Each a `Clash`."""
    undone_at: int | None = moment(default=None)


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
    detail: str = ""
    """Why it was not used, or what a comment says."""


class LoggedVisit(SQLModel, table=True):
    """All that is kept of a tool's log. The log itself may hold keystrokes, and other clients' work."""

    person_id: int = owner("person", primary_key=True)
    segment_id: int = owner("segment", primary_key=True)
    started: str = Field(primary_key=True)
    ms: int
