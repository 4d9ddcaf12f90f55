"""Reviewers' edits and errors in each arm, and whether an arm is worse than the baseline."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from postedit.intervals import Interval
from postedit.observations import NO_MT
from reports.inputs.columns import was_drawn
from reports.inputs.frame import frame_of, partitions
from reports.inputs.pairs import LanguagePair
from reports.quality.agreement import Agreement, reviewer_agreement
from reports.quality.reviews import SEVERITY_POINTS, Review, review_columns
from reports.stats.adjustment import TAIL, Comparison, with_texts
from reports.stats.rare_events import rate, share
from reports.stats.threads import side_by_side

_TRANSLATION = "project", "document", "segment", "translator", "engine", "source", "target"
_MEASURES = {
    "changed_rate": pl.col("distance") > 0,
    "edit_distance": pl.col("distance"),
    "wrong_rate": ~pl.col("right"),
    "errors": pl.col("faults"),
    "points": pl.col("points"),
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


def qualities_of(reviews: Sequence[Review] | pl.DataFrame) -> dict[LanguagePair, Quality]:
    """For each pair in which work in an arm was reviewed, from a list or from `review_columns`."""
    if not len(reviews):
        return {}
    columns = reviews if isinstance(reviews, pl.DataFrame) else review_columns(reviews)
    in_arm = columns.filter(pl.col("excluded").is_null())
    return {LanguagePair(*pair): _quality(rows) for pair, rows in partitions(in_arm, *LanguagePair._fields)}


def _quality(reviews: pl.DataFrame) -> Quality:
    """A translation that several reviewers judged counts once, at their mean."""
    place = pl.int_range(pl.len())
    reviews = reviews.with_columns(translation=place).with_columns(pl.col("translation").first().over(_TRANSLATION))
    means = reviews.group_by("translation").agg(**{name: value.mean() for name, value in _MEASURES.items()})
    means, judged = means.sort("translation"), reviews.filter(pl.col("translation") == place)
    values = {name: means[name].to_numpy() for name in _MEASURES}
    arms, words = judged["engine"].fill_null(NO_MT), judged["source_words"].to_numpy()
    counts = Counter(dict(arms.value_counts().sort("engine").iter_rows()))
    baseline = NO_MT if NO_MT in counts else counts.most_common(1)[0][0]

    # Without a draw, a strict reviewer may have had one arm to themselves: allow for who judged, as for who translated.
    both = pl.struct("translator", "reviewer").struct.json_encode()
    work = with_texts(frame_of(judged.with_columns(pl.when(was_drawn(judged)).then("translator").otherwise(both))))
    comparisons = {
        name: Comparison(work.with_columns(value=means[name] / unit), "value")
        for name, unit in _COMPARED.items()
        if means[name].count()
    }
    scales = _COMPARED | {"points": _COMPARED["points"] * 1000 / float(words.mean() or 1)}
    strict_tail = TAIL / max(1, len(comparisons) * (len(counts) - 1))

    def difference(name: str, arm: str, tail: float) -> Interval | None:
        limit = math.inf if name == "points" else 1 / _COMPARED[name]
        found = comparisons[name].interval(arm, baseline, tail, limit=limit) if name in comparisons else None
        return found and Interval(*(scales[name] * value for value in (found.estimate, found.low, found.high)))

    def arm_quality(arm: str) -> ArmQuality:
        rows_of_arm = (arms == arm).to_numpy()
        known = {name: rows_of_arm & np.isfinite(column) for name, column in values.items()}
        own = {name: values[name][rows] for name, rows in known.items()}
        strict = [difference(name, arm, strict_tail) for name in _COMPARED]
        return ArmQuality(
            arm or None,
            counts[arm],
            float(words[rows_of_arm].sum()),
            share(own["changed_rate"]) if len(own["changed_rate"]) else None,
            rate(own["edit_distance"], np.ones(len(own["edit_distance"])), unseen=0.5, ceiling=1),
            share(own["wrong_rate"]) if len(own["wrong_rate"]) else None,
            rate(own["errors"], words[known["errors"]] / 1000, unseen=1),
            rate(own["points"], words[known["points"]] / 1000, unseen=SEVERITY_POINTS["major"]),
            {name: difference(name, arm, TAIL) for name in _COMPARED},
            _finding([interval for interval in strict if interval]),
        )

    by_arm = side_by_side(arm_quality, counts, len(work))
    return Quality(baseline or None, by_arm, _error_counts(reviews), reviewer_agreement(reviews))


def _finding(differences: list[Interval]) -> Finding | None:
    if any(difference.low > 0 for difference in differences):
        return "worse"
    if any(difference.high < 0 for difference in differences):
        return "better"
    return "not_shown" if differences else None


def _error_counts(reviews: pl.DataFrame) -> list[ErrorCount]:
    counts = defaultdict[tuple[str, str], dict[str, int]](lambda: dict.fromkeys(SEVERITY_POINTS, 0))
    for arm, errors, times in reviews.group_by("engine", "errors").len().iter_rows():
        for category, _, severity in (error.rpartition(":") for error in errors or ()):
            counts[arm or NO_MT, category][severity] += times
    return [ErrorCount(arm or None, category, counts[arm, category]) for arm, category in sorted(counts)]
