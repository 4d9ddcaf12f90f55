"""Keeps a spare package ready for each translator who works in files."""

from sqlmodel import col, select

from server.core.scheduler import every
from server.core.services import Services
from server.round_trips import packages
from server.round_trips.tables import Package
from server.store.tables import Person


@every(20)
def issue_spares(services: Services) -> None:
    with services.store.read() as db:
        working = Person.role == "translator", ~col(Person.finished), col(Person.id).in_(select(Package.person_id))
        people = db.exec(select(Person).where(*working)).all()
    for person in people:
        packages.top_up(services, person)
