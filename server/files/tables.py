"""The translation memory."""

from sqlmodel import SQLModel

from server.store.columns import owner, serial


class MemoryEntry(SQLModel, table=True):
    """It belongs to the project that loaded it and, once that is deleted, to the client's assets."""

    id: int = serial()
    project_id: int | None = owner("project", default=None)
    assets_id: int | None = owner("assets", default=None)
    source: str
    target: str
