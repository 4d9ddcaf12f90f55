"""What a trial's engines were sent, what they cost and what went wrong, for its manager."""

from collections.abc import Iterator
from datetime import UTC, datetime
from decimal import Decimal
from statistics import median_high
from typing import NamedTuple

from msgspec import Struct
from sqlmodel import Session, col, func, select

from broker.batches import estimated_cost
from broker.spec import EngineSpec
from postedit.errors import InputError
from server.core.services import Services
from server.core.steering import is_shared
from server.engines.outputs import engines_for, engines_of, money_left, usable_spec
from server.engines.tables import Call, Engine, Output
from server.store.tables import Draw, File, Project, Segment

MOST_FAILURE_CAUSES = 5


class Failure(Struct):
    cause: str
    segments: int


class EngineUse(Struct):
    """Counts cover the whole trial, with look-ahead that nobody opened. A call may hold several segments."""

    engine: str
    spec: str
    uploaded: bool
    destination: str | None
    hosted: bool | None
    trouble: str | None
    """Why nothing is being sent to it."""
    outputs: int
    shown: int
    tags_damaged: int
    failures: list[Failure]
    """The commonest causes, among this project's segments that still have no output."""
    calls: int
    characters: int
    tokens: int
    median_ms: int | None
    slowest_ms: int | None
    cost: float | None
    """None if it has no price."""


class Sending(NamedTuple):
    time: str
    engine: str
    destination: str
    file: str
    segment: int
    source: str


def trial_sources(db: Session, project: Project) -> list[str]:
    """Each once, in the order of the job."""
    query = select(Segment.source).where(Segment.project_id == project.id, col(Segment.ineligible).is_(None))
    return list(dict.fromkeys(db.exec(query.order_by(col(Segment.id)))))


def use_of_engines(services: Services, db: Session, project: Project) -> list[EngineUse]:
    opened = select(Draw.engine, func.count()).join(Segment, col(Segment.shown_draw) == Draw.id)
    in_trial = col(Segment.project_id).in_(select(Project.id).where(Project.trial_id == project.trial_id))
    shown = dict(db.exec(opened.where(in_trial).group_by(col(Draw.engine))).all())
    uses, shared = [], is_shared(db, project.trial)
    for engine in engines_of(db, project.trial):
        spec, trouble = _state(services, project, engine)
        calls = db.exec(select(Call.characters, Call.tokens, Call.latency_ms).where(Call.engine_id == engine.id)).all()
        latencies, own = [latency_ms for _, _, latency_ms in calls], Output.engine_id == engine.id
        # A service may quote the text in its refusal, so no other project's are shown.
        failed = Output.project_id == project.id, col(Output.failure).is_not(None)
        causes = select(Output.failure, func.count()).where(own, *failed)
        causes = causes.group_by(col(Output.failure)).order_by(func.count().desc()).limit(MOST_FAILURE_CAUSES)
        uses.append(
            EngineUse(
                engine.name,
                # The path of a table would name a file of the job that it was first uploaded for.
                f"{engine.name}=file" if engine.uploaded and shared else engine.spec,
                engine.uploaded,
                destination=spec.destination if spec else None,
                hosted=spec.hosted if spec else None,
                trouble=trouble,
                outputs=db.exec(select(func.count(col(Output.text))).where(own)).one(),
                shown=shown.get(engine.name, 0),
                tags_damaged=db.exec(select(func.count()).where(own, col(Output.tags_damaged))).one(),
                failures=[Failure(str(cause), count) for cause, count in db.exec(causes)],
                calls=len(calls),
                characters=sum(characters for characters, _, _ in calls),
                tokens=sum(tokens for _, tokens, _ in calls),
                median_ms=median_high(latencies) if calls else None,
                slowest_ms=max(latencies, default=None),
                cost=float(engine.spent) if Decimal(engine.spent) or (spec and spec.priced) else None,
            )
        )
    return uses


def notices(services: Services, db: Session, project: Project) -> list[str]:
    """What keeps engines from translating now."""
    found, paid = [], []
    for engine in engines_for(db, project):
        spec, trouble = _state(services, project, engine)
        if trouble:
            found.append(f"{engine.name} is paused. {trouble}")
        elif spec and not engine.uploaded:
            paid.append(spec)
    if (left := money_left(project.trial, engines_of(db, project.trial))) is not None:
        longest = select(Segment.source).where(Segment.project_id == project.id, col(Segment.ineligible).is_(None))
        sources = db.exec(longest.order_by(func.length(Segment.source).desc()).limit(1)).all()
        if sum(estimated_cost(spec, sources) for spec in paid) > max(left, Decimal(0)):
            found.append(
                f"The spending cap of {project.trial.spending_cap} is reached. Paid engines get nothing beyond it."
            )
    return found


def sendings(db: Session, project: Project) -> Iterator[Sending]:
    """A repeated text is listed under its first segment. A request that is still unanswered counts as sent."""
    query = select(Segment.digest, File.name, Segment.position, Segment.source).join(File)
    rows = db.exec(query.where(Segment.project_id == project.id).order_by(col(Segment.id).desc()))
    places = {digest: (file, position + 1, source) for digest, file, position, source in rows}
    called = col(Engine.id).in_(select(Call.engine_id).where(Call.project_id == project.id))  # in an earlier trial too
    engines = select(Engine).where(called | (Engine.trial_id == project.trial_id)).order_by(col(Engine.id))
    for engine in db.exec(engines).all():
        own = {"engine_id": engine.id, "project_id": project.id}
        calls = db.exec(select(Call).filter_by(**own).order_by(col(Call.id)))
        sent = [(call.at, call.destination, digest) for call in calls for digest in call.digests]
        unanswered = db.exec(select(Output).filter_by(**own).where(col(Output.answered_at).is_(None)))
        sent += [(output.asked_at, EngineSpec.parse(engine.spec).destination, output.digest) for output in unanswered]
        for at, destination, digest in sent:
            time = datetime.fromtimestamp(at / 1000, UTC).isoformat(timespec="seconds")
            yield Sending(time, engine.name, destination, *places.get(digest, ("", 0, "(removed from the project)")))


def is_paused(services: Services, spec: str, pair: tuple[str, str]) -> bool:
    """Whether this server holds back from an engine that keeps failing, or cannot read its settings any more."""
    try:
        return bool(services.fanout.trouble(EngineSpec.parse(spec), pair))
    except InputError:
        return True


def _state(services: Services, project: Project, engine: Engine) -> tuple[EngineSpec | None, str | None]:
    if engine.uploaded:
        return EngineSpec.parse(engine.spec), None
    try:
        spec = usable_spec(project, engine)
    except InputError as error:
        return None, str(error)
    return spec, services.fanout.trouble(spec, (project.source_lang, project.target_lang))
