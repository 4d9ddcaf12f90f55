"""The manager's actions from the pages' forms and download links.

Every form acts once however often it is sent, asks first if its action says so, and comes back filled in if refused.
"""

import secrets
from collections.abc import Mapping
from functools import partial
from typing import Any

from flask import Blueprint, Response, current_app, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import Forbidden
from werkzeug.test import EnvironBuilder

from cat_plugin import wire
from postedit.errors import InputError
from postedit.files import UserFile
from server.core import web
from server.core.actions import Action, Done, FileWithWarning, Question
from server.core.api import form_fields, requested_action
from server.core.refilling import BOOKKEEPING, Sent, refilled
from server.core.submissions import Submissions
from server.store.tables import Project

blueprint = Blueprint("forms", __name__)
blueprint.record_once(lambda state: state.app.extensions.update(submissions=Submissions()))
blueprint.add_app_template_global(partial(secrets.token_hex, 8), "form_token")
blueprint.add_app_template_global(web.own_address)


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
        web.manager(db)
    action = requested_action(name, project_id)
    result = perform(action, project_id, form_fields(action))
    if isinstance(result, Question):
        fields = [field for field in request.form.items(multi=True) if field[0] not in BOOKKEEPING]
        return render_template("question.html", question=result, fields=fields, origin=web.came_from() or "/")
    if isinstance(result, FileWithWarning):
        flash(result.warning, "warning")
    if isinstance(result, UserFile):
        return wire.download(result)
    if not isinstance(result, Done):
        return wire.reply(result)
    tell(result)
    if result.project is not None:
        page = "projects.languages" if len(result.projects) > 1 else "projects.files"
        return redirect(url_for(page, project_id=result.project), 303)
    with services.store.read() as db:
        deleted = project_id is not None and db.get(Project, project_id) is None
    return redirect(url_for("projects.index"), 303) if deleted or name == "delete-trial" else web.back()


def perform(action: Action, project_id: int | None, given: Mapping[str, Any]) -> Any:
    """Run an action for the signed-in manager, unless this same form has just had it run.

    Gives its `Question` instead, if it has one that the form does not answer.
    """
    services = web.services()
    with services.store.read() as db:
        account = web.manager(db)

    def act() -> Any:
        question = None if "_sure" in request.form else action.question(services, account, project_id, given)
        return question or action.run(services, account, project_id, given, on_page=True)

    if "_once" not in request.form:
        return act()
    fields = tuple((name, tuple(value) if isinstance(value, list) else value) for name, value in given.items())
    key = account.id, action.name, project_id, request.form["_once"], hash(fields)
    return current_app.extensions["submissions"].once(key, act)


def refused(error: InputError | Forbidden) -> ResponseReturnValue | None:
    """The page that the request came from, with the cause at its field. None if there is no such page."""
    if isinstance(error, Forbidden):
        return form_again(error.description or error.name, status=403)
    return form_again(error.on_page, error.field)


def form_again(message: str, field: str = "", category: str = "error", status: int = 400) -> Response | None:
    """The page that the request came from, as it is now, with its form as it was sent and this message in it."""
    if (address := web.came_from()) is None or request.environ.get("tryandsee.again"):
        return None
    asked = EnvironBuilder(
        address.removeprefix(request.script_root),
        request.root_url,
        headers=[("Cookie", request.headers.get("Cookie", ""))],
        environ_base={"tryandsee.again": True},
    )
    with current_app.app_context(), current_app.request_context(asked.get_environ()):
        page = current_app.full_dispatch_request()
    if page.status_code != 200 or page.is_streamed or b'id="messages"' not in page.data:
        return None
    uploads = {name: [file.filename for file in files if file.filename] for name, files in request.files.lists()}
    sent = Sent(address, request.script_root + request.path, request.values.to_dict(flat=False), uploads)
    printable = "".join(char for char in message if char >= " " or char == "\n")
    return Response(refilled(page.get_data(as_text=True), sent, printable, field, category), status)


@blueprint.after_app_request
def _lead_script_on(response: Response) -> Response:
    """A script that sent a form cannot read a redirect, and following it would use up the next page's messages."""
    if request.headers.get("X-Sent-By") == "script" and response.status_code in (302, 303):
        response.status_code = 204
    return response
