"""Coming in by link or password, and a manager's own account."""

from flask import Blueprint, abort, current_app, flash, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from sqlmodel import col, delete, select

from postedit.errors import InputError
from postedit.linguists import Credential
from server.core import access, links, web
from server.store.tables import Account, Link

blueprint = Blueprint("entry", __name__, template_folder="templates")
_EDITOR_LEADS_TO = {"jobs": "own.jobs", "me": "own.figures", "tools": "tools.invitation"}


@blueprint.route("/enter", methods=["GET", "POST"])
def enter() -> ResponseReturnValue:
    """The page's script posts the token from the link's fragment."""
    if request.method == "GET":
        return render_template("enter.html")
    credential, store = Credential.parse(request.form.get("token", "")), web.services().store
    with store.read() as db:
        manager = access.link_holder(db, credential.token)
        if manager is None:
            jobs = [job for job in links.jobs_of(db, credential.token) if credential.job in ("", job.person.key)]
            if not jobs:
                abort(403, links.DEAD_LINK)
            web.hold_link(db, credential)
            return redirect(_first_page(credential.token, jobs), 303)
    return _signed_in(manager)


def _first_page(token: str, jobs: list[links.OpenJob]) -> str:
    person = jobs[0].person
    if asked_for := _EDITOR_LEADS_TO.get(request.args.get("page", "")):
        return url_for(asked_for, job=person.key)
    if len(jobs) > 1:
        return url_for("own.jobs", job=person.key)
    if person.role == "translator":
        return f"/editor/#{jobs[0].credential(token)}"
    return url_for(current_app.config["HOMES"][person.role], job=person.key)


def _signed_in(manager: Account) -> ResponseReturnValue:
    with web.services().store.write() as db:
        session["manager"] = access.new_sign_in(db, manager)
    return redirect(url_for("projects.index"), 303)


@blueprint.route("/sign-in", methods=["GET", "POST"])
def sign_in() -> ResponseReturnValue:
    if request.method == "GET":
        return render_template("sign_in.html")
    manager = access.check_password(web.services().store, request.form["name"][:200], request.form["password"])
    if manager is None:
        flash("The name or the password is wrong.", "error")
        return render_template("sign_in.html"), 403
    return _signed_in(manager)


@blueprint.post("/sign-out")
def sign_out() -> ResponseReturnValue:
    with web.services().store.write() as db:
        ours = col(Link.token_hash) == session.pop("manager", "")
        db.exec(delete(Link).where(ours, col(Link.expires_at).is_not(None)))
    return redirect(url_for(".sign_in"), 303)


@blueprint.get("/account")
def account() -> ResponseReturnValue:
    with web.services().store.read() as db:
        others = db.exec(select(Account).order_by(Account.name)).all() if web.manager(db).administrator else []
        return render_template("account.html", managers=others, shortest=access.MIN_PASSWORD_CHARS)


@blueprint.post("/account/password")
def change_password() -> ResponseReturnValue:
    store = web.services().store
    with store.read() as db:
        manager = web.manager(db)
    if request.form["password"] != request.form["again"]:
        raise InputError("The two passwords differ.")
    if manager.password_hash and not access.check_password(store, manager.name, request.form.get("old", "")):
        raise InputError("The present password is wrong. If it is lost, an administrator can make you a new link.")
    with store.write() as db:
        manager = web.manager(db)
        access.set_password(db, manager, request.form["password"])
        session["manager"] = access.new_sign_in(db, manager)
    flash(f"Saved. You can now sign in as {manager.name}.", "success")
    return redirect(url_for(".account"), 303)
