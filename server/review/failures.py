"""Whether the engine that a trial recommends has failed its review, which must stand beside every verdict."""

from collections.abc import Mapping

from sqlmodel import Session, col, func, select

from server.core.pooling import spelt_as
from server.review.tables import StoredReview
from server.store.tables import Person, Project

_latest: dict[int, tuple[object, str | None]] = {}
"""By trial: what the last answer was worked out from, and that answer. A list of trials would be slow without."""


def failed_reviews(db: Session, recommended: Mapping[int, str | None]) -> dict[int, str]:
    """By trial id, a sentence for those whose engine failed. It draws on all of a trial's jobs, and holds no text."""
    reviewed = select(Project.trial_id, func.count(), func.sum(StoredReview.at)).select_from(StoredReview)
    reviewed = reviewed.join(Person).join(Project).where(col(Project.trial_id).in_(list(recommended)))
    reviewed = reviewed.group_by(col(Project.trial_id))
    failures = {}
    for trial_id, *state in db.exec(reviewed).all():
        if not (engine := recommended.get(trial_id)):
            continue
        inputs, failure = _latest.get(trial_id, (None, None))
        if inputs != (engine, state):
            failure = _failure(db, trial_id, engine)
            _latest[trial_id] = (engine, state), failure
        if failure:
            failures[trial_id] = failure
    return failures


def failed_review_of(db: Session, trial_id: int, engine: str | None) -> str | None:
    return failed_reviews(db, {trial_id: engine}).get(trial_id)


def _failure(db: Session, trial_id: int, engine: str) -> str | None:
    # Slow to import, and most trials have no reviews.
    from reports.quality.appendix import failed_review
    from reports.quality.findings import qualities_of
    from server.review.sample import reviews_of

    # By id, as two projects may have one name.
    reviews = [
        review._replace(work=spelt_as(project.trial, review.work)._replace(project=str(project.id)))
        for project in db.exec(select(Project).where(Project.trial_id == trial_id)).all()
        for review in reviews_of(db, project)
    ]
    return next((failed_review(quality, engine) for quality in qualities_of(reviews).values()), None)
