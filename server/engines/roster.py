"""Entering engines in a trial, and finding them by name."""

from collections.abc import Collection, Mapping

from sqlmodel import Session, insert

from broker.spec import EngineSpec
from postedit.errors import InputError
from server.engines.outputs import engines_of, keep_uploaded, refuse_unfit
from server.engines.tables import Engine
from server.race.state import changing_race
from server.store.tables import Project, Trial

_MILLION_CHARACTERS = 1_000_000, 250_000, 250_000
"""With their tokens in and out, at about four characters each, so that all prices can be compared."""


def enter_engine(
    db: Session, project: Project, spec: EngineSpec, outputs: Mapping[str, str] = {}, damaged: Collection[str] = ()
) -> Engine:
    """Add an engine to the project's trial, with any outputs for `keep_uploaded`."""
    refuse_unfit(project, spec)
    if known := find_engine(db, project.trial, spec.name):
        removed = " It was removed, and the Race tab can put it back." if known.removed else ""
        cause = f"The trial has an engine named {spec.name}.{removed}"
        raise InputError(f"{cause} A new version needs a name of its own.", field="name")
    engine = Engine(trial_id=project.trial_id, name=spec.name, spec="", fingerprint="", uploaded=spec.kind == "file")
    if outputs:  # before it enters the race, from when the trial's other projects wait
        row = engine.model_dump(exclude={"id"}) | {"spec": str(spec)}
        engine = db.scalars(insert(Engine).returning(Engine), [row]).one()
        keep_uploaded(db, project, engine, outputs, damaged)
    set_spec(db, project.trial, engine, spec)
    return engine


def current_engines(db: Session, trial: Trial) -> list[Engine]:
    """Without those that were removed."""
    return [engine for engine in engines_of(db, trial) if not engine.removed]


def find_engine(db: Session, trial: Trial, name: str) -> Engine | None:
    return next((engine for engine in engines_of(db, trial) if engine.name.casefold() == name.strip().casefold()), None)


def engine_named(db: Session, trial: Trial, name: str, *, even_removed: bool = False) -> Engine:
    if (engine := find_engine(db, trial, name)) is None or (engine.removed and not even_removed):
        raise InputError(f"The trial has no engine named “{name}”.")
    return engine


def set_spec(db: Session, trial: Trial, engine: Engine, spec: EngineSpec) -> None:
    """Store the engine's settings, and enter it in the race at their price."""
    spec.refuse_pair(trial.source_lang, trial.target_lang)
    engine.spec, engine.fingerprint = str(spec), spec.fingerprint
    db.add(engine)
    with changing_race(db, trial) as race:
        race.enter(spec.name, float(spec.cost(*_MILLION_CHARACTERS)))
