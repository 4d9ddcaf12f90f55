"""The manager's view of the TMS: its notices, its links and its rates."""

from flask import Blueprint, g, render_template, request
from flask.typing import ResponseReturnValue
from sqlmodel import Session

from server.core import forms, web
from server.core.actions import all_actions
from server.store.columns import now_ms
from server.store.tables import Project
from server.tms import snapshots
from server.tms.tables import TmsConnection

blueprint = Blueprint("tms", __name__, template_folder="templates")


@web.project_page(blueprint, "/tms")
def connection(db: Session, project: Project) -> ResponseReturnValue:
    if (stored := db.get(TmsConnection, project.id)) is None:
        return render_template("tms.html", status=None)
    directory = snapshots.visible_to(db, g.account, project, stored)
    return render_template(
        "tms.html",
        status=snapshots.status_for(db, g.account, project, stored),
        minutes_ago=(now_ms() - stored.read_at) // 60_000,
        tasks={id_: task.label for id_, task in directory.tasks.items()},
        members={id_: member.label for id_, member in directory.members.items()},
        rates=[
            rate for rate in snapshots.rates_for(db, project) if not rate.member or rate.member in directory.members
        ],
        # A list of every file beside every file would be huge, so one row at a time is open.
        changing=(request.args.get("kind"), request.args.get("name")),
    )


@web.project_page(blueprint, "/tms", method="POST")
def connect(db: Session, project: Project) -> ResponseReturnValue:
    """Turn the form's fields into the spec that the action takes."""
    db.close()  # or the view would last as long as the TMS takes
    kind, more = (request.form.get(name, "").strip() for name in ("kind", "more"))
    settings = [f"{name}={value}" for name in ("url", "project") if (value := request.form.get(name, "").strip())]
    spec = ",".join(filter(None, (kind, *settings, more)))
    forms.tell(forms.perform(all_actions()["connect-tms"], project.id, {"spec": spec}))
    return web.back()
