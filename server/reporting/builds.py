"""A project's or trial's report: built on request while it is small, and kept and refreshed once it is large."""

from collections.abc import Mapping
from functools import partial

import msgspec
import polars as pl
from sqlmodel import Session, col, func, select

from postedit.errors import InputError
from postedit.files import UserFile
from reports.appendices import add_appendices, qualities_under
from reports.inputs import frame as frames
from reports.pay.rates import Rates
from reports.productivity import YEARLY_WORDS
from reports.productivity.findings import Pair
from reports.productivity.render import FORMATS, render
from reports.productivity.report import Report, Translations, build_report
from reports.stats.threads import both
from server.core.prebuilt import Prebuilt, Shown
from server.core.steering import count_projects
from server.engines.outputs import engines_of
from server.pay.rates import engine_costs, rates_of
from server.race.state import race_of
from server.reporting.facets import Page, facets_of, page_of
from server.reporting.setups import glossaries_of, setups_of
from server.reporting.subjects import Subject
from server.review.failures import review_of
from server.store import Store
from server.store.tables import Assets, Project, Segment


class Built(msgspec.Struct):
    pairs: list[Pair]
    facets: bytes = b""
    """Only of a kept report with no filter."""
    choices: dict[str, list[str]] = {}
    """For each filter that is set, the names that could be chosen in its place."""


def report_of(db: Session, subject: Subject, filters: Mapping[str, str] = {}) -> Report:
    return _report(db, subject, frames.frame_of(subject.columns(db)), filters)


def _report(
    db: Session,
    subject: Subject,
    frame: pl.DataFrame,
    filters: Mapping[str, str],
    translations: Translations | None = None,
) -> Report:
    project = subject.project(db)
    trial, race = project.trial, race_of(db, project.trial)
    projects = count_projects(db, trial)
    report = build_report(
        frame,
        {(work.source_lang, work.target_lang): race.standing() for work in (project, trial)},
        title=trial.name if subject.readable and trial.name else project.name,
        filters=filters,
        shared=not subject.readable and (projects > 1 or _has_outlived_work(db, project)),
        settings=race.settings,
        rates=_rates(db, subject, projects),
        engine_costs=engine_costs(db, project) if not subject.readable or projects == 1 else {},
        setups=setups_of(db, project),
        glossaries=glossaries_of(db, subject),
        translations=translations,
    )
    for pair in report.pairs:
        pair.ended = trial.ended
        pair.open_with_review(*review_of(db, trial.id, pair.recommended))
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
    db: Session,
    subject: Subject,
    extension: str,
    filters: Mapping[str, str] = {},
    research: bool = False,
    yearly_words: int = YEARLY_WORDS,
) -> UserFile:
    """With the reviews, and never from a kept report. The extension may also be `summary`."""
    columns = subject.columns(db)
    frame = frames.frame_of(columns)
    if extension in ("csv", "jsonl"):  # these hold the segments and no findings
        report = Report("", False, dict(filters), [], frames.select(frame, filters))
    else:
        report = _report(db, subject, frame, filters)
        add_appendices(report, columns, qualities_under(filters, columns, frame, subject.reviews(db)), research)
    if filters and report.segments.is_empty():
        raise InputError("No segment passes these filters. Spell each name as the report does.")
    report.yearly_words = yearly_words
    if extension == "summary":
        return UserFile("summary.html", render(report, "summary"))
    return UserFile(f"report.{extension}", render(report, FORMATS[f".{extension}"]))


def shown_report(store: Store, db: Session, subject: Subject, filters: Mapping[str, str]) -> Shown[Built]:
    if subject.is_large(db):
        return _kept(store, db, subject, filters)
    frame = frames.frame_of(subject.columns(db))
    return Shown(Built(_report(db, subject, frame, filters).pairs, choices=_choices(frame, filters)))


def segments_behind(store: Store, db: Session, subject: Subject, selection: frames.Selection, page: int) -> Shown[Page]:
    facets: bytes | None
    if subject.is_large(db):
        built, as_of = _kept(store, db, subject, {})
        facets = built.facets if built else None
    else:
        facets, as_of = facets_of(frames.frame_of(subject.columns(db, translations=False))), None
    return Shown(page_of(facets, selection, page, partial(subject.columns, db)) if facets else None, as_of)


def _kept(store: Store, db: Session, subject: Subject, filters: Mapping[str, str]) -> Shown[Built]:
    """A trial's report is kept apart for each set of readable projects, so no manager is served another's."""
    kept = Prebuilt(subject.project_id, _built, (subject, dict(filters)), wide=bool(subject.readable))
    return kept.shown(store, db, large=True, state=_state(db, subject))


def _state(db: Session, subject: Subject) -> object:
    """An engine's bill, and a glossary that a job in another trial changes, bring no new revision."""
    trial, projects = subject.project(db).trial, subject.readable or [subject.project_id]
    assets = select(Assets.id, Assets.revision).join(Project).where(col(Project.id).in_(projects))
    return trial.revision, sorted(map(tuple, db.exec(assets))), [engine.spent for engine in engines_of(db, trial)]


def _built(db: Session, _: Project, subject: Subject, filters: dict[str, str]) -> Built:
    frame = frames.frame_of(subject.columns(db, translations=False))
    build = partial(_report, db, subject, frame, filters, partial(subject.translations, db))
    report, facets = both(build, lambda: b"" if filters else facets_of(frame), len(frame))
    return Built(report.pairs, facets, _choices(frame, filters))


def _choices(frame: pl.DataFrame, filters: Mapping[str, str]) -> dict[str, list[str]]:
    if not (chosen := filters.keys() & frames.FILTERS):
        return {}
    in_arm, choices = frame.lazy().filter(frames.IN_ARM), {}
    for facet in chosen:
        others = frames.select(in_arm, {other: name for other, name in filters.items() if other != facet})
        names = others.select(pl.col("clients_job" if facet == "job" else facet).drop_nulls().unique())
        choices[facet] = names.collect().to_series().to_list()
    return choices
