"""Asks a trial's engines once for each of a project's texts, and keeps all that they answer."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from functools import lru_cache, partial

import sqlalchemy as sa
from sqlmodel import Session, col, select

from broker.batches import estimated_cost
from broker.fanout import Reply
from broker.spec import EngineSpec
from postedit.context import Passage, SegmentContext
from postedit.errors import InputError
from server.core.services import Services
from server.engines.contexts import Contexts, record_sent
from server.engines.tables import Call, Engine, Output
from server.store import insert_new, lock_project, lock_trial
from server.store.columns import now_ms
from server.store.tables import Project, Segment, Trial

RETRY_AFTER_MS = 30_000
ABANDONED_AFTER_MS = 300_000
"""An unanswered request this old died with its server."""
INDEXING_SECONDS = 0.5
"""How long a request waits for a memory's index."""

_parsed = lru_cache(maxsize=256)(EngineSpec.parse)


@dataclass
class Answers:
    """Where the engines stand with one segment."""

    source: str
    digest: str
    context: SegmentContext | None
    """None until it is fixed."""
    texts: dict[str, str] = field(default_factory=dict)
    awaited: bool = False
    """An engine is at work on it and within its deadline."""
    all_failed: bool = True
    """No engine that has not answered ever will."""
    unasked: list[Engine] = field(default_factory=list)

    def passage_for(self, engine: Engine) -> Passage | None:
        """What the engine is sent. None if it wants context, and that is not fixed yet."""
        with suppress(InputError):  # its add-on is gone
            if any((spec := _parsed(engine.spec)).ingredients):
                return None if self.context is None else spec.passage(Passage(self.source, self.context))
        return Passage(self.source)


def engines_of(db: Session, trial: Trial) -> list[Engine]:
    return list(db.exec(select(Engine).where(Engine.trial_id == trial.id).order_by(col(Engine.id))))


def engines_for(db: Session, project: Project) -> list[Engine]:
    """Those of its trial that may have the project's text."""
    return [engine for engine in engines_of(db, project.trial) if _may_have_text(engine, project)]


def _may_have_text(engine: Engine, project: Project) -> bool:
    return not (project.stays_local and _parsed(engine.spec).hosted)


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
    spec = _parsed(engine.spec)
    if spec.fingerprint != engine.fingerprint:
        raise InputError(f"An upgrade changed how {engine.name} translates. Add it again under a new name.")
    refuse_unfit(project, spec)
    return spec


def money_left(trial: Trial, engines: Sequence[Engine]) -> Decimal | None:
    """None without a cap. Calls under way count at their highest cost, so that no burst of them passes it."""
    if trial.spending_cap is None:
        return None
    return Decimal(trial.spending_cap) - sum(Decimal(e.spent) + Decimal(e.reserved) for e in engines)


def contexts_of(db: Session, project: Project, engines: Sequence[Engine]) -> Contexts:
    """For the trial's engines, pruned or not, so that a pruning changes no other engine's context."""
    specs = []
    for engine in engines:
        with suppress(InputError):  # its add-on is gone
            specs.append(_parsed(engine.spec))
    return Contexts(db, project, specs)


def answers_to(
    services: Services, db: Session, project: Project, running: Collection[str], segments: Sequence[Segment]
) -> dict[int, Answers]:
    """By segment: the stored outputs for its source and present context, and what the running engines still owe."""
    engines = engines_of(db, project.trial)
    ours = (
        col(Output.engine_id).in_([engine.id for engine in engines]),
        col(Output.project_id) == project.id,
        col(Output.digest).in_([segment.digest for segment in segments]),
    )
    rows = db.connection().execute(sa.select(Output).where(*ours))
    stored = {(row.engine_id, row.digest, row.context): row for row in rows}
    contexts, now = contexts_of(db, project, engines).fixed(db, segments), now_ms()
    answers = {segment.id: Answers(segment.source, segment.digest, contexts.get(segment.id)) for segment in segments}
    for engine in engines:
        live, spec = not engine.uploaded and engine.name in running and _may_have_text(engine, project), None
        if live:
            with suppress(InputError):  # the manager's page says why
                spec = usable_spec(project, engine)
        available = spec is not None and services.fanout.available(spec)
        for answer in answers.values():
            passage = answer.passage_for(engine)
            output = stored.get((engine.id, answer.digest, passage.context.key)) if passage else None
            if output is not None and output.text is not None:
                answer.texts[engine.name] = output.text
            elif live and not (output and output.permanent):
                answer.all_failed = False
                if spec is None:
                    continue
                if output is not None and output.answered_at is None and now - output.asked_at < ABANDONED_AFTER_MS:
                    answer.awaited |= now - output.asked_at < 1000 * spec.deadline_seconds
                elif (output is None or now - (output.answered_at or 0) >= RETRY_AFTER_MS) and available:
                    answer.unasked.append(engine)
                    answer.awaited |= passage is None
    if (left := money_left(project.trial, engines)) is not None:
        _keep_within(left, answers.values())
    return answers


def _keep_within(left: Decimal, answers: Iterable[Answers]) -> None:
    """Cut the work to the cap. A text goes to all paid engines or none, to favour none; free ones carry on."""
    for answer in answers:
        costs = [
            estimated_cost(_parsed(engine.spec), [answer.passage_for(engine) or answer.source])
            for engine in answer.unasked
        ]
        if sum(costs) <= left:
            left -= sum(costs)
        else:
            answer.unasked = [engine for engine, cost in zip(answer.unasked, costs, strict=True) if not cost]
            answer.awaited &= answer.context is not None or bool(answer.unasked)


def ask(
    services: Services,
    project_id: int,
    running: Collection[str],
    segments: Sequence[Segment],
    indexing_seconds: float | None = INDEXING_SECONDS,
) -> None:
    """Send the running engines those segments that they have not had in their present context. Waits for no reply.

    While a large memory is being indexed, the engines that want context are left for a later call.
    """
    with services.store.read() as db:
        project = db.get_one(Project, project_id)
        contexts = contexts_of(db, project, engines_of(db, project.trial))
        fixed = contexts.fixed(db, segments)
    gathered = contexts.gathered(services, [it for it in segments if it.id not in fixed], indexing_seconds)
    wanted, engines = defaultdict[int, dict[Passage, str]](dict), {}
    with services.store.write() as db:
        project = lock_project(db, project_id)
        contexts.fix(db, gathered)
        for answer in answers_to(services, db, project, running, segments).values():
            for engine in answer.unasked:
                if passage := answer.passage_for(engine):
                    wanted[engine.id][passage] = answer.digest
                    engines[engine.id] = engine
        for engine_id, digests in wanted.items():
            engine, own = engines[engine_id], {"engine_id": engine_id, "project_id": project_id}
            keys = [(digest, passage.context.key) for passage, digest in digests.items()]
            db.exec(
                sa.delete(Output).filter_by(**own).where(sa.tuple_(col(Output.digest), col(Output.context)).in_(keys))
            )
            insert_new(db, Output, [{**own, "digest": digest, "context": context} for digest, context in keys])
            record_sent(db, project_id, digests)
            engine.reserved = str(Decimal(engine.reserved) + estimated_cost(_parsed(engine.spec), digests))
    for engine_id, digests in wanted.items():
        keep = partial(_keep, services, engine_id, project_id, digests)
        spec = _parsed(engines[engine_id].spec)
        services.fanout.submit(spec, list(digests), project.source_lang, project.target_lang, keep)


def keep_uploaded(
    db: Session, project: Project, engine: Engine, outputs: Mapping[str, str], damaged: Collection[str] = ()
) -> None:
    """Outputs, and those with damaged tags, by digest. One that is there already stays, because draws rest on it."""
    row = {"engine_id": engine.id, "project_id": project.id, "answered_at": now_ms()}
    rows = [{**row, "digest": key, "text": text, "tags_damaged": key in damaged} for key, text in outputs.items()]
    insert_new(db, Output, rows)


def _keep(services: Services, engine_id: int, project_id: int, digests: Mapping[Passage, str], reply: Reply) -> None:
    """Store a reply. Its cost counts against the trial's cap even if the project was deleted meanwhile."""
    with services.store.write() as db:
        lock_trial(db, db.exec(select(Engine.trial_id).where(Engine.id == engine_id)).first() or 0)
        if (engine := db.get(Engine, engine_id)) is None:
            return
        own = {"engine_id": engine_id, "project_id": project_id}
        unanswered = sa.update(Output).filter_by(**own).where(col(Output.text).is_(None))
        asked = col(Output.digest) == sa.bindparam("asked"), col(Output.context) == sa.bindparam("told")
        db.connection().execute(
            unanswered.where(*asked).values(answered_at=now_ms()),
            [
                {
                    "asked": digests[output.passage],
                    "told": output.context.key,
                    "text": output.text,
                    "failure": output.failure,
                    "permanent": output.permanent,
                    "tags_damaged": output.tags_damaged,
                }
                for output in reply.outputs
            ],
        )
        passages, usage = [output.passage for output in reply.outputs], reply.usage
        engine.spent = str(Decimal(engine.spent) + usage.cost)
        engine.reserved = str(Decimal(engine.reserved) - estimated_cost(reply.spec, passages))
        project = db.get(Project, project_id)
        if project and usage.characters:
            project.spent = str(Decimal(project.spent) + usage.cost)
            db.add(
                Call(
                    **own,
                    destination=reply.spec.destination,
                    digests=[digests[passage] for passage in passages],
                    contexts=[context.key for _, context in passages] if any(it.context for it in passages) else None,
                    characters=usage.characters,
                    tokens=usage.input_tokens + usage.output_tokens,
                    latency_ms=usage.latency_ms,
                    cost=str(usage.cost),
                )
            )
    with services.answered:
        services.answered.notify_all()
