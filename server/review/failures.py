"""Whether the engine that a trial recommends has failed its review, which must stand beside every verdict."""

from collections.abc import Mapping
from typing import NamedTuple

from sqlmodel import Session, col, func, select

from server.core.pooling import spelt_as
from server.review.tables import StoredReview
from server.store.tables import Person, Project


class Reviewed(NamedTuple):
    """Sentences on all of a trial's jobs. They hold no text."""

    found: str | None = None
    failure: str | None = None
    """What speaks against the recommended engine."""


_latest: dict[int, tuple[object, Reviewed]] = {}
"""By trial: what the last answer was worked out from, and that answer. A list of trials would be slow without."""


def failed_reviews(db: Session, recommended: Mapping[int, str | None]) -> dict[int, str]:
    """By trial id, a sentence for those whose engine failed."""
    engines = {trial_id: engine for trial_id, engine in recommended.items() if engine}
    return {trial_id: found.failure for trial_id, found in _reviewed(db, engines).items() if found.failure}


def failed_review_of(db: Session, trial_id: int, engine: str | None) -> str | None:
    return failed_reviews(db, {trial_id: engine}).get(trial_id)


def review_of(db: Session, trial_id: int, engine: str | None) -> Reviewed:
    return _reviewed(db, {trial_id: engine}).get(trial_id, Reviewed())


def _reviewed(db: Session, recommended: Mapping[int, str | None]) -> dict[int, Reviewed]:
    reviewed = select(Project.trial_id, func.count(), func.sum(StoredReview.at)).select_from(StoredReview)
    reviewed = reviewed.join(Person).join(Project).where(col(Project.trial_id).in_(list(recommended)))
    found = {}
    for trial_id, *state in db.exec(reviewed.group_by(col(Project.trial_id))).all():
        engine = recommended[trial_id]
        inputs, answer = _latest.get(trial_id, (None, Reviewed()))
        if inputs != (engine, state):
            answer = _weighed(db, trial_id, engine)
            _latest[trial_id] = (engine, state), answer
        found[trial_id] = answer
    return found


def _weighed(db: Session, trial_id: int, engine: str | None) -> Reviewed:
    # Slow to import, and most trials have no reviews.
    from reports.quality.appendix import failed_review, review_in_words
    from reports.quality.findings import qualities_of
    from server.review.sample import reviews_of

    # By id, as two projects may have one name.
    reviews = [
        review._replace(work=spelt_as(project.trial, review.work)._replace(project=str(project.id)))
        for project in db.exec(select(Project).where(Project.trial_id == trial_id)).all()
        for review in reviews_of(db, project)
    ]
    quality = next(iter(qualities_of(reviews).values()), None)
    return Reviewed(review_in_words(quality), engine and failed_review(quality, engine)) if quality else Reviewed()
