"""What a manager should look at before sending the translation."""

from collections.abc import Iterator
from typing import Any

import polars as pl
import sqlalchemy as sa
from msgspec.structs import astuple
from sqlmodel import Session, col, select

from postedit.tags import labelled
from server.delivery.checked import CONFLICT, PROBLEM_COLUMNS, Checked, checked_now
from server.delivery.concern import Concern
from server.files.export import delivered
from server.review.sample import found_unfit
from server.round_trips.return_events import COMMENT
from server.round_trips.tables import Remark, ReturnedFile
from server.segments.tables import StoredQuery
from server.store import chunks
from server.store.tables import File, Project, Segment

OPEN_QUERY, ANSWERED_QUERY = "open query", "answered query"
_MOST_MERGED = 50
"""Any further empty segments are listed as untranslated."""
_Found = list[tuple[int | None, Concern]]
"""Each with the id of its segment."""
_CONCERN_COLUMNS = {name: pl.Int64 if name == "segment" else pl.String for name in Concern.__struct_fields__}


def all_concerns(db: Session, project_id: int) -> list[Concern]:
    project = db.get_one(Project, project_id)
    return concerns_in(db, checklist(db, project, checked_now(db, project)))


def checklist(db: Session, project: Project, checked: Checked) -> pl.DataFrame:
    """A row for each `Concern`, with its segment's `id` if it has one. `concerns_in` adds the segments' texts."""
    names = dict(db.exec(select(File.id, File.name).filter_by(project_id=project.id, removed=False)).all())
    unfit = [
        (row.id, row.file_id, "marked not fit to deliver", "")
        for row in _segments(db, found_unfit(db, project))
        if row.file_id in names and not row.locked and row.target.strip()
    ]
    merged = pl.col("id").is_in(list(_merged_into_the_last(db, project))) & (pl.col("problem") != CONFLICT)
    problems = pl.concat([checked.problems.filter(~merged), pl.DataFrame(unfit, PROBLEM_COLUMNS, orient="row")])
    problems = problems.sort("id", maintain_order=True).with_columns(
        file=pl.col("file_id").replace_strict(names, default=None, return_dtype=pl.String)
    )
    left_out: _Found = [
        (None, Concern(names[file_id], None, "untranslated, and in no segment", text, ""))
        for file_id, texts in checked.left_out.items()
        for text in texts
    ]
    first, last = (
        pl.DataFrame([(*astuple(one), id_) for id_, one in found], _CONCERN_COLUMNS | {"id": pl.Int64}, orient="row")
        for found in (_queries(db, project), left_out + _from_returns(db, project))
    )
    return pl.concat([first, problems.drop("file_id"), last], how="diagonal")


def concerns_in(db: Session, rows: pl.DataFrame) -> list[Concern]:
    """From any part of the `checklist`."""
    texts = {
        row.id: (row.position + 1, labelled(row.source), labelled(delivered(row).text))
        for row in _segments(db, set(rows.filter(pl.col("source").is_null())["id"]))
    }
    concerns = []
    for file, number, problem, source, target, detail, id_ in rows.iter_rows():
        if source is None:
            number, source, target = texts[id_]
        concerns.append(Concern(file, number, problem, source, target, detail))
    return concerns


def _segments(db: Session, ids: set[int]) -> Iterator[Any]:
    columns: tuple[Any, ...] = (
        Segment.id, Segment.file_id, Segment.position, Segment.source, Segment.locked, Segment.replaced_target,
        Segment.target, Segment.version, Segment.confirmed,
    )  # fmt: skip
    for chunk in chunks(sorted(ids)):
        yield from db.connection().execute(sa.select(*columns).where(col(Segment.id).in_(chunk)))


def _merged_into_the_last(db: Session, project: Project) -> Iterator[int]:
    """Those that a CAT tool left empty, as their translation stands in the segment before."""
    merges = select(Remark.segment_id).join(ReturnedFile).join(File).where(File.project_id == project.id)
    merges = merges.where(Remark.problem == "merged", col(ReturnedFile.undone_at).is_(None))
    for file_id, position in db.exec(
        select(Segment.file_id, Segment.position).where(col(Segment.id).in_(merges))
    ).all():
        later = select(Segment.id, Segment.confirmed, Segment.target).filter_by(file_id=file_id)
        later = later.where(Segment.position > position, ~col(Segment.locked) | col(Segment.conflicted))
        for id_, confirmed, target in db.exec(later.order_by(col(Segment.position)).limit(_MOST_MERGED)).all():
            if not confirmed or target.strip():
                break
            yield id_


def _queries(db: Session, project: Project) -> _Found:
    """An answer may yet have to be worked in, so a query is listed until someone settles it."""
    unsettled = select(StoredQuery, Segment, File.name).select_from(StoredQuery).join(Segment).join(File)
    unsettled = unsettled.where(StoredQuery.project_id == project.id, ~col(StoredQuery.settled), ~col(File.removed))
    return [
        (
            segment.id,
            Concern(
                file,
                segment.position + 1,
                ANSWERED_QUERY if query.answer else OPEN_QUERY,
                labelled(segment.source),
                labelled(delivered(segment).text),
                f"{query.question}\nAnswer: {query.answer}" if query.answer else query.question,
            ),
        )
        for query, segment, file in db.exec(unsettled.order_by(col(StoredQuery.id)))
    ]


def _from_returns(db: Session, project: Project) -> _Found:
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
            remark.segment_id,
            file,
            None if position is None else position + 1,
            COMMENT if remark.problem == COMMENT else "returned, but not in the job",
            labelled(remark.source),
            labelled(remark.target if position is None else target),
            remark.detail,
        )
        for file, position, target, remark in db.execute(query.order_by(col(Remark.id)))
    )
    return [(fields[0], Concern(*fields[1:])) for fields in dict.fromkeys(found)]
