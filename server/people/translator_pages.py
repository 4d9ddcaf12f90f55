"""A linguist's jobs, their own figures, and all that is stored about them. Engines are named only after the trial."""

from typing import Any

import msgspec
from flask import Blueprint, flash, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlmodel import Session, col, func, select

from cat_plugin import wire
from postedit.errors import InputError
from postedit.events import LEVELS
from postedit.files import UserFile
from postedit.linguists import Credential, LevelChoice
from postedit.observations import Observation
from reports.inputs import frame as frames
from reports.inputs.frame import Selection
from reports.output.html import table_html
from reports.productivity.html import describe, figures_html, segments_html
from reports.productivity.personal import own_figures, own_tables
from reports.productivity.sections import Figure
from server.core import levels, links, web
from server.core.pooling import kind_of, spelt_as
from server.core.web import asked_for, page_number
from server.observations import observations_of
from server.pay.statements import own_pay
from server.people import privacy
from server.reporting.builds import PAGE_SEGMENTS, page_of
from server.store.tables import Person, Project, Segment, StoredEvent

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
        work = frames.frame_of(_confirmed_work(db, person, project))
        like_jobs, overall = _overall_figures(db, project)
        pay = own_pay(db, project, person)
        events = db.exec(select(func.count()).where(StoredEvent.person_id == person.id)).one()
        level = levels.level_of(db, person)

    def link(selection: Selection) -> str:
        return url_for(".segments", **selection)  # type: ignore[arg-type]

    tables = [pay.table, *own_tables(work)] if pay.table else own_tables(work)
    return render_template(
        "own.html",
        rate=pay.rate,
        confirmed=pay.confirmed,
        words=pay.words,
        active_minutes=round(pay.active_ms / 60_000),
        editor=f"/editor/#{Credential(g.token, person.key)}",
        measured=len(work),
        figures=figures_html(own_figures(work, pay.an_hour), link),
        like_jobs=like_jobs,
        overall=figures_html(overall, link) if overall else "",
        tables=[table_html(table, link) for table in tables],
        events=events,
        level=level,
        ended=project.trial.ended,
        levels=LEVELS[: LEVELS.index(project.level) + 1],
    )


def _confirmed_work(db: Session, person: Person, project: Project) -> list[Observation]:
    return observations_of(db, project, col(Segment.confirmed), Segment.worker_id == person.id)


def _overall_figures(db: Session, project: Project) -> tuple[int, list[Figure]]:
    """How many of the link's latest jobs are of this project's kind, and the figures over them if they are several."""

    def kind(project: Project) -> object:
        return kind_of(project), project.trial.simulated

    translating = (job for job in links.jobs_of(db, g.token) if job.person.role == "translator")
    like = [job for job in translating if kind(job.project) == kind(project)][:_POOLED_JOBS]
    if len(like) < 2:
        return len(like), []
    # Jobs may share their own and their files' names, and a person or a language may go by another name in each.
    work = [
        spelt_as(project, seen)._replace(document=f"{job.project.id}/{seen.document}", translator="")
        for job in like
        for seen in _confirmed_work(db, job.person, job.project)
    ]
    return len(like), [figure._replace(selection={}) for figure in own_figures(frames.frame_of(work), None)]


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
        work = frames.frame_of(observations_of(db, project, Segment.worker_id == person.id))
    rows, total = page_of(frames.select(work, selection), page)
    return render_template(
        "own_segments.html",
        which=describe(selection),
        body=segments_html(rows, name_engines=project.trial.ended),
        paging={"page": page, "size": PAGE_SEGMENTS, "total": total, "selection": selection},
    )


@web.person_page(blueprint, "/me/data.json", "translator", "reviewer")
def data(person: Person, project: Project) -> ResponseReturnValue:
    """Only the jobs that this link opens, as a manager may hold it."""
    with web.services().store.read() as db:
        stored, jobs = _stored_in(db, person, project), links.jobs_of(db, g.token)
        stored["other_jobs"] = [_stored_in(db, job.person, job.project) for job in jobs if job.person.id != person.id]
    return wire.download(UserFile("my-data.json", msgspec.json.format(msgspec.json.encode(stored))))


def _stored_in(db: Session, person: Person, project: Project) -> dict[str, Any]:
    columns = (*_BLIND_COLUMNS, "engine") if project.trial.ended else _BLIND_COLUMNS
    work = observations_of(db, project, Segment.worker_id == person.id)
    segments = [{column: getattr(segment, column) for column in columns} for segment in work]
    return {**privacy.data_of(db, person), "segments": segments}
