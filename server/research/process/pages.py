"""The manager's pages on where the time goes."""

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
from server.research.process.sessions import TIMED, TIMED_IN_ARM, sessions_of
from server.store.tables import Draw, File, Project, Segment

blueprint = Blueprint(
    "process", __name__, template_folder="templates", static_folder="static", static_url_path="/static/process"
)
MOST_SEGMENTS = 2000
"""The page is built on request, so it takes only the latest. The tables take all."""
_SLOWEST = 10
_NEIGHBOURS = 1000
_OPEN_SECTIONS = ("activities", "against_no_mt", "words")


@web.project_page(blueprint, "/process")
def overview(db: Session, project: Project) -> ResponseReturnValue:
    latest = select(Segment.id).where(Segment.project_id == project.id, TIMED_IN_ARM)
    latest = latest.order_by(col(Segment.began_at).desc(), col(Segment.id)).limit(MOST_SEGMENTS)
    ids = db.exec(latest).all()
    study = Study(sessions_of(db, project, col(Segment.id).in_(ids)))
    details = [passage.detail for passage in study.logs if passage.detail > Detail.NONE]
    if not details:
        return render_template("process.html", segments=0)
    keyed, installed = Detail.KEYSTROKES in details, extra.installed()
    fitted = installed and "effects" in request.args
    sections = findings.sections(study) + (findings.state_sections(study) if installed else [])
    effects = findings.effect_sections(study) if fitted else []
    tables = [section.table._replace(folded=section.name not in _OPEN_SECTIONS) for section in sections]
    tables = sorted(tables, key=lambda table: table.folded) + [section.table for section in effects]
    return render_template(
        "process.html",
        segments=len(details),
        sampled=len(ids) == MOST_SEGMENTS,
        keyed=keyed,
        notices=notices(study) if keyed else [],
        tables=map(table_html, tables),
        missing="" if installed else extra.MISSING,
        fitted=fitted,
        effects=effects,
        slowest=summaries.slowest_passages(study, _SLOWEST),
        files=db.exec(select(File.name).where(File.project_id == project.id).order_by(col(File.id))).all(),
    )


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
