"""Each race's stored state."""

from sqlmodel import SQLModel

from server.store.columns import moment, owner


class RaceState(SQLModel, table=True):
    trial_id: int = owner("trial", primary_key=True)
    state: bytes
    revision: int = moment(default=0)
    """The trial's revision that the race has seen."""
