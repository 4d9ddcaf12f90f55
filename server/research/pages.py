"""The list of research pages, and the one on metrics against time."""

from flask import Blueprint, render_template
from flask.typing import ResponseReturnValue
from sqlmodel import Session, col

from reports.output.html import table_html
from reports.research.appendix import research_appendix
from server.core import web
from server.core.prebuilt import Prebuilt, is_large
from server.observations import observations_of
from server.store.tables import Project, Segment

blueprint = Blueprint("research", __name__, template_folder="templates")


@web.project_page(blueprint, "/research")
def index(db: Session, project: Project) -> ResponseReturnValue:
    return render_template("research.html")


@web.project_page(blueprint, "/metrics")
def metrics(db: Session, project: Project) -> ResponseReturnValue:
    kept = Prebuilt(project.id, _metrics_tables)
    shown = kept.shown(web.services().store, db, large=is_large(db, project), state=project.trial.revision)
    return render_template("metrics.html", shown=shown)


def _metrics_tables(db: Session, project: Project) -> list[str]:
    appendix = research_appendix(observations_of(db, project, col(Segment.edit_distance).is_not(None)))
    return [str(table_html(table._replace(folded=False))) for table in appendix.tables] if appendix else []
