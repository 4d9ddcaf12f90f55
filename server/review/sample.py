"""The reviewers' blind sample: drawing it, handing it out and keeping their judgements."""

import random
from collections import defaultdict
from typing import Any, NamedTuple

from sqlmodel import Session, col, func, select

from postedit.events import Save, is_bulk
from postedit.observations import Exclusion
from reports.quality.reviews import Error, Review
from server.observations import observations_of
from server.review.tables import SampledSegment, StoredReview
from server.segments import versioning
from server.store import insert_new, lock_project
from server.store.columns import now_ms
from server.store.tables import Draw, Person, Project, Segment

CONTEXT_SEGMENTS = 3
_PRIME = 2**31 - 1
# The study of assistance is outside the race, but needs to know how correct each of its conditions is.
_REVIEWABLE = col(Segment.excluded).is_(None) | (col(Segment.excluded) == Exclusion.ASSISTED)


class Task(NamedTuple):
    """One segment to review. None of it tells the arm or the translator."""

    segment: Segment
    sample: SampledSegment
    version: str
    text: str
    """The translator's own, even if another reviewer has corrected it since."""


def draw_sample(
    db: Session, project: Project, per_arm: int, twice_share: float, rng: random.Random, **asked: bool
) -> int:
    """Add up to `per_arm` confirmed segments of each arm, and return how many were added."""
    unsampled = (
        select(Draw.condition, Draw.engine, Segment.id)
        .join(Draw, col(Draw.id) == Segment.work_draw)
        .where(Segment.project_id == project.id, _REVIEWABLE)
        .where(col(Segment.id).not_in(select(SampledSegment.segment_id).where(SampledSegment.project_id == project.id)))
    )
    arms = defaultdict(list)
    for condition, engine, segment_id in db.exec(unsampled):
        arms[condition, engine].append(segment_id)
    chosen = [segment_id for ids in arms.values() for segment_id in rng.sample(ids, min(per_arm, len(ids)))]
    twice = set(rng.sample(chosen, round(twice_share * len(chosen))))
    rows = [
        {"segment_id": id_, "shuffle": rng.randrange(_PRIME), "reviews_wanted": 2 if id_ in twice else 1}
        for id_ in chosen
    ]
    insert_new(db, SampledSegment, [{"project_id": project.id, **row, **asked} for row in rows])
    return len(rows)


def waiting_for(db: Session, reviewer: Person) -> list[int]:
    """The segments that still want this reviewer, in an order of their own so that reviewers seldom collide."""
    reviews = select(func.count()).where(StoredReview.segment_id == SampledSegment.segment_id)
    query = (
        select(SampledSegment.segment_id, SampledSegment.shuffle)
        .join(Segment)
        .where(*_open_to(db, reviewer))
        .where(reviews.scalar_subquery() < SampledSegment.reviews_wanted)
        .where(reviews.where(StoredReview.person_id == reviewer.id).scalar_subquery() == 0)
    )
    shuffles = dict(db.exec(query).all())
    return sorted(shuffles, key=lambda segment_id: shuffles[segment_id] * (reviewer.id + 1) % _PRIME)


def task_of(db: Session, reviewer: Person, segment_id: int, version: str = "") -> Task | None:
    """With the translator's last version, or the one named. None if the segment is not this reviewer's to see."""
    query = (
        select(Segment, SampledSegment).join(SampledSegment).where(Segment.id == segment_id, *_open_to(db, reviewer))
    )
    if (found := db.exec(query).first()) is None:
        return None
    log = versioning.logs_of(db, [segment_id])[segment_id]
    for save in [log.events.get(version)] if version else log.history().lineage:
        if not isinstance(save, Save) or save.text is None or log.authors[save.id] != found[0].worker_id:
            continue
        # A bulk edit on top of a colleague's correction is not the translator's text.
        if version or not is_bulk(save) or save.text == found[0].post_edit:
            return Task(*found, save.id, save.text)
    return None


def context_of(db: Session, segment: Segment) -> list[Segment]:
    near = col(Segment.position).between(segment.position - CONTEXT_SEGMENTS, segment.position + CONTEXT_SEGMENTS)
    return list(
        db.exec(select(Segment).where(Segment.file_id == segment.file_id, near).order_by(col(Segment.position)))
    )


def keep_review(
    db: Session, reviewer: Person, task: Task, acceptable: bool, corrected: str, errors: list[Error]
) -> None:
    """Store a review. A correction builds on the judged text, so it conflicts if the segment has moved on."""
    project = lock_project(db, reviewer.project_id)
    review = db.get(StoredReview, (task.segment.id, reviewer.id)) or StoredReview(
        segment_id=task.segment.id, person_id=reviewer.id, judged=task.text, acceptable=acceptable
    )
    if task.sample.correct and corrected != (review.corrected if review.revision else task.text):
        review.revision = _correct(db, reviewer, task, corrected, review.revision)
    review.judged, review.acceptable, review.at = task.text, acceptable, now_ms()
    review.corrected = corrected if task.sample.correct else None
    review.errors = list(errors) if task.sample.tag_errors else None
    db.add(review)
    project.trial.revision += 1


def _correct(db: Session, reviewer: Person, task: Task, corrected: str, earlier: str) -> str:
    """Put a correction in the place of the reviewer's earlier one, and return its version if it makes one."""
    if corrected != task.text:
        replaces = [earlier] if earlier else []
        return versioning.revise(db, reviewer, task.segment.id, corrected, True, base=task.version, replaces=replaces)
    # Putting the translator's text back withdraws the correction. A new version would displace a colleague's.
    log, withdrawn = versioning.logs_of(db, [task.segment.id])[task.segment.id], [earlier]
    for version in withdrawn:
        if isinstance(correction := log.stored.get(version), Save):
            withdrawn += correction.replaces
    versioning.undo(db, reviewer, {task.segment.id: withdrawn})
    return ""


def reviews_wanted_and_done(db: Session, project: Project) -> tuple[int, int]:
    """Two reviewers can have one segment open at once, and the review that it did not need finishes no other."""
    reviews = select(func.count()).where(StoredReview.segment_id == SampledSegment.segment_id).scalar_subquery()
    rows = db.exec(select(SampledSegment.reviews_wanted, reviews).where(SampledSegment.project_id == project.id)).all()
    return sum(wanted for wanted, _ in rows), sum(min(wanted, done) for wanted, done in rows)


def found_unfit(db: Session, project: Project) -> set[int]:
    """The segments that still hold a text which a reviewer marked as not fit to deliver."""
    query = select(Segment.id).join(StoredReview).where(Segment.project_id == project.id)
    return set(db.exec(query.where(~col(StoredReview.acceptable), StoredReview.judged == Segment.target)))


def reviews_of(db: Session, project: Project) -> list[Review]:
    """In file order."""
    stored = db.exec(
        select(StoredReview, Person.name)
        .join(Person)
        .where(Person.project_id == project.id)
        .order_by(col(StoredReview.segment_id), col(Person.id))
    ).all()
    if not stored:
        return []
    reviewed = select(StoredReview.segment_id).join(Person).where(Person.project_id == project.id)
    work = {found.segment_id: found for found in observations_of(db, project, col(Segment.id).in_(reviewed))}
    return [
        Review(
            work[review.segment_id]._replace(target=review.judged, reviewer=name),
            review.corrected,
            review.acceptable,
            None if review.errors is None else tuple(Error(*error) for error in review.errors),
        )
        for review, name in stored
    ]


def _open_to(db: Session, reviewer: Person) -> list[Any]:
    """Sampled segments that are still in an arm. Someone who also translates here does not get their own."""
    people = db.exec(select(Person).where(Person.project_id == reviewer.project_id))
    name, linguist = reviewer.name.casefold(), reviewer.linguist_id
    same_person = [person.id for person in people if person.name.casefold() == name or person.linguist_id == linguist]
    return [
        SampledSegment.project_id == reviewer.project_id,
        _REVIEWABLE,
        col(Segment.worker_id).not_in(same_person),
    ]
