"""What the survey's readers see. It is the same for either kind of text, and no page ever gives the answers."""

from collections.abc import Iterator
from contextlib import contextmanager

from flask import Blueprint, abort, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from sqlmodel import Session, col, select, update

from postedit.errors import InputError
from server.core import access, web
from server.research.style.survey import new_reader, questions_of
from server.research.style.tables import Survey, SurveyQuestion, SurveyText
from server.store import lock_project
from server.store.tables import Project

MAX_REASON_CHARS = 1000
_HELD_SURVEYS = 3

blueprint = Blueprint("survey", __name__, template_folder="templates", url_prefix="/survey")


@blueprint.route("/enter", methods=["GET", "POST"])
def enter() -> ResponseReturnValue:
    """The page's script posts the token from the link's fragment. A browser that comes again is the same reader."""
    if request.method == "GET":
        return render_template("enter.html")
    hashed_token = access.token_hash(request.form.get("token", "").strip().rpartition("#")[2])
    with _writing(hashed_token) as (db, survey):
        held = dict(session.get("readers", ()))
        reader = next((known for known in held if questions_of(db, survey, known)), None) or new_reader(db, survey)
    held.pop(reader, None)
    session["readers"] = [(reader, hashed_token), *held.items()][:_HELD_SURVEYS]
    return redirect(url_for(".question", reader=reader), 303)


@blueprint.get("/")
def question() -> ResponseReturnValue:
    reader, hashed_token = _named_reader()
    with web.services().store.read() as db:
        survey = _opened_by(db, hashed_token)
        questions = questions_of(db, survey, reader)
        now = next((it for it in questions if it.left_guess is None), None)
        ids = {"left": now.left_id, "right": now.right_id} if now else {}
        return render_template(
            "survey_question.html",
            number=now and now.number,
            total=len(questions),
            texts={side: db.get_one(SurveyText, text).text for side, text in ids.items()},
            language=db.get_one(Project, survey.project_id).target_lang,
            most_chars=MAX_REASON_CHARS,
        )


@blueprint.post("/")
def answer() -> ResponseReturnValue:
    """The first answer to a question stands."""
    reader, hashed_token = _named_reader()
    with _writing(hashed_token) as (db, _):
        guesses = {
            f"{side}_guess": {"pe": True, "ht": False}.get(request.form.get(side, "")) for side in ("left", "right")
        }
        number, reason = request.form.get("number", 0, int), request.form.get("reason", "").replace("\0", "")
        if None in guesses.values() or not 0 < number < 2**15:
            raise InputError("Make a guess for each of the two texts.")
        which = col(SurveyQuestion.reader) == reader, col(SurveyQuestion.number) == number
        unanswered = update(SurveyQuestion).where(*which, col(SurveyQuestion.left_guess).is_(None))
        db.exec(unanswered.values(reason=reason.strip()[:MAX_REASON_CHARS], **guesses))
    return redirect(url_for(".question", reader=reader), 303)


def _named_reader() -> tuple[str, str]:
    """A browser is one reader in each survey, so the address says which. Without that, it is the last one entered."""
    held = dict(session.get("readers", ()))
    reader = request.args.get("reader") or next(iter(held), "")
    return reader, held.get(reader, "")


@contextmanager
def _writing(hashed_token: str) -> Iterator[tuple[Session, Survey]]:
    """With the project locked, as a manager may be replacing the survey."""
    store = web.services().store
    with store.read() as db:
        project_id = _opened_by(db, hashed_token).project_id
    with store.write() as db:
        lock_project(db, project_id)
        yield db, _opened_by(db, hashed_token)


def _opened_by(db: Session, hashed_token: str) -> Survey:
    """Checked on each request, so closing a survey takes effect at once."""
    if (survey := db.exec(select(Survey).where(Survey.token_hash == hashed_token)).first()) is None:
        abort(403, "This survey is closed, or the link is not complete. Ask whoever sent it to you.")
    return survey
