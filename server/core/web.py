"""What pages share: the services, and who is asking."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import wraps
from typing import Any
from urllib.parse import urlencode, urlsplit

from flask import Blueprint, abort, current_app, g, redirect, request, session, url_for
from flask.typing import ResponseReturnValue
from sqlmodel import Session
from werkzeug.exceptions import HTTPException, NotFound
from werkzeug.urls import iri_to_uri

from postedit.linguists import Credential
from server.core import access, links
from server.core.services import Services
from server.store.tables import Account, Person, Project

_View = Callable[..., ResponseReturnValue]
PROJECT_PATH = "/projects/<int(max=2147483647):project_id>"
_HELD_LINKS = 12  # a cookie holds 4 kB


def services() -> Services:
    found: Services = current_app.extensions["tryandsee"]
    return found


def manager(db: Session) -> Account:
    account = access.signed_in(db, session.get("manager", ""))
    if account is None:
        abort(redirect(url_for("entry.sign_in")))
    g.account = account
    return account


def project_page(blueprint: Blueprint, path: str, method: str = "GET") -> Callable[[_View], _View]:
    """A manager's page under the project's path. The view gets a reading session and the project."""

    def register(view: _View) -> _View:
        @blueprint.route(PROJECT_PATH + path, methods=[method])
        @wraps(view)
        def checked(project_id: int, **values: Any) -> ResponseReturnValue:
            with services().store.read() as db:
                g.project = access.managed_project(db, manager(db), project_id)
                if g.project is None:
                    abort(404, "There is no such project, or it is not yours.")
                return view(db, g.project, **values)

        return checked

    return register


def person_page(blueprint: Blueprint, path: str, *roles: str, method: str = "GET") -> Callable[[_View], _View]:
    """A page for a translator, reviewer or vendor. The view gets the person and the project, and opens the store.

    The address names the job, as `?job=ID`, and `url_for` passes that on. The cookie only holds the browser's links.
    """

    def register(view: _View) -> _View:
        @blueprint.route(path, methods=[method])
        @wraps(view)
        def checked(**values: Any) -> ResponseReturnValue:
            with services().store.read() as db:
                g.token, person = _named_job(db, roles) if request.args.get("job") else _implied_job(db, roles)
                project = db.get_one(Project, person.project_id)
            g.person, g.own_project = person, project
            return view(person, project, **values)

        @blueprint.url_defaults
        def name_the_job(endpoint: str, values: dict[str, Any]) -> None:
            if "person" in g and endpoint == f"{blueprint.name}.{checked.__name__}":
                values.setdefault("job", g.person.key)

        return checked

    return register


def hold_link(db: Session, credential: Credential) -> None:
    """Add a link to those that this browser holds. Each is checked anew, so revoking takes effect at once."""
    others = [held for held in _held_links() if held.token != credential.token and links.jobs_of(db, held.token)]
    session["links"] = [str(held) for held in (credential, *others)][:_HELD_LINKS]


def _held_links() -> list[Credential]:
    """The last opened comes first."""
    return [Credential.parse(held) for held in session.get("links", ())]


def _named_job(db: Session, roles: Sequence[str]) -> tuple[str, Person]:
    for token, _ in _held_links():
        person = links.person_for(db, Credential(token, request.args["job"]))
        if person and person.role in roles:
            return token, person
    _jobs_by_link(db, roles)
    raise NotFound("No link opened in this browser leads to this job. Open its link, or ask your project manager.")


def _implied_job(db: Session, roles: Sequence[str]) -> tuple[str, Person]:
    """An address without a job leads on to that of the last link opened. A form is never taken on such a guess."""
    by_link = _jobs_by_link(db, roles)
    credential, people = next(iter(by_link.items()))
    if request.method == "POST":
        if len({person.id for held in by_link.values() for person in held}) > 1:
            abort(409, "Nothing was saved, as the form does not say which job it is for. Open the job again.")
        return credential.token, people[0]
    meant = [person for person in people if person.key == credential.job] or people
    path = url_for("own.jobs") if len(meant) > 1 else request.script_root + request.path
    raise HTTPException(response=redirect(f"{path}?{urlencode({**request.args, 'job': meant[0].key})}"))


def _jobs_by_link(db: Session, roles: Sequence[str]) -> dict[Credential, list[Person]]:
    """Refuses a browser that has no job in these roles."""
    found = {
        credential: people
        for credential in _held_links()
        if (people := [job.person for job in links.jobs_of(db, credential.token) if job.person.role in roles])
    }
    return found or abort(403, f"Open your {roles[0]}'s link first. If it no longer works, ask your project manager.")


def own_address() -> str:
    """Of this request, without the host."""
    return iri_to_uri(request.script_root + request.full_path.removesuffix("?"))


def came_from() -> str | None:
    """The address of the page that the form or link was on, if it is one of ours."""
    address, referrer = request.form.get("_page", ""), request.referrer or ""
    if not address and referrer.startswith((request.host_url, services().settings.base_url + "/")):
        address = urlsplit(referrer)._replace(scheme="", netloc="").geturl()
    return address if re.fullmatch(r"/(?![/\\])[!-~]*", address) else None


def back(fallback: str = "/") -> ResponseReturnValue:
    """To the page that the form was on."""
    return redirect(came_from() or fallback, 303)


def asked_for(facets: Iterable[str]) -> dict[str, str]:
    return {facet: request.args[facet] for facet in facets if facet in request.args}


def page_number() -> int:
    return max(1, request.args.get("page", 1, type=int))
