"""What a manager should look at before sending the translation."""

from collections.abc import Iterator, Sequence
from typing import Any

import sqlalchemy as sa
from msgspec import Struct
from sqlmodel import Session, col, select

from postedit.checks.findings import Finding
from postedit.formats import left_out_of
from postedit.tags import labelled
from server.assistance.checking import findings_of
from server.files.export import delivered, original_of
from server.review.sample import found_unfit
from server.round_trips.return_events import COMMENT
from server.round_trips.tables import Remark, ReturnedFile
from server.segments.tables import StoredQuery
from server.store.tables import Draw, File, Project, Segment

DISMISSED = "dismissed by the translator"
OPEN_QUERY, ANSWERED_QUERY = "open query", "answered query"


class Concern(Struct):
    file: str
    segment: int | None
    problem: str
    source: str
    target: str
    detail: str = ""
    """What a check found, or what a comment or query says."""


def concerns_of(db: Session, project: Project) -> list[Concern]:
    query: Any = sa.select(Segment, col(File.name), col(File.format), col(Draw.text).label("proposal")).join(File)
    query = query.outerjoin(Draw, col(Draw.id) == Segment.work_draw).where(col(Segment.project_id) == project.id)
    query = query.where(~col(File.removed), ~col(Segment.locked) | col(Segment.conflicted))
    segments, unfit = db.connection().execute(query.order_by(col(Segment.id))).all(), found_unfit(db, project)
    findings = findings_of(db, project, [segment for segment in segments if not segment.locked])
    merged = set(_merged_into_the_last(db, project, segments))
    concerns = [
        Concern(row.name, row.position + 1, problem, labelled(row.source), labelled(delivered(row).text), detail)
        for row in segments
        for problem, detail in _problems(row, findings.get(row.id, []), unfit=row.id in unfit, merged=row.id in merged)
    ]
    return _queries(db, project) + concerns + _left_out(db, project) + _from_returns(db, project)


def _problems(segment: Any, findings: list[Finding], *, unfit: bool, merged: bool) -> Iterator[tuple[str, str]]:
    """What is amiss with the text that the delivery holds for a segment, with any detail."""
    if segment.conflicted:
        yield "conflict", ""
    if segment.locked or merged:
        return
    if not segment.target.strip():
        is_old = delivered(segment).text.strip() not in ("", segment.source.strip())
        yield "old target, not yet replaced" if is_old else "untranslated", ""
        return
    if not segment.confirmed:
        yield "unconfirmed MT" if segment.proposal else "unconfirmed", ""
    for finding in findings:
        if finding.problem in (segment.dismissed or ()):
            yield DISMISSED, str(finding)
        else:
            yield finding.problem.value, finding.detail
    if unfit:
        yield "marked not fit to deliver", ""


def _merged_into_the_last(db: Session, project: Project, segments: Sequence[Any]) -> Iterator[int]:
    """Those that a CAT tool left empty, as their translation stands in the segment before."""
    merges = select(Remark.segment_id).join(ReturnedFile).join(File).where(File.project_id == project.id)
    firsts = set(db.exec(merges.where(Remark.problem == "merged", col(ReturnedFile.undone_at).is_(None))))
    merging = False
    for segment in segments:
        if merging := merging and segment.confirmed and not segment.target.strip():
            yield segment.id
        merging = merging or segment.id in firsts


def _queries(db: Session, project: Project) -> list[Concern]:
    """An answer may yet have to be worked in, so a query is listed until someone settles it."""
    unsettled = select(StoredQuery, Segment, File.name).select_from(StoredQuery).join(Segment).join(File)
    unsettled = unsettled.where(StoredQuery.project_id == project.id, ~col(StoredQuery.settled), ~col(File.removed))
    return [
        Concern(
            file,
            segment.position + 1,
            ANSWERED_QUERY if query.answer else OPEN_QUERY,
            labelled(segment.source),
            labelled(delivered(segment).text),
            f"{query.question}\nAnswer: {query.answer}" if query.answer else query.question,
        )
        for query, segment, file in db.exec(unsettled.order_by(col(StoredQuery.id)))
    ]


def _left_out(db: Session, project: Project) -> list[Concern]:
    """Text that will be delivered in the source language, as no translator was offered it."""
    files = db.exec(select(File).filter_by(project_id=project.id, removed=False).order_by(col(File.id))).all()
    return [
        Concern(file.name, None, "untranslated, and in no segment", text, "")
        for file in files
        for text in left_out_of(original_of(db, file))
    ]


def _from_returns(db: Session, project: Project) -> list[Concern]:
    """What came back from another tool and has no place in the job's file: comments, and stray translations."""
    columns: tuple[Any, ...] = File.name, Segment.position, Segment.target, Remark
    query = sa.select(*columns).select_from(Remark).join(ReturnedFile).join(File)
    query = query.outerjoin(Segment, col(Segment.id) == Remark.segment_id).where(
        col(File.project_id) == project.id,
        ~col(File.removed),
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
