"""Each race's stored state, and the ledger of the segments that it counts."""

from sqlalchemy import Index
from sqlmodel import Field, SQLModel

from server.store.columns import moment, owner


class RaceState(SQLModel, table=True):
    trial_id: int = owner("trial", primary_key=True)
    state: bytes
    revision: int = moment(default=0)
    """The trial's revision that the race has seen."""
    standing: bytes | None = None
    """What follows from the state, as JSON, so that a page can show many trials."""


class RaceEntry(SQLModel, table=True):
    """A segment whose proposal has been seen. It holds no text."""

    __table_args__ = (Index(None, "trial_id", "revision"), Index(None, "trial_id", "status"))

    trial_id: int = owner("trial", primary_key=True)
    number: int = Field(primary_key=True)
    segment_id: int | None = owner("segment", default=None)
    revision: int = moment(default=0)
    """The trial's revision when the outcome was written."""
    status: str
    distance: float | None = None
    active_seconds: float | None = None
    discarded: bool | None = None
    counted: bytes | None = None
    """The outcome as the race last saw it, as JSON."""
    detached: bytes | None = None
    """All that the race needs of it, after erasure or deletion. The row goes once it is in the sums."""
