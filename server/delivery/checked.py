"""What is amiss in each segment. A large job's findings are kept, and only what has changed since is checked again."""

import io
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import polars as pl
import sqlalchemy as sa
from msgspec import Struct
from sqlmodel import Session, col, func, select

from assist.messages import Term
from postedit.checks.findings import Finding
from postedit.formats import left_out_of
from server.assistance.checking import findings_of
from server.core import prebuilt
from server.files.assets import Pool
from server.files.export import delivered, original_of
from server.files.glossary import glossary_of
from server.store import Store
from server.store.reading import has_more_segments
from server.store.tables import Draw, File, Project, Segment

CONFLICT, DISMISSED = "conflict", "dismissed by the translator"
PROBLEM_COLUMNS = {"id": pl.Int64, "file_id": pl.Int64, "problem": pl.String, "detail": pl.String}


class Checked(NamedTuple):
    problems: pl.DataFrame
    """In the order of the segments, whose `id` each has."""
    left_out: dict[int, Sequence[str]]
    """For each of the job's files: text that will be delivered in the source language, as it is in no segment."""


class _Stored(Struct):
    revision: int
    """Only an event changes what a segment's findings rest on, and it gives the segment a higher revision."""
    problems: bytes
    """Parquet."""
    left_out: dict[int, Sequence[str]]


def checked_now(db: Session, project: Project) -> Checked:
    """However long it takes."""
    return _Changes(db, project).checked()


def checked_quickly(store: Store, db: Session, project: Project) -> Checked | None:
    """As `checked_now`, or None while too much is still to be checked in the background."""
    changes = _Changes(db, project)
    if changes.exceed(prebuilt.MANY_TEXTS):
        changes.kept.refresh(store, db, at_once=True)
        return None
    if changes.exceed(prebuilt.MANY_TEXTS // 10) and prebuilt.is_large(db, project):
        changes.kept.refresh(store, db, at_once=False)
    return changes.checked()


def _stored(db: Session, project: Project, terms: list[Term]) -> _Stored:
    """The findings are kept under the terms, so with another glossary every segment is checked again."""
    if terms != glossary_of(db, Pool.of(project)):
        raise RuntimeError("The glossary has changed since the check was asked for.")
    checked, parquet = checked_now(db, project), io.BytesIO()
    checked.problems.write_parquet(parquet)
    revision = db.exec(select(func.max(Segment.revision)).where(Segment.project_id == project.id)).one()
    return _Stored(revision or 0, parquet.getvalue(), checked.left_out)


class _Changes:
    """The segments whose findings may differ from the kept ones, which is all of them if none are kept."""

    def __init__(self, db: Session, project: Project) -> None:
        self._db, self._project = db, project
        self.kept = prebuilt.Prebuilt(project.id, _stored, (glossary_of(db, Pool.of(project)),))
        in_job = select(File).filter_by(project_id=project.id, removed=False).order_by(col(File.id))
        self._files = {file.id: file for file in db.exec(in_job)}
        last = self.kept.last(db)
        self._last = last = last if last and last.left_out.keys() <= self._files.keys() else None
        own = col(Segment.project_id) == project.id
        self._changed: list[list[Any]] = [[own]]
        """Each list of conditions selects some."""
        self._to_check: list[Any] = [own]
        if last:
            added = sorted(self._files.keys() - last.left_out.keys())
            self._changed = [[own, col(Segment.revision) > last.revision], [col(Segment.file_id).in_(added)]]
            # A change in one copy of a repetition can put the others at odds with it.
            sources = sa.union_all(*(select(Segment.digest).where(*each).correlate(None) for each in self._changed))
            self._to_check.append(col(Segment.digest).in_(sources))

    def exceed(self, count: int) -> bool:
        return any(has_more_segments(self._db, count, *each) for each in (*self._changed, self._to_check))

    def checked(self) -> Checked:
        segments = self._segments()
        findings = findings_of(self._db, self._project, [segment for segment in segments if not segment.locked])
        found = [(row.id, row.file_id, *problem) for row in segments for problem in _problems(row, findings)]
        problems = pl.DataFrame(found, PROBLEM_COLUMNS, orient="row")
        known = self._last.left_out if self._last else {}
        if self._last:
            renewed = pl.DataFrame({"id": [segment.id for segment in segments]}, {"id": pl.Int64})
            unchanged = pl.read_parquet(self._last.problems).join(renewed, "id", "anti", maintain_order="left")
            problems = pl.concat([unchanged, problems])
        left_out = {
            id_: known[id_] if id_ in known else left_out_of(original_of(self._db, file))
            for id_, file in self._files.items()
        }
        return Checked(problems.sort("id", maintain_order=True), left_out)

    def _segments(self) -> list[Any]:
        columns: tuple[Any, ...] = (
            Segment.id, Segment.file_id, Segment.source, Segment.digest, Segment.note, Segment.constraints,
            Segment.locked, Segment.replaced_target, Segment.target, Segment.version, Segment.confirmed,
            Segment.conflicted, Segment.dismissed, File.format,
        )  # fmt: skip
        proposal = select(Draw.text != "").where(Draw.id == Segment.work_draw).scalar_subquery()
        query = sa.select(*columns, sa.case((~col(Segment.confirmed), proposal)).label("proposed")).join(File)
        rows = self._db.connection().execute(query.where(*self._to_check, ~col(File.removed)))
        return sorted(rows, key=lambda row: row.id)  # or SQLite would go through all segments, as they are in order


def _problems(segment: Any, findings: dict[int, list[Finding]]) -> Iterator[tuple[str, str]]:
    """What is amiss with the text that the delivery holds for a segment, with any detail."""
    if segment.conflicted:
        yield CONFLICT, ""
    if segment.locked:
        return
    if not segment.target.strip():
        is_old = delivered(segment).text.strip() not in ("", segment.source.strip())
        yield "old target, not yet replaced" if is_old else "untranslated", ""
        return
    if not segment.confirmed:
        yield "unconfirmed MT" if segment.proposed else "unconfirmed", ""
    for finding in findings[segment.id]:
        if finding.problem in (segment.dismissed or ()):
            yield DISMISSED, str(finding)
        else:
            yield finding.problem.value, finding.detail
