"""The manager's report, and the segments behind its figures."""

from datetime import UTC, datetime

from flask import Blueprint, render_template, url_for
from flask.typing import ResponseReturnValue
from markupsafe import Markup
from sqlmodel import Session, col, select

from reports.inputs.dates import date_range
from reports.inputs.frame import FACETS
from reports.productivity.html import describe, report_html, segments_html
from reports.productivity.sections import FACET_NAMES
from server.core import web
from server.core.web import asked_for, page_number
from server.reporting.builds import PAGE_SEGMENTS, segments_behind, shown_report
from server.reporting.tables import ReportSchedule, SavedReport
from server.store.tables import Project

blueprint = Blueprint("reports", __name__, template_folder="templates")
_FILTERS = ("client", "domain", "job", "document", "translator", "reviewer")


def _dates() -> dict[str, str]:
    return date_range(**asked_for(("since", "until")))


@web.project_page(blueprint, "/report")
def report(db: Session, project: Project) -> ResponseReturnValue:
    filters = {facet: name for facet, name in asked_for(_FILTERS).items() if name} | _dates()
    pairs, built_at = shown_report(web.services().store, db, project, filters)
    choices = {facet: {name} for facet, name in filters.items()}
    for pair in pairs or []:
        choices |= {
            facet: {group.name for group in pair.breakdowns[facet]} for facet in _FILTERS & pair.breakdowns.keys()
        }
    toolbar = render_template(
        "report_toolbar.html",
        filters=filters,
        choices={facet: sorted(filter(None, choices[facet])) for facet in _FILTERS if facet in choices},
        names=FACET_NAMES,
    )
    body = pairs is not None and report_html(
        pairs,
        lambda selection: url_for(".segments", project_id=project.id, **{**filters, **selection}),  # type: ignore[arg-type]
        toolbar=Markup(toolbar),
    )
    saved = select(SavedReport.id, SavedReport.name).where(SavedReport.project_id == project.id)
    return render_template(
        "report.html",
        body=body,
        only=describe(filters),
        built_at=built_at and datetime.fromtimestamp(built_at / 1000, UTC),
        schedule=db.get(ReportSchedule, project.id),
        saved=db.exec(saved.order_by(col(SavedReport.id).desc())).all(),
    )


@web.project_page(blueprint, "/report/segments")
def segments(db: Session, project: Project) -> ResponseReturnValue:
    selection, page = asked_for(FACETS) | _dates(), page_number()
    found = segments_behind(web.services().store, db, project, selection, page)
    return render_template(
        "report_segments.html",
        which=describe(selection),
        body=found and segments_html(found[0]),
        paging=found and {"page": page, "size": PAGE_SEGMENTS, "total": found[1], "selection": selection},
    )
