"""Keystrokes expire."""

from sqlmodel import select

from server.core.failures import for_each
from server.core.scheduler import every
from server.core.services import Services
from server.people import privacy
from server.store import lock_project
from server.store.columns import now_ms
from server.store.tables import Project


@every(3600)
def expire_keystrokes(services: Services) -> None:
    def expire(project_id: int) -> None:
        with services.store.write(long=True) as db:
            privacy.expire_keystrokes(db, lock_project(db, project_id), now_ms())

    with services.store.read() as db:
        project_ids = db.exec(select(Project.id)).all()
    for_each(services.store, "expire_keystrokes", "project_id", project_ids, expire)
