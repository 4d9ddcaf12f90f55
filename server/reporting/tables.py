"""Reports that are kept or scheduled."""

from sqlmodel import Field, Session, SQLModel, col, delete, select

from server.store.columns import moment, owner, serial
from server.store.tables import Project, Trial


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


def forget_kept_reports(db: Session, trial: Trial) -> None:
    """Drop those that may cover several projects, and so name one that is being deleted."""
    in_trial = col(BuiltReport.project_id).in_(select(Project.id).where(Project.trial_id == trial.id))
    db.exec(delete(BuiltReport).where(in_trial, col(BuiltReport.filters) != ""))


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
