"""What a manager is told when a project comes into a trial."""

from collections.abc import Iterator, Mapping
from typing import Any

from sqlmodel import Session, select

from broker.race import RaceSettings
from postedit.languages import language_name
from reports.output.tables import counted
from server.core.steering import count_projects
from server.engines.outputs import engines_for, engines_of, money_left
from server.engines.tables import Engine, Output
from server.race.state import race_of, standing_of
from server.store.tables import Project, Trial
from server.trials import names


def differences(settings: RaceSettings, asked: Mapping[str, Any]) -> str:
    """Those of a trial's settings that are not as asked, in words."""
    return "; ".join(
        f"{name.replace('no_mt', 'no-MT').replace('_', ' ')} {getattr(settings, name)}, not {value}"
        for name, value in asked.items()
        if getattr(settings, name) != value
    )


def welcome(db: Session, project: Project) -> str:
    """Which trial the project is in, and which engines will get its text. Nothing for a trial of its own."""
    trial = project.trial
    title = f"the trial “{trial.name}”" if trial.name else "the trial"
    others, segments = count_projects(db, trial) - 1, standing_of(db, trial).segments
    if not (others or segments):
        return f"The job starts {title}." if trial.name else ""
    engines = ", ".join(engine.name for engine in _engines_asked(db, project, _in_use(db, project)))
    holding = f"{counted(others, 'other job')} and the evidence of {counted(segments, 'segment')}"
    joined = f"The job joins {title}, with {holding}."
    return f"{joined} Its engines: {engines}." if engines else joined


def warnings(db: Session, project: Project) -> Iterator[str]:
    """What the manager might not expect of the trial that the project has just come into."""
    trial = project.trial
    if trial.name and count_projects(db, trial) == 1 and (other := names.lookalike(db, trial)):
        yield f"{_described(other)} is another trial. If you meant that one, move the project before work begins."
    if project.ended_at:
        yield (
            f"The trial has ended, so this job gets {project.final_engine or 'no MT'} and is not measured. "
            "Its starter or an administrator can take it up again, by having this job join it once more."
        )
    if trial.simulated:
        yield "The trial holds simulated work."
    if (left := money_left(trial, engines_of(db, trial))) is not None and left <= 0:
        yield f"The trial has reached its spending cap of {trial.spending_cap}."
    yield from obstacles(db, project)


def obstacles(db: Session, project: Project) -> Iterator[str]:
    """What keeps the engines that its trial uses from giving the project proposals."""
    in_use = _in_use(db, project)
    engines = _engines_asked(db, project, in_use)
    if not engines and in_use:
        yield "This job is local-only and the trial uses only hosted engines, so it gets no proposals."
    outputs = select(Output.digest).filter_by(project_id=project.id).limit(1)
    lacking = [e.name for e in engines if e.uploaded and not db.exec(outputs.filter_by(engine_id=e.id)).first()]
    if lacking:
        yield f"Upload this job's outputs for {', '.join(lacking)}."


def _in_use(db: Session, project: Project) -> list[str]:
    if project.ended_at:
        return [project.final_engine] if project.final_engine else []
    return race_of(db, project.trial).drawable


def _engines_asked(db: Session, project: Project, in_use: list[str]) -> list[Engine]:
    return [engine for engine in engines_for(db, project) if engine.name in in_use]


def _described(trial: Trial) -> str:
    pair = f"{language_name(trial.source_lang)} to {language_name(trial.target_lang)}"
    return f"“{trial.name}” ({pair}, {trial.effort} post-editing)"
