"""The manager's pages on where the time goes."""

from typing import Any

from flask import Blueprint, abort, render_template, request
from flask.typing import ResponseReturnValue
from sqlmodel import Session, col, select

from assist.conditions import shown_as
from reports.output.html import table_html
from reports.process import extra, findings, graphs, summaries
from reports.process.logs import Detail
from reports.process.notices import notices
from reports.process.replay import frames
from reports.process.study import Study
from server.core import web
from server.core.prebuilt import Prebuilt, is_large
from server.research.process.sessions import TIMED, TIMED_IN_ARM, sessions_of
from server.store.tables import Draw, File, Project, Segment

blueprint = Blueprint(
    "process", __name__, template_folder="templates", static_folder="static", static_url_path="/static/process"
)
MOST_SEGMENTS = 2000
"""The page takes only the latest. The tables take all."""
_SLOWEST = 10
_NEIGHBOURS = 1000
_OPEN_SECTIONS = ("activities", "against_no_mt", "words")


@web.project_page(blueprint, "/process")
def overview(db: Session, project: Project) -> ResponseReturnValue:
    kept = Prebuilt(project.id, _overview, (extra.installed(), "effects" in request.args))
    shown = kept.shown(web.services().store, db, large=is_large(db, project), state=project.trial.revision)
    files = db.exec(select(File.name).where(File.project_id == project.id).order_by(col(File.id))).all()
    return render_template("process.html", shown=shown, files=files, **(shown.value or {}))


def _overview(db: Session, project: Project, installed: bool, with_effects: bool) -> dict[str, Any]:
    """What process.html shows, in plain values."""
    latest = select(Segment.id).where(Segment.project_id == project.id, TIMED_IN_ARM)
    latest = latest.order_by(col(Segment.began_at).desc(), col(Segment.id)).limit(MOST_SEGMENTS)
    ids = db.exec(latest).all()
    study = Study(sessions_of(db, project, col(Segment.id).in_(ids)))
    details = [passage.detail for passage in study.logs if passage.detail > Detail.NONE]
    if not details:
        return {"segments": 0}
    keyed, fitted = Detail.KEYSTROKES in details, installed and with_effects
    sections = findings.sections(study) + (findings.state_sections(study) if installed else [])
    effects = findings.effect_sections(study) if fitted else []
    tables = [section.table._replace(folded=section.name not in _OPEN_SECTIONS) for section in sections]
    tables = sorted(tables, key=lambda table: table.folded) + [section.table for section in effects]
    return {
        "segments": len(details),
        "sampled": len(ids) == MOST_SEGMENTS,
        "keyed": keyed,
        "notices": notices(study) if keyed else [],
        "tables": [str(table_html(table)) for table in tables],
        "missing": "" if installed else extra.MISSING,
        "fitted": fitted,
        "effects": bool(effects),
        "slowest": summaries.slowest_passages(study, _SLOWEST),
    }


@web.project_page(blueprint, "/process/segment")
def segment(db: Session, project: Project) -> ResponseReturnValue:
    file = select(File.id).where(File.project_id == project.id, File.name == request.args.get("file", ""))
    position = min(2**30, max(0, request.args.get("segment", 0, type=int))) - 1
    sessions = sessions_of(db, project, col(Segment.file_id).in_(file), Segment.position == position, TIMED)
    if not sessions:
        abort(404, "There is no such segment, or no work on it was timed.")
    nearby = select(Segment.source, Segment.post_edit).where(
        col(Segment.file_id).in_(file),
        col(Segment.position).between(position - _NEIGHBOURS, position + _NEIGHBOURS),
        Segment.position != position,
        Segment.post_edit != "",
    )
    study, passage = Study(sessions, examples=db.exec(nearby).all()), sessions[0].passages[0]
    keyed = passage.detail is Detail.KEYSTROKES
    shown = select(Draw.condition).join(Segment, col(Segment.work_draw) == Draw.id)
    condition = db.exec(shown.where(col(Segment.file_id).in_(file), Segment.position == position)).first()
    return render_template(
        "process_segment.html",
        arm=shown_as(passage.engine, condition or "postedit"),
        work=sessions[0],
        passage=passage,
        rebuilt=study.passages["Rebuilt"][0],
        frames=frames(passage) if keyed else None,
        graphs=[graphs.activity_graph(passage), *([graphs.progression_graph(study, 0)] if keyed else [])],
    )
