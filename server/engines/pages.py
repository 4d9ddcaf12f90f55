"""The engines' use, cost and failures."""

from flask import Blueprint, render_template
from flask.typing import ResponseReturnValue
from sqlmodel import Session

from broker.spec import options_by_kind
from server.core import web
from server.engines.usage import notices, use_of_engines
from server.store.tables import Project

blueprint = Blueprint("engines", __name__, template_folder="templates")


@web.project_page(blueprint, "/engines")
def use(db: Session, project: Project) -> ResponseReturnValue:
    return render_template(
        "engines.html",
        uses=use_of_engines(web.services(), db, project),
        notices=notices(web.services(), db, project),
        options=options_by_kind(),
    )
