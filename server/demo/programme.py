"""Sets the sample programme up: three jobs for two clients, in a trial for each of two languages."""

from dataclasses import replace
from importlib.resources import files
from typing import NamedTuple

from sqlmodel import Session

from postedit.files import UserFile
from postedit.languages import language_name
from postedit.tables import read_table
from server.core import access
from server.core.actions import Scope
from server.core.names import person_named
from server.core.services import Services
from server.demo.translators import translate
from server.engines.actions import add_engine
from server.files.progress import progress_of
from server.pay.actions import set_rate
from server.people.actions import assign, invite
from server.projects.actions import create_project
from server.store.tables import Person, Project


class _Job(NamedTuple):
    name: str
    client: str
    domain: str
    languages: str
    files: tuple[str, ...]


_PRINTERS, _HOTEL = "Sample printer maker", "Sample hotel"
_JOBS = (
    _Job("Printer manual, part 1", _PRINTERS, "manuals", "fr,de", ("1-setting-up.xlf", "2-printing.xlf")),
    _Job("Booking conditions", _HOTEL, "legal", "fr,de", ("booking-conditions.xlf",)),
    _Job("Printer manual, part 2", _PRINTERS, "manuals", "fr", ("3-maintenance.xlf", "4-troubleshooting.xlf")),
)
_TRIAL = "Sample programme"
_PACES = 0.8, 1.0, 1.5
_VISITOR, _VISITORS_ENGINE = "You", "t5-base"


class Demo(NamedTuple):
    project_id: int
    """The first in French, whose trial has the most work."""
    links: dict[str, str]


def start_demo(services: Services, to_the_end: bool) -> Demo:
    """Set the jobs up and have simulated translators do every file, or all but the last, which is the visitor's."""
    with Scope.of_administrator(services) as (scope, db):
        scopes = [replace(scope, checked=db.get_one(Project, id_)) for job in _JOBS for id_ in _create(scope, job)]
        linguists: dict[str, int | None] = {}
        teams = [_set_up(own, db, linguists) for own in scopes]
        first, last = scopes[0], scopes[-1]
        links = {"manager": access.new_link(db, scope.account, services.settings)}
        if not to_the_end:
            links["translator"] = invite(last, name=_VISITOR).link or ""
            links["reviewer"] = invite(first, name=_VISITOR, role="reviewer").link or ""
            links["vendor"] = invite(first, name=_VISITOR, role="vendor", engine=_VISITORS_ENGINE).link or ""
            assign(last, file=_JOBS[-1].files[-1], translator=_VISITOR)
    for own, team in zip(scopes, teams, strict=True):
        translations = _sample(own.project.target_lang, "translations.csv")
        translate(services, own.project.trial_id, list(zip(team, _PACES, strict=True)), translations)
    return Demo(first.project.id, links)


def _create(scope: Scope, job: _Job) -> list[int]:
    return create_project(
        scope,
        name=job.name,
        files=[_sample(name) for name in job.files],
        target_lang=job.languages,
        trial=_TRIAL,
        client=job.client,
        domain=job.domain,
    ).projects


def _set_up(scope: Scope, db: Session, linguists: dict[str, int | None]) -> list[Person]:
    """Give a project its engines' outputs and its language's team, who are added to `linguists` in their first job."""
    project, outputs = scope.project, _sample(scope.project.target_lang, "outputs.csv")
    project.trial.simulated = project.share_text = True
    set_rate(scope, amount="40", currency="EUR", unit="hour")
    for engine in sorted(set(read_table(outputs, ["engine"]).names("engine"))):
        add_engine(scope, spec=f"{engine}=file", outputs=outputs)
    team = []
    for number in range(1, len(_PACES) + 1):
        name = f"Simulated {language_name(project.target_lang)} translator {number}"
        invite(scope, name=name, linguist=linguists.get(name))
        team.append(person_named(db, project, name))
        linguists[name] = team[-1].linguist_id
    for share in progress_of(db, project):
        # Each has a part of each file, so that the report can tell translator from text.
        for place, person in enumerate(team):
            first, last = (share.last * cut // len(team) for cut in (place, place + 1))
            assign(scope, file=share.file, translator=person.name, first=first + 1, last=last)
    return team


def _sample(*path: str) -> UserFile:
    return UserFile(path[-1], files("server.demo.sample").joinpath(*path).read_bytes())
