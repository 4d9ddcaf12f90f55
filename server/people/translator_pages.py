"""A linguist's jobs, their own figures, and all that is stored about them. Engines are named only after the trial."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from flask import Blueprint, flash, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlmodel import Session, col, func, select

from cat_plugin import wire
from postedit.errors import InputError
from postedit.events import LEVELS
from postedit.files import UserFile
from postedit.linguists import Credential, LevelChoice
from reports.inputs.columns import observations_in
from reports.inputs.frame import Selection
from reports.output.html import table_html
from reports.pay.statements import statement_table
from reports.productivity.html import describe, figures_html, segments_html
from reports.productivity.personal import own_figures, own_tables
from server.core import levels, links, web
from server.core.pooling import kind_of
from server.core.prebuilt import Prebuilt, is_large
from server.core.web import asked_for, page_number
from server.observations import observed
from server.pay.statements import pay_state
from server.people import privacy
from server.people.own_work import OwnWork, own_facets, own_work
from server.reporting.facets import page_of
from server.store.tables import Person, Project, Segment, Trial

blueprint = Blueprint("own", __name__, template_folder="templates")
_POOLED_JOBS = 20
_BLIND_COLUMNS = (
    "document", "segment", "source", "mt", "target", "source_words", "raw_seconds", "active_seconds", "edit_distance",
    "discarded", "discard_seconds", "excluded",
)  # fmt: skip


@web.person_page(blueprint, "/jobs/", "translator", "reviewer")
def jobs(person: Person, project: Project) -> ResponseReturnValue:
    with web.services().store.read() as db:
        found = links.jobs_of(db, g.token)
        own = col(Segment.translator_id).in_([job.person.id for job in found]), ~col(Segment.locked)
        counts = select(Segment.translator_id, func.count().filter(col(Segment.confirmed)), func.count()).where(*own)
        progress = {id_: counted for id_, *counted in db.exec(counts.group_by(col(Segment.translator_id)))}
    return render_template("jobs.html", jobs=sorted(found, key=lambda job: job.person.finished), progress=progress)


@web.person_page(blueprint, "/me/", "translator")
def figures(person: Person, project: Project) -> ResponseReturnValue:
    with web.services().store.read() as db:
        like = _like_jobs(db, project)
        projects = {job.project.id: job.project for job in like} | {project.id: project}
        shown = Prebuilt(project.id, own_work, (person.id, [job.person.id for job in like]), wide=len(like) > 1).shown(
            web.services().store,
            db,
            large=is_large(db, *projects.values(), sums_only=True),
            state=[pay_state(db, db.get_one(Project, project.id)), [job.project.trial.revision for job in like]],
        )
        level = levels.level_of(db, person)
    return render_template(
        "own.html",
        shown=shown,
        **(_as_html(shown.value) if shown.value else {}),
        editor=f"/editor/#{Credential(g.token, person.key)}",
        like_jobs=len(like),
        level=level,
        ended=project.trial.ended,
        levels=LEVELS[: LEVELS.index(project.level) + 1],
    )


def _like_jobs(db: Session, project: Project) -> list[links.OpenJob]:
    """The link's latest jobs of this project's kind."""

    def kind(project: Project) -> object:
        return kind_of(project), project.trial.simulated

    translating = (job for job in links.jobs_of(db, g.token) if job.person.role == "translator")
    return [job for job in translating if kind(job.project) == kind(project)][:_POOLED_JOBS]


def _as_html(work: OwnWork) -> dict[str, object]:
    def link(selection: Selection) -> str:
        return url_for(".segments", **selection)  # type: ignore[arg-type]

    tables = [statement_table(work.pay.lines, "Your pay so far")] if work.pay.lines else []
    overall = [figure._replace(selection={}) for figure in own_figures(work.overall, None)]
    return {
        "figures": figures_html(own_figures(work.groups["pair"], work.pay.an_hour), link),
        "overall": figures_html(overall, link) if overall else "",
        "tables": [table_html(table, link) for table in tables + own_tables(work.groups)],
    }


@web.person_page(blueprint, "/me/level", "translator", method="POST")
def choose_level(person: Person, project: Project) -> ResponseReturnValue:
    level = next((level for level in LEVELS if level == request.form.get("level")), None)
    if level is None:
        raise InputError(f"Choose one of the levels: {', '.join(LEVELS)}.")
    with web.services().store.write() as db:
        levels.choose_level(db, person, LevelChoice(level))
    flash("Saved. It holds from now on, in all your jobs and tools.", "success")
    return redirect(url_for(".figures"), 303)


@web.person_page(blueprint, "/me/segments", "translator")
def segments(person: Person, project: Project) -> ResponseReturnValue:
    selection, page = asked_for(("arm", "document", "stage", "discard")), page_number()
    if selection.get("arm"):
        selection["arm"] = "*"  # or a guessed name would pick out its engine's segments
    with web.services().store.read() as db:
        large, revision = is_large(db, project, sums_only=True), db.get_one(Trial, project.trial_id).revision
        shown = Prebuilt(project.id, own_facets, (person.id,)).shown(
            web.services().store, db, large=large, state=revision
        )
        own = Segment.worker_id == person.id
        found = page_of(shown.value, selection, page, partial(observed, db, project, own)) if shown.value else None
    return render_template(
        "own_segments.html",
        shown=shown,
        which=describe(selection),
        body=found and segments_html(found.segments, name_engines=project.trial.ended),
        paging=found and found.paging,
    )


@web.person_page(blueprint, "/me/data.json", "translator", "reviewer")
def data(person: Person, project: Project) -> ResponseReturnValue:
    """Only the jobs that this link opens, as a manager may hold it."""
    with web.services().store.read() as db:
        others = [job for job in links.jobs_of(db, g.token) if job.person.id != person.id]
        stored = _stored_in(db, person, project)
        stored["other_jobs"] = [_stored_in(db, job.person, job.project) for job in others]
        return wire.download(UserFile("my-data.json", privacy.export_json(stored)))


def _stored_in(db: Session, person: Person, project: Project) -> dict[str, Any]:
    columns = (*_BLIND_COLUMNS, "engine") if project.trial.ended else _BLIND_COLUMNS

    def segments() -> Iterator[dict[str, Any]]:
        for part in observed(db, project, Segment.worker_id == person.id).iter_slices():
            yield from ({column: getattr(segment, column) for column in columns} for segment in observations_in(part))

    return {**privacy.data_of(db, person), "segments": segments()}
