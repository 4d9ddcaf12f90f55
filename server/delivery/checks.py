"""What a manager should look at before sending the translation."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa
from msgspec import Struct
from sqlmodel import Session, col

from postedit.eligibility import repetition_key
from postedit.tags import labelled, pairs_cross, tags_intact
from server.files.export import delivered
from server.review.sample import found_unfit
from server.round_trips.return_events import COMMENT
from server.round_trips.tables import Remark, ReturnedFile
from server.store.tables import Draw, File, Project, Segment


class Concern(Struct):
    file: str
    segment: int | None
    problem: str
    source: str
    target: str
    detail: str = ""
    """What a comment says."""


def concerns_of(db: Session, project: Project) -> list[Concern]:
    query: Any = sa.select(Segment, col(File.name), col(File.format), col(Draw.text).label("proposal")).join(File)
    query = query.outerjoin(Draw, col(Draw.id) == Segment.work_draw).where(col(Segment.project_id) == project.id)
    query = query.where(~col(Segment.locked) | col(Segment.conflicted))
    segments, unfit = db.connection().execute(query.order_by(col(Segment.id))).all(), found_unfit(db, project)
    keys = [repetition_key(segment.digest, segment.note, segment.format) for segment in segments]
    wordings = defaultdict[tuple[str, str], set[str]](set)
    for segment, key in zip(segments, keys, strict=True):
        if segment.target.strip() and not segment.locked:
            wordings[key].add(segment.target)
    concerns = [
        Concern(
            segment.name, segment.position + 1, problem, labelled(segment.source), labelled(delivered(segment).text)
        )
        for segment, key in zip(segments, keys, strict=True)
        for problem in _problems(segment, inconsistent=len(wordings[key]) > 1, unfit=segment.id in unfit)
    ]
    return concerns + _from_returns(db, project)


def _problems(segment: Any, *, inconsistent: bool, unfit: bool) -> Iterator[str]:
    """What is amiss with the text that the delivery holds for a segment."""
    if segment.conflicted:
        yield "conflict"
    if segment.locked:
        return
    if not segment.target.strip():
        yield "old target, not yet replaced" if delivered(segment).text.strip() else "untranslated"
        return
    if not segment.confirmed:
        yield "unconfirmed MT" if segment.proposal else "unconfirmed"
    if inconsistent:
        yield "inconsistent repetition"
    if not tags_intact(segment.source, segment.target) or pairs_cross(segment.source, segment.target):
        yield "tags differ"
    if unfit:
        yield "marked not fit to deliver"


def _from_returns(db: Session, project: Project) -> list[Concern]:
    """What came back from another tool and has no place in the job's file: comments, and stray translations."""
    columns: tuple[Any, ...] = File.name, Segment.position, Segment.target, Remark
    query = sa.select(*columns).select_from(Remark).join(ReturnedFile).join(File)
    query = query.outerjoin(Segment, col(Segment.id) == Remark.segment_id).where(
        col(File.project_id) == project.id,
        col(ReturnedFile.undone_at).is_(None),
        col(Remark.segment_id).is_(None) | (col(Remark.problem) == COMMENT),
    )
    found = (
        (
            file,
            None if position is None else position + 1,
            COMMENT if remark.problem == COMMENT else "returned, but not in the job",
            labelled(remark.source),
            labelled(remark.target if position is None else target),
            remark.detail,
        )
        for file, position, target, remark in db.execute(query.order_by(col(Remark.id)))
    )
    return [Concern(*fields) for fields in dict.fromkeys(found)]
