"""How far reviewers agree on the translations that more than one of them judged."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from postedit.intervals import Interval
from reports.stats.arrays import Floats
from reports.stats.bootstrap import percentile_interval, resampled

_QUESTIONS = {"right": pl.col("right"), "changed": pl.col("distance") > 0, "error_tagged": pl.col("points") > 0}


@dataclass(frozen=True)
class Agreement:
    question: str
    segments: int
    same_answer: float
    """The share of pairs of reviewers that gave the same answer."""
    alpha: Interval | None
    """Krippendorff's: 1 is full agreement, and 0 is chance. None with few segments, or if answers hardly vary."""


def reviewer_agreement(reviews: pl.DataFrame) -> list[Agreement]:
    """From `review_columns` with a number for each `translation`. Of one reviewer's reviews, the last counts."""
    answers = reviews.select("translation", "reviewer", **_QUESTIONS).filter(pl.col("translation").is_duplicated())
    by_translation = answers.unique(["translation", "reviewer"], keep="last").group_by("translation")
    agreements = []
    for question in _QUESTIONS:
        given = by_translation.agg(yes=pl.col(question).sum(), no=(~pl.col(question)).sum()).sort("translation")
        yes, no = (given[answer].cast(pl.Float64).to_numpy() for answer in ("yes", "no"))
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
