"""The record of all that has left for an engine."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from sqlmodel import Session, col, select

from broker.spec import EngineSpec
from server.engines.shortlist.tables import ShortlistAnswer
from server.engines.tables import Call, Engine, Output, SentContext
from server.store.tables import File, Project, Segment


class Sending(NamedTuple):
    time: str
    engine: str
    destination: str
    file: str
    segment: int
    source: str
    context: str
    """As JSON. Empty if there was none."""


def sendings(db: Session, project: Project) -> Iterator[Sending]:
    """A repeated text is listed under its first segment. So is one that has left and is still unanswered."""
    query = select(Segment.digest, File.name, Segment.position, Segment.source).join(File)
    rows = db.exec(query.where(Segment.project_id == project.id).order_by(col(Segment.id).desc()))
    places = {digest: (file, position + 1, source) for digest, file, position, source in rows}
    contexts = dict(db.exec(select(SentContext.key, SentContext.body).filter_by(project_id=project.id)).all())
    called = col(Engine.id).in_(select(Call.engine_id).where(Call.project_id == project.id))  # in an earlier trial too
    engines = select(Engine).where(called | (Engine.trial_id == project.trial_id)).order_by(col(Engine.id))
    for engine in db.exec(engines).all():
        for at, destination, digest, context in _sent_to(db, engine, project):
            place = places.get(digest, ("", 0, "(removed from the project)"))
            yield Sending(_time(at), engine.name, destination, *place, contexts.get(context, b"").decode())
    for row in db.exec(select(ShortlistAnswer).filter_by(project_id=project.id).order_by(col(ShortlistAnswer.id))):
        place = "(a shortlist's sample)", 0, row.source
        yield Sending(_time(row.at), row.engine, row.destination, *place, contexts.get(row.context, b"").decode())


def _time(at: int) -> str:
    return datetime.fromtimestamp(at / 1000, UTC).isoformat(timespec="seconds")


def _sent_to(db: Session, engine: Engine, project: Project) -> Iterator[tuple[int, str, str, str]]:
    """When and where, with the digest of the source and the key of the context."""
    own = {"engine_id": engine.id, "project_id": project.id}
    for call in db.exec(select(Call).filter_by(**own).order_by(col(Call.id))).all():
        for digest, context in zip(call.digests, call.contexts or [""] * len(call.digests), strict=True):
            yield call.at, call.destination, digest, context
    unanswered = select(Output).filter_by(**own).where(col(Output.answered_at).is_(None), col(Output.sent_at) > 0)
    for output in db.exec(unanswered).all():
        yield output.sent_at or 0, EngineSpec.parse(engine.spec).destination, output.digest, output.context
