"""The translation memory, the glossary, the contexts drawn from them, and the archives that job files came in."""

from sqlalchemy import JSON
from sqlmodel import Field, SQLModel

from server.store.columns import moment, owner, serial


class MemoryEntry(SQLModel, table=True):
    """It belongs to the project that loaded it and, once that is deleted, to the client's assets."""

    id: int = serial()
    project_id: int | None = owner("project", default=None)
    assets_id: int | None = owner("assets", default=None)
    source: str
    target: str
    local_only: bool | None = None
    """The deleted project that it comes from was local-only."""
    unedited: bool | None = None
    """In that project, the target was an engine's output."""


class GlossaryEntry(SQLModel, table=True):
    """It belongs to the project that loaded it and, once that is deleted, to the client's assets."""

    id: int = serial()
    project_id: int | None = owner("project", default=None)
    assets_id: int | None = owner("assets", default=None)
    source: str
    target: str
    note: str = ""
    forbidden: bool = False
    added_at: int = moment()
    single: bool = False
    """It was added by itself, and stands beside whichever glossary is loaded."""
    local_only: bool | None = None
    """The deleted project that it comes from was local-only."""


class FixedContext(SQLModel, table=True):
    """What engines are told about a segment. It holds for as long as its stamp is the project's."""

    segment_id: int = owner("segment", primary_key=True)
    stamp: str
    body: bytes
    """`postedit.context.SegmentContext` as JSON."""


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
