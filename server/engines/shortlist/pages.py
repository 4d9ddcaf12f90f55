"""The shortlist's page: choosing a memory, the cost, the progress and the result."""

from flask import Blueprint, g, make_response, render_template
from flask.typing import ResponseReturnValue
from sqlmodel import Session

from reports.output.html import table_html
from reports.shortlist import rendering
from server.core import web
from server.core.steering import may_steer
from server.engines.shortlist.status import candidates, status_of
from server.race.state import race_of
from server.store.tables import Project

blueprint = Blueprint("shortlist", __name__, template_folder="templates")


@web.project_page(blueprint, "/shortlist")
def progress(db: Session, project: Project) -> ResponseReturnValue:
    status = status_of(db, project)
    page = render_template(
        "shortlist.html",
        status=status,
        engines=candidates(db, project),
        surviving=race_of(db, project.trial).surviving,
        steers=may_steer(db, g.account, project.trial),
        rendering=rendering,
        table_html=table_html,
    )
    return make_response(page, {"Refresh": "2"} if status.busy else {})
