"""The list of projects, and one project's files, people and settings."""

from flask import Blueprint, render_template
from flask.typing import ResponseReturnValue
from sqlmodel import Session, col, select

from server.core import access, web
from server.engines.outputs import engines_of
from server.engines.usage import notices
from server.files.progress import progress_of
from server.race.state import race_of
from server.store.tables import Link, Person, Project
from server.tms.tables import TmsConnection

blueprint = Blueprint("projects", __name__, template_folder="templates")


@blueprint.get("/")
def index() -> ResponseReturnValue:
    with web.services().store.read() as db:
        return render_template("projects.html", projects=access.projects_of(db, web.manager(db)))


@web.project_page(blueprint, "")
def overview(db: Session, project: Project) -> ResponseReturnValue:
    invited = select(Person).where(Person.project_id == project.id, Person.role != "manager")
    return render_template(
        "overview.html",
        shares=progress_of(db, project),
        people=db.exec(invited.order_by(col(Person.id))).all(),
        linked=set(db.exec(select(Link.person_id).join(Person).where(Person.project_id == project.id))),
        engines=engines_of(db, project.trial),
        engine_notices=notices(web.services(), db, project),
        tms=db.get(TmsConnection, project.id),
        standing=race_of(db, project.trial).standing(),
    )


@web.project_page(blueprint, "/settings")
def settings(db: Session, project: Project) -> ResponseReturnValue:
    race = race_of(db, project.trial)
    standing = race.standing()
    suggested = "" if standing.verdict == "mt_does_not_pay" else standing.recommended
    return render_template(
        "settings.html", engines=engines_of(db, project.trial), race=race.settings, suggested=suggested
    )
