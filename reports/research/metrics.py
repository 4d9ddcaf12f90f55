"""How well each metric predicts editing time, after Tatsumi (2009)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from postedit.intervals import Interval
from postedit.observations import Observation
from postedit.scores import score_pairs
from reports.stats.arrays import Floats, numbered
from reports.stats.bootstrap import percentile_interval, segment_numbers
from reports.stats.correlation import correlations, ranks_within
from reports.stats.metrics import sampled


@dataclass(frozen=True)
class MetricAgainstTime:
    metric: str
    segments: int
    correlation: Interval
    """Spearman's, within each translator and with length held fixed, of a worse score with more seconds a word."""
    behind_best: bool
    """Whether the paired bootstrap shows that the best metric predicts better."""


def metrics_against_time(edits: Sequence[Observation]) -> list[MetricAgainstTime]:
    """Best first. `edits` are post-edits in one language pair."""
    timed = sampled([row for row in edits if row.active_seconds and row.source_words])
    segments = segment_numbers(timed)
    if not timed:
        return []
    scores = score_pairs([row.mt for row in timed], [row.target for row in timed], timed[0].target_lang)
    metrics = {"edit_distance": scores.edit_distance, "hter": scores.hter, "chrf": -scores.chrf, "bleu": -scores.bleu}
    translators = numbered(row.translator for row in timed)
    words = np.array([row.source_words for row in timed], np.float64)
    length = ranks_within(words, translators)

    def apart_from_length(values: Floats) -> Floats:
        """Short segments take longer a word and need fewer edits, which is no merit or fault of a metric."""
        ranked = ranks_within(values, translators)
        return np.asarray(ranked - length * (ranked @ length) / (length @ length or 1))

    pace = apart_from_length(np.array([row.active_seconds for row in timed]) / words)
    found = []
    for name, values in metrics.items():
        resamples = correlations(apart_from_length(values), pace, segments)
        if interval := percentile_interval(resamples):
            found.append((name, interval, resamples))
    found.sort(key=lambda entry: -entry[1].estimate)
    gaps = [percentile_interval(found[0][2] - resamples) for _, _, resamples in found]
    return [
        MetricAgainstTime(name, len(timed), interval, gap is not None and gap.low > 0)
        for (name, interval, _), gap in zip(found, gaps, strict=True)
    ]
