"""The translation memory."""

from sqlmodel import SQLModel

from server.store.columns import owner, serial


class MemoryEntry(SQLModel, table=True):
    id: int = serial()
    project_id: int = owner("project")
    source: str
    target: str
