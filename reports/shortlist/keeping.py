"""Decides from chrF which engines could still be the best. docs/shortlist.md gives the reasons for each limit."""

from collections.abc import Mapping, Sequence

import numpy as np

from postedit.intervals import Interval
from postedit.scores.batch import chrf_counts
from postedit.scores.ngrams import Counts, chrf
from reports.shortlist.findings import Ranked
from reports.shortlist.sampling import Sentence
from reports.stats.arrays import Floats
from reports.stats.bootstrap import percentile_interval, resampled

LEAST_ALLOWANCE = 3.05
"""Points of chrF. At this gap, people prefer the leader for nine pairs of systems in ten (Kocmi et al. 2024)."""
_ALLOWANCE_PER_DIFFERENCE = 0.1
"""A reference can only take sides where two engines differ, so the more they differ, the further it can mislead."""

_LONG_WORDS, _NEARLY_THE_SAME = 8, 85
"""Two translators seldom come within this chrF of each other on a sentence of this length."""
_FLATTERED_SENTENCES, _FLATTERED_SHARE, _FLATTERED_RATIO = 10, 0.05, 2


class Scoring:
    """Engines' outputs for the same sentences. `families` has one key for all variants of an engine."""

    def __init__(
        self, sentences: Sequence[Sentence], outputs: Mapping[str, Sequence[str]], families: Mapping[str, str]
    ) -> None:
        references = [sentence.reference for sentence in sentences]
        counts = {engine: chrf_counts(texts, references) for engine, texts in outputs.items()}
        self._outputs, self._scores = outputs, {engine: _resampled_chrf(rows) for engine, rows in counts.items()}
        self._untranslated = _resampled_chrf(
            chrf_counts([sentence.passage.source for sentence in sentences], references)
        )
        is_long = np.array([sentence.words >= _LONG_WORDS for sentence in sentences])
        copies = {engine: int((chrf(rows)[is_long] >= _NEARLY_THE_SAME).sum()) for engine, rows in counts.items()}
        self.flattered = _standing_out(copies, families, max(_FLATTERED_SENTENCES, _FLATTERED_SHARE * is_long.sum()))
        self.best_first = sorted(outputs, key=lambda engine: -self._scores[engine][0])
        self.yardstick = next(engine for engine in self.best_first if engine not in self.flattered)
        self._copied_share = copies[self.yardstick] / max(int(is_long.sum()), 1)

    def ranked(self, engine: str) -> Ranked:
        behind, allowance = self._gap(self.yardstick, engine), self._allowance(engine)
        keep, reason = self._judged(engine, behind, allowance)
        return Ranked(
            engine=engine,
            chrf=_interval(self._scores[engine], 0),
            behind=behind,
            allowance=allowance,
            keep=keep,
            reason=reason,
            flattered=engine in self.flattered,
        )

    def _judged(self, engine: str, behind: Interval, allowance: float) -> tuple[bool, str]:
        if engine in self.flattered:
            return True, "It may be flattered, so no rival is measured against it."
        if behind.low > allowance:
            return False, f"It is at least {behind.low:.1f} behind, and a reference explains {allowance:.1f}."
        if self._is_useless(engine):
            return False, "It is no closer to the references than the untranslated source is."
        if engine == self.yardstick:
            return True, f"It has the highest chrF{' of the rest' if self.flattered else ''}."
        if behind.estimate > allowance:
            return True, f"The sample is too small to show that it is more than {allowance:.1f} behind."
        return True, f"A reference can mislead by {allowance:.1f}, so it could be the best."

    def _gap(self, engine: str, other: str) -> Interval:
        if engine == other:
            return Interval(0.0, 0.0, 0.0)
        return _interval(self._scores[engine] - self._scores[other], -100)

    def _allowance(self, engine: str) -> float:
        likeness = float(chrf(chrf_counts(self._outputs[engine], self._outputs[self.yardstick]).sum(0)))
        # Where the memory reads like the yardstick's output, it may have been post-edited from it or its like.
        unearned = self._copied_share * (100 - float(self._scores[engine][0]))
        return max(LEAST_ALLOWANCE, _ALLOWANCE_PER_DIFFERENCE * (100 - likeness), unearned)

    def _is_useless(self, engine: str) -> bool:
        """Whether it is behind the leader, flattered or not, and shown to gain nothing on the source itself."""
        gain = _interval(self._scores[engine] - self._untranslated, -100)
        return gain.high < LEAST_ALLOWANCE < self._gap(self.best_first[0], engine).low


def _resampled_chrf(counts: Counts) -> Floats:
    return resampled(chrf, counts.astype(float), np.arange(len(counts)))


def _standing_out(copies: Mapping[str, int], families: Mapping[str, str], least: float) -> set[str]:
    """The engines that reproduce the references far more often than any engine but their own variants."""
    flattered = set()
    for engine, own in copies.items():
        rivals = [count for rival, count in copies.items() if families[rival] != families[engine]]
        if rivals and own >= max(least, _FLATTERED_RATIO * max(rivals)):
            flattered.add(engine)
    return flattered


def _interval(values: Floats, lowest: float) -> Interval:
    """All that is possible, where the sentences are too few to say more."""
    return percentile_interval(values) or Interval(float(values[0]), lowest, 100.0)
