"""Checking and downloading the translation."""

from collections import Counter
from typing import Any

import polars as pl
from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue
from sqlmodel import Session, col, select

from postedit.formats.archives.archive import delivery_name
from server.core import web
from server.core.prebuilt import Shown
from server.delivery.checked import DISMISSED, checked_quickly
from server.delivery.checks import ANSWERED_QUERY, OPEN_QUERY, checklist, concerns_in
from server.files.archives import archive_names
from server.round_trips.return_events import COMMENT
from server.store.tables import File, Project

blueprint = Blueprint("delivery", __name__, template_folder="templates")
_MOST_LISTED = 300


@web.project_page(blueprint, "/delivery")
def check(db: Session, project: Project) -> ResponseReturnValue:
    checked = checked_quickly(web.services().store, db, project)
    return render_template(
        "delivery.html",
        archives=list(map(delivery_name, archive_names(db, project))),
        files=db.exec(select(File).filter_by(project_id=project.id, removed=False).order_by(col(File.id))).all(),
        shown=Shown(checked),
        **(_summary(db, checklist(db, project, checked)) if checked else {}),
    )


def _summary(db: Session, rows: pl.DataFrame) -> dict[str, Any]:
    problem, wanted = pl.col("problem"), request.args.get("problem")
    listed = rows.filter(problem == wanted if wanted else problem != "untranslated")
    # Nothing that the manager does settles a comment, so it stands beside "ready".
    to_check = rows.filter(~problem.is_in([DISMISSED, COMMENT]))
    places = to_check.select("file", "id", pl.when(pl.col("id").is_null()).then("source")).unique()
    return {
        "counts": _counted(rows, "problem"),
        "per_file": _counted(places, "file"),
        "comments": _counted(rows.filter(problem == COMMENT), "file"),
        "queries": (OPEN_QUERY, ANSWERED_QUERY),
        "listed": concerns_in(db, listed.head(_MOST_LISTED)),
        "unlisted": max(len(listed) - _MOST_LISTED, 0),
    }


def _counted(rows: pl.DataFrame, column: str) -> Counter[str]:
    return Counter(dict(rows.group_by(column, maintain_order=True).len().iter_rows()))
