"""The readers' survey: its texts, each reader's questions, and the answers."""

import random
import secrets

import numpy as np
from sqlmodel import Session, col, distinct, func, select
from werkzeug.exceptions import TooManyRequests

from postedit.errors import InputError
from reports.style import guessing
from server.observations import observations_of
from server.research.style.tables import Survey, SurveyQuestion, SurveyText
from server.store.tables import Project

MOST_READERS = 2000
"""Anyone with the link can begin, so this bounds what they can make the server store."""


def choose_texts(db: Session, project: Project) -> int:
    """Unless that was done before. Gives how many there are of each kind."""
    if not _kinds(db, project.id):
        texts = guessing.survey_texts(observations_of(db, project), np.random.default_rng())
        if len(texts) < 2 * guessing.MIN_TEXTS:
            raise InputError(
                f"A survey needs {guessing.MIN_TEXTS} confirmed segments of {guessing.MIN_WORDS} words or more "
                f"with MT, and as many without. There are {len(texts) // 2} such pairs."
            )
        db.add_all(SurveyText(project_id=project.id, text=text, post_edited=kind) for text, kind in texts)
        db.flush()
    return len(_kinds(db, project.id)) // 2


def new_reader(db: Session, survey: Survey) -> str:
    """Draws all of the reader's questions, so that reloading a page changes nothing."""
    readers = select(func.count(distinct(SurveyQuestion.reader))).where(SurveyQuestion.project_id == survey.project_id)
    if db.exec(readers).one() >= MOST_READERS:
        raise TooManyRequests("This survey has all the readers that it can take. Thank you all the same.")
    reader = secrets.token_hex(16)
    pairs = guessing.draw_questions(_kinds(db, survey.project_id), survey.questions, random.SystemRandom())
    db.add_all(
        SurveyQuestion(reader=reader, number=number, project_id=survey.project_id, left_id=left, right_id=right)
        for number, (left, right) in enumerate(pairs, 1)
    )
    return reader


def questions_of(db: Session, survey: Survey, reader: str) -> list[SurveyQuestion]:
    own = SurveyQuestion.project_id == survey.project_id, SurveyQuestion.reader == reader
    return list(db.exec(select(SurveyQuestion).where(*own).order_by(col(SurveyQuestion.number))))


def answered(db: Session, project: Project) -> list[SurveyQuestion]:
    done = SurveyQuestion.project_id == project.id, col(SurveyQuestion.left_guess).is_not(None)
    return list(
        db.exec(select(SurveyQuestion).where(*done).order_by(SurveyQuestion.reader, col(SurveyQuestion.number)))
    )


def results(db: Session, project: Project) -> guessing.Guessing:
    kinds = _kinds(db, project.id)

    def guess(text: int, guessed: bool | None) -> guessing.Guess:
        return guessing.Guess(text, kinds[text], bool(guessed))

    return guessing.tally(
        [
            guessing.Answer(it.reader, guess(it.left_id, it.left_guess), guess(it.right_id, it.right_guess))
            for it in answered(db, project)
        ]
    )


def _kinds(db: Session, project_id: int) -> dict[int, bool]:
    return dict(db.exec(select(SurveyText.id, SurveyText.post_edited).where(SurveyText.project_id == project_id)).all())
