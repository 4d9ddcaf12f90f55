"""Projects entering, changing and leaving a trial."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

from sqlmodel import Session, col, delete, select, update

from broker.race import Race, RaceSettings
from broker.spec import EngineSpec
from postedit.errors import InputError
from server.core.steering import count_projects, may_steer, must_steer
from server.engines import rights
from server.engines.outputs import engines_of, refuse_unpriced
from server.engines.roster import current_engines, find_engine, set_spec
from server.engines.tables import Call, Engine, Output
from server.race.continuation import has_begun
from server.race.state import race_of, standing_of
from server.race.tables import RaceState
from server.store import hold_whole_trial, insert_new, lock_trial
from server.store.columns import now_ms
from server.store.holding import NO_PROJECT
from server.store.tables import Account, Project, Trial
from server.trials import briefing, names


def projects_in(db: Session, trial: Trial) -> Sequence[Project]:
    """Oldest first."""
    return db.exec(select(Project).where(Project.trial_id == trial.id).order_by(col(Project.id))).all()


def trial_for(db: Session, account: Account, project: Project, name: str, settings: RaceSettings) -> Trial:
    """The locked trial of this name for the project's pair and editing, started if need be. With no name, a new one."""
    kind, trial = project.model_dump(include={"source_lang", "target_lang", "effort"}), None
    if not name:
        db.add(trial := Trial(starter_id=account.id, **kind))
    while trial is None:  # other servers may be starting or deleting it too
        if found := names.find(db, account, name, project):
            trial = lock_trial(db, found.id, NO_PROJECT)
        else:
            insert_new(db, Trial, [{"name": name, "starter_id": account.id, **kind}])
    db.flush()
    rights.check_joining(db, account, trial)
    insert_new(db, RaceState, [{"trial_id": trial.id, "state": Race(settings).dumps()}])
    if name and trial.name is None and may_steer(db, account, trial):
        names.give_name(db, trial, name)
    return trial


def enter(db: Session, project: Project, trial: Trial, asked: Mapping[str, Any]) -> None:
    """Store a new project in a locked trial. Race settings that were asked for must be the trial's."""
    if differences := briefing.differences(race_of(db, trial).settings, asked):
        raise InputError(
            f"That trial has {differences}. A trial's settings are fixed, so that its guarantee holds: "
            "leave these out, or start a trial with another name."
        )
    project.ended_at, project.final_engine = _ending(trial)
    trial.revision += 1
    project.trial = trial
    db.add(project)
    db.flush()


def move(db: Session, account: Account, project: Project, trial: Trial) -> None:
    """Put a project that has no draws into a locked trial. If that has ended, one who may steer it takes it up again.

    A trial that the project would leave empty and unused hands over its engines and its cap.
    """
    refuse_begun(db, project)
    left, hands_over = project.trial, False
    if left.id != trial.id:
        is_last = count_projects(db, left) == 1
        hands_over = is_last and not has_evidence(db, left)
        if is_last and not hands_over and left.name is None:
            raise InputError("This project's trial has evidence that would be lost. Give that trial a name first.")
        _refile_outputs(db, project, trial, hands_over)  # the long part, for which no other project waits
    for changing in (left, trial):
        hold_whole_trial(db, changing)
    if may_steer(db, account, trial):
        trial.ended, trial.final_engine = False, None
    if hands_over:
        _hand_over(db, account, left, trial)
    project.epoch += left.epoch + 1  # so that its epochs and revisions only ever rise
    trial.revision = max(trial.revision, left.revision) + 1
    project.trial, (project.ended_at, project.final_engine) = trial, _ending(trial)
    db.flush()
    if left.id != trial.id:
        after_leaving(db, left)


def refuse_begun(db: Session, project: Project) -> None:
    if not has_begun(db, project):
        return
    if count_projects(db, project.trial) == 1:
        raise InputError(
            "Proposals have been drawn in this project, so it has a trial of its own, and two races cannot be added "
            "up. Make a new project, or give this trial a name so that later jobs can join it."
        )
    raise InputError(
        "Proposals have been drawn in this project, so its work so far stays in its trial. "
        "To keep the rest out, end the trial for this project only."
    )


def has_evidence(db: Session, trial: Trial) -> bool:
    return bool(trial.opened or standing_of(db, trial).segments)


def after_leaving(db: Session, trial: Trial) -> bool:
    """Whether the trial stays. It goes with its last project, unless it has evidence and a name to add to it by."""
    if count_projects(db, trial) or (trial.name and has_evidence(db, trial)):
        return True
    db.delete(trial)
    return False


def _ending(trial: Trial) -> tuple[int | None, str | None]:
    """`ended_at` and `final_engine` for a project that joins now."""
    return (now_ms(), trial.final_engine) if trial.ended else (None, None)


def _hand_over(db: Session, account: Account, left: Trial, trial: Trial) -> None:
    """Carry engines into the trial, and a cap where it has none, on top of what it has spent."""
    if left.spending_cap is not None and trial.spending_cap is None:
        must_steer(db, account, trial, "bring a spending cap into it")
        spent = sum(Decimal(engine.spent) for engine in engines_of(db, trial))
        trial.spending_cap = f"{Decimal(left.spending_cap) + spent:.2f}"
    for engine in engines_of(db, left):
        if engine.removed:
            engine.trial_id = trial.id  # with its record of what was sent and spent
        elif (namesake := find_engine(db, trial, engine.name)) is None:
            must_steer(db, account, trial, f"bring {engine.name} into it")
            rights.check_spending(account, spec := EngineSpec.parse(engine.spec))
            engine.trial_id = trial.id
            set_spec(db, trial, engine, spec)
        elif _alike(engine, namesake):
            namesake.spent = str(Decimal(namesake.spent) + Decimal(engine.spent))
        else:
            raise InputError(
                f"{engine.name} is set up differently in that trial, so its evidence cannot be pooled. "
                "A new version needs a name of its own."
            )
    for engine in current_engines(db, trial):
        refuse_unpriced(trial, EngineSpec.parse(engine.spec))


def _refile_outputs(db: Session, project: Project, trial: Trial, hands_over: bool) -> None:
    """Keep what the project has from engines that the new trial has too, so that nothing is billed twice."""
    for engine in engines_of(db, project.trial):
        namesake = find_engine(db, trial, engine.name)
        if hands_over and (engine.removed or namesake is None):
            continue  # it comes along
        outputs = col(Output.engine_id) == engine.id, col(Output.project_id) == project.id
        if namesake and _alike(engine, namesake):
            db.exec(update(Output).where(*outputs, col(Output.answered_at).is_not(None)).values(engine_id=namesake.id))
            db.exec(update(Call).filter_by(engine_id=engine.id, project_id=project.id).values(engine_id=namesake.id))
        db.exec(delete(Output).where(*outputs))


def _alike(engine: Engine, other: Engine) -> bool:
    return engine.name == other.name and (
        engine.fingerprint == other.fingerprint or (engine.uploaded and other.uploaded)
    )
