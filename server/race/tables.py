"""Each race's stored state."""

from sqlmodel import SQLModel

from server.store.columns import moment, owner


class RaceState(SQLModel, table=True):
    project_id: int = owner("project", primary_key=True)
    state: bytes
    revision: int = moment(default=0)
    """The project's revision that the race has seen."""
