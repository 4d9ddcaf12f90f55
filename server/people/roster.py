"""The linguists whom a manager knows, and the joining and parting of their jobs."""

from collections import defaultdict
from typing import cast

from msgspec import Struct
from sqlmodel import Session, col, select

from postedit.errors import InputError
from postedit.events import Level, lowest_level
from server.core import access, links
from server.store.tables import Account, Linguist, Person, Project


class KnownLinguist(Struct):
    id: int
    name: str
    projects: list[int]
    """Only the manager's own, oldest first."""
    latest_project: str
    """Its name, which tells namesakes apart."""

    @property
    def label(self) -> str:
        more = len(self.projects) - 1
        return f"{self.name} ({self.latest_project}{f' and {more} more' if more else ''})"


def known_linguists(db: Session, account: Account, other_than: Project | None = None) -> list[KnownLinguist]:
    """Everyone who has a part in one of the account's projects, by name."""
    query = (
        select(Linguist.id, Linguist.name, Project.id, Project.name).select_from(Person).join(Linguist).join(Project)
    )
    query = query.where(access.manages(account, Project.id), ~col(Person.erased)).order_by(col(Project.id))
    if other_than:
        query = query.where(Project.id != other_than.id)
    projects: dict[tuple[int, str], dict[int, str]] = defaultdict(dict)
    for linguist_id, name, project_id, project_name in db.exec(query):
        projects[linguist_id, name][project_id] = project_name
    known = [KnownLinguist(*who, list(names), names[max(names)]) for who, names in projects.items()]
    return sorted(known, key=lambda linguist: (linguist.name.casefold(), linguist.id))


def known_linguist(db: Session, account: Account, linguist_id: int) -> Linguist:
    own = Person.linguist_id == linguist_id, access.manages(account, Person.project_id), ~col(Person.erased)
    linguist = db.get(Linguist, linguist_id, with_for_update=True)
    if linguist is None or db.exec(select(Person).where(*own).limit(1)).first() is None:
        raise InputError(f"None of your projects has a linguist {linguist_id}. The action linguists lists them.")
    return linguist


def join(db: Session, account: Account, linguist: Linguist, into: Linguist) -> list[Person]:
    """Make two linguists one, and return their parts. The lower of their logging levels holds."""
    parts = list(db.exec(select(Person).where(col(Person.linguist_id).in_((linguist.id, into.id)))))
    # Or one manager would decide whose link gets another's later jobs.
    if not all(access.managed_project(db, account, person.project_id) for person in parts):
        raise InputError("One of the two also works in projects that are not yours. Ask an administrator to join them.")
    if linguist.level:
        into.level = lowest_level(cast(Level, linguist.level), cast(Level | None, into.level))
    for person in parts:
        person.linguist_id = into.id
    db.flush()
    db.delete(linguist)
    for person in parts:
        if links.is_open(db, person):  # a revoked job stays closed
            links.let_in(db, person, account)
    return parts


def part(db: Session, people: list[Person], name: str) -> None:
    """Give some of a linguist's parts to a new linguist, who starts with the same logging level."""
    db.add(other := Linguist(name=name, level=db.get_one(Linguist, people[0].linguist_id).level))
    db.flush()
    for person in people:
        person.linguist_id = other.id
