"""Reads every connected TMS again."""

from sqlmodel import select

from server.core.failures import for_each
from server.core.scheduler import every
from server.core.services import Services
from server.store import lock_project
from server.store.tables import Project
from server.tms.rates import note_rates
from server.tms.refreshing import refresh
from server.tms.tables import TmsConnection


@every(15 * 60)
def refresh_tms_snapshots(services: Services) -> None:
    def read_again(project_id: int) -> None:
        with services.store.write() as db:
            if db.get(Project, project_id):  # a new file can change which of even a sheet's rates fit
                note_rates(db, lock_project(db, project_id))
        refresh(services, project_id)

    with services.store.read() as db:
        project_ids = db.exec(select(TmsConnection.project_id)).all()
    for_each(services.store, "refresh_tms_snapshots", "project_id", project_ids, read_again)
