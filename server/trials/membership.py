"""Projects entering, changing and leaving a trial."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from sqlmodel import Session, col, delete, select, update

from broker.race import Race, RaceSettings
from broker.spec import EngineSpec
from postedit.errors import InputError
from server.engines.outputs import engines_of, refuse_unpriced
from server.engines.roster import find_engine, set_spec
from server.engines.tables import Call, Engine, Output
from server.race.state import close_gaps, has_ended, race_of
from server.race.tables import RaceState
from server.store import insert_new, lock_trial
from server.store.columns import now_ms
from server.store.tables import Project, Trial


def projects_in(db: Session, trial: Trial) -> Sequence[Project]:
    """Oldest first."""
    return db.exec(select(Project).where(Project.trial_id == trial.id).order_by(col(Project.id))).all()


def enter(db: Session, project: Project, trial_name: str, settings: RaceSettings) -> None:
    """Store a new project in the trial of this name, or in one of its own. The settings serve only a new trial."""
    kind: dict[str, Any] = {
        "source_lang": project.source_lang,
        "target_lang": project.target_lang,
        "effort": project.effort,
    }
    trial = _named(db, trial_name, kind) if trial_name else Trial(**kind)
    db.add(trial)
    db.flush()
    lock_trial(db, trial.id)
    insert_new(db, RaceState, [{"trial_id": trial.id, "state": Race(settings).dumps()}])
    if has_ended(db, trial):
        project.ended_at, project.final_engine = now_ms(), projects_in(db, trial)[-1].final_engine
    trial.revision += 1
    project.trial = trial
    db.add(project)
    db.flush()


def move(db: Session, project: Project, trial: Trial) -> None:
    """Put a project that has no draws into another trial. If it leaves a trial of its own, its engines come along."""
    left = project.trial
    if left.name is None and len(projects_in(db, left)) == 1:
        _carry_engines(db, left, trial)
    else:
        db.exec(delete(Output).where(col(Output.project_id) == project.id))
    project.epoch += left.epoch + 1  # so that its epochs and revisions only ever rise
    trial.revision = max(trial.revision, left.revision) + 1
    project.trial, project.ended_at, project.final_engine = trial, None, None
    db.flush()
    after_leaving(db, left)


def after_leaving(db: Session, trial: Trial) -> None:
    """A trial without a name goes with its last project."""
    if trial.name is None and not projects_in(db, trial):
        db.delete(trial)
    else:
        close_gaps(db, trial)


def outputs_wanted(db: Session, project: Project) -> str:
    """A warning, if engines whose outputs are uploaded are in the race and have none for this project."""
    surviving = race_of(db, project.trial).surviving
    lacking = [
        engine.name
        for engine in engines_of(db, project.trial)
        if engine.uploaded
        and engine.name in surviving
        and not db.exec(select(Output.digest).filter_by(engine_id=engine.id, project_id=project.id).limit(1)).first()
    ]
    return f"Upload this job's outputs for {', '.join(lacking)}." if lacking else ""


def _named(db: Session, name: str, kind: dict[str, str]) -> Trial:
    for trial in db.exec(select(Trial).filter_by(**kind).where(col(Trial.name).is_not(None))):
        if (trial.name or "").casefold() == name.casefold():
            return trial
    insert_new(db, Trial, [{"name": name, **kind}])  # another server may be starting it too
    return db.exec(select(Trial).filter_by(name=name, **kind)).one()


def _carry_engines(db: Session, left: Trial, trial: Trial) -> None:
    """A cap comes along too where there is none, on top of what has been spent."""
    if left.spending_cap is not None and trial.spending_cap is None:
        spent = sum(Decimal(engine.spent) for engine in engines_of(db, trial))
        trial.spending_cap = f"{Decimal(left.spending_cap) + spent:.2f}"
    for engine in engines_of(db, left):
        if namesake := find_engine(db, trial, engine.name):
            _merge(db, engine, namesake)
        else:
            engine.trial_id = trial.id
            set_spec(db, trial, engine, EngineSpec.parse(engine.spec))
    for engine in engines_of(db, trial):
        refuse_unpriced(trial, EngineSpec.parse(engine.spec))


def _merge(db: Session, engine: Engine, namesake: Engine) -> None:
    same = namesake.fingerprint == engine.fingerprint or (namesake.uploaded and engine.uploaded)
    if not same or namesake.name != engine.name:
        raise InputError(
            f"{engine.name} is set up differently in that trial, so its evidence cannot be pooled. "
            "A new version needs a name of its own."
        )
    answered = col(Output.engine_id) == engine.id, col(Output.answered_at).is_not(None)
    db.exec(update(Output).where(*answered).values(engine_id=namesake.id))
    db.exec(update(Call).where(col(Call.engine_id) == engine.id).values(engine_id=namesake.id))
    namesake.spent = str(Decimal(namesake.spent) + Decimal(engine.spent))
