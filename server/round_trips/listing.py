"""What came back from other CAT tools, for the manager and the sender."""

from collections import Counter, defaultdict
from datetime import UTC, datetime
from typing import Any, NamedTuple

import sqlalchemy as sa
from msgspec import Struct
from sqlmodel import Session, col, select

from postedit.tags import labelled
from server.pay.rates import translators_of
from server.round_trips.packages import packages_of
from server.round_trips.questions import Choice, question_of
from server.round_trips.return_events import USED_OTHER_MT, USED_TM
from server.round_trips.tables import Remark, ReturnedFile
from server.store.tables import Draw, Person, Project, Segment


class RemarkedSegment(Struct):
    segment: int | None
    """From 1. None if it is not in the job: its text is then only here and in the returned file."""
    problem: str
    source: str
    target: str
    detail: str
    """Why it was not used, or what a comment says."""


class Returned(Struct):
    id: int
    name: str
    sender: str
    step: str
    received: datetime
    segments: int
    """How many it gave a new text to deliver."""
    remarks: list[RemarkedSegment]
    question: list[Choice]
    undone: datetime | None


class ArmOrigins(Struct):
    engine: str | None
    segments: int
    tm_used: int
    other_mt_used: int


class Coverage(Struct):
    translator: str
    segments: int
    timed: int


class Outstanding(Struct):
    """A package with segments yet to be confirmed."""

    translator: str
    name: str
    remaining: int
    without_proposal: int
    """No engine has answered for these. The next download has them, once one has."""


class Counts(NamedTuple):
    arms: list[ArmOrigins]
    translators: list[Coverage]
    packages: list[Outstanding]


class Returns(Struct):
    files: list[Returned]
    arms: list[ArmOrigins]
    translators: list[Coverage]
    packages: list[Outstanding]


def returned_files(db: Session, *conditions: Any) -> list[Returned]:
    """Newest first. Conditions narrow the `Person`s. Nothing here names an engine."""
    remarks = defaultdict[int, list[RemarkedSegment]](list)
    columns: tuple[Any, ...] = Segment.position, Remark.problem, Remark.source, Remark.target, Remark.detail
    query = sa.select(col(Remark.returnedfile_id), *columns).select_from(Remark).join(ReturnedFile).join(Person)
    query = query.outerjoin(Segment, col(Segment.id) == Remark.segment_id).where(*conditions)
    query = query.order_by(col(Segment.position).nulls_first(), col(Remark.id))
    for file_id, position, problem, source, target, detail in db.connection().execute(query):
        number = None if position is None else position + 1
        remarks[file_id].append(RemarkedSegment(number, problem, labelled(source), labelled(target), detail))
    files = select(ReturnedFile, Person.name).join(Person).where(*conditions).order_by(col(ReturnedFile.id).desc())
    return [
        Returned(
            file.id,
            file.name,
            sender,
            file.step,
            _date(file.received_at),
            file.changed,
            remarks[file.id],
            question_of(db, file),
            _date(file.undone_at) if file.undone_at else None,
        )
        for file, sender in db.exec(files).all()
    ]


def returns_of(db: Session, project: Project) -> Returns:
    return Returns(returned_files(db, Person.project_id == project.id), *counts_of_returns(db, project))


def counts_of_returns(db: Session, project: Project) -> Counts:
    """Arms and times cover the trial's segments of those who have returned a translation."""
    standing = col(ReturnedFile.undone_at).is_(None)
    senders = select(ReturnedFile.person_id).where(ReturnedFile.step == "translation", standing)
    columns: tuple[Any, ...] = Segment.id, Draw.engine, Person.name, Segment.raw_ms, Segment.excluded
    query = sa.select(*columns).select_from(Segment).join(Draw, col(Draw.id) == Segment.work_draw)
    query = query.join(Person, col(Person.id) == Segment.worker_id)
    segments = db.execute(query.where(col(Segment.project_id) == project.id, col(Person.id).in_(senders))).all()
    remarks = select(Remark.segment_id, Remark.problem).join(Segment).join(ReturnedFile)
    remarks = remarks.where(Segment.project_id == project.id, standing)
    remarked = {(id_, problem) for id_, problem in db.exec(remarks)}
    drawn = Counter(segment.engine for segment in segments)
    tm, other_mt = (
        Counter(s.engine for s in segments if (s.id, used) in remarked) for used in (USED_TM, USED_OTHER_MT)
    )
    counted = Counter(segment.name for segment in segments if not segment.excluded)
    timed = Counter(segment.name for segment in segments if not segment.excluded and segment.raw_ms is not None)
    return Counts(
        [ArmOrigins(arm, drawn[arm], tm[arm], other_mt[arm]) for arm in sorted(drawn, key=lambda arm: (not arm, arm))],
        [Coverage(name, count, timed[name]) for name, count in sorted(counted.items())],
        _outstanding(db, project),
    )


def _outstanding(db: Session, project: Project) -> list[Outstanding]:
    return [
        Outstanding(person.name, held.package.name, held.remaining, held.unproposed)
        for person in translators_of(db, project)
        for held in packages_of(db, person)
        if held.remaining
    ]


def _date(ms: int) -> datetime:
    return datetime.fromtimestamp(ms // 1000, UTC)
