"""Finds the content types in which a trial's report shows another engine than its recommended one to be better."""

from collections.abc import Sequence
from typing import Any

from sqlmodel import Session, col, func, or_, select

from server.core.steering import count_projects
from server.reporting.background import in_child_process
from server.reporting.builds import report_of
from server.reporting.subjects import Subject
from server.store import Store, lock_trial
from server.store.tables import Project, Trial
from server.trials.tables import ContentReversals


def refresh(store: Store) -> None:
    """Search again in the trials with several content types that have changed."""
    domains = func.count(col(Project.domain).distinct())
    mixed = select(Project.trial_id).group_by(col(Project.trial_id)).having(domains > 1)
    searched = col(ContentReversals.revision)
    changed = select(Trial.id).outerjoin(ContentReversals).where(or_(searched.is_(None), searched != Trial.revision))
    with store.read() as db:
        trial_ids = db.exec(changed.where(col(Trial.id).in_(mixed), Trial.opened > 0)).all()
    for found in in_child_process(store, _search, trial_ids) if trial_ids else ():
        with store.write() as db:
            if lock_trial(db, found["trial_id"]):
                db.merge(ContentReversals(**found))


def _search(db: Session, trial_ids: Sequence[int]) -> list[dict[str, Any]]:
    found = []
    for trial in db.exec(select(Trial).where(col(Trial.id).in_(trial_ids))).all():
        pairs = report_of(db, Subject.whole_trial(db, None, trial.id)).pairs if count_projects(db, trial) else []
        for pair in pairs:
            better = {each.group: each.engine for each in reversed(pair.reversals) if each.by == "domain"}
            searched = {"trial_id": trial.id, "revision": trial.revision}
            found.append({**searched, "leader": pair.recommended, "better": better})
    return found
