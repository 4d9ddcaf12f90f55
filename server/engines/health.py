"""What is wrong with a trial's engines. It is in the store, so every server says the same, also after a restart."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Literal, NamedTuple

from sqlmodel import Session, col, or_, select

from server.engines.outputs import Answers, engines_of, withheld_from
from server.engines.tables import Engine
from server.race.state import standing_of
from server.store.columns import now_ms
from server.store.tables import Project, Trial

_DRAW_WEIGHT = 0.1
_TOO_SLOW, _QUICK_AGAIN, _NONE = 0.5, 0.25, 0.01
"""Shares of recent draws that an engine missed. Seven in a row make it too slow."""
_CALL_WEIGHT = 0.3


class Trouble(NamedTuple):
    kind: Literal["failing", "slow", "cap"]
    engine: str
    """Empty for the cap."""
    since: int
    sentence: str
    """For a manager. It holds no client text and no key."""


def troubles_of(db: Session, trial_ids: Iterable[int]) -> defaultdict[int, list[Trouble]]:
    """By trial, for the engines that it still asks."""
    noted = or_(*(col(since).is_not(None) for since in (Engine.failing_since, Engine.slow_since, Engine.capped_since)))
    troubled = select(Engine.trial_id).where(col(Engine.trial_id).in_(list(trial_ids)), noted)
    trials = db.exec(select(Trial).where(col(Trial.id).in_(troubled))).all()
    return defaultdict(list, {trial.id: list(_troubles(db, trial)) for trial in trials})


def _troubles(db: Session, trial: Trial) -> Iterator[Trouble]:
    engines, arms = engines_of(db, trial), [] if trial.ended else standing_of(db, trial).arms
    racing = [arm.engine for arm in arms if arm.watched or not arm.pruned]
    asked = {*racing, *db.exec(select(Project.final_engine).where(Project.trial_id == trial.id))}
    for engine in (engine for engine in engines if engine.name in asked):
        if engine.failing_since:
            yield Trouble("failing", engine.name, engine.failing_since, f"{engine.name} is failing. {engine.failure}")
        elif engine.slow_since and engine.name in racing and len(racing) > 1:
            yield Trouble("slow", engine.name, engine.slow_since, _too_slow(engine))
    if capped := [engine.capped_since or 0 for engine in withheld_from(trial, engines) if engine.name in asked]:
        sentence = f"The spending cap of {trial.spending_cap} is reached. Paid engines get nothing beyond it."
        yield Trouble("cap", "", min(capped), sentence)


def _too_slow(engine: Engine) -> str:
    usual = f" A call takes about {engine.latency_ms / 1000:.2g} s." if engine.latency_ms else ""
    return (
        f"{engine.name} is too slow to be compared: most segments are drawn before it has answered.{usual} "
        "Raise the project's look-ahead or the engine's concurrency and deadline, or prune it."
    )


def note_withheld(engine: Engine, cost: Decimal) -> None:
    engine.capped_since, engine.withheld = now_ms(), str(cost)


def note_draw(answers: Answers) -> None:
    """Note which engines were in time for a segment that has been drawn."""
    late = [*(awaited.engine for awaited in answers.awaited), *answers.behind]
    for engine, missed in [*((engine, 1.0) for engine in late), *((engine, 0.0) for engine in answers.in_time)]:
        if missed or engine.missed:
            share = engine.missed + _DRAW_WEIGHT * (missed - engine.missed)
            engine.missed = share if share > _NONE else 0.0
            if share > _TOO_SLOW or share < _QUICK_AGAIN:
                engine.slow_since = (engine.slow_since or now_ms()) if share > _TOO_SLOW else None


def note_answer(engine: Engine, latency_ms: int) -> None:
    usual = latency_ms if engine.latency_ms is None else engine.latency_ms
    engine.answered_at, engine.latency_ms = now_ms(), round(usual + _CALL_WEIGHT * (latency_ms - usual))
    if engine.failing_since:
        engine.failing_since, engine.failure, engine.recovered_at = None, None, engine.answered_at


def note_failure(engine: Engine, cause: str) -> None:
    engine.failing_since, engine.failure = engine.failing_since or now_ms(), cause


def start_afresh(engine: Engine) -> None:
    """After a change of settings, which may have mended anything."""
    engine.failing_since = engine.failure = engine.slow_since = engine.capped_since = engine.withheld = None
    engine.missed = 0.0
