"""Finds the content types in which a trial's report shows another engine than its recommended one to be better."""

from functools import partial
from typing import Any

from sqlmodel import Session, col, func, or_, select

from server.core.background import in_child_process
from server.core.failures import for_each
from server.core.steering import count_projects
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
    for_each(store, "search_content_types", "trial_id", trial_ids, partial(_refresh_trial, store))


def _refresh_trial(store: Store, trial_id: int) -> None:
    for found in in_child_process(store, _search, trial_id):
        with store.write() as db:
            if lock_trial(db, trial_id):
                db.merge(ContentReversals(**found))


def _search(db: Session, trial_id: int) -> list[dict[str, Any]]:
    found = []
    if (trial := db.get(Trial, trial_id)) and count_projects(db, trial):
        for pair in report_of(db, Subject.whole_trial(db, None, trial.id)).pairs:
            better = {each.group: each.engine for each in reversed(pair.reversals) if each.by == "domain"}
            searched = {"trial_id": trial.id, "revision": trial.revision}
            found.append({**searched, "leader": pair.recommended, "better": better})
    return found
