"""For each language pair and content type: the engine to use now, and what needs attention."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

import sqlalchemy as sa
from sqlmodel import Session, col, func, select

from postedit.intervals import Interval
from postedit.languages import language_name
from reports.output.sheets import Cell, Sheet, xlsx_bytes
from reports.output.tables import counted
from server.core.pooling import kind_of
from server.core.steering import managed_by, seen_by
from server.store.tables import Account, Project, Segment, Trial
from server.trials.attention import WORDING, Concern
from server.trials.listing import TrialSummary
from server.trials.tables import ContentReversals

NEAR_CAP = 0.9
"""Paid engines stop short of the cap, by what one more segment might cost."""


@dataclass
class Part:
    """A trial's work on one content type."""

    trial: TrialSummary
    whole: bool = True
    """The trial has no other content type."""
    words: float = 0
    spent: float = 0
    own_projects: list[int] = field(default_factory=list)
    better: str | None = None
    """An engine that is shown to be better here than the trial's recommended one."""


@dataclass
class Row:
    domain: str
    parts: list[Part]
    """The first speaks for the row."""
    concerns: Counter[Concern]
    """How many of the manager's projects have each."""

    @property
    def trial(self) -> TrialSummary:
        return self.parts[0].trial

    @property
    def pair(self) -> str:
        return pair_title(self.trial)

    @property
    def words(self) -> int:
        return round(sum(part.words for part in self.parts))

    @property
    def spent(self) -> float:
        return sum(part.spent for part in self.parts)

    @property
    def jobs(self) -> int:
        return sum(len(part.own_projects) for part in self.parts)

    @property
    def sureness(self) -> str:
        return f"Shown better here than {self.trial.advice}" if self.parts[0].better else self.trial.sureness

    @property
    def advice(self) -> str:
        return self.parts[0].better or self.trial.advice

    @property
    def speed_gain(self) -> Interval | None:
        """Known only of the trial's recommended engine."""
        return None if self.parts[0].better else self.trial.speed_gain

    @property
    def basis(self) -> str:
        """Says so if the figures are not this content type's alone."""
        return "" if self.parts[0].whole or self.parts[0].better else "over all its content types"

    def job_notes(self) -> list[tuple[Concern, str]]:
        return [
            (key, f"{counted(self.concerns[key], 'job')} {words}")
            for key, words in WORDING.items()
            if self.concerns[key]
        ]

    def trial_notes(self) -> Iterator[tuple[TrialSummary, str]]:
        trials = [part.trial for part in self.parts]
        for trial in trials:
            if trial.failed_review:
                yield trial, f"{trial.recommended} has failed its review in “{trial.name}”"
            if not trial.ended and trial.change and not trial.decided:
                yield trial, f"“{trial.name}” has withdrawn its verdict"
            if not trial.ended and trial.spending_cap is not None and trial.spent >= NEAR_CAP * trial.spending_cap:
                yield trial, f"“{trial.name}” has spent {trial.spent:,.2f} of its cap of {trial.spending_cap:,.2f}"
        if other := next((trial for trial in trials[1:] if trial.decided and trial.advice != self.advice), None):
            yield other, f"“{other.name}” recommends {other.advice}"


def pair_title(trial: TrialSummary) -> str:
    pair = f"{language_name(trial.source_lang)} to {language_name(trial.target_lang)}"
    return pair if trial.effort == "full" else f"{pair}, light"


def portfolio_rows(
    db: Session, account: Account, trials: Sequence[TrialSummary], concerns: Mapping[int, Sequence[Concern]]
) -> list[Row]:
    """Only the content types of the manager's own projects have rows, but all of a trial's work counts in them."""
    grouped = defaultdict[tuple[object, str], list[Part]](list)
    for domain, part in _parts(db, account, trials):
        grouped[kind_of(part.trial), domain].append(part)
    rows = [
        Row(
            domain,
            sorted(parts, key=_authority, reverse=True),
            Counter(concern for part in parts for id_ in part.own_projects for concern in concerns.get(id_, ())),
        )
        for (_, domain), parts in grouped.items()
    ]
    return sorted(rows, key=lambda row: (row.pair, row.domain.casefold()))


def _authority(part: Part) -> tuple[object, ...]:
    """Real work before simulated, a verdict before none, a running trial before an ended one, then the most words."""
    trial = part.trial
    return not trial.simulated, trial.decided, bool(part.words), not trial.ended, part.words, trial.named, trial.id


def _parts(db: Session, account: Account, trials: Sequence[TrialSummary]) -> Iterator[tuple[str, Part]]:
    columns = col(Project.id), col(Project.trial_id), col(Project.domain), col(Project.spent)
    query = sa.select(*columns, managed_by(account).label("own")).join(Trial).where(seen_by(account))
    projects = defaultdict[int, dict[str, list[Any]]](lambda: defaultdict(list))
    for project in db.connection().execute(query):
        projects[project.trial_id][project.domain].append(project)
    words = _words_by_project(db, [trial_id for trial_id, domains in projects.items() if len(domains) > 1])
    reversals = {found.trial_id: found for found in db.exec(select(ContentReversals))}
    for trial in trials:
        better = reversals[trial.id].against(trial.advice) if trial.id in reversals else {}
        domains = projects.get(trial.id) or {"": []}
        for domain, members in domains.items():
            own = [project.id for project in members if project.own]
            if len(domains) == 1:  # the trial's own sums, which outlast its projects
                yield domain, Part(trial, True, trial.words, trial.spent, own)
            elif own:
                spent = float(sum(Decimal(project.spent) for project in members))
                measured = sum(words.get(project.id, 0) for project in members)
                yield domain, Part(trial, False, measured, spent, own, better.get(domain))


def _words_by_project(db: Session, trial_ids: Sequence[int]) -> dict[int, float]:
    """In the segments that count for an arm."""
    words = select(func.sum(Segment.words)).where(Segment.project_id == Project.id, col(Segment.excluded).is_(None))
    query = select(Project.id, words.scalar_subquery()).where(col(Project.trial_id).in_(trial_ids))
    return {project_id: total or 0 for project_id, total in db.exec(query)}


def workbook(rows: Sequence[Row], trials: Sequence[TrialSummary]) -> bytes:
    """The portfolio, and a sheet with every trial."""
    findings = "Engine to use", "How sure", "Speed gain, %", "At least, %", "At most, %", "Words so far", "Spend"
    by_type = (
        [
            row.pair, row.domain, row.advice, f"{row.sureness}, {row.basis}" if row.basis else row.sureness,
            *_gain(row.speed_gain), row.words, row.spent, row.jobs,
            "; ".join(note for _, note in (*row.trial_notes(), *row.job_notes())), row.trial.name,
            any(part.trial.simulated for part in row.parts),
        ]
        for row in rows
    )  # fmt: skip
    by_trial = (
        [
            trial.name, pair_title(trial), trial.advice, trial.sureness, *_gain(trial.speed_gain), trial.words,
            trial.spent, trial.spending_cap, trial.projects, trial.ended, trial.simulated,
        ]
        for trial in trials
    )  # fmt: skip
    type_columns = ["Languages", "Content type", *findings, "Jobs", "Needs attention", "Trial", "Simulated"]
    trial_columns = ["Trial", "Languages", *findings, "Cap", "Jobs", "Ended", "Simulated"]
    return xlsx_bytes([Sheet("Portfolio", type_columns, by_type), Sheet("Trials", trial_columns, by_trial)])


def _gain(gain: Interval | None) -> list[Cell]:
    if gain is None:
        return [None, None, None]
    return [
        round(100 * gain.estimate, 1),
        round(100 * gain.low, 1),
        None if gain.open_ended else round(100 * gain.high, 1),
    ]
