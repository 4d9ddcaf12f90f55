"""The manager's actions over HTTP, for programs."""

from typing import Any

from flask import Response, request
from werkzeug.exceptions import MethodNotAllowed, NotFound, Unauthorized

from cat_plugin import wire
from postedit.files import UserFile
from postedit.protocol import PREFIX
from postedit.zips import Allowance
from server.core import access
from server.core.actions import Action, all_actions
from server.core.refilling import BOOKKEEPING
from server.core.uploads import read_uploads
from server.core.web import PROJECT_PATH, services
from server.store.tables import Account

blueprint = wire.json_routes("manage", f"{PREFIX}/manage")


@blueprint.route("/<name>", methods=["GET", "POST"])
@blueprint.route(f"{PROJECT_PATH}/<name>", methods=["GET", "POST"])
def call(name: str, project_id: int | None = None) -> Response:
    account = calling_manager()
    action = requested_action(name, project_id)
    given = wire.body(dict[str, Any]) if request.is_json else form_fields(action)
    result = action.run(services(), account, project_id, given)
    return wire.download(result) if isinstance(result, UserFile) else wire.reply(result)


def calling_manager() -> Account:
    with services().store.read() as db:
        account = access.link_holder(db, wire.bearer_token())
    if account is None:
        raise Unauthorized("This token is not a manager's, or has been revoked.")
    return account


def requested_action(name: str, project_id: int | None) -> Action:
    action = all_actions().get(name)
    if action is None or action.on_project != (project_id is not None):
        raise NotFound("There is no such action at this address.")
    if not action.reads and request.method != "POST":
        raise MethodNotAllowed(["POST"], "This action changes something, so it needs POST.")
    return action


def form_fields(action: Action) -> dict[str, Any]:
    """The query's or form's values and uploads."""
    lists = {field.name for field in action.fields if field.is_list}
    given: dict[str, list[Any]] = {name: values for name, values in request.values.lists() if name not in BOOKKEEPING}
    allowance = Allowance()
    given |= {name: read_uploads(uploads, allowance) for name, uploads in request.files.lists()}
    return {name: values if name in lists else values[-1] for name, values in given.items() if values}
