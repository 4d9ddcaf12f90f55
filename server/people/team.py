"""A project's people, as its Job page shows them."""

from typing import NamedTuple

from sqlmodel import Session, col, select

from server.core import links
from server.core.names import same_name
from server.people.roster import KnownLinguist, known_linguists
from server.store.tables import Account, Person, Project


class Member(NamedTuple):
    person: Person
    has_link: bool
    other_jobs: int
    """Among the manager's projects."""
    namesakes: list[KnownLinguist]
    """Who a newcomer may really be. Programs give many people one name, so only the latest is offered."""


class Team(NamedTuple):
    members: list[Member]
    elsewhere: list[KnownLinguist]
    """Those who have a part in another of the manager's projects."""

    @property
    def choices(self) -> list[tuple[int | str, str]]:
        """The first is nobody, so that a stray click gives no one the job."""
        return [("", "–"), *((linguist.id, linguist.label) for linguist in self.elsewhere)]


def team_of(db: Session, account: Account, project: Project) -> Team:
    invited = select(Person).where(Person.project_id == project.id, Person.role != "manager")
    elsewhere = known_linguists(db, account, other_than=project)
    other_jobs = {linguist.id: len(linguist.projects) for linguist in elsewhere}
    linked, members = links.linked(db, project), []
    for person in db.exec(invited.order_by(col(Person.id))):
        newcomer = person.linguist_id is not None and person.linguist_id not in other_jobs
        namesakes = [other for other in elsewhere if same_name(other.name, person.name)] if newcomer else []
        members.append(Member(person, person.id in linked, other_jobs.get(person.linguist_id or 0, 0), namesakes[-1:]))
    return Team(members, elsewhere)
