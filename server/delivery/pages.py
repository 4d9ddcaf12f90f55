"""Checking and downloading the translation."""

from collections import Counter

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue
from sqlmodel import Session, col, select

from postedit.formats.archives.archive import delivery_name
from server.core import web
from server.delivery.checks import ANSWERED_QUERY, DISMISSED, OPEN_QUERY, concerns_of
from server.files.archives import archive_names
from server.round_trips.return_events import COMMENT
from server.store.tables import File, Project

blueprint = Blueprint("delivery", __name__, template_folder="templates")
_MOST_LISTED = 300


@web.project_page(blueprint, "/delivery")
def check(db: Session, project: Project) -> ResponseReturnValue:
    concerns = concerns_of(db, project)
    problem = request.args.get("problem")
    listed = [c for c in concerns if (c.problem == problem if problem else c.problem != "untranslated")]
    # Nothing that the manager does settles a comment, so it stands beside "ready".
    to_check = {(c.file, c.segment or c.source) for c in concerns if c.problem not in (DISMISSED, COMMENT)}
    return render_template(
        "delivery.html",
        archives=list(map(delivery_name, archive_names(db, project))),
        files=db.exec(select(File).filter_by(project_id=project.id, removed=False).order_by(col(File.id))).all(),
        counts=Counter(concern.problem for concern in concerns),
        per_file=Counter(file for file, _ in to_check),
        comments=Counter(concern.file for concern in concerns if concern.problem == COMMENT),
        queries=(OPEN_QUERY, ANSWERED_QUERY),
        listed=listed[:_MOST_LISTED],
        unlisted=len(listed[_MOST_LISTED:]),
    )
