"""A segment's history."""

from flask import Blueprint, g, render_template, request
from flask.typing import ResponseReturnValue
from sqlmodel import Session

from reports.output.differences import marked_differences
from server.core import web
from server.core.actions import all_actions
from server.store.tables import Project

blueprint = Blueprint("segments", __name__, template_folder="templates")


@web.project_page(blueprint, "/history")
def history(db: Session, project: Project) -> ResponseReturnValue:
    found = all_actions()["history"].run(web.services(), g.account, project.id, request.args.to_dict())
    return render_template("history.html", history=found, marked=marked_differences)
