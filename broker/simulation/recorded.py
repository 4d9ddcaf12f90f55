"""A world to simulate, from a table in which every engine was post-edited on every segment."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from broker.race import MAX_ENGINES, Context, RaceSettings
from broker.race.batches import LEAST_DISAGREEMENT, Array, Offers
from broker.simulation import Work, gaps
from postedit.errors import InputError
from postedit.observations import NO_MT, Observation

_Segment = dict[str, list[Observation]]


class TableWorld:
    """Draws the table's segments with replacement. Where an arm was done several times, it draws one of those too.

    A blind translator cannot tell identical outputs apart, so each takes the post-edit of any of them. But a table may
    have given them to different people. Where pooling those would make a poor engine look good enough, the table
    contradicts blindness, and the race is told that all outputs differ. The truth is the table's own means either way.

    A segment is confirmed after `delay` more have been opened, on average, and the later the more it was edited.
    """

    def __init__(self, observations: Sequence[Observation], settings: RaceSettings, delay: float = 0) -> None:
        self.engines = _engines(observations, settings)
        arms = [*self.engines, NO_MT] if settings.no_mt_share else self.engines
        needs_times = settings.measure == "time" or settings.no_mt_share > 0
        segments, self.left_out = _whole_segments(observations, arms, needs_times)
        self.segments = len(segments)
        self._offers = Offers.of(
            [_context(segment) for segment in segments],
            [[segment[engine][0].mt for engine in self.engines] for segment in segments],
        )
        # Without a no-MT arm its column is never read, so any engine can fill it.
        cells = [segment[arm] for segment in segments for arm in (*self.engines, arms[-1])]
        self._repeats = np.reshape([len(cell) for cell in cells], (self.segments, -1))
        self._first = (self._repeats.cumsum() - self._repeats.ravel()).reshape(self._repeats.shape)
        self._distance = np.array([row.edit_distance for cell in cells for row in cell], float)
        self._seconds = np.array([row.active_seconds for cell in cells for row in cell], float)
        self.distances = self._cell_means(self._distance).mean(0)[:-1]
        self.times = None if np.isnan(self._seconds).any() else self._cell_means(self._seconds).mean(0)
        self._delay = delay
        self.sharing = True
        if self._pooling_misleads(settings):
            self.stop_sharing()

    def stop_sharing(self) -> None:
        least = LEAST_DISAGREEMENT * (1 - np.eye(len(self.engines)))
        self._offers = replace(self._offers, disagreement=np.maximum(self._offers.disagreement, least))
        self.sharing = False

    def work(self, start: int, count: int, rng: np.random.Generator) -> Work:
        segments = rng.integers(self.segments, size=count)
        offers = self._offers[segments]
        twin = np.where(offers.disagreement == 0, rng.random((count, 1, len(self.engines))), -1).argmax(2)
        cells = segments[:, None], np.column_stack([twin, np.full(count, -1)])
        rows = self._first[cells] + rng.integers(self._repeats[cells])
        distance, delay = self._distance[rows], None
        if self._delay:
            delay = self._delay * np.nan_to_num(distance / max(self.distances.mean(), 1e-9), nan=1)
        seconds = None if self.times is None else self._seconds[rows]
        return Work(offers, distance[:, :-1], seconds, delay=delay)

    def _cell_means(self, values: Array) -> Array:
        means: Array = np.add.reduceat(values, self._first.ravel()).reshape(self._first.shape) / self._repeats
        return means

    def _pooling_misleads(self, settings: RaceSettings) -> bool:
        own = self._cell_means(self._seconds if settings.measure == "time" else self._distance)[:, :-1]
        twins = self._offers.disagreement == 0
        pooled = np.einsum("sab,sb->sa", twins, own) / twins.sum(2)
        poor, looks_poor = (gaps(values.mean(0), settings) > settings.engine_margin for values in (own, pooled))
        return bool((poor & ~looks_poor).any())


def _engines(observations: Sequence[Observation], settings: RaceSettings) -> list[str]:
    if len({(row.source_lang, row.target_lang, row.effort) for row in observations}) > 1:
        raise InputError("it mixes language pairs, or light with full post-editing. Simulate one at a time.")
    engines = sorted({row.engine for row in observations if row.engine})
    if len(engines) < (1 if settings.no_mt_share else 2):
        raise InputError("a race needs two engines, or one engine and a share of segments without MT.")
    if len(engines) > MAX_ENGINES:
        raise InputError(f"it has {len(engines):,} engines, and a race takes at most {MAX_ENGINES}.")
    return engines


def _whole_segments(observations: Sequence[Observation], arms: list[str], timed: bool) -> tuple[list[_Segment], int]:
    """The segments that have every arm, and how many others there are."""
    segments = defaultdict[tuple[str, ...], _Segment](dict)
    for row in observations:
        segment = segments[row.project, row.document, row.segment or row.source]
        if (row.edit_distance is not None or not row.engine) and (row.active_seconds is not None or not timed):
            segment.setdefault(row.engine or NO_MT, []).append(row)
    whole = [segment for _, segment in sorted(segments.items()) if all(arm in segment for arm in arms)]
    if not whole:
        needs = "mt, target and seconds" if timed else "mt and target"
        scratch = ", and a timed row with no engine" if NO_MT in arms else ""
        raise InputError(f"no segment has {needs} for every engine{scratch}. Keep only engines that share segments.")
    return whole, len(segments) - len(whole)


def _context(segment: _Segment) -> Context:
    rows = [row for cell in segment.values() for row in cell]
    # Live, the translator is known before the draw. Where it follows from the arm, it would give the outcome away.
    translator = rows[0].translator if len({row.translator for row in rows}) == 1 else ""
    return Context(translator, rows[0].document, rows[0].source, round(rows[0].source_words))
