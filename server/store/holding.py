"""What a long transaction keeps other writers from: its projects, and their trials only once it changes those."""

from collections.abc import Callable
from typing import NamedTuple

import sqlalchemy as sa
from sqlalchemy.orm.attributes import get_history, set_committed_value
from sqlmodel import Session, col

from server.store.tables import Project, Trial

NO_PROJECT = 0


class Claim(NamedTuple):
    trial_id: int | None
    """None for a project that is gone."""
    project_id: int | None
    """None for the trial with all of its projects."""

    def meets(self, other: "Claim") -> bool:
        """A project that is gone meets all, as any unfinished work may yet bring it back."""
        if self.trial_id is None:
            return True
        projects = {self.project_id, other.project_id}
        return self.trial_id == other.trial_id and (None in projects or len(projects) == 1)


class Holding:
    """Syncs of the trial's other projects go on raising its revision, so a rise here is put off until it is held."""

    def __init__(self, db: Session, hold: Callable[[Claim], None]) -> None:
        self._db, self._hold, self._held = db, hold, set[Claim]()
        self._revisions: dict[int, int] = {}
        """Those that were put off, by trial."""
        sa.event.listen(db, "before_flush", lambda *_: self._hold_what_changes())

    def take(self, claim: Claim) -> None:
        trial_id = claim.trial_id
        if trial_id is None or claim in self._held or Claim(trial_id, None) in self._held:
            return
        self._hold(claim)
        self._held.add(claim)
        if claim.project_id is None:
            self._catch_up(trial_id)

    def finish(self) -> None:
        self._db.flush()
        for trial_id in sorted(self._revisions):
            self.take(Claim(trial_id, None))

    def _hold_what_changes(self) -> None:
        db = self._db
        for trial in [row for row in db.dirty if isinstance(row, Trial) and Claim(row.id, None) not in self._held]:
            self._revisions[trial.id] = max(trial.revision, self._revisions.get(trial.id, 0))
            set_committed_value(trial, "revision", trial.revision)
        for row in (*db.new, *db.deleted, *filter(db.is_modified, db.dirty)):
            if isinstance(row, Trial):
                self.take(Claim(row.id, None))
            elif isinstance(row, Project):
                self.take(Claim(row.trial_id, row.id or NO_PROJECT))
            else:  # such as an engine, or the race
                self.take(Claim(getattr(row, "trial_id", None), None))

    def _catch_up(self, trial_id: int) -> None:
        """With what syncs have written to the trial since it was read."""
        run, ours = self._db.connection().execute, col(Trial.id) == trial_id
        if (
            stored := run(sa.select(col(Trial.revision), col(Trial.opened), col(Trial.epoch)).where(ours)).first()
        ) is None:
            return
        revision, opened, epoch = stored
        if trial_id in self._revisions:
            revision = max(revision + 1, self._revisions.pop(trial_id))
            run(sa.update(Trial).where(ours).values(revision=revision))
        if trial := self._db.identity_map.get(self._db.identity_key(Trial, trial_id)):
            set_committed_value(trial, "revision", revision)
            set_committed_value(trial, "opened", opened)
            if not get_history(trial, "epoch").has_changes():
                set_committed_value(trial, "epoch", epoch)
