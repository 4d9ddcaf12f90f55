"""Keeps each trial's race in the store and feeds it the segments in order of first opening."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import msgspec
import sqlalchemy as sa
from sqlmodel import Session, col, func, select

from broker import race as races
from postedit.observations import Exclusion
from server.race.tables import RaceState
from server.store import Store, lock_trial
from server.store.tables import Draw, Project, Segment, Trial

read_draw = msgspec.json.Decoder(races.Draw).decode


def race_of(db: Session, trial: Trial) -> races.Race:
    return races.Race.loads(db.get_one(RaceState, trial.id).state)


@contextmanager
def changing_race(db: Session, trial: Trial) -> Iterator[races.Race]:
    """Stores the race afterwards. If its arms changed, every unopened segment will be drawn again."""
    stored = db.get_one(RaceState, trial.id, populate_existing=True)
    race = races.Race.loads(stored.state)
    epoch = race.epoch
    yield race
    if race.epoch != epoch:
        trial.epoch += 1
    stored.state = race.dumps()
    db.flush()


def advance(store: Store, trial_id: int) -> None:
    """Let the race see the work that has come in. The sums are done outside the lock, so that no draw waits."""
    while True:
        with store.read() as db:
            if (seen := db.get(Trial, trial_id)) is None:
                return
            before = db.get_one(RaceState, trial_id).state
            race = races.Race.loads(before)
            epoch = race.epoch
            feed(db, seen, race)
        with store.write() as db:
            if (trial := lock_trial(db, trial_id)) is None:
                return
            stored = db.get_one(RaceState, trial_id)
            if stored.state == before:  # or else a manager or another server has changed it meanwhile
                if race.epoch != epoch:
                    trial.epoch += 1
                trial.revision += 1
                stored.state, stored.revision = race.dumps(), seen.revision + 1
                return


def has_ended(db: Session, trial: Trial) -> bool:
    """Whether it has projects, and none of them draws for the race any more."""
    projects, ended = db.exec(
        select(func.count(), func.count(col(Project.ended_at))).where(Project.trial_id == trial.id)
    ).one()
    return 0 < projects == ended


def feed(db: Session, trial: Trial, race: races.Race) -> None:
    if not has_ended(db, trial):
        outstanding = select(Segment.id).where(*_outstanding(trial)).limit(1)
        race.update(pending_of(db, trial, race.frozen), complete=db.exec(outstanding).first() is None)


def words_left(db: Session, trial: Trial) -> int:
    """In the segments that may still count in the race."""
    return round(db.exec(select(func.sum(Segment.words)).where(*_outstanding(trial))).one() or 0)


def close_gaps(db: Session, trial: Trial) -> None:
    """Number the unfrozen segments afresh after some were deleted, so that none is fed twice."""
    frozen = race_of(db, trial).frozen
    unfrozen = select(Segment).where(_in(trial), col(Segment.race_order) >= frozen).order_by(col(Segment.race_order))
    trial.opened = frozen
    for segment in db.exec(unfrozen):
        segment.race_order, trial.opened = trial.opened, trial.opened + 1


def _in(trial: Trial, *conditions: Any) -> sa.ColumnElement[bool]:
    return col(Segment.project_id).in_(select(Project.id).where(Project.trial_id == trial.id, *conditions))


def _outstanding(trial: Trial) -> tuple[sa.ColumnElement[bool], ...]:
    undone = col(Segment.excluded).in_([Exclusion.NOT_STARTED, Exclusion.UNCONFIRMED])
    return _in(trial, col(Project.ended_at).is_(None)), undone


def pending_of(db: Session, trial: Trial, frozen: int) -> list[races.Opened]:
    measures = col(Segment.edit_distance), col(Segment.active_ms), col(Segment.discarded)
    draws = col(Segment.work_draw), col(Segment.race_draw), col(Draw.record)
    query = sa.select(col(Segment.excluded), *measures, *draws).join(Draw, col(Draw.id) == Segment.race_draw)
    query = query.where(_in(trial), col(Segment.race_order) >= frozen)
    rows = db.connection().execute(query.order_by(col(Segment.race_order)))
    pending = []
    for row in rows:
        if row.excluded == Exclusion.UNCONFIRMED:
            outcome = None
        elif row.excluded or row.work_draw != row.race_draw:
            outcome = races.Outcome(None, None, None)
        else:
            seconds = None if row.active_ms is None else row.active_ms / 1000
            outcome = races.Outcome(row.edit_distance, seconds, row.discarded)
        pending.append(races.Opened(read_draw(row.record), outcome))
    return pending
