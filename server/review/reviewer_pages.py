"""The reviewer's page."""

import re

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlmodel import Session, func, select

from postedit.errors import InputError
from postedit.events import MAX_TEXT_CHARS
from postedit.formats.characters import writable
from postedit.tags import TAG, coded, labelled, pairs_cross, tags_intact, without_tags
from reports.quality.reviews import CATEGORIES, SEVERITY_POINTS, Error
from server.core import web
from server.review.sample import Task, context_of, keep_review, task_of, waiting_for
from server.review.tables import StoredReview
from server.store import lock_project
from server.store.tables import Person, Project

blueprint = Blueprint(
    "review", __name__, template_folder="templates", static_folder="static", static_url_path="/static/review"
)
_SEGMENT_PATH = "/review/<int(max=2147483647):segment_id>"
_ERROR_ROWS = 10


@web.person_page(blueprint, "/review/", "reviewer")
def next_segment(person: Person, project: Project) -> ResponseReturnValue:
    with web.services().store.read() as db:
        if waiting := waiting_for(db, person):
            return redirect(url_for(".show", segment_id=waiting[0]), 303)
        return render_template("review_done.html", done=_done(db, person))


@web.person_page(blueprint, _SEGMENT_PATH, "reviewer")
def show(person: Person, project: Project, segment_id: int) -> ResponseReturnValue:
    with web.services().store.read() as db:
        task = _task(db, person, segment_id)
        earlier = db.get(StoredReview, (segment_id, person.id))
        if earlier is None or earlier.judged != task.text:
            return _page(db, person, task, labelled(task.text), "", [])
        text, verdict = labelled(earlier.corrected or task.text), "right" if earlier.acceptable else "wrong"
        return _page(db, person, task, text, verdict, earlier.errors or [])


@web.person_page(blueprint, _SEGMENT_PATH, "reviewer", method="POST")
def save(person: Person, project: Project, segment_id: int) -> ResponseReturnValue:
    form = request.form
    typed, verdict = form.get("text", ""), form.get("verdict", "")
    rows = [row for row in zip(form.getlist("category"), form.getlist("severity"), strict=False) if any(row)]
    with web.services().store.write() as db:
        lock_project(db, project.id)
        task = _task(db, person, segment_id, form.get("version", ""))
        try:
            if verdict not in ("right", "wrong"):
                raise InputError("Mark the translation right or wrong.")
            corrected, errors = _correction(typed, task) if task.sample.correct else task.text, _errors(rows)
        except InputError as mistake:
            flash(str(mistake), "error")  # on the same page, so that what was typed is not lost
            return _page(db, person, task, typed, verdict, rows[:_ERROR_ROWS]), 400
        keep_review(db, person, task, verdict == "right", corrected, errors)
    return redirect(url_for(".next_segment"), 303)


def _task(db: Session, person: Person, segment_id: int, version: str = "") -> Task:
    return task_of(db, person, segment_id, version) or abort(404, "This segment is not in your sample.")


def _done(db: Session, person: Person) -> int:
    return db.exec(select(func.count()).where(StoredReview.person_id == person.id)).one()


def _page(db: Session, person: Person, task: Task, text: str, verdict: str, errors: list[tuple[str, str]]) -> str:
    return render_template(
        "review.html",
        task=task,
        context=context_of(db, task.segment),
        text=text,
        verdict=verdict,
        errors=errors + [("", "")] * (_ERROR_ROWS - len(errors)),
        categories=CATEGORIES,
        severities=SEVERITY_POINTS,
        done=_done(db, person),
        waiting=len(waiting_for(db, person)),
    )


def _correction(typed: str, task: Task) -> str:
    """The coded text. A browser rewrites line ends, which is no correction."""
    typed, shown = (re.sub(r"\r\n?", "\n", writable(text)) for text in (typed, labelled(task.text)))
    if typed == shown:
        return task.text
    if len(typed) > MAX_TEXT_CHARS:
        raise InputError(f"A segment holds at most {MAX_TEXT_CHARS:,} characters.")
    text = typed.replace("\n", "\r\n") if "\r\n" in task.text else typed
    for tag in set(TAG.findall(task.segment.source + task.text)):
        text = text.replace(labelled(tag), tag)
    literal = task.segment.source + task.text
    if unknown := [tag for tag in TAG.findall(coded(text)) if tag not in text and labelled(tag) not in literal]:
        raise InputError(f"The source has no tag {labelled(unknown[0])}. Take it out.")
    if not without_tags(text).strip():
        raise InputError("The correction is empty. To leave the text as it is, reload the page.")
    broken = not tags_intact(task.segment.source, text) or pairs_cross(task.segment.source, text)
    if broken and TAG.findall(text) != TAG.findall(task.text):
        raise InputError(
            "Keep each of the source's tags, such as ⟦1⟧ and ⟦/1⟧, once, in order and with no pairs overlapping."
        )
    return text


def _errors(rows: list[tuple[str, str]]) -> list[Error]:
    if len(rows) > _ERROR_ROWS:
        raise InputError(f"Tag at most {_ERROR_ROWS} errors in a segment.")
    if any(category not in CATEGORIES or severity not in SEVERITY_POINTS for category, severity in rows):
        raise InputError("Give each error both a category and a severity.")
    return [Error(*row) for row in rows]
