"""Takes an engine out of a trial. What it was sent, what it cost and what was measured with it stay on record."""

from decimal import Decimal

from sqlmodel import Session, select

from postedit.errors import InputError
from server.core import links
from server.engines.tables import Call, Engine, Output
from server.race.state import changing_race, standing_of
from server.store.tables import Draw, Person, Project, Segment, Trial


def is_untouched(db: Session, trial: Trial) -> bool:
    """Whether nothing has been drawn. An editor may hold a draw that it has yet to open, and that names the engines."""
    drawn = select(Draw.id).join(Segment).join(Project).where(Project.trial_id == trial.id).limit(1)
    return not (trial.opened or standing_of(db, trial).segments or db.exec(drawn).first())


def refuse_needed(db: Session, trial: Trial, engine: Engine) -> None:
    using = select(Project.id).filter_by(trial_id=trial.id, final_engine=engine.name).limit(1)
    if trial.final_engine == engine.name or db.exec(using).first():
        raise InputError(f"Work goes on with {engine.name} after the trial. First choose another under Settings.")
    if trial.ended and not is_untouched(db, trial):
        raise InputError(f"The trial has ended, so {engine.name} gets no more text. It stays, as part of the result.")


def remove(db: Session, trial: Trial, engine: Engine) -> bool:
    """Returns whether the race could forget it, which frees its name."""
    refuse_needed(db, trial, engine)
    if not is_untouched(db, trial):
        with changing_race(db, trial) as race:
            if engine.name in race.engines:
                race.overrule(engine.name, pruned=True)
        engine.removed = True
        return False
    with changing_race(db, trial) as race:
        race.forget(engine.name)
    # Or they would see the figures of the next engine of this name.
    for vendor in db.exec(
        select(Person).join(Project).where(Project.trial_id == trial.id, Person.engine == engine.name)
    ):
        links.close(db, vendor)
        vendor.engine = None
    if _has_record(db, engine):
        engine.name, engine.removed = f"{engine.name} (removed, no. {engine.id})", True
    else:
        db.delete(engine)
    return True


def _has_record(db: Session, engine: Engine) -> bool:
    traces = select(Call.engine_id), select(Output.engine_id).filter_by(answered_at=None)
    sent = any(db.exec(trace.filter_by(engine_id=engine.id).limit(1)).first() for trace in traces)
    return sent or bool(Decimal(engine.spent) or Decimal(engine.reserved))
