"""What a trial's engines were sent, what they cost and what went wrong, for its manager."""

from decimal import Decimal
from statistics import median_high

from msgspec import Struct
from sqlmodel import Session, col, func, select

from broker.spec import EngineSpec
from postedit.errors import InputError
from server.core.services import Services
from server.core.steering import is_shared
from server.engines.health import troubles_of
from server.engines.outputs import engines_for, engines_of, usable_spec
from server.engines.tables import Call, Engine, Output
from server.store.tables import IN_JOB, Draw, Project, Segment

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
    """Why it is failing, or why nothing is being sent to it."""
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


def trial_sources(db: Session, project: Project) -> list[str]:
    """Each once, in the order of the job."""
    query = select(Segment.source).where(Segment.project_id == project.id, col(Segment.ineligible).is_(None), IN_JOB)
    return list(dict.fromkeys(source for (source,) in db.connection().execute(query.order_by(col(Segment.id)))))


def use_of_engines(db: Session, project: Project) -> list[EngineUse]:
    opened = select(Draw.engine, func.count()).join(Segment, col(Segment.shown_draw) == Draw.id)
    in_trial = col(Segment.project_id).in_(select(Project.id).where(Project.trial_id == project.trial_id))
    shown = dict(db.exec(opened.where(in_trial).group_by(col(Draw.engine))).all())
    uses, shared = [], is_shared(db, project.trial)
    for engine in engines_of(db, project.trial):
        spec, trouble = _state(project, engine)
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
    """What keeps engines from translating now, or from being compared."""
    engines, found = engines_for(db, project), []
    for engine in engines:
        spec, trouble = _state(project, engine)
        if spec is None:
            found.append(f"{engine.name} is paused. {trouble}")
    concerned = {"", *(engine.name for engine in engines)}
    troubles = troubles_of(db, [project.trial_id])[project.trial_id]
    return found + [trouble.sentence for trouble in troubles if trouble.engine in concerned]


def _state(project: Project, engine: Engine) -> tuple[EngineSpec | None, str | None]:
    if engine.uploaded:
        return EngineSpec.parse(engine.spec), None
    try:
        spec = usable_spec(project, engine)
    except InputError as error:
        return None, str(error)
    return spec, engine.failure
