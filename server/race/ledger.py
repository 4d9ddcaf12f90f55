"""The ledger: each opened segment's outcome as it is now, and as the race last saw it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import groupby
from typing import Any

import msgspec
import sqlalchemy as sa
from sqlalchemy.orm import aliased
from sqlmodel import Session, col

from broker import race as races
from broker.race import Opened, Outcome, Revision
from broker.race.outcomes import SCROLLED_SEGMENTS, STAND_INS, with_scrolling
from postedit.earnings import DAY_MS
from postedit.observations import Exclusion
from server.race.tables import RaceEntry, RaceState
from server.store import append_rows, change_at_the_end, chunks, hold_whole_trial, is_long, take_turn
from server.store.database import IS_LONG
from server.store.holding import NO_PROJECT
from server.store.tables import IN_JOB, Draw, Person, Project, Segment, Share, StoredEvent, Trial

_FIELDS = Outcome.__struct_fields__
_OUTCOME = [col(getattr(RaceEntry, name)) for name in _FIELDS]
_REWRITE = sa.update(RaceEntry).where(col(RaceEntry.segment_id) == sa.bindparam("segment"))
_ONE = col(RaceEntry.trial_id) == sa.bindparam("trial"), col(RaceEntry.number) == sa.bindparam("entry")
_read_draw = msgspec.json.Decoder(races.Draw).decode
_read_outcome = msgspec.json.Decoder(Outcome).decode
_read_opened = msgspec.json.Decoder(Opened).decode


def write(db: Session, trial: Trial, outcomes: Mapping[int, Outcome], numbers: Mapping[int, int]) -> None:
    """Note outcomes by segment, with the trial locked. `numbers` are those of the segments that enter now."""
    entering = [
        (trial.id, number, segment, trial.revision, *msgspec.structs.astuple(outcomes[segment]))
        for segment, number in numbers.items()
    ]
    append_rows(db, RaceEntry, ("trial_id", "number", "segment_id", "revision", *_FIELDS), entering)
    if known := [
        {"segment": segment, "revision": trial.revision, **msgspec.structs.asdict(outcome)}
        for segment, outcome in outcomes.items()
        if segment not in numbers
    ]:
        db.connection().execute(_REWRITE, known)
        if db.info.get(IS_LONG):
            # Other projects' syncs raise the trial's revision past that of these entries. A race that has read so far
            # meanwhile would never come back to them, so it must find its state changed, and read again.
            stored = sa.update(RaceState).where(col(RaceState.trial_id) == trial.id)
            change_at_the_end(db, stored.values(revision=RaceState.revision - 1))


def detach_project(db: Session, project: Project) -> None:
    """Before the project is deleted, so that its evidence stays with the trial."""
    _detach(db, project.trial, col(Segment.project_id) == project.id)


def detach_work_of(db: Session, trial: Trial, person: Person) -> None:
    """Before the person's times are erased, so that the race keeps them in its sums."""
    visited = sa.exists().where(col(StoredEvent.segment_id) == Segment.id, col(StoredEvent.person_id) == person.id)
    theirs = (col(Segment.worker_id) == person.id) | (col(Segment.translator_id) == person.id)
    done = col(RaceEntry.status) == "confirmed"
    _detach(db, trial, done, theirs | (col(Segment.excluded) == Exclusion.HANDED_OVER), visited)


def _detach(db: Session, trial: Trial, *conditions: sa.ColumnElement[bool]) -> None:
    """Cut entries loose from their segments. They count as they stand."""
    run, entries = db.connection().execute, _entries(trial)
    numbers = run(entries.with_only_columns(col(RaceEntry.number)).where(*conditions)).scalars().all()
    for part in chunks(numbers):
        detached = [
            {
                "trial": trial.id,
                "entry": row.number,
                "segment_id": None,
                "detached": msgspec.json.encode(msgspec.structs.replace(_opened(row, _outcome(row)), awaited=False)),
            }
            for row in run(entries.where(col(RaceEntry.number).in_(part)))
        ]
        run(sa.update(RaceEntry).where(*_ONE), detached)
    if numbers:
        trial.revision += 1


class Reading:
    """What the ledger holds in one view of the store, for a race that has seen the trial up to a revision."""

    def __init__(self, db: Session, trial: Trial, revision: int) -> None:
        self._run, self._trial = db.connection().execute, trial
        self._projects, now, files = dict[int, int](), {}, set()
        for row in self._run(self._brief().where(col(RaceEntry.revision) >= revision)):
            now[row.number], self._projects[row.number] = (_outcome(row), _counted(row)), row.project_id or NO_PROJECT
            files.add(row.file_id)
        now |= self._with_scrolling(files - {None})
        self._changed = {number: outcome for number, (outcome, counted) in now.items() if counted != outcome}
        self._revised = sorted(number for number in self._changed if now[number][1])
        self._loose_entries: int = self._run(sa.select(sa.func.count()).where(*self._loose())).scalar_one()

    @property
    def size(self) -> int:
        """About how many entries `note_counted` will write."""
        return len(self._changed) + self._loose_entries

    def since(self, first: int) -> Iterator[Opened]:
        return map(self._as_now, self._run(_entries(self._trial).where(col(RaceEntry.number) >= first)))

    def revisions(self) -> Iterator[Revision]:
        return (
            Revision(self._as_now(row), _read_outcome(row.counted))
            for chunk in chunks(self._revised)
            for row in self._run(_entries(self._trial).where(col(RaceEntry.number).in_(chunk)))
        )

    def note_counted(self, db: Session, frozen: int) -> None:
        """In the transaction that stores the race which has counted this reading.

        A long one holds up only those projects that have many entries to write, until the last few.
        """
        trial_id, run = self._trial.id, db.connection().execute
        in_sums = col(RaceEntry.number) < frozen, col(RaceEntry.revision) <= self._trial.revision
        if self._loose_entries:  # the search passes those of all trials, and an erasure makes many
            run(sa.delete(RaceEntry).where(*self._loose(), *in_sums))
        by_project = defaultdict[int, list[int]](list)
        for number in self._changed:
            by_project[self._projects[number]].append(number)
        for project_id, numbers in sorted(by_project.items(), key=lambda item: -len(item[1])):
            if is_long(len(numbers)):
                take_turn(db, trial_id, project_id)
            else:
                hold_whole_trial(db, self._trial)
            for part in chunks(numbers):
                rows = [{"trial": trial_id, "entry": n, "counted": msgspec.json.encode(self._changed[n])} for n in part]
                run(sa.update(RaceEntry).where(*_ONE), rows)

    def _loose(self) -> tuple[sa.ColumnElement[bool], ...]:
        # + 0: look up by segment
        return col(RaceEntry.segment_id).is_(None), col(RaceEntry.trial_id) + 0 == self._trial.id

    def _as_now(self, row: sa.Row[Any]) -> Opened:
        return _opened(row, self._changed.get(row.number) or _read_outcome(row.counted))

    def _brief(self) -> sa.Select[Any]:
        query = sa.select(col(RaceEntry.number), col(RaceEntry.counted), col(Segment.file_id), *_OUTCOME)
        query = query.add_columns(col(Segment.project_id))
        return query.select_from(RaceEntry).outerjoin(Segment).where(col(RaceEntry.trial_id) == self._trial.id)

    def _with_scrolling(self, files: set[int]) -> dict[int, tuple[Outcome, Outcome | None]]:
        """The outcomes in those of these files that may have a stretch that counts for nothing, or have had one."""
        unfinished = col(RaceEntry.status).in_(STAND_INS), col(Segment.file_id).in_(files)
        open_ones = self._run(self._brief().where(*unfinished)).all()
        many = {file for file, count in Counter(row.file_id for row in open_ones).items() if count >= SCROLLED_SEGMENTS}
        marked = {row.file_id for row in open_ones if _counted(row) in STAND_INS.values()}
        if not (affected := many | marked):
            return {}
        query = self._brief().add_columns(col(Draw.person_id)).join(Draw, col(Draw.id) == Segment.race_draw)
        query = query.where(col(Segment.file_id).in_(affected)).order_by(
            col(Segment.file_id), "person_id", col(RaceEntry.number)
        )
        found = {}
        for _, group in groupby(self._run(query), lambda row: (row.file_id, row.person_id)):
            rows = list(group)
            for row, outcome in zip(rows, with_scrolling(list(map(_outcome, rows))), strict=True):
                found[row.number], self._projects[row.number] = (outcome, _counted(row)), row.project_id
        return found


def _entries(trial: Trial) -> sa.Select[Any]:
    return _all_entries().where(col(RaceEntry.trial_id) == trial.id)


@cache  # it takes longer to make than to run
def _all_entries() -> sa.Select[Any]:
    holder, worker = aliased(Person), aliased(Person)
    share = (col(Share.person_id) == Segment.translator_id) & (col(Share.file_id) == Segment.file_id)
    given_up = sa.or_(
        col(Project.ended_at).is_not(None), col(Segment.locked), col(holder.finished), col(Share.finished), ~IN_JOB
    )
    return (
        sa.select(
            col(RaceEntry.number),
            col(RaceEntry.counted),
            *_OUTCOME,
            col(RaceEntry.detached),
            col(Draw.record),
            col(Segment.file_id),
        )
        .add_columns(col(worker.linguist_id), given_up.label("given_up"))
        .add_columns(sa.func.coalesce(Segment.began_at, Draw.created_at).label("at"))
        .select_from(RaceEntry)
        .outerjoin(Segment)
        .outerjoin(Project, col(Project.id) == Segment.project_id)
        .outerjoin(Draw, col(Draw.id) == Segment.race_draw)
        .outerjoin(worker, col(worker.id) == sa.func.coalesce(Segment.worker_id, Draw.person_id))
        .outerjoin(holder, col(holder.id) == Segment.translator_id)
        .outerjoin(Share, share)
        .order_by(col(RaceEntry.number))
    )


def _outcome(row: sa.Row[Any]) -> Outcome:
    return Outcome(row.distance, row.active_seconds, row.discarded, row.status)


def _counted(row: sa.Row[Any]) -> Outcome | None:
    return _read_outcome(row.counted) if row.counted else None


def _opened(row: sa.Row[Any], outcome: Outcome) -> Opened:
    if row.detached:
        return msgspec.structs.replace(_read_opened(row.detached), outcome=outcome)
    day, awaited = row.at // DAY_MS, not row.given_up
    return Opened(row.number, _read_draw(row.record), outcome, row.file_id, row.linguist_id or 0, day, awaited)
