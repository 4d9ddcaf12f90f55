"""Reviewers' edits and errors in each arm, and whether an arm is worse than the baseline."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from postedit.intervals import Interval
from postedit.observations import NO_MT
from reports.quality.agreement import Agreement, reviewer_agreement
from reports.quality.reviews import SEVERITY_POINTS, Review, by_translation
from reports.stats.adjustment import TAIL, Comparison
from reports.stats.rare_events import rate, share

_Measure = Callable[[Review], float | None]
_MEASURES: dict[str, _Measure] = {
    "changed_rate": lambda review: review.changed,
    "edit_distance": lambda review: review.distance,
    "wrong_rate": lambda review: None if review.right is None else not review.right,
    "errors": lambda review: None if review.faults is None else len(review.faults),
    "points": lambda review: review.points,
}
Finding = Literal["worse", "better", "not_shown"]
_COMPARED = {"edit_distance": 1, "wrong_rate": 4, "points": 4 * SEVERITY_POINTS["major"]}
"""With their units. A comparison allows for one unseen value of a quarter, which is thus one more fault."""


@dataclass(frozen=True)
class ArmQuality:
    """Lower is better in all. The rates are as counted; only `against_baseline` is adjusted."""

    engine: str | None
    segments: int
    source_words: float
    changed_rate: Interval | None
    edit_distance: Interval | None
    wrong_rate: Interval | None
    errors_per_1000_words: Interval | None
    points_per_1000_words: Interval | None
    against_baseline: dict[str, Interval | None]
    """This arm minus the baseline in `edit_distance`, `wrong_rate` and `points`, the last per 1,000 words."""
    finding: Finding | None
    """Worse in any of those, or else better in any, allowing for the number of comparisons. None if none was made."""


@dataclass(frozen=True)
class ErrorCount:
    engine: str | None
    category: str
    severities: dict[str, int]


@dataclass(frozen=True)
class Quality:
    baseline: str | None
    """No MT if that arm was reviewed, or else the engine with the most reviews."""
    arms: list[ArmQuality]
    errors: list[ErrorCount]
    agreement: list[Agreement]


def quality_of(reviews: Sequence[Review]) -> Quality | None:
    """For one language pair. A translation that several reviewers judged counts once, at their mean."""
    reviews = [review for review in reviews if not review.work.excluded]
    if not reviews:
        return None
    judged = by_translation(reviews)
    values = {name: np.array([_mean(measure, group) for group in judged]) for name, measure in _MEASURES.items()}
    arms = np.array([group[0].work.engine or NO_MT for group in judged], object)
    words = np.array([group[0].work.source_words for group in judged], np.float64)
    counts = Counter(sorted(arms))
    baseline = NO_MT if NO_MT in counts else counts.most_common(1)[0][0]

    # Without a draw, a strict reviewer may have had one arm to themselves: allow for who judged, as for who translated.
    work = [
        row if row.probabilities else row._replace(translator=repr((row.translator, row.reviewer)))
        for row in (group[0].work for group in judged)
    ]
    comparisons = {
        name: Comparison.of(work, (values[name] / unit).tolist())
        for name, unit in _COMPARED.items()
        if np.isfinite(values[name]).any()
    }
    scales = _COMPARED | {"points": _COMPARED["points"] * 1000 / float(words.mean() or 1)}
    strict_tail = TAIL / max(1, len(comparisons) * (len(counts) - 1))

    def difference(name: str, arm: str, tail: float) -> Interval | None:
        limit = math.inf if name == "points" else 1 / _COMPARED[name]
        found = comparisons[name].interval(arm, baseline, tail, limit=limit) if name in comparisons else None
        return found and Interval(*(scales[name] * value for value in (found.estimate, found.low, found.high)))

    def arm_quality(arm: str) -> ArmQuality:
        known = {name: (arms == arm) & np.isfinite(column) for name, column in values.items()}
        own = {name: values[name][rows] for name, rows in known.items()}
        strict = [difference(name, arm, strict_tail) for name in _COMPARED]
        return ArmQuality(
            arm or None,
            counts[arm],
            float(words[arms == arm].sum()),
            share(own["changed_rate"]) if len(own["changed_rate"]) else None,
            rate(own["edit_distance"], np.ones(len(own["edit_distance"])), unseen=0.5, ceiling=1),
            share(own["wrong_rate"]) if len(own["wrong_rate"]) else None,
            rate(own["errors"], words[known["errors"]] / 1000, unseen=1),
            rate(own["points"], words[known["points"]] / 1000, unseen=SEVERITY_POINTS["major"]),
            {name: difference(name, arm, TAIL) for name in _COMPARED},
            _finding([interval for interval in strict if interval]),
        )

    return Quality(baseline or None, list(map(arm_quality, counts)), _error_counts(reviews), reviewer_agreement(judged))


def _finding(differences: list[Interval]) -> Finding | None:
    if any(difference.low > 0 for difference in differences):
        return "worse"
    if any(difference.high < 0 for difference in differences):
        return "better"
    return "not_shown" if differences else None


def _mean(measure: _Measure, reviews: list[Review]) -> float:
    given = [value for value in map(measure, reviews) if value is not None]
    return sum(given) / len(given) if given else np.nan


def _error_counts(reviews: Sequence[Review]) -> list[ErrorCount]:
    counts = defaultdict[tuple[str, str], dict[str, int]](lambda: dict.fromkeys(SEVERITY_POINTS, 0))
    for review in reviews:
        for category, severity in review.errors or ():
            counts[review.work.engine or NO_MT, category][severity] += 1
    return [ErrorCount(arm or None, category, counts[arm, category]) for arm, category in sorted(counts)]
