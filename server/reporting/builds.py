"""A project's or trial's report: built on request while it is small, and kept and refreshed once it is large."""

import hashlib
import io
import threading
from collections.abc import Mapping
from typing import NamedTuple

import msgspec
import polars as pl
import sqlalchemy as sa
from sqlmodel import Session, col, delete, func, select, update

from postedit.errors import InputError
from postedit.files import UserFile
from reports.appendices import add_appendices
from reports.inputs import frame as frames
from reports.pay.rates import Rates
from reports.productivity.findings import Pair
from reports.productivity.render import FORMATS, render
from reports.productivity.report import Report, build_report
from server.core.steering import count_projects
from server.pay.rates import engine_costs, rates_of
from server.race.state import race_of
from server.reporting.background import LONGEST_MS, in_child_process
from server.reporting.setups import glossaries_of, setups_of
from server.reporting.subjects import Subject
from server.reporting.tables import BuiltReport
from server.review.failures import failed_review_of
from server.store import Store, insert_new
from server.store.columns import now_ms
from server.store.tables import Project, Segment

PAGE_SEGMENTS = 100

_REST_MS = 30_000
"""A busy project is not rebuilt without a break."""


class Shown(NamedTuple):
    pairs: list[Pair] | None
    """None while the first one is being built."""
    built_at: int | None = None
    """None if no work has come in since."""


def report_of(db: Session, subject: Subject, filters: Mapping[str, str] = {}) -> Report:
    return _report(db, subject, subject.columns(db), filters)


def _report(db: Session, subject: Subject, columns: pl.DataFrame, filters: Mapping[str, str]) -> Report:
    project = subject.project(db)
    trial, race = project.trial, race_of(db, project.trial)
    projects = count_projects(db, trial)
    report = build_report(
        frames.frame_of(columns),
        {(work.source_lang, work.target_lang): race.standing() for work in (project, trial)},
        title=trial.name if subject.readable and trial.name else project.name,
        simulated=trial.simulated,
        filters=filters,
        shared=not subject.readable and (projects > 1 or _has_outlived_work(db, project)),
        settings=race.settings,
        rates=_rates(db, subject, projects),
        engine_costs=engine_costs(db, project) if not subject.readable or projects == 1 else {},
        setups=setups_of(db, project),
        glossaries=glossaries_of(db, subject),
    )
    for pair in report.pairs:
        pair.open_with_review(failed_review_of(db, trial.id, pair.recommended))
    for pair in report.pairs if 0 < len(subject.readable) < projects else ():
        pair.notes.append(
            "Other managers' jobs count in the figures, without their text or names. "
            "Reviews, term hits, HTER, chrF and BLEU cover only yours."
        )
    return report


def _rates(db: Session, subject: Subject, projects: int) -> Rates:
    """A whole trial has rates only if all of its projects are the manager's and agree. Else its saving is in time."""
    rates = rates_of(db, subject.project(db))
    if 0 < len(subject.readable) < projects:
        return Rates()
    others = (rates_of(db, db.get_one(Project, project_id)) for project_id in subject.readable[1:])
    return rates if all(other == rates for other in others) else Rates()


def _has_outlived_work(db: Session, project: Project) -> bool:
    """Whether the race holds segments of projects that have been deleted."""
    own = select(func.count(col(Segment.race_order))).where(Segment.project_id == project.id)
    return project.trial.opened > db.exec(own).one()


def report_file(
    db: Session, subject: Subject, extension: str, filters: Mapping[str, str] = {}, research: bool = False
) -> UserFile:
    """With the reviews, and never from a kept report."""
    columns = subject.columns(db)
    if extension in ("csv", "jsonl"):  # these hold the segments and no findings
        report = Report("", False, dict(filters), [], frames.select(frames.frame_of(columns), filters))
    else:
        report = _report(db, subject, columns, filters)
        add_appendices(report, columns, subject.reviews(db), research)
    if filters and report.segments.is_empty():
        raise InputError("No segment passes these filters. Spell each name as the report does.")
    return UserFile(f"report.{extension}", render(report, FORMATS[f".{extension}"]))


def shown_report(store: Store, db: Session, subject: Subject, filters: Mapping[str, str]) -> Shown:
    """Never waits for a large build: it starts one if need be, and gives what there is."""
    if not subject.is_large(db):
        return Shown(report_of(db, subject, filters).pairs)
    query = sa.select(col(BuiltReport.revision), col(BuiltReport.built_at), col(BuiltReport.pairs))
    revision, built_at, body = db.connection().execute(query.where(*_row(subject, filters))).first() or (-1, 0, None)
    try:
        pairs = msgspec.json.decode(body, type=list[Pair]) if body else None
    except msgspec.ValidationError:
        pairs = None  # another version of tryandsee built it
    stale = revision != subject.project(db).trial.revision
    if pairs is None or (stale and now_ms() - built_at > _REST_MS):
        _start_build(store, subject, dict(filters))
    return Shown(pairs, built_at if stale else None)


def segments_behind(
    store: Store, db: Session, subject: Subject, selection: frames.Selection, page: int
) -> tuple[pl.DataFrame, int] | None:
    """One page of them, and how many there are. None while a large subject's first report is being built."""
    if not subject.is_large(db):
        return page_of(frames.select(frames.frame_of(subject.columns(db)), selection), page)
    facets = db.exec(select(BuiltReport.facets).where(*_row(subject, {}))).first()
    if not facets:
        _start_build(store, subject, {})
        return None
    ids, total = page_of(
        frames.select(pl.scan_parquet(io.BytesIO(facets)), selection).select("segment_id").collect(), page
    )
    return frames.frame_of(subject.columns(db, col(Segment.id).in_(ids["segment_id"].to_list()))), total


def page_of(rows: pl.DataFrame, page: int) -> tuple[pl.DataFrame, int]:
    return rows.slice(min((page - 1) * PAGE_SEGMENTS, len(rows)), PAGE_SEGMENTS), len(rows)


def _start_build(store: Store, subject: Subject, filters: dict[str, str]) -> None:
    """Unless this server or another is already at it."""
    with store.write() as db:
        insert_new(db, BuiltReport, [{"project_id": subject.project_id, "filters": _digest(subject, filters)}])
        free = sa.func.coalesce(BuiltReport.claimed_at, 0) < now_ms() - LONGEST_MS  # or its server has stopped
        claimed = db.exec(update(BuiltReport).where(*_row(subject, filters), free).values(claimed_at=now_ms())).rowcount
    if claimed:
        threading.Thread(target=_build, args=(store, subject, filters), name="report", daemon=True).start()


def _build(store: Store, subject: Subject, filters: dict[str, str]) -> None:
    built: dict[str, object] = {}
    try:
        built = in_child_process(store, _built_row, subject, filters)
    finally:
        with store.write() as db:
            db.exec(update(BuiltReport).where(*_row(subject, filters)).values(claimed_at=None, **built))
            unused = col(BuiltReport.claimed_at).is_(None), col(BuiltReport.built_at) < now_ms() - 86_400_000
            db.exec(delete(BuiltReport).where(col(BuiltReport.filters) != "", *unused))


def _built_row(db: Session, subject: Subject, filters: dict[str, str]) -> dict[str, object]:
    if not (project := db.get(Project, subject.project_id)):
        return {}
    began_at, report, facets = now_ms(), report_of(db, subject, filters), io.BytesIO()
    if not filters:
        report.segments.select(*frames.FACETS, "segment_id", "date").write_parquet(facets)
    pairs = msgspec.json.encode(report.pairs)
    return {"revision": project.trial.revision, "built_at": began_at, "pairs": pairs, "facets": facets.getvalue()}


def _row(subject: Subject, filters: Mapping[str, str]) -> tuple[sa.ColumnElement[bool], ...]:
    return col(BuiltReport.project_id) == subject.project_id, col(BuiltReport.filters) == _digest(subject, filters)


def _digest(subject: Subject, filters: Mapping[str, str]) -> str:
    """A trial's report is kept apart for each set of readable projects, so no manager is served another's."""
    if not (filters or subject.readable):
        return ""
    return hashlib.sha256(msgspec.json.encode([subject.readable, filters], order="sorted")).hexdigest()
