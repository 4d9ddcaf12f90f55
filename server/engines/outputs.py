"""Where a trial's engines stand with a project's segments, and what they may still be asked."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from functools import lru_cache
from typing import Any, cast

import sqlalchemy as sa
from sqlmodel import Session, col

from broker.batches import estimated_cost
from broker.fanout import BACKLOG
from broker.spec import EngineSpec
from postedit.context import Passage, SegmentContext
from postedit.errors import InputError
from server.core.services import Services
from server.engines.contexts import Contexts
from server.engines.tables import OUTPUTS_PROJECT, Engine, Output
from server.engines.waiting import Awaited
from server.store import insert_new
from server.store.columns import now_ms
from server.store.prepared import Prepared, columns_of, instance_in
from server.store.tables import Project, Segment, Trial

RETRY_AFTER_MS = 30_000

_parsed = lru_cache(maxsize=256)(EngineSpec.parse)
_ENGINES = Prepared(
    sa.select(*columns_of(Engine)).where(col(Engine.trial_id) == sa.bindparam("trial")).order_by(col(Engine.id))
)
_OUTPUTS = Prepared(
    sa.select(Output).where(
        sa.bindparam("project") == OUTPUTS_PROJECT,
        col(Output.digest).in_(sa.bindparam("digests", expanding=True)),
    )
)


@dataclass
class Answers:
    """Where the engines stand with one segment. The lists hold running engines only."""

    source: str
    digest: str
    context: SegmentContext | None
    """None until it is fixed."""
    texts: dict[str, str] = field(default_factory=dict)
    in_time: list[Engine] = field(default_factory=list)
    """Those whose text is there."""
    awaited: list[Awaited] = field(default_factory=list)
    unasked: list[Engine] = field(default_factory=list)
    behind: list[Engine] = field(default_factory=list)
    """Those that did not come to it in their queue."""
    withheld: list[Engine] = field(default_factory=list)
    """Those from which the cap keeps it, if their health does not say so yet."""
    withheld_cost: Decimal = Decimal(0)
    deferred: bool = False
    """It may fit under the cap once the calls under way have been billed."""
    has_failure: bool = False
    """One is stored, and must make way if its engine is asked again."""
    all_failed: bool = True
    """No engine that has not answered ever will."""

    @property
    def has_text(self) -> bool:
        return bool(self.in_time)

    def is_coming(self, now: int) -> bool:
        """Whether an engine is about to be asked, or is at work and within its deadline."""
        return bool(self.unasked) or self.deferred or any(each.deadline > now for each in self.awaited)

    def worth_waiting_until(self, now: int) -> int:
        """For a translator who is in the segment. While there is no text at all, any engine is worth its deadline."""
        ends = (each.worth_waiting_until(now) if self.has_text else each.deadline for each in self.awaited)
        return max(ends, default=0)

    def pressing(self, now: int) -> list[Awaited]:
        """What that translator would be waiting for."""
        return [each for each in self.awaited if not self.has_text or each.worth_waiting_until(now) > now]

    def passage_for(self, spec: EngineSpec | None) -> Passage | None:
        """What such an engine is sent. None if it wants context, and that is not fixed yet."""
        if spec and any(spec.ingredients):
            return None if self.context is None else spec.passage(Passage(self.source, self.context))
        return Passage(self.source)


def spec_of(engine: Engine) -> EngineSpec:
    """Raises if its add-on is gone."""
    return _parsed(engine.spec)


def spec_if_known(engine: Engine) -> EngineSpec | None:
    with suppress(InputError):  # its add-on is gone
        return spec_of(engine)
    return None


def engines_of(db: Session, trial: Trial) -> list[Engine]:
    """As the transaction sees them now."""
    db.flush()
    return [cast(Engine, instance_in(db, Engine, row)) for row in _ENGINES.rows(db, trial=trial.id)]


def engines_for(db: Session, project: Project) -> list[Engine]:
    """Those of its trial that may have the project's text."""
    return [engine for engine in engines_of(db, project.trial) if may_have_text(engine, project)]


def may_have_text(engine: Engine, project: Project) -> bool:
    return not (project.stays_local and spec_of(engine).hosted)


def refuse_unfit(project: Project, spec: EngineSpec) -> None:
    """Raise if the project's rules forbid sending text to this engine."""
    if project.stays_local and spec.hosted:
        raise InputError(f"A local-only project cannot have {spec.name}, which is a hosted engine.")
    refuse_unpriced(project.trial, spec)


def refuse_unpriced(trial: Trial, spec: EngineSpec) -> None:
    if trial.spending_cap is not None and spec.hosted and not spec.priced:
        raise InputError(f"A spending cap needs a price for {spec.name}, which is a hosted engine. It may be 0.")


def usable_spec(project: Project, engine: Engine) -> EngineSpec:
    """Raises if nothing may be sent to the engine as things stand."""
    spec = spec_of(engine)
    if spec.fingerprint != engine.fingerprint:
        raise InputError(f"An upgrade changed how {engine.name} translates. Add it again under a new name.")
    refuse_unfit(project, spec)
    return spec


def money_left(trial: Trial, engines: Sequence[Engine]) -> Decimal | None:
    """None without a cap. Calls under way count at their highest cost, so that no burst of them passes it."""
    if trial.spending_cap is None:
        return None
    return Decimal(trial.spending_cap) - sum(Decimal(e.spent) + Decimal(e.reserved) for e in engines)


def _most_money_left(trial: Trial, engines: Sequence[Engine]) -> Decimal | None:
    """Once the calls under way are over. What is set aside for tokens is mostly given back."""
    if (left := money_left(trial, engines)) is not None:
        for engine in engines:
            if (spec := spec_if_known(engine)) and spec.adapter.billed_by == "tokens":
                left += Decimal(engine.reserved)
    return left


def withheld_from(trial: Trial, engines: Sequence[Engine]) -> list[Engine]:
    """The engines from which the cap has kept a segment that still does not fit."""
    noted = [engine for engine in engines if engine.withheld]
    left = _most_money_left(trial, engines) if noted else None
    return [] if left is None else [engine for engine in noted if Decimal(engine.withheld or 0) > left]


def contexts_of(db: Session, project: Project, engines: Sequence[Engine]) -> Contexts:
    """For the trial's engines, pruned or not, so that a pruning changes no other engine's context."""
    return Contexts(db, project, filter(None, map(spec_if_known, engines)))


def answers_to(
    services: Services,
    db: Session,
    project: Project,
    running: Collection[str],
    segments: Sequence[Segment],
    *,
    again: bool = False,
) -> dict[int, Answers]:
    """By segment: the stored outputs for its source and present context, and what the running engines still owe.

    A failure is asked again with `again`, after a restart or the engine's recovery, and after a while if the segment
    has no other text.
    """
    engines = engines_of(db, project.trial)
    outputs = _OUTPUTS.rows(db, project=project.id, digests=[segment.digest for segment in segments])
    stored = {(row.engine_id, row.digest, row.context): row for row in outputs}
    contexts, now = contexts_of(db, project, engines).fixed(db, segments), now_ms()
    answers = {segment.id: Answers(segment.source, segment.digest, contexts.get(segment.id)) for segment in segments}
    failures: list[tuple[Answers, Engine, Any]] = []
    for engine in engines:
        engine_id, name, known, spec, paused = engine.id, engine.name, spec_if_known(engine), None, False
        if live := not (engine.uploaded or engine.removed) and name in running and may_have_text(engine, project):
            with suppress(InputError):  # the manager's page says why
                spec = usable_spec(project, engine)
        if spec and engine.failing_since:  # else another trial's calls paused it, and this one is yet to find out
            paused = bool(services.fanout.trouble(spec, (project.source_lang, project.target_lang)))
        for answer in answers.values():
            passage = answer.passage_for(known)
            output = stored.get((engine_id, answer.digest, passage.context.key)) if passage else None
            if output is not None and output.text is not None:
                answer.texts[name] = output.text
                answer.in_time += [engine] if name in running else []
            elif live and not (output and output.permanent):
                answer.all_failed = False
                if spec and passage and output is not None and output.answered_at is None:
                    times = output.asked_at, output.sent_at, output.wanted_at
                    answer.awaited.append(Awaited(engine, spec, passage, *times))
                elif spec and not paused and output is None:
                    answer.unasked.append(engine)
                elif spec and not paused:
                    failures.append((answer, engine, output))
    for answer, engine, output in failures:
        answer.has_failure = True
        is_due = not answer.has_text and now - output.answered_at >= RETRY_AFTER_MS
        if again or is_due or output.answered_at < max(services.started_at, engine.recovered_at or 0):
            answer.unasked.append(engine)
        elif output.failure == BACKLOG:
            answer.behind.append(engine)
    if project.trial.spending_cap is not None and (asking := [it for it in answers.values() if it.unasked]):
        _keep_within_cap(project.trial, engines, asking)
    return answers


def _keep_within_cap(trial: Trial, engines: Sequence[Engine], answers: Iterable[Answers]) -> None:
    """Cut the work to the cap. A text goes to all paid engines or none, to favour none; free ones carry on."""
    left, most = money_left(trial, engines) or Decimal(0), _most_money_left(trial, engines) or Decimal(0)
    noted = {engine.id for engine in withheld_from(trial, engines)}
    for answer in answers:
        specs = list(map(spec_of, answer.unasked))
        costs = [estimated_cost(spec, [answer.passage_for(spec) or answer.source]) for spec in specs]
        if (total := sum(costs, Decimal(0))) <= left:
            left -= total
            most -= sum(cost for spec, cost in zip(specs, costs, strict=True) if spec.adapter.billed_by != "tokens")
        elif total:
            paid = [engine for engine, cost in zip(answer.unasked, costs, strict=True) if cost]
            answer.unasked = [engine for engine, cost in zip(answer.unasked, costs, strict=True) if not cost]
            answer.deferred = total <= most
            if not answer.deferred:
                answer.withheld, answer.withheld_cost = [engine for engine in paid if engine.id not in noted], total


def keep_uploaded(
    db: Session, project: Project, engine: Engine, outputs: Mapping[str, str], damaged: Collection[str] = ()
) -> None:
    """Outputs, and those with damaged tags, by digest. One that is there already stays, because draws rest on it."""
    row = {"engine_id": engine.id, "project_id": project.id, "answered_at": now_ms()}
    rows = ({**row, "digest": key, "text": text, "tags_damaged": key in damaged} for key, text in outputs.items())
    insert_new(db, Output, rows)
