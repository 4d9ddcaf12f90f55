"""The page on which notices are set up."""

from flask import Blueprint, render_template
from flask.typing import ResponseReturnValue
from sqlmodel import select

from server.core import web
from server.core.actions import Scope
from server.notices import sending
from server.notices.actions import notices
from server.notices.topics import LABELS
from server.store.tables import Account

blueprint = Blueprint("notices", __name__, template_folder="templates")


@blueprint.app_template_global()
def can_mail() -> bool:
    with web.services().store.read() as db:
        return bool(sending.mail_server(db))


@blueprint.get("/notices")
def index() -> ResponseReturnValue:
    with web.services().store.read() as db:
        found = notices(Scope(web.services(), web.manager(db), shared=db))
        managers = db.exec(select(Account.name).order_by(Account.name)).all()
        return render_template("notices.html", notices=found, labels=LABELS, managers=managers)
