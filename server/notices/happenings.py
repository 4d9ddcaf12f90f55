"""What is worth a notice now. It is read from the store, so no writer has to remember to tell anyone.

A happening names its project or trial, and never a file, a person or a segment.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import msgspec
import sqlalchemy as sa
from sqlmodel import Session, col, select

from postedit.languages import language_name
from server.core.failures import failed_tasks, in_words
from server.engines.health import troubles_of
from server.notices.topics import Topic
from server.race.tables import RaceState
from server.review.failures import failed_review_of
from server.store.tables import IN_JOB, Person, Project, Segment, Share, Trial

ENGINE_GRACE_MS = 2 * 60_000
"""Services stumble, and mostly recover by themselves."""


class Happening(NamedTuple):
    topic: Topic
    key: str
    """The same for as long as it is the same news."""
    title: str
    text: str
    trial_id: int | None = None
    project_id: int | None = None
    page: str = ""
    """Under the project's address."""


class _Decision(msgspec.Struct):
    kind: str


class _Verdict(msgspec.Struct):
    """The part of a race's `Standing` that is news."""

    verdict: str
    sentence: str
    recommended: str | None
    mt_pays: bool | None
    decisions: list[_Decision]
    provisional: bool = False
    change: str | None = None


def happenings(db: Session, now_ms: int) -> list[Happening]:
    return [*_verdicts(db), *_engines(db, now_ms), *_finished_files(db), *_conflicts(db), *_failed_tasks(db)]


def heading(project: Project, trial: Trial | None) -> str:
    """Names the project, or its trial if that is what the news is about."""
    name = (trial and trial.name) or project.name
    pair = f"{language_name(project.source_lang)} to {language_name(project.target_lang)}"
    return f"{name} ({pair}{', simulated work' if project.trial.simulated else ''})"


def _verdicts(db: Session) -> Iterator[Happening]:
    decode = msgspec.json.Decoder(_Verdict).decode
    for trial_id, stored in db.exec(select(RaceState.trial_id, RaceState.standing)):
        with suppress(msgspec.DecodeError):  # a race that cannot be read is reported as a failed task
            found = decode(stored or b"")
            if found.change:  # also beside a verdict: that on the engines can outlast that on whether MT pays
                key = f"{trial_id} {sum(decision.kind in ('alarm', 'reopened') for decision in found.decisions)}"
                yield Happening("alarm", key, "A verdict is withdrawn", found.change, trial_id, page="/race")
            if found.verdict != "not_enough_data":
                yield _verdict(db, trial_id, found)


def _verdict(db: Session, trial_id: int, found: _Verdict) -> Happening:
    engine = None if found.mt_pays is False else found.recommended  # useless engines take turns to lead
    failure = failed_review_of(db, trial_id, engine)
    key = f"{trial_id} {found.verdict} {engine} {found.mt_pays} {found.provisional} {bool(failure)}"
    title = f"A {'provisional ' if found.provisional else ''}verdict{', but a failed review' if failure else ''}"
    return Happening("verdict", key, title, f"{failure or ''} {found.sentence}".strip(), trial_id, page="/race")


def _engines(db: Session, now_ms: int) -> Iterator[Happening]:
    running = db.exec(select(Trial.id).where(~col(Trial.ended))).all()
    caps = dict(db.exec(select(Trial.id, Trial.spending_cap).where(col(Trial.spending_cap).is_not(None))).all())
    for trial_id, troubles in troubles_of(db, running).items():
        for trouble in troubles:
            if trouble.kind == "cap":
                key, title = f"{trial_id} {caps.get(trial_id)}", "The spending cap is reached"
                yield Happening("cap", key, title, trouble.sentence, trial_id, page="/engines")
            elif now_ms - trouble.since >= ENGINE_GRACE_MS:
                key, title = (
                    f"{trial_id} {trouble.kind} {trouble.engine}",
                    f"An engine is {trouble.kind.replace('slow', 'too slow')}",
                )
                yield Happening("engine", key, title, trouble.sentence, trial_id, page="/engines")


def _finished_files(db: Session) -> Iterator[Happening]:
    has_segments = sa.exists().where(
        col(Segment.translator_id) == Share.person_id, col(Segment.file_id) == Share.file_id
    )
    finished = select(Person.project_id, Share.person_id, Share.file_id).join(Person)
    for project_id, person_id, file_id in db.exec(finished.where(col(Share.finished) | Person.finished, has_segments)):
        text = "A translator has finished their part of a file."
        yield Happening("finished", f"{person_id} {file_id}", "A file is finished", text, project_id=project_id)


def _conflicts(db: Session) -> Iterator[Happening]:
    files = select(Segment.project_id, Segment.file_id).where(col(Segment.conflicted) == sa.true(), IN_JOB)
    for project_id, file_id in db.exec(files.distinct()):
        text = "A file has two versions of a segment. Choose one before delivery."
        yield Happening("conflict", str(file_id), "A conflict", text, project_id=project_id, page="/delivery")


def _failed_tasks(db: Session) -> Iterator[Happening]:
    for failure in failed_tasks(db):
        key = f"{failure.task} {failure.trial_id} {failure.project_id}"
        yield Happening("task", key, "A task is failing", in_words(failure), failure.trial_id, failure.project_id)
