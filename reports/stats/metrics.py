"""The four metrics of a set of post-edits, ready for intervals."""

import random
from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from postedit.observations import Observation
from postedit.scores import corpus_scores, score_pairs
from reports.stats.arrays import Floats
from reports.stats.bootstrap import resampled, segment_numbers

METRIC_NAMES = {"edit_distance": "Edit distance", "hter": "HTER", "chrf": "chrF", "bleu": "BLEU"}
MAX_SAMPLE = 10_000
"""More segments would narrow an interval by less than anyone acts on."""

_Item = TypeVar("_Item")


def sampled(items: Sequence[_Item]) -> Sequence[_Item]:
    return items if len(items) <= MAX_SAMPLE else random.Random(0).sample(items, MAX_SAMPLE)


def resampled_scores(outputs: Sequence[str], work: Sequence[Observation]) -> dict[str, Floats]:
    """Each metric of these outputs against the work's final texts, as `resampled` gives it."""

    def from_sums(sums: Floats) -> Floats:
        return np.array([sums[:, 1] / sums[:, 0], *corpus_scores(sums[:, 2:])])

    scores = score_pairs(outputs, [row.target for row in work], work[0].target_lang)
    rows = np.column_stack([np.ones(len(scores)), scores.edit_distance, scores.counts])
    return dict(zip(METRIC_NAMES, resampled(from_sums, rows, segment_numbers(work)), strict=True))
