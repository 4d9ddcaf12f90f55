"""Reading a project's TMS again."""

from dataclasses import replace

from postedit.errors import InputError
from reports.tms import read_snapshot
from server.core.services import Services
from server.store import lock_project
from server.store.tables import Project
from server.tms.rates import noting_rates
from server.tms.snapshots import SHEET, connection_for, keep, snapshot_of
from server.tms.tables import TmsConnection


def refresh(services: Services, project_id: int) -> str | None:
    """Returns the cause of a failure, which leaves the last good data as it is."""
    with services.store.read() as db:
        project, asked = db.get(Project, project_id), db.get(TmsConnection, project_id)
    if project is None or asked is None or asked.spec == SHEET:
        return None
    snapshot = failure = None
    known_words = {task.id: task.words for task in snapshot_of(asked).tasks if task.words is not None}
    try:
        snapshot = read_snapshot(replace(connection_for(project, asked.spec), known_words=known_words))
    except InputError as error:
        failure = str(error)
    with services.store.write(long=True) as db:
        if db.get(Project, project_id) is None:
            return None
        project, stored = lock_project(db, project_id), db.get(TmsConnection, project_id)
        # While we waited, it may have been removed, replaced or read by someone quicker.
        if stored is not None and (stored.spec, stored.read_at) == (asked.spec, asked.read_at):
            stored.failure = failure
            if snapshot is not None:
                with noting_rates(db, project):
                    keep(db, project, stored.spec, snapshot)
    return failure
