"""Reads every connected TMS again."""

from sqlmodel import select

from server.core.scheduler import every
from server.core.services import Services
from server.tms import snapshots
from server.tms.tables import TmsConnection


@every(15 * 60)
def refresh_tms_snapshots(services: Services) -> None:
    with services.store.read() as db:
        project_ids = db.exec(select(TmsConnection.project_id)).all()
    for project_id in project_ids:
        snapshots.refresh(services, project_id)
