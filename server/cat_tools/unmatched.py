"""How many requests of each translator's CAT tools have matched no segment."""

from dataclasses import dataclass

import sqlalchemy as sa
from sqlmodel import Session, col, func, select, update

from cat_plugin.gateways.unmatched import Unmatched, unmatched_notice
from postedit.linguists import Credential
from server.cat_tools.tables import UnmatchedRequests
from server.core import links
from server.core.services import Services
from server.store import insert_new
from server.store.tables import Person, Project

_OWN_GATEWAYS = ""
"""In the place of an agent's device."""


@dataclass
class ServerUnmatchedApi:
    services: Services
    person: Person

    @classmethod
    def for_token(cls, services: Services, token: str) -> "ServerUnmatchedApi":
        with services.store.read() as db:
            return cls(services, links.translator_for(db, Credential.parse(token)))

    def report_unmatched(self, unmatched: Unmatched) -> None:
        counted = col(UnmatchedRequests.requests)
        highest = sa.case((counted < unmatched.requests, unmatched.requests), else_=counted)
        _store(self.services, self.person, f"agent {unmatched.device}", highest)


def count_unmatched(services: Services, person: Person, requests: int) -> None:
    """Add requests that came to the server's own gateways."""
    _store(services, person, _OWN_GATEWAYS, col(UnmatchedRequests.requests) + requests)


def translators_notice(db: Session, person: Person) -> str:
    return unmatched_notice(sum(db.exec(select(UnmatchedRequests.requests).filter_by(person_id=person.id))))


def managers_notices(db: Session, project: Project) -> list[str]:
    totals = select(Person.name, func.sum(UnmatchedRequests.requests)).join(UnmatchedRequests)
    totals = totals.where(Person.project_id == project.id).group_by(col(Person.id)).order_by(Person.name)
    return [unmatched_notice(int(requests), f"{name}'s CAT tool") for name, requests in db.exec(totals) if requests]


def _store(services: Services, person: Person, gateway: str, requests: sa.ColumnElement[int]) -> None:
    key = {"person_id": person.id, "gateway": gateway}
    with services.store.write() as db:
        insert_new(db, UnmatchedRequests, [key | {"requests": 0}])
        db.exec(update(UnmatchedRequests).filter_by(**key).values(requests=requests))
