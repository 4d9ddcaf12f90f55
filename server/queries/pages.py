"""The page of translators' queries and terms."""

from flask import Blueprint, render_template
from flask.typing import ResponseReturnValue
from sqlmodel import Session

from server.core import web
from server.queries.listing import queries_of, terms_of
from server.store.tables import Project

blueprint = Blueprint("queries", __name__, template_folder="templates")


@web.project_page(blueprint, "/queries")
def queries(db: Session, project: Project) -> ResponseReturnValue:
    return render_template("queries.html", queries=queries_of(db, project), terms=terms_of(db, project))
