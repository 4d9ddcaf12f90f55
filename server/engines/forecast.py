"""What the engines are likely to charge for a job's remaining segments."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import exists
from sqlmodel import Session, col, func, select

from broker.batches import estimated_cost
from broker.spec import EngineSpec
from postedit.context import SegmentContext
from server.engines.outputs import engines_for
from server.engines.tables import Engine, Output, SentContext
from server.race.state import race_of
from server.store.tables import IN_JOB, Project, Segment

_CHARACTERS_A_TOKEN = 4
_SAMPLED_SEGMENTS = 200


class Forecast(NamedTuple):
    engine: str
    characters: int
    """That it has yet to be sent."""
    cost: Decimal | None
    """If it stays in the race to the end. None if it has no price."""
    rough: bool
    """It is billed by tokens, or is sent more than the source."""


def forecasts(db: Session, project: Project) -> list[Forecast]:
    """For each engine that would be asked now."""
    asked = [project.final_engine] if project.ended_at else race_of(db, project.trial).drawable
    return [_forecast(db, project, engine) for engine in engines_for(db, project) if engine.name in asked]


def _forecast(db: Session, project: Project, engine: Engine) -> Forecast:
    spec = EngineSpec.parse(engine.spec)
    own = col(Output.engine_id) == engine.id, col(Output.project_id) == project.id
    answered = exists().where(*own, col(Output.digest) == Segment.digest, col(Output.text).is_not(None))
    waiting = Segment.project_id == project.id, col(Segment.ineligible).is_(None), col(Segment.shown_draw).is_(None)
    left = (*waiting, IN_JOB) if engine.uploaded else (*waiting, IN_JOB, ~answered)
    segments, characters = db.exec(
        select(func.count(), func.coalesce(func.sum(func.length(Segment.source)), 0)).where(*left)
    ).one()
    by_tokens = spec.adapter.billed_by == "tokens"
    added = round(segments * _context_characters(db, spec, own))
    if not spec.priced:
        cost = None
    elif by_tokens:
        prompt_tokens, tokens = spec.adapter.most_tokens("", spec.settings)[0], characters // _CHARACTERS_A_TOKEN
        cost = spec.cost(0, segments * prompt_tokens + tokens + added // _CHARACTERS_A_TOKEN, tokens)
    else:
        # Tags are billed as the markup that they are sent in. A digest's order is as good as random.
        sample = db.exec(select(Segment.source).where(*left).order_by(Segment.digest).limit(_SAMPLED_SEGMENTS)).all()
        cost = estimated_cost(spec, sample) * characters / max(sum(map(len, sample)), 1) + spec.cost(added)
    return Forecast(engine.name, characters, cost, by_tokens or any(spec.ingredients))


def _context_characters(db: Session, spec: EngineSpec, outputs: Sequence[Any]) -> float:
    """How many are billed for a segment's context, judged by some of those that were sent."""
    if not (any(spec.ingredients) and spec.adapter.bills_context):
        return 0
    told = (col(SentContext.project_id) == Output.project_id) & (col(SentContext.key) == Output.context)
    query = select(SentContext.body).select_from(Output).outerjoin(SentContext, told).where(*outputs)
    bodies = db.exec(query.order_by(Output.digest).limit(_SAMPLED_SEGMENTS)).all()
    contexts = (msgspec.json.decode(body, type=SegmentContext) for body in bodies if body)
    added = (spec.adapter.added_by(it, " ".join(term.written for term in it.terms)) for it in contexts)
    return sum(map(len, added)) / max(len(bodies), 1)
