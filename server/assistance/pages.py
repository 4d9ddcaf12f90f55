"""The routes of the translator's aids, and the manager's study of them."""

from flask import Blueprint, render_template
from flask.typing import ResponseReturnValue
from sqlmodel import Session

from assist.conditions import NAMES
from cat_plugin.editor.assistance import assistance_routes
from reports.output.html import table_html
from server.assistance.resources import ServerResources
from server.assistance.study import findings_of
from server.assistance.tables import Study
from server.core import web
from server.core.prebuilt import Prebuilt, is_large
from server.store.tables import Project

token_routes = assistance_routes(lambda token: ServerResources.for_token(web.services(), token))
blueprint = Blueprint("study", __name__, template_folder="templates")


@web.project_page(blueprint, "/assistance")
def findings(db: Session, project: Project) -> ResponseReturnValue:
    # The questionnaire's answers bring no new revision, so kept findings always have their date.
    large = db.get(Study, project.id) is not None and is_large(db, project)
    shown = Prebuilt(project.id, _findings_tables).shown(web.services().store, db, large=large)
    return render_template("assistance.html", names=NAMES, shown=shown)


def _findings_tables(db: Session, project: Project) -> list[str]:
    return [str(table_html(table)) for table in findings_of(db, project)]
