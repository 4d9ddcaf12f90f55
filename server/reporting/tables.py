"""Reports that are kept or scheduled."""

from sqlmodel import Field, SQLModel

from server.store.columns import moment, owner, serial


class BuiltReport(SQLModel, table=True):
    """The last report on a large project or trial. It follows from the segments, so it can be deleted at any time."""

    project_id: int = owner("project", primary_key=True)
    filters: str = Field(primary_key=True)
    """A digest of them and, for a trial, of whose view it is. Empty for the whole project."""
    claimed_at: int | None = moment(default=None)
    """When a server began to build a newer one."""
    revision: int = moment(default=-1)
    built_at: int = moment(default=0)
    pairs: bytes | None = None
    facets: bytes | None = None
    """Parquet: what selects each segment, with no text. Only where there is no filter."""


class ReportSchedule(SQLModel, table=True):
    project_id: int = owner("project", primary_key=True)
    hours: int
    extension: str
    due_at: int = moment()


class SavedReport(SQLModel, table=True):
    id: int = serial()
    project_id: int = owner("project")
    name: str
    data: bytes
