"""A row of figures for each trial that a manager sees."""

from collections import defaultdict
from decimal import Decimal
from typing import Any

import sqlalchemy as sa
from msgspec import Struct
from sqlmodel import Session, col, func, select

from broker.race import Verdict
from postedit.intervals import Interval
from server.core.steering import seen_by
from server.engines.tables import Engine
from server.race.state import standings_of
from server.review.failures import failed_reviews
from server.store.tables import Account, Project, Trial
from server.trials.names import borrowed_names


class TrialSummary(Struct):
    id: int
    name: str
    named: bool
    """If not, `name` is that of your first project in it."""
    source_lang: str
    target_lang: str
    effort: str
    verdict: Verdict
    provisional: bool
    recommended: str | None
    """The leader, while there is no verdict."""
    mt_pays: bool | None
    speed_gain: Interval | None
    segments: int
    words: int
    words_needed: int | None
    change: str | None
    """Why a verdict was last withdrawn."""
    failed_review: str | None
    """What reviewers found against the recommended engine."""
    projects: int
    """How many, with those of other managers."""
    spent: float
    spending_cap: float | None
    ended: bool
    simulated: bool

    @property
    def decided(self) -> bool:
        return self.verdict != "not_enough_data"

    @property
    def advice(self) -> str:
        """The engine to use now."""
        return "no MT" if self.verdict == "mt_does_not_pay" else self.recommended or ""

    @property
    def sureness(self) -> str:
        if self.decided:
            return f"{_SURENESS[self.verdict]}{', provisionally' if self.provisional else ''}"
        if not self.recommended:
            return "No verdict yet" if self.segments else "No evidence yet"
        return (
            f"Leading; about {self.words_needed:,} words to go"
            if self.words_needed and not self.ended
            else "Only leading"
        )


_SURENESS = {"winner": "Winner", "as_good_as_any": "As good as any", "mt_does_not_pay": "MT is shown not to pay"}


def summaries(db: Session, account: Account, *conditions: sa.ColumnElement[bool]) -> list[TrialSummary]:
    """Oldest first. Conditions narrow the `Trial`s. However many there are, it takes a few queries."""
    seen = seen_by(account), *conditions
    projects: Any = func.count(col(Project.id)).label("projects")
    query = sa.select(Trial, projects).outerjoin(Project).where(*seen).group_by(col(Trial.id)).order_by(col(Trial.id))
    trials = db.connection().execute(query).all()
    standings = standings_of(db, (trial.id for trial in trials))
    failures = failed_reviews(db, {trial_id: standing.recommended for trial_id, standing in standings.items()})
    borrowed, spent = borrowed_names(db, account, *conditions), defaultdict[int, Decimal](Decimal)
    for trial_id, amount in db.exec(select(Engine.trial_id, Engine.spent).join(Trial).where(*seen)):
        spent[trial_id] += Decimal(amount)
    return [
        TrialSummary(
            id=trial.id,
            name=trial.name or borrowed[trial.id],
            named=trial.name is not None,
            source_lang=trial.source_lang,
            target_lang=trial.target_lang,
            effort=trial.effort,
            **{figure: getattr(standings[trial.id], figure) for figure in _FROM_STANDING},
            failed_review=failures.get(trial.id),
            projects=trial.projects,
            spent=float(spent[trial.id]),
            spending_cap=None if trial.spending_cap is None else float(trial.spending_cap),
            ended=trial.ended,
            simulated=trial.simulated,
        )
        for trial in trials
        if trial.id in standings
    ]


_FROM_STANDING = (
    "verdict", "provisional", "recommended", "mt_pays", "speed_gain", "segments", "words", "words_needed", "change",
)  # fmt: skip
