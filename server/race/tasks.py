"""Keeps every race abreast of its project's work."""

from sqlmodel import select

from server.core.scheduler import every
from server.core.services import Services
from server.race.state import advance
from server.race.tables import RaceState
from server.store.tables import Project


@every(1, leased=False)
def advance_races(services: Services) -> None:
    with services.store.read() as db:
        behind = db.exec(select(Project.id).join(RaceState).where(RaceState.revision != Project.revision)).all()
    for project_id in behind:
        advance(services.store, project_id)
