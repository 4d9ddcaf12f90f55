"""Keeps each project's race in the store and feeds it the segments in order of first opening."""

from collections.abc import Iterator
from contextlib import contextmanager

import msgspec
import sqlalchemy as sa
from sqlmodel import Session, col, func, select

from broker import race as races
from postedit.observations import Exclusion
from server.race.tables import RaceState
from server.store import Store, lock_project
from server.store.tables import Draw, Project, Segment

read_draw = msgspec.json.Decoder(races.Draw).decode
_OUTSTANDING = col(Segment.excluded).in_([Exclusion.NOT_STARTED, Exclusion.UNCONFIRMED])


def race_of(db: Session, project: Project) -> races.Race:
    return races.Race.loads(db.get_one(RaceState, project.id).state)


@contextmanager
def changing_race(db: Session, project: Project) -> Iterator[races.Race]:
    """Stores the race afterwards. If its arms changed, every unopened segment will be drawn again."""
    stored = db.get_one(RaceState, project.id, populate_existing=True)
    race = races.Race.loads(stored.state)
    epoch = race.epoch
    yield race
    project.epoch += race.epoch != epoch
    project.revision += 1
    stored.state = race.dumps()
    db.flush()


def replace_race(db: Session, project: Project, race: races.Race) -> None:
    """For a project with no draws yet. Its segments are numbered on from those that the race has frozen."""
    db.get_one(RaceState, project.id).state = race.dumps()
    project.opened = race.frozen
    project.epoch += 1
    project.revision += 1


def advance(store: Store, project_id: int) -> None:
    """Let the race see the work that has come in. The sums are done outside the lock, so that no draw waits."""
    while True:
        with store.read() as db:
            if (seen := db.get(Project, project_id)) is None:
                return
            before = db.get_one(RaceState, project_id).state
            race = races.Race.loads(before)
            epoch = race.epoch
            feed(db, seen, race)
        with store.write() as db:
            project, stored = lock_project(db, project_id), db.get_one(RaceState, project_id)
            if stored.state == before:  # or else a manager or another server has changed it meanwhile
                project.epoch += race.epoch != epoch
                project.revision += 1
                stored.state, stored.revision = race.dumps(), seen.revision + 1
                return


def feed(db: Session, project: Project, race: races.Race) -> None:
    if project.ended_at is None:
        outstanding = select(Segment.id).where(Segment.project_id == project.id, _OUTSTANDING).limit(1)
        race.update(pending_of(db, project, race.frozen), complete=db.exec(outstanding).first() is None)


def words_left(db: Session, project: Project) -> int:
    """In the segments that may still count in the race."""
    total = select(func.sum(Segment.words)).where(Segment.project_id == project.id, _OUTSTANDING)
    return round(db.exec(total).one() or 0)


def pending_of(db: Session, project: Project, frozen: int) -> list[races.Opened]:
    measures = col(Segment.edit_distance), col(Segment.active_ms), col(Segment.discarded)
    draws = col(Segment.work_draw), col(Segment.race_draw), col(Draw.record)
    query = sa.select(col(Segment.excluded), *measures, *draws).join(Draw, col(Draw.id) == Segment.race_draw)
    query = query.where(col(Segment.project_id) == project.id, col(Segment.race_order) >= frozen)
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
