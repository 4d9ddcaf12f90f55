"""Keeps a spare package ready for each translator who works in files."""

from collections import defaultdict

from sqlmodel import col, select

from server.core.failures import for_each
from server.core.scheduler import every
from server.core.services import Services
from server.round_trips import packages
from server.round_trips.tables import Package
from server.store.tables import Person


@every(20)
def issue_spares(services: Services) -> None:
    teams = defaultdict[int, list[Person]](list)
    with services.store.read() as db:
        working = Person.role == "translator", ~col(Person.finished), col(Person.id).in_(select(Package.person_id))
        for person in db.exec(select(Person).where(*working)):
            teams[person.project_id].append(person)

    def top_up(project_id: int) -> None:
        for person in teams[project_id]:
            packages.top_up(services, person)

    for_each(services.store, "issue_spares", "project_id", teams, top_up)
