"""The translator's own figures, and all that is stored about them. Engines are named only after the trial."""

import msgspec
from flask import Blueprint, render_template, url_for
from flask.typing import ResponseReturnValue
from sqlmodel import func, select

from cat_plugin import wire
from postedit.files import UserFile
from reports.inputs import frame as frames
from reports.inputs.frame import Selection
from reports.output.html import table_html
from reports.pay.statements import pay_lines, statement_table
from reports.productivity.html import describe, figures_html, segments_html
from reports.productivity.personal import own_figures, own_tables
from server.core import web
from server.core.web import asked_for, page_number
from server.observations import observations_of
from server.pay.rates import confirmed_work, rates_of
from server.people import privacy
from server.reporting.builds import PAGE_SEGMENTS, page_of
from server.store.tables import Person, Project, Segment, StoredEvent

blueprint = Blueprint("own", __name__, template_folder="templates")
_BLIND_COLUMNS = (
    "document", "segment", "source", "mt", "target", "source_words", "raw_seconds", "active_seconds", "edit_distance",
    "discarded", "discard_seconds", "excluded",
)  # fmt: skip


@web.person_page(blueprint, "/me/", "translator")
def figures(person: Person, project: Project) -> ResponseReturnValue:
    with web.services().store.read() as db:
        work, rates = confirmed_work(db, project, Segment.worker_id == person.id), rates_of(db, project)
        events = db.exec(select(func.count()).where(StoredEvent.person_id == person.id)).one()

    def link(selection: Selection) -> str:
        return url_for(".segments", **selection)  # type: ignore[arg-type]

    tables = own_tables(work)
    if rates.of(person.name) and (lines := pay_lines(work, rates)):
        tables.insert(0, statement_table(lines, "Your pay so far"))
    return render_template(
        "own.html",
        rate=rates.in_words(person.name),
        confirmed=len(work),
        figures=figures_html(own_figures(work, rates), link),
        tables=[table_html(table, link) for table in tables],
        events=events,
    )


@web.person_page(blueprint, "/me/segments", "translator")
def segments(person: Person, project: Project) -> ResponseReturnValue:
    selection, page = asked_for(("arm", "document", "stage", "discard")), page_number()
    if selection.get("arm"):
        selection["arm"] = "*"  # or a guessed name would pick out its engine's segments
    with web.services().store.read() as db:
        work = frames.frame_of(observations_of(db, project, Segment.worker_id == person.id))
    rows, total = page_of(frames.select(work, selection), page)
    return render_template(
        "own_segments.html",
        which=describe(selection),
        body=segments_html(rows, name_engines=project.ended_at is not None),
        paging={"page": page, "size": PAGE_SEGMENTS, "total": total, "selection": selection},
    )


@web.person_page(blueprint, "/me/data.json", "translator")
def data(person: Person, project: Project) -> ResponseReturnValue:
    columns = (*_BLIND_COLUMNS, "engine") if project.ended_at else _BLIND_COLUMNS
    with web.services().store.read() as db:
        work = observations_of(db, project, Segment.worker_id == person.id)
        stored = privacy.data_of(db, person)
    stored["segments"] = [{column: getattr(segment, column) for column in columns} for segment in work]
    return wire.download(UserFile("my-data.json", msgspec.json.format(msgspec.json.encode(stored))))
