"""Where a project's shortlist stands."""

from typing import Literal, cast

import msgspec
from msgspec import Struct
from sqlmodel import Session

from broker.spec import EngineSpec
from postedit.errors import InputError
from reports.shortlist.asking import EngineCost
from reports.shortlist.findings import Shortlist
from server.engines.outputs import engines_for, usable_spec
from server.engines.references import Holdings
from server.engines.roster import find_engine
from server.engines.shortlist.tables import ShortlistRun
from server.store.columns import now_ms
from server.store.tables import Project

State = Literal["none", "sampling", "ready", "running", "stopping", "interrupted", "done", "failed"]

_SILENCE_MS = {"sampling": 60_000, "running": 60_000, "stopping": 60_000}
"""A thread that has shown no sign of life for this long has died with its server."""


class Status(Struct):
    state: State
    plan: int = 0
    memory: str = ""
    trouble: str | None = None
    """Why it failed, or stopped early."""
    asked: int = 0
    answered: int = 0
    costs: list[EngineCost] = []
    """Of what is still to be translated."""
    result: Shortlist | None = None

    @property
    def busy(self) -> bool:
        return self.state in _SILENCE_MS


def status_of(db: Session, project: Project) -> Status:
    if (run := db.get(ShortlistRun, project.id)) is None:
        return Status("none")
    state, trouble = cast(State, run.state), run.trouble
    if state in _SILENCE_MS and now_ms() - run.alive_at > _SILENCE_MS[state]:
        state, trouble = "interrupted" if run.sample else "failed", "The server stopped while it was at work."
    costs = msgspec.json.decode(run.costs or b"[]", type=list[EngineCost])
    result = msgspec.json.decode(run.result, type=Shortlist) if run.result else None
    return Status(state, run.plan, run.memory, trouble, run.asked, run.answered, costs, result)


def candidates(db: Session, project: Project) -> list[str]:
    """The engines that may have the project's text."""
    return [engine.name for engine in engines_for(db, project) if not engine.removed]


def planned_specs(db: Session, project: Project, run: ShortlistRun) -> list[EngineSpec]:
    """The run's engines. Raises if they or their context changed since the cost was stated, or they may not be used."""
    if run.sample and run.holdings != Holdings.of(db, project).stamp:
        raise InputError("The job's client, or its memory, glossary or instructions, changed. Work out the cost again.")
    specs = list(map(EngineSpec.parse, run.specs))
    for spec in specs:
        engine = find_engine(db, project.trial, spec.name)
        if engine is None or engine.removed or usable_spec(project, engine) != spec:
            raise InputError(f"{spec.name} has been changed or removed. Work out the cost again.")
    return specs
