"""The list of projects, and one project's files, people and settings."""

from flask import Blueprint, g, render_template
from flask.typing import ResponseReturnValue
from sqlmodel import Session

from server.core import access, web
from server.engines.outputs import engines_of
from server.engines.usage import notices
from server.files.progress import progress_of
from server.people.team import team_of
from server.race.state import race_of
from server.store.tables import Project
from server.tms.tables import TmsConnection

blueprint = Blueprint("projects", __name__, template_folder="templates")


@blueprint.get("/")
def index() -> ResponseReturnValue:
    with web.services().store.read() as db:
        return render_template("projects.html", projects=access.projects_of(db, web.manager(db)))


@web.project_page(blueprint, "")
def overview(db: Session, project: Project) -> ResponseReturnValue:
    return render_template(
        "overview.html",
        shares=progress_of(db, project),
        team=team_of(db, g.account, project),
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
        "settings.html",
        managers=access.managers_of(db, project),
        engines=engines_of(db, project.trial),
        race=race.settings,
        suggested=suggested,
    )
