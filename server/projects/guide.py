"""The path from files to invitations, and what a project's manager should do next."""

from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlmodel import Session, col, select

from reports.output.tables import counted
from server.engines.roster import current_engines
from server.queries.listing import waiting
from server.store.tables import IN_JOB, JobLink, Person, Project, Segment


class Stage(NamedTuple):
    label: str
    endpoint: str
    done: bool


class Advice(NamedTuple):
    sentence: str
    label: str
    """Of the link to where it is done."""
    endpoint: str


class Guide(NamedTuple):
    stages: list[Stage]
    """Empty once the job is under way."""
    advice: Advice


_FILES, _ENGINES, _OUTLOOK, _JOB = "projects.files", "engines.use", "projects.outlook", "projects.overview"


def guide_for(db: Session, project: Project, endpoint: str) -> Guide:
    """As seen from the page at this endpoint."""
    has_files, staffed = _has(db, project), _has(db, project, col(Segment.translator_id).is_not(None))
    has_engines = bool(project.ended_at or current_engines(db, project.trial))
    if staffed or _has(db, project, col(Segment.revision) > 0, col(Segment.version) != ""):
        return Guide([], _during_the_job(db, project, has_engines))
    at_people = has_files and has_engines and endpoint == _JOB
    stages = [
        Stage("Files", _FILES, has_files),
        Stage("Engines", _ENGINES, has_engines),
        Stage("Cost and reach", _OUTLOOK, False),
        Stage("People", _JOB, False),
    ]
    if not has_files:
        advice = Advice("Add the files to translate.", "Add files", _FILES)
    elif not has_engines:
        advice = Advice("Choose the engines to try. One is enough to ask whether MT pays.", "Choose engines", _ENGINES)
    elif at_people or endpoint == _OUTLOOK:
        advice = Advice("Give the work to a translator, and send them their link.", "Invite translators", _JOB)
    else:
        advice = Advice("See the likely cost, and what this much work can show.", "See cost and reach", _OUTLOOK)
    return Guide(stages, advice)


def _during_the_job(db: Session, project: Project, has_engines: bool) -> Advice:
    to_do = ~col(Segment.confirmed), ~col(Segment.locked)
    work_left = _has(db, project, *to_do)
    if work_left and not has_engines:
        return Advice("Add an engine. Work done before that is not measured.", "Choose engines", _ENGINES)
    if questions := sum(waiting(db, project)):
        return Advice(f"Answer {counted(questions, 'question')} from your translators.", "Answer", "queries.queries")
    if _has(db, project, col(Segment.conflicted)):
        return Advice("Choose between the versions that are in conflict.", "See conflicts", "delivery.check")
    if not work_left:
        return Advice("Every segment is confirmed. Check the translation and deliver it.", "Deliver", "delivery.check")
    if _has(db, project, *to_do, col(Segment.translator_id).is_(None)):
        return Advice("Some segments have no translator. Give them to someone.", "Assign the rest", _JOB)
    shut_out = select(Person.id).where(
        Person.project_id == project.id, ~sa.exists().where(col(JobLink.person_id) == Person.id)
    )
    if _has(db, project, *to_do, col(Segment.translator_id).in_(shut_out)):
        return Advice("Someone has work but no link. Make them one, or assign the work again.", "See people", _JOB)
    return Advice(
        "Wait for the translators. Looking at the report does not spoil it.", "Read the report", "reports.report"
    )


def _has(db: Session, project: Project, *conditions: Any) -> bool:
    own = select(Segment.id).where(Segment.project_id == project.id, IN_JOB, *conditions)
    return db.exec(own.limit(1)).first() is not None
