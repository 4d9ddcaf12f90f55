"""The manager's clients."""

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from server.clients.listing import summary_of
from server.clients.roster import clients_of
from server.core import web

blueprint = Blueprint("clients", __name__, template_folder="templates")


@blueprint.get("/clients")
def index() -> ResponseReturnValue:
    """Counting a memory takes a while, so one client is open at a time."""
    with web.services().store.read() as db:
        clients = clients_of(db, web.manager(db))
        asked = [client for client in clients if client.name == request.args.get("name")] or clients[:1]
        return render_template("clients.html", clients=clients, client=summary_of(db, asked[0]) if asked else None)
