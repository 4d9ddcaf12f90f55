"""What pages share: the services, and who is asking."""

from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any

from flask import Blueprint, abort, current_app, g, redirect, request, session, url_for
from flask.typing import ResponseReturnValue
from sqlmodel import Session

from server.core import access
from server.core.services import Services
from server.store.tables import Account, Person, Project

_View = Callable[..., ResponseReturnValue]
PROJECT_PATH = "/projects/<int(max=2147483647):project_id>"


def services() -> Services:
    found: Services = current_app.extensions["tryandsee"]
    return found


def holder(db: Session, role: str) -> Person | Account | None:
    """A browser can hold one link of each role. Each is checked anew, so revoking takes effect at once."""
    return access.holder_of(db, session[role]) if role in session else None


def manager(db: Session) -> Account:
    account = holder(db, "manager")
    if not isinstance(account, Account):
        abort(redirect(url_for("entry.sign_in")))
    g.account = account
    return account


def project_page(blueprint: Blueprint, path: str) -> Callable[[_View], _View]:
    """A manager's page under the project's path. The view gets a reading session and the project."""

    def register(view: _View) -> _View:
        @blueprint.get(PROJECT_PATH + path)
        @wraps(view)
        def checked(project_id: int, **values: Any) -> ResponseReturnValue:
            with services().store.read() as db:
                g.project = access.managed_project(db, manager(db), project_id)
                if g.project is None:
                    abort(404, "There is no such project, or it is not yours.")
                return view(db, g.project, **values)

        return checked

    return register


def person_page(blueprint: Blueprint, path: str, role: str, *, method: str = "GET") -> Callable[[_View], _View]:
    """A page for a translator, reviewer or vendor. The view gets the person and the project, and opens the store."""

    def register(view: _View) -> _View:
        @blueprint.route(path, methods=[method])
        @wraps(view)
        def checked(**values: Any) -> ResponseReturnValue:
            with services().store.read() as db:
                person = holder(db, role)
                if not isinstance(person, Person):
                    abort(403, f"Open your {role}'s link first. If it no longer works, ask your project manager.")
                project = db.get_one(Project, person.project_id)
            g.person, g.own_project = person, project
            return view(person, project, **values)

        return checked

    return register


def back(fallback: str = "/") -> ResponseReturnValue:
    """To the page that the form was on."""
    referrer = request.referrer or ""
    ours = referrer.startswith((request.host_url, services().settings.base_url + "/"))
    return redirect(referrer if ours else fallback, 303)


def asked_for(facets: Iterable[str]) -> dict[str, str]:
    return {facet: request.args[facet] for facet in facets if facet in request.args}


def page_number() -> int:
    return max(1, request.args.get("page", 1, type=int))
