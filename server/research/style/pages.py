"""The manager's pages on post-editese and on the readers' survey."""

import threading

from flask import Blueprint, current_app, render_template
from flask.typing import ResponseReturnValue
from sqlmodel import Session

from reports.output.html import table_html
from reports.style import MISSING_EXTRA, has_extra
from reports.style.appendix import guessing_tables, posteditese_appendix
from server.core import web
from server.core.prebuilt import Prebuilt, Shown, is_large
from server.observations import observations_of
from server.research.style.survey import results
from server.research.style.tables import Survey
from server.store.tables import Project

blueprint = Blueprint("style", __name__, template_folder="templates")

_tagging = threading.Lock()
"""Tagging takes seconds of a whole core, so reloading the page waits for the first result instead of repeating it."""


@web.project_page(blueprint, "/posteditese")
def posteditese(db: Session, project: Project) -> ResponseReturnValue:
    if is_large(db, project):
        kept = Prebuilt(project.id, _posteditese_tables)
        shown = kept.shown(web.services().store, db, large=True, state=(project.trial.revision, has_extra()))
    else:
        with _tagging:
            state, shown = current_app.extensions.get("posteditese", (None, None))
            if state != (project.id, project.trial.revision):
                shown = Shown(_posteditese_tables(db, project))
                current_app.extensions["posteditese"] = (project.id, project.trial.revision), shown
    return render_template("posteditese.html", shown=shown, missing="" if has_extra() else MISSING_EXTRA)


def _posteditese_tables(db: Session, project: Project) -> list[str]:
    appendix = posteditese_appendix(observations_of(db, project))
    return [str(table_html(table)) for table in appendix.tables] if appendix else []


@web.project_page(blueprint, "/survey")
def survey(db: Session, project: Project) -> ResponseReturnValue:
    found = results(db, project)
    tables = list(map(table_html, guessing_tables(found))) if found.guesses else []
    return render_template("survey.html", survey=db.get(Survey, project.id), tables=tables)
