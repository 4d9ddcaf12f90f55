"""Keeps each trial's race in the store, abreast of its ledger."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache

import msgspec
import sqlalchemy as sa
from sqlmodel import Session, col, func, select

from broker.race import Race, Standing
from postedit.observations import Exclusion
from server.core.collecting import collecting_briefly
from server.race.ledger import Reading
from server.race.tables import RaceState
from server.store import Store, hold_whole_trial, is_long, lock_trial
from server.store.holding import NO_PROJECT
from server.store.prepared import Prepared
from server.store.tables import IN_JOB, Project, Segment, Trial

_read_standing = msgspec.json.Decoder(Standing).decode
_loaded = lru_cache(maxsize=32)(Race.loads)
_STATE = Prepared(sa.select(col(RaceState.state)).where(col(RaceState.trial_id) == sa.bindparam("trial")))


def race_of(db: Session, trial: Trial) -> Race:
    return Race.loads(db.get_one(RaceState, trial.id).state)


def race_to_read(db: Session, trial: Trial) -> Race:
    """The same, but shared with other requests and with its estimates at hand. Do not change it."""
    return _loaded(_STATE.scalar(db, trial=trial.id))


def standing_of(db: Session, trial: Trial) -> Standing:
    return standings_of(db, [trial.id]).get(trial.id) or race_of(db, trial).standing()


def standings_of(db: Session, trial_ids: Iterable[int]) -> dict[int, Standing]:
    """By trial, much quicker than asking each race. One that cannot be read is left out: its task reports it."""
    kept = db.exec(select(RaceState.trial_id, RaceState.standing).where(col(RaceState.trial_id).in_(list(trial_ids))))
    standings = {}
    for id_, standing in kept.all():
        with suppress(Exception):
            standings[id_] = _read_standing(standing) if standing else race_of(db, db.get_one(Trial, id_)).standing()
    return standings


@contextmanager
def changing_race(db: Session, trial: Trial) -> Iterator[Race]:
    """Stores the race afterwards. If its arms changed, every unopened segment will be drawn again."""
    stored = db.get_one(RaceState, trial.id, populate_existing=True)
    race = Race.loads(stored.state)
    epoch = race.epoch
    yield race
    if race.epoch != epoch:
        trial.epoch += 1
    stored.state, stored.standing = _packed(race)
    db.flush()


@collecting_briefly()
def advance(store: Store, trial_id: int) -> None:
    """Let the race see the work that has come in. The sums are done outside the lock, so that no draw waits."""
    while True:
        with store.read(only_trial=trial_id) as db:
            if (seen := db.get(Trial, trial_id)) is None:
                return
            if (before := db.get_one(RaceState, trial_id)).revision == seen.revision:
                return  # or the new revision would make every kept figure seem old
            race = Race.loads(before.state)
            epoch = race.epoch
            reading = _update(db, seen, race)
            long = is_long(reading.size)
        packed = _packed(race)
        with store.write(long=long) as db:
            if (trial := lock_trial(db, trial_id, NO_PROJECT if long else None)) is None:
                return
            stored = db.get_one(RaceState, trial_id)
            # Otherwise a manager or another server has changed it meanwhile.
            if (stored.state, stored.revision) == (before.state, before.revision):
                reading.note_counted(db, race.frozen)
                hold_whole_trial(db, trial)
                if race.epoch != epoch:
                    trial.epoch += 1
                trial.revision += 1
                (stored.state, stored.standing), stored.revision = packed, seen.revision + 1
                return


def feed(db: Session, trial: Trial, race: Race) -> None:
    """Let a race that is being changed see the work that has come in, under the lock."""
    _update(db, trial, race).note_counted(db, race.frozen)


def words_left(db: Session, trial: Trial) -> int:
    """In the segments that may still count in the race."""
    return _work_left(db, trial)[0]


def _work_left(db: Session, trial: Trial, ended: bool = False) -> tuple[int, int]:
    """In words and in files. The verdict of a trial that has ended still speaks for the work that came after."""
    projects = select(Project.id).where(Project.trial_id == trial.id)
    left = [Exclusion.NOT_STARTED, Exclusion.UNCONFIRMED]
    if ended:
        left.append(Exclusion.AFTER_TRIAL)
    else:
        projects = projects.where(col(Project.ended_at).is_(None))
    totals = select(func.sum(Segment.words), func.count(col(Segment.file_id).distinct()))
    words, files = db.exec(
        totals.where(col(Segment.project_id).in_(projects), col(Segment.excluded).in_(left), IN_JOB)
    ).one()
    return round(words or 0), files


def _update(db: Session, trial: Trial, race: Race) -> Reading:
    reading = Reading(db, trial, db.get_one(RaceState, trial.id).revision)
    race.expect(*_work_left(db, trial, trial.ended), trial.ended)
    race.update(reading.since, reading.revisions())
    return reading


def _packed(race: Race) -> tuple[bytes, bytes]:
    return race.dumps(), msgspec.json.encode(race.standing())
