"""Writes the reports that are due."""

from contextlib import suppress
from datetime import UTC, datetime

from sqlmodel import col, delete, func, select, update
from werkzeug.exceptions import NotFound

from postedit.errors import InputError
from server.core.failures import for_each
from server.core.scheduler import every
from server.core.services import Services
from server.reporting.tables import ReportSchedule, SavedReport
from server.store import lock_project, project_with_id
from server.store.columns import now_ms
from server.store.tables import Person

KEPT_REPORTS = 30


@every(30)
def write_due_reports(services: Services) -> None:
    with services.store.read() as db:
        schedules = db.exec(select(ReportSchedule)).all()
    due = {schedule.project_id: schedule for schedule in schedules if schedule.due_at <= now_ms()}
    idle = {schedule.project_id for schedule in schedules} - due.keys()

    def write(project_id: int) -> None:
        if _take_turn(services, due[project_id]):
            _write(services, due[project_id])

    for_each(services.store, "write_due_reports", "project_id", due, write, idle)


def _take_turn(services: Services, schedule: ReportSchedule) -> bool:
    """Moves the schedule on, keeping its time of day and making up no missed turns. Only one server succeeds."""
    period_ms, now = schedule.hours * 3_600_000, now_ms()
    unchanged = col(ReportSchedule.project_id) == schedule.project_id, col(ReportSchedule.due_at) == schedule.due_at
    with services.store.write() as db:
        moved = (
            update(ReportSchedule)
            .where(*unchanged)
            .values(due_at=now + period_ms - (now - schedule.due_at) % period_ms)
        )
        return bool(db.exec(moved).rowcount)


def _write(services: Services, schedule: ReportSchedule) -> None:
    """A report that an erasure has overtaken names the person, and so is built again."""
    with suppress(NotFound):
        while not _try_to_write(services, schedule):
            pass


def _try_to_write(services: Services, schedule: ReportSchedule) -> bool:
    from server.reporting.builds import report_file
    from server.reporting.subjects import Subject

    project_id = schedule.project_id
    erased = select(func.count()).where(Person.project_id == project_id, Person.erased)
    with services.store.read() as db:
        project_with_id(db, project_id)
        erased_before = db.exec(erased).one()
        try:
            extension, data = schedule.extension, report_file(db, Subject(project_id), schedule.extension).data
        except InputError as error:
            extension, data = "failed.txt", str(error).encode()
    with services.store.write() as db:
        lock_project(db, project_id)
        if db.exec(erased).one() != erased_before:
            return False
        name = f"report-{datetime.now(UTC):%Y-%m-%d-%H%M}-UTC.{extension}"
        db.add(SavedReport(project_id=project_id, name=name, data=data))
        newest_first = select(SavedReport.id).filter_by(project_id=project_id).order_by(col(SavedReport.id).desc())
        db.exec(delete(SavedReport).where(col(SavedReport.id).in_(newest_first.offset(KEPT_REPORTS))))
    return True
