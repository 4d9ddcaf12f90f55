"""Entering engines in a project, and finding them by name."""

from sqlmodel import Session

from broker.spec import EngineSpec
from postedit.errors import InputError
from server.core.actions import Scope
from server.engines.outputs import engines_of, refuse_unfit
from server.engines.tables import Engine
from server.race.state import changing_race
from server.store.tables import Project

_MILLION_CHARACTERS = 1_000_000, 250_000, 250_000
"""With their tokens in and out, at about four characters each, so that all prices can be compared."""


def enter_engine(scope: Scope, spec: EngineSpec) -> Engine:
    db, project = scope.db, scope.project
    refuse_unfit(project, spec)
    if any(engine.name.casefold() == spec.name.casefold() for engine in engines_of(db, project)):
        raise InputError(f"The project has an engine named {spec.name}. A new version needs a name of its own.")
    engine = Engine(project_id=project.id, name=spec.name, spec="", fingerprint="", uploaded=spec.kind == "file")
    _store(scope, engine, spec)
    return engine


def engine_named(scope: Scope, name: str) -> Engine:
    return _named(scope.db, scope.project, name)


def _named(db: Session, project: Project, name: str) -> Engine:
    for engine in engines_of(db, project):
        if engine.name.casefold() == name.strip().casefold():
            return engine
    raise InputError(f"The project has no engine named “{name}”.")


def _store(scope: Scope, engine: Engine, spec: EngineSpec) -> None:
    engine.spec, engine.fingerprint = str(spec), spec.fingerprint
    scope.db.add(engine)
    with changing_race(scope.db, scope.project) as race:
        race.enter(spec.name, float(spec.cost(*_MILLION_CHARACTERS)))
