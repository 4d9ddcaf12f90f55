"""The manager's actions from the pages' forms and download links."""

from flask import Blueprint, flash, redirect, url_for
from flask.typing import ResponseReturnValue

from cat_plugin import wire
from postedit.files import UserFile
from server.core import web
from server.core.actions import Done, FileWithWarning
from server.core.api import form_fields, requested_action
from server.store.tables import Project

blueprint = Blueprint("forms", __name__)


def tell(done: Done) -> None:
    """Show a reply on the next page."""
    for text, category in ((done.message, "success"), (done.link, "link"), (done.warning, "warning")):
        if text:
            flash(text[:1000], category)  # it travels in the cookie, which holds 4 kB


@blueprint.route("/do/<name>", methods=["GET", "POST"])
@blueprint.route(f"{web.PROJECT_PATH}/do/<name>", methods=["GET", "POST"])
def submit(name: str, project_id: int | None = None) -> ResponseReturnValue:
    services = web.services()
    with services.store.read() as db:
        account = web.manager(db)
    action = requested_action(name, project_id)
    result = action.run(services, account, project_id, form_fields(action))
    if isinstance(result, FileWithWarning):
        flash(result.warning, "warning")
    if isinstance(result, UserFile):
        return wire.download(result)
    if not isinstance(result, Done):
        return wire.reply(result)
    tell(result)
    if result.project is not None:
        page = "projects.languages" if len(result.projects) > 1 else "projects.overview"
        return redirect(url_for(page, project_id=result.project), 303)
    with services.store.read() as db:
        deleted = project_id is not None and db.get(Project, project_id) is None
    return redirect(url_for("projects.index"), 303) if deleted or name == "delete-trial" else web.back()
