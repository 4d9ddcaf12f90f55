"""Reports that are scheduled."""

from sqlmodel import SQLModel

from server.store.columns import moment, owner, serial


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
