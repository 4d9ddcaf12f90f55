"""Post-editese in a trial, and the survey that asks readers to find it."""

import secrets
from typing import Annotated, Any

from msgspec import Meta
from sqlmodel import col, delete, select

from postedit.errors import InputError
from postedit.files import UserFile
from reports.style import require_extra
from server.core import access
from server.core.actions import Done, Question, Scope, action
from server.research.style.tables import Survey, SurveyQuestion, SurveyText


@action(reads=True)
def posteditese(scope: Scope) -> list[Any]:
    """Show whether the post-edits differ in style from the translations without MT."""
    require_extra()
    from reports.style.posteditese import compare
    from server.observations import observations_of

    with scope.reading() as (db, project):
        return compare(observations_of(db, project))


def _replacing_link(scope: Scope, **_: Any) -> Question | None:
    with scope.reading() as (db, project):
        survey = db.get(Survey, project.id)
    if survey is None or survey.token_hash is None:
        return None
    return Question("Replace the survey’s link?", "The link that readers hold stops working.", "Replace link")


@action(asks=_replacing_link)
def open_survey(
    scope: Scope, *, questions: Annotated[int, Meta(ge=1, le=20, description="Pairs of texts for each reader.")] = 4
) -> Done:
    """Make the link to a blind survey, in which readers guess which texts were post-edited.

    Opening it again replaces the link. Its texts and answers stay.
    """
    from server.research.style.survey import choose_texts

    with scope.writing() as (db, project):
        survey = db.get(Survey, project.id) or Survey(project_id=project.id, questions=questions)
        if 2 * questions > (texts := choose_texts(db, project)):
            raise InputError(f"The survey has {texts} texts of each kind, which is enough for {texts // 2} questions.")
        token = secrets.token_hex(24)
        survey.token_hash, survey.questions = access.token_hash(token), questions
        db.add(survey)
    return Done(
        "Send this link to the readers. It is shown only now.",
        link=f"{scope.services.settings.base_url}/survey/enter#{token}",
        warning=f"Anyone who has the link can read {2 * texts} of the job’s translated segments.",
    )


@action()
def close_survey(scope: Scope) -> Done:
    """Make the survey's link stop working. The answers stay."""
    with scope.writing() as (db, project):
        if (survey := db.get(Survey, project.id)) is None:
            raise InputError("The project has no survey.")
        survey.token_hash = None
    return Done("The survey’s link no longer works.")


@action(asks=Question("Delete the survey?", "Its link, texts and answers go for good.", "Delete for good"))
def delete_survey(scope: Scope) -> Done:
    """Delete the survey with its link, texts and answers. The next one draws its texts afresh."""
    with scope.writing() as (db, project):
        for table in (SurveyQuestion, SurveyText, Survey):
            db.exec(delete(table).where(col(table.project_id) == project.id))
    return Done("The survey and its answers are deleted.")


@action(reads=True)
def survey_results(scope: Scope) -> Any:
    """Show how well the survey's readers guessed."""
    from server.research.style.survey import results

    with scope.reading() as (db, project):
        return results(db, project)


@action(reads=True)
def export_survey(scope: Scope) -> UserFile:
    """Download each guess, with its text and the reader's reason."""
    from reports.output.sheets import Sheet, xlsx_bytes
    from server.research.style.survey import answered

    with scope.reading() as (db, project):
        texts = {it.id: it for it in db.exec(select(SurveyText).where(SurveyText.project_id == project.id))}
        questions = answered(db, project)
        readers = {reader: number for number, reader in enumerate(dict.fromkeys(it.reader for it in questions), 1)}
        rows = [
            (readers[it.reader], it.number, texts[text].text, texts[text].post_edited, guess, it.reason)
            for it in questions
            for text, guess in ((it.left_id, it.left_guess), (it.right_id, it.right_guess))
        ]
        columns = "reader", "question", "text", "post_edited", "guessed_post_edited", "reason"
        return UserFile("survey.xlsx", xlsx_bytes([Sheet("Guesses", columns, rows)]))
