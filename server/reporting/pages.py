"""The manager's report on a project or a trial, and the segments behind its figures."""

from datetime import UTC, datetime
from functools import cache
from typing import Any
from urllib.parse import urlencode

from flask import Blueprint, abort, g, render_template, request, url_for
from flask.typing import ResponseReturnValue
from markupsafe import Markup
from sqlmodel import Session, col, select

from reports.inputs.dates import date_range
from reports.inputs.frame import FACETS, FILTERS
from reports.productivity import MAX_YEARLY_WORDS, YEARLY_WORDS
from reports.productivity.html import describe, report_html, segments_html
from reports.productivity.sections import FACET_NAMES
from reports.productivity.summary import dateline
from server.core import web
from server.core.trial_web import trial_page
from server.core.web import asked_for, page_number
from server.reporting.builds import segments_behind, shown_report
from server.reporting.subjects import Subject
from server.reporting.tables import ReportSchedule, SavedReport
from server.store.tables import Project, Trial

blueprint = Blueprint("reports", __name__, template_folder="templates")


def _dates() -> dict[str, str]:
    return date_range(**asked_for(("since", "until")))


@web.project_page(blueprint, "/report")
def report(db: Session, project: Project) -> ResponseReturnValue:
    saved = select(SavedReport.id, SavedReport.name).where(SavedReport.project_id == project.id)
    return render_template(
        "report.html",
        **_findings(db, Subject(project.id), url_for(".segments", project_id=project.id)),
        schedule=db.get(ReportSchedule, project.id),
        saved=db.exec(saved.order_by(col(SavedReport.id).desc())).all(),
    )


@web.project_page(blueprint, "/report/segments")
def segments(db: Session, project: Project) -> ResponseReturnValue:
    return _segments(db, Subject(project.id), "project.html", url_for(".report", project_id=project.id))


@trial_page(blueprint, "/report")
def trial_report(db: Session, trial: Trial) -> ResponseReturnValue:
    segments_url = url_for(".trial_segments", trial_id=trial.id)
    return render_template("trial_report.html", **_findings(db, _whole(db, trial), segments_url))


@trial_page(blueprint, "/report/segments")
def trial_segments(db: Session, trial: Trial) -> ResponseReturnValue:
    return _segments(db, _whole(db, trial), "trial.html", url_for(".trial_report", trial_id=trial.id))


def _whole(db: Session, trial: Trial) -> Subject:
    if "project" not in g:
        abort(404, "This trial's projects have been deleted, so it has no report.")
    return Subject.whole_trial(db, g.account, trial.id)


def _findings(db: Session, subject: Subject, segments_url: str) -> dict[str, Any]:
    """What findings.html shows."""
    filters = {facet: name for facet, name in asked_for(FILTERS).items() if name} | _dates()
    shown = shown_report(web.services().store, db, subject, filters)
    pairs, others = (shown.value.pairs, shown.value.choices) if shown.value else (None, {})
    choices = {facet: {name, *others.get(facet, ())} for facet, name in filters.items()}
    for pair in pairs or []:
        for facet in FILTERS & pair.breakdowns.keys():
            choices.setdefault(facet, set()).update(group.name for group in pair.breakdowns[facet])
    download = {"project_name" if facet == "project" else facet: name for facet, name in filters.items()}
    yearly_words = min(max(1, request.args.get("yearly_words", YEARLY_WORDS, type=int)), MAX_YEARLY_WORDS)
    download["yearly_words"] = str(yearly_words)
    toolbar = render_template(
        "report_toolbar.html",
        filters=filters,
        yearly_words=yearly_words,
        download=download | ({"whole_trial": "true"} if subject.readable else {}),
        choices={facet: sorted(filter(None, choices[facet])) for facet in FILTERS if facet in choices},
        names=FACET_NAMES,
    )
    query = cache(urlencode)  # the figures of a row share their link
    body = pairs is not None and report_html(
        pairs,
        yearly_words,
        lambda selection: f"{segments_url}?{query(tuple({**filters, **selection}.items()))}",
        toolbar=Markup(toolbar),
    )
    return {"body": body, "only": describe(filters), "shown": shown, "dateline": dateline(datetime.now(UTC).date())}


def _segments(db: Session, subject: Subject, layout: str, report_url: str) -> ResponseReturnValue:
    selection, page = asked_for(FACETS) | _dates(), page_number()
    shown = segments_behind(web.services().store, db, subject, selection, page)
    return render_template(
        "report_segments.html",
        layout=layout,
        report_url=report_url,
        which=describe(selection),
        shown=shown,
        body=shown.value and segments_html(shown.value.segments),
        paging=shown.value and shown.value.paging,
    )
