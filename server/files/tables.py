"""The translation memory, and the archives that job files came in."""

from sqlalchemy import JSON
from sqlmodel import Field, SQLModel

from server.store.columns import owner, serial


class MemoryEntry(SQLModel, table=True):
    """It belongs to the project that loaded it and, once that is deleted, to the client's assets."""

    id: int = serial()
    project_id: int | None = owner("project", default=None)
    assets_id: int | None = owner("assets", default=None)
    source: str
    target: str


class JobArchive(SQLModel, table=True):
    """As it was uploaded. The projects of its languages share it, and it goes with the last of them."""

    id: int = serial()
    name: str
    job_paths: list[str] = Field(sa_type=JSON)
    """Of its job files, in every language."""
    data: bytes


class ArchivedFile(SQLModel, table=True):
    file_id: int = owner("file", primary_key=True)
    jobarchive_id: int = owner("jobarchive")
    path: str
    suffix: str
    """Of the innermost archive around it, which is the kind of package that it is issued in."""
