"""How far reviewers agree on the translations that more than one of them judged."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from postedit.intervals import Interval
from reports.quality.reviews import Review
from reports.stats.arrays import Floats
from reports.stats.bootstrap import percentile_interval, resampled

_QUESTIONS: dict[str, Callable[[Review], bool | None]] = {
    "right": lambda review: review.right,
    "changed": lambda review: review.changed,
    "error_tagged": lambda review: None if review.errors is None else bool(review.points),
}


@dataclass(frozen=True)
class Agreement:
    question: str
    segments: int
    same_answer: float
    """The share of pairs of reviewers that gave the same answer."""
    alpha: Interval | None
    """Krippendorff's: 1 is full agreement, and 0 is chance. None with few segments, or if answers hardly vary."""


def reviewer_agreement(by_translation: Sequence[Sequence[Review]]) -> list[Agreement]:
    by_reviewer = ({review.work.reviewer: review for review in reviews} for reviews in by_translation)
    shared = [list(reviews.values()) for reviews in by_reviewer if len(reviews) > 1]
    agreements = []
    for question, answer in _QUESTIONS.items():
        answers = [list(map(answer, judged)) for judged in shared]
        yes, no = (np.array([given.count(value) for given in answers], np.float64) for value in (True, False))
        yes, no = yes[yes + no > 1], no[yes + no > 1]
        if len(yes):
            rows = np.column_stack([yes, no, yes * no / (yes + no - 1)])
            alpha = percentile_interval(resampled(_alpha, rows, np.arange(len(rows))))
            same = 1 - 2 * rows[:, 2].sum() / (yes + no).sum()
            agreements.append(Agreement(question, len(rows), float(same), alpha))
    return agreements


def _alpha(sums: Floats) -> Floats:
    """For binary data, from the coincidence matrix (Krippendorff 2011)."""
    yes, no, mixed = sums.T
    return np.asarray(1 - (yes + no - 1) * mixed / (yes * no))
