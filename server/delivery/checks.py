"""What a manager should look at before sending the translation."""

from collections import defaultdict
from typing import Any

import sqlalchemy as sa
from msgspec import Struct
from sqlmodel import Session, col, select

from postedit.eligibility import repetition_key
from postedit.tags import labelled, tags_intact
from server.round_trips.tables import Remark, ReturnedFile
from server.store.tables import Draw, File, Project, Segment


class Concern(Struct):
    file: str
    segment: int | None
    problem: str
    source: str
    target: str


def concerns_of(db: Session, project: Project) -> list[Concern]:
    query: Any = sa.select(Segment, col(File.name), col(File.format), col(Draw.text).label("proposal")).join(File)
    query = query.outerjoin(Draw, col(Draw.id) == Segment.work_draw).where(col(Segment.project_id) == project.id)
    segments = db.connection().execute(query.where(~col(Segment.locked)).order_by(col(Segment.id))).all()
    keys = [repetition_key(segment.digest, segment.note, segment.format) for segment in segments]
    wordings = defaultdict[tuple[str, str], set[str]](set)
    for segment, key in zip(segments, keys, strict=True):
        if segment.target.strip():
            wordings[key].add(segment.target)
    concerns = []
    for segment, key in zip(segments, keys, strict=True):
        translated = bool(segment.target.strip())
        problems = {
            "conflict": segment.conflicted,
            "untranslated": not translated,
            "unconfirmed MT": translated and not segment.confirmed and segment.proposal,
            "unconfirmed": translated and not segment.confirmed and not segment.proposal,
            "inconsistent repetition": translated and len(wordings[key]) > 1,
            "tags differ": translated and not tags_intact(segment.source, segment.target),
        }
        concerns += [
            Concern(segment.name, segment.position + 1, problem, labelled(segment.source), labelled(segment.target))
            for problem, present in problems.items()
            if present
        ]
    return concerns + _unmatched_returns(db, project)


def _unmatched_returns(db: Session, project: Project) -> list[Concern]:
    """Translations that came back from another tool and have no place in the job's file."""
    query = select(File.name, Remark.source, Remark.target).select_from(Remark).join(ReturnedFile).join(File)
    found = db.exec(
        query.where(File.project_id == project.id, col(Remark.segment_id).is_(None)).order_by(col(Remark.id))
    )
    return [
        Concern(file, None, "returned, but not in the job", labelled(source), labelled(target))
        for file, source, target in dict.fromkeys(found)
    ]
