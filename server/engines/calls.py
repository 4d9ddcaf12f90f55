"""Sends segments to engines, each once, and keeps the account of what leaves and what comes back."""

import logging
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from itertools import count
from math import inf
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlmodel import Session, col, select

from broker.batches import estimated_cost
from broker.caller import STOPPING
from broker.fanout import UNWANTED, Reply, Usage, giving_way
from broker.spec import EngineSpec
from postedit.context import Passage
from server.core.failures import for_each
from server.core.presence import LEASE_MS
from server.core.services import Services
from server.engines import health
from server.engines.contexts import record_sent
from server.engines.outputs import Answers, answers_to, contexts_of, engines_of, may_have_text, spec_if_known, spec_of
from server.engines.tables import OUTPUTS_ENGINE, OUTPUTS_PROJECT, Call, Engine, Output
from server.engines.waiting import Awaited
from server.files.intake import digest
from server.store import OUTAGES, append_rows, lock_project, lock_trial, project_with_id, take_turn
from server.store.columns import now_ms
from server.store.prepared import Prepared, columns_of, instance_in
from server.store.tables import Project, Segment, Trial

INDEXING_SECONDS = 0.5
"""How long a request waits for a memory's index."""
SECONDS_A_PLACE = 5
"""A segment is due this much later than the one before it in a request, so everyone's next segment goes first."""
OVERDUE_SECONDS = 120
"""After that a segment is drawn without an engine that has not come to it, and that engine is not paid for it."""
_CAN_WAIT_SECONDS = 0.6
"""An engine's account comes after syncs and proposals, and before the calls that nobody is waiting for."""
_RETRY_SECONDS, _RETRIES_A_LOG_LINE = 0.5, 120
_OUTAGE_MS = 30_000
"""After a longer failure, unopened segments that were drawn without the engine are drawn again."""

log = logging.getLogger(__name__)

_OWN = sa.bindparam("engine") == OUTPUTS_ENGINE, sa.bindparam("project") == OUTPUTS_PROJECT
_ONE = *_OWN, col(Output.digest) == sa.bindparam("source"), col(Output.context) == sa.bindparam("told")
_UNANSWERED = col(Output.answered_at).is_(None)
_CHANGE, _FORGET = sa.update(Output).where(*_ONE), sa.delete(Output).where(*_ONE)
_STILL_ASKED = Prepared(
    sa.select(col(Output.digest), col(Output.context), col(Output.reserved)).where(
        *_OWN, col(Output.digest).in_(sa.bindparam("sources", expanding=True)), _UNANSWERED
    )
)
_ENGINE = Prepared(sa.select(*columns_of(Engine)).where(col(Engine.id) == sa.bindparam("engine")))
_TRIAL_OF = Prepared(sa.select(col(Engine.trial_id)).where(col(Engine.id) == sa.bindparam("engine")))
_IS_PROJECT = col(Project.id) == sa.bindparam("project")
_SPENT, _SPEND = Prepared(sa.select(col(Project.spent)).where(_IS_PROJECT)), sa.update(Project).where(_IS_PROJECT)
_ADD_CALL = sa.insert(Call)
_CLAIM = (
    "engine_id", "project_id", "digest", "context", "asked_at", "wanted_at", "asker", "reserved", "permanent",
    "tags_damaged",
)  # fmt: skip


class Claims(NamedTuple):
    """What a transaction has taken on. `send` it once that is stored."""

    project: Project
    places: Mapping[tuple[int, EngineSpec], Mapping[Passage, int]]
    """By engine, each passage's place in its request."""
    pressing: Sequence[Awaited]
    has_rivals: bool

    def send(self, services: Services) -> None:
        for (engine_id, spec), places in self.places.items():
            account = services, engine_id, self.project.id
            services.fanout.submit(
                spec,
                list(places),
                self.project.source_lang,
                self.project.target_lang,
                _Keeping(*account),
                on_sending=_Leaving(*account),
                due_seconds=[SECONDS_A_PLACE * place for place in places.values()],
                overdue_seconds=OVERDUE_SECONDS if self.has_rivals else inf,
            )
            services.presence.keep_up()
        for awaited in self.pressing:
            services.fanout.hurry(awaited.spec, awaited.passage)


def ask(
    services: Services, project_id: int, running: Collection[str], segments: Sequence[Segment], *, again: bool = False
) -> None:
    """Send the running engines those segments that they have not had in their present context. Waits for no reply.

    With `again`, also those on which they have only just failed.
    """
    fix_contexts = gather_contexts(services, project_id, segments, None)
    with services.store.write() as db:
        project = lock_project(db, project_id)
        fix_contexts(db)
        answers = answers_to(services, db, project, running, segments, again=again)
        claims = claim(services, db, project, running, answers)
    claims.send(services)


def gather_contexts(
    services: Services, project_id: int, segments: Sequence[Segment], seconds: float | None = INDEXING_SECONDS
) -> Callable[[Session], None]:
    """Look up what contexts the segments lack, outside the lock. Gives the step that fixes them under it.

    While a large memory is being indexed there are none, and the engines that want them are left for a later call.
    """
    if not segments:
        return lambda _db: None
    with services.store.read() as db:
        project = project_with_id(db, project_id)
        contexts = contexts_of(db, project, engines_of(db, project.trial))
        fixed = contexts.fixed(db, segments)
    gathered = contexts.gathered(services, [segment for segment in segments if segment.id not in fixed], seconds)
    return partial(contexts.fix, gathered=gathered)


def is_due(answers: Answers, *, is_open: bool) -> bool:
    """Whether `claim` has anything to do for a segment."""
    return bool(answers.unasked or answers.withheld or (is_open and _unhurried(answers)))


def claim(
    services: Services,
    db: Session,
    project: Project,
    running: Collection[str],
    answers: Mapping[int, Answers],
    open_segment: int | None = None,
) -> Claims:
    """With the trial locked: make the rows of what is still to be asked, and set its cost aside.

    The answers, by segment and the most pressing first, then await those engines too.
    """
    places = defaultdict[tuple[int, EngineSpec], dict[Passage, int]](dict)
    rows, failed, now = [], [], now_ms()
    opened = None if open_segment is None else answers.get(open_segment)
    hurried = _unhurried(opened) if opened else []
    for place, (segment_id, answer) in enumerate(answers.items()):
        for engine in answer.withheld:
            health.note_withheld(engine, answer.withheld_cost)
        wanted_at = now if segment_id == open_segment else None
        for engine in list(answer.unasked):
            if (passage := answer.passage_for(spec := spec_of(engine))) is None:
                continue
            answer.unasked.remove(engine)
            answer.awaited.append(Awaited(engine, spec, passage, now, None, wanted_at))
            if passage not in places[engine.id, spec]:
                places[engine.id, spec][passage], most = place, estimated_cost(spec, [passage])
                engine.reserved = str(Decimal(engine.reserved) + most)
                key = _key(engine.id, project.id, passage)
                if answer.has_failure:
                    failed.append(key)
                rows.append((*key.values(), now, wanted_at, services.presence.name, str(most), False, False))
    if failed:
        db.connection().execute(_FORGET, failed)
    if rows:
        append_rows(db, Output, _CLAIM, rows)
        record_sent(db, project.id, (passage for passages in places.values() for passage in passages))
    if hurried:
        wanted = [{**_key(each.engine.id, project.id, each.passage), "wanted_at": now} for each in hurried]
        db.connection().execute(_CHANGE, wanted)
    pressing = opened.pressing(now) if opened else []
    return Claims(project, places, pressing, len(running) > 1)


def _unhurried(answers: Answers) -> list[Awaited]:
    return [each for each in answers.pressing(now_ms()) if each.wanted_at is None]


def _key(engine_id: int, project_id: int, passage: Passage) -> dict[str, Any]:
    return {"engine": engine_id, "project": project_id, "source": digest(passage.source), "told": passage.context.key}


@dataclass(frozen=True)
class _Account:
    """One engine's work for one project. Equal ones share calls, so no call holds two projects' text."""

    services: Services
    engine_id: int
    project_id: int

    @contextmanager
    def _writing(self) -> Iterator[Session]:
        """While long work on this project keeps it waiting, the engine goes on with other projects."""
        with self.services.turns.taken(_CAN_WAIT_SECONDS, giving_way), self.services.store.write(durable=False) as db:
            yield db

    def _reserved(self, db: Session, passages: Collection[Passage]) -> dict[Passage, Decimal]:
        """What is set aside for each of those that are still asked for."""
        by_key = {(digest(passage.source), passage.context.key): passage for passage in passages}
        names = {"engine": self.engine_id, "project": self.project_id, "sources": [source for source, _ in by_key]}
        rows = _STILL_ASKED.rows(db, **names)
        return {by_key[source, told]: Decimal(most or 0) for source, told, most in rows if (source, told) in by_key}

    def _key(self, passage: Passage) -> dict[str, Any]:
        return _key(self.engine_id, self.project_id, passage)


class _Leaving(_Account):
    def __call__(self, passages: Collection[Passage]) -> Collection[Passage]:
        """Note that these may be billed from now on. Gives those that are wanted.

        None is, if meanwhile the project was deleted or made local-only, or the engine was removed.
        """
        with self._writing() as db:
            engine = _locked_engine(db, self.engine_id, self.project_id)
            if engine is None or engine.removed or not (wanted := self._reserved(db, passages)):
                return ()
            if not may_have_text(engine, project_with_id(db, self.project_id)):
                return ()
            db.connection().execute(_CHANGE, [{**self._key(passage), "sent_at": now_ms()} for passage in wanted])
        return wanted


class _Keeping(_Account):
    def __call__(self, reply: Reply) -> None:
        """Store a reply. It has been paid for, so it outlasts an outage of the database."""
        came_at = now_ms()
        for attempt in count():
            try:
                self._keep(reply, came_at, again=attempt > 0)
                break
            except OUTAGES:
                if attempt % _RETRIES_A_LOG_LINE == 0:
                    log.exception("A reply from engine %s is held until it can be stored.", reply.spec.name)
                if not self.services.fanout.pause(_RETRY_SECONDS):
                    raise
        self.services.signals.send((self.project_id, self.engine_id, digest(each.source)) for each in reply.outputs)

    def _keep(self, reply: Reply, came_at: int, *, again: bool) -> None:
        """Its cost counts against the trial's cap even if the project was deleted meanwhile."""
        keys = [(digest(output.source), output.context.key) for output in reply.outputs]
        with self._writing() as db:
            engine = _locked_engine(db, self.engine_id, self.project_id)
            if engine and not (again and self._is_noted(db, keys, came_at)):
                self._note_health(db, engine, reply)
                self._keep_outputs(db, engine, reply)
                engine.spent = str(Decimal(engine.spent) + reply.usage.cost)
                if reply.usage.characters:
                    _note_call(db, engine, self.project_id, reply.spec.destination, keys, reply.usage, came_at)

    def _is_noted(self, db: Session, keys: Sequence[tuple[str, str]], at: int) -> bool:
        """A commit can go through although its connection fails."""
        calls = select(Call.digests).filter_by(engine_id=self.engine_id, project_id=self.project_id, at=at)
        return [source for source, _ in keys] in db.exec(calls).all()

    def _note_health(self, db: Session, engine: Engine, reply: Reply) -> None:
        if reply.answered:
            if engine.failing_since and engine.failing_since < max(now_ms() - _OUTAGE_MS, self.services.started_at):
                db.get_one(Trial, engine.trial_id).epoch += 1
            health.note_answer(engine, reply.usage.latency_ms)
        elif reply.trouble:
            if engine.failure != reply.trouble:  # what it has rejected since its last answer was not the texts' fault
                lately = col(Output.permanent), col(Output.answered_at) > (engine.answered_at or 0)
                db.exec(sa.update(Output).filter_by(engine_id=engine.id).where(*lately).values(permanent=False))
            health.note_failure(engine, reply.trouble)

    def _keep_outputs(self, db: Session, engine: Engine, reply: Reply) -> None:
        reserved = self._reserved(db, [output.passage for output in reply.outputs])
        rows = [
            {
                **self._key(output.passage),
                "answered_at": engine.answered_at if reply.answered else now_ms(),
                "text": output.text,
                "failure": output.failure,
                "permanent": output.permanent and not engine.failing_since,
                "tags_damaged": output.tags_damaged,
                "asker": None,
                "reserved": None,
            }
            for output in reply.outputs
            if output.passage in reserved
        ]
        if rows and reply.outputs[0].failure in (
            STOPPING,
            UNWANTED,
        ):  # no fault of the engine's, so it may be asked again
            db.connection().execute(_FORGET, [self._key(passage) for passage in reserved])
        elif rows:
            db.connection().execute(_CHANGE, rows)
        if len(rows) == len(reply.outputs):
            engine.reserved = str(Decimal(engine.reserved) - sum(reserved.values()))
        else:
            _count_reserved(db, engine)


def forget_failures(db: Session, engine: Engine, *conditions: Any) -> int:
    """With the trial locked: let the engine be asked again where it failed. Gives how many segments that is."""
    failed = sa.delete(Output).filter_by(engine_id=engine.id).where(col(Output.failure).is_not(None), *conditions)
    return db.exec(failed).rowcount


def settle_lost_calls(services: Services, *, alone: bool = False) -> None:
    """Free the segments that a dead process had asked for. What had left may have been billed, and counts as spent.

    `alone` says that no other server can be at work, so that none need be waited for.
    """

    def lost(db: Session) -> tuple[Any, ...]:
        if alone:
            return (_UNANSWERED,)
        unheard = sa.func.coalesce(Output.asker, "").not_in(services.presence.living(db))
        return _UNANSWERED, unheard, col(Output.asked_at) < now_ms() - LEASE_MS

    with services.store.read() as db:
        engine_ids = set(db.exec(select(Output.engine_id).where(*lost(db))))  # DISTINCT would scan answered rows too
        if not services.presence.living(db):  # money that was set aside for a project which has been deleted since
            awaiting = select(Output.engine_id).where(_UNANSWERED)
            reserving = sa.cast(Engine.reserved, sa.Float) > 0, col(Engine.id).not_in(awaiting)
            engine_ids.update(db.exec(select(Engine.id).where(*reserving)))
        trial_ids = db.exec(select(Engine.trial_id).where(col(Engine.id).in_(engine_ids)).distinct()).all()
    if not services.presence.can_tell_who_lives():
        return

    def settle(trial_id: int) -> None:
        with services.store.write() as db:
            trial = lock_trial(db, trial_id)
            for engine in engines_of(db, trial) if trial else ():
                own = col(Output.engine_id) == engine.id, *lost(db)
                _count_as_billed(db, engine, db.exec(select(Output).where(*own, col(Output.sent_at).is_not(None))))
                db.exec(sa.delete(Output).where(*own))
                _count_reserved(db, engine)

    held = services.store.held(trial_ids)
    for_each(services.store, "settle_lost_calls", "trial_id", sorted(set(trial_ids) - held), settle, idle=held)


def _count_as_billed(db: Session, engine: Engine, outputs: Iterable[Output]) -> None:
    by_call = defaultdict[tuple[int, int], list[Output]](list)
    for output in outputs:
        by_call[output.project_id, output.sent_at or 0].append(output)
    for (project_id, sent_at), sent in by_call.items():
        cost = sum((Decimal(output.reserved or 0) for output in sent), Decimal(0))
        engine.spent = str(Decimal(engine.spent) + cost)
        keys = [(output.digest, output.context) for output in sent]
        lengths = select(sa.func.max(sa.func.length(Segment.source))).where(Segment.project_id == project_id)
        lengths = lengths.where(col(Segment.digest).in_([key for key, _ in keys])).group_by(col(Segment.digest))
        usage = Usage(characters=sum(db.exec(lengths)), latency_ms=engine.latency_ms or 0, cost=cost)
        _note_call(db, engine, project_id, _destination(engine), keys, usage, sent_at)


def _destination(engine: Engine) -> str:
    return spec.destination if (spec := spec_if_known(engine)) else ""


def _note_call(
    db: Session,
    engine: Engine,
    project_id: int,
    destination: str,
    keys: Sequence[tuple[str, str]],
    usage: Usage,
    at: int,
) -> None:
    """Unless the project is gone. Keys are each source's digest and context."""
    run, contexts = db.connection().execute, [context for _, context in keys]
    if (spent := _SPENT.scalar(db, project=project_id)) is None:
        return
    if usage.cost:
        run(_SPEND, {"project": project_id, "spent": str(Decimal(spent) + usage.cost)})
    call = {
        "engine_id": engine.id,
        "project_id": project_id,
        "at": at,
        "destination": destination,
        "digests": [source for source, _ in keys],
        "contexts": contexts if any(contexts) else None,
        "characters": usage.characters,
        "tokens": usage.input_tokens + usage.output_tokens,
        "latency_ms": usage.latency_ms,
        "cost": str(usage.cost),
    }
    run(_ADD_CALL, call)


def _count_reserved(db: Session, engine: Engine) -> None:
    amounts = db.exec(select(Output.reserved).where(Output.engine_id == engine.id, _UNANSWERED))
    engine.reserved = str(sum((Decimal(amount or 0) for amount in amounts), Decimal(0)))


def _locked_engine(db: Session, engine_id: int, project_id: int) -> Engine | None:
    take_turn(db, _TRIAL_OF.scalar(db, engine=engine_id), project_id)
    return instance_in(db, Engine, row) if (row := _ENGINE.first(db, engine=engine_id)) else None
