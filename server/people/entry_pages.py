"""Coming in by link or password, and a manager's own account."""

from flask import Blueprint, abort, current_app, flash, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from sqlmodel import col, delete, select

from postedit.errors import InputError
from server.core import access, web
from server.store.tables import Account, Link

blueprint = Blueprint("entry", __name__, template_folder="templates")


@blueprint.route("/enter", methods=["GET", "POST"])
def enter() -> ResponseReturnValue:
    """The page's script posts the token from the link's fragment."""
    if request.method == "GET":
        return render_template("enter.html")
    token = request.form.get("token", "").strip().rpartition("#")[2]
    with web.services().store.read() as db:
        holder = access.holder_of(db, access.token_hash(token))
    if holder is None:
        abort(403, access.DEAD_LINK)
    role = "manager" if isinstance(holder, Account) else holder.role
    session[role] = access.token_hash(token)
    return redirect(
        f"/editor/#{token}"
        if role == "translator"
        else url_for(current_app.config["HOMES"].get(role, "projects.index")),
        303,
    )


@blueprint.route("/sign-in", methods=["GET", "POST"])
def sign_in() -> ResponseReturnValue:
    if request.method == "GET":
        return render_template("sign_in.html")
    token = access.sign_in(web.services().store, request.form["name"][:200], request.form["password"])
    if token is None:
        flash("The name or the password is wrong.", "error")
        return render_template("sign_in.html"), 403
    session["manager"] = access.token_hash(token)
    return redirect(url_for("projects.index"), 303)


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
    with web.services().store.write() as db:
        manager = web.manager(db)
        if request.form["password"] != request.form["again"]:
            raise InputError("The two passwords differ.")
        access.set_password(db, manager, request.form["password"])
        session["manager"] = access.token_hash(access.new_token(db, manager, signing_in=True))
    flash(f"Saved. You can now sign in as {manager.name}.", "success")
    return redirect(url_for(".account"), 303)
