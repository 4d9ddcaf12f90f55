"""Simulated trials that are built to mislead the race. Their true means are known exactly."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from broker.race import RaceSettings
from broker.race.batches import Array, Offers
from broker.simulation import Work, World, is_wrong, play, true_gaps

JUST_OVER = 0.0205
"""A gap that is just over the default margin."""

_IDENTICAL_SHARE = 0.1
_TRANSLATORS = 5
_DOCUMENT_SEGMENTS = 80


@dataclass
class MadeUpWorld:
    gaps: Sequence[float]
    """Each engine's mean edit distance, beyond what all have in common."""
    usual_distance: float = 0.15
    edited_share: float = 0.75
    drift: float = 0.0
    """How far difficulty swings, as a fraction."""
    fails_on_hard: bool = False
    """Whether the last engine gives nothing for the harder half of the segments."""
    delay: float = 0.0
    """Segments that are opened before a wholly rewritten one is confirmed."""
    gain: float | None = None
    """The first engine's speed gain. None is a trial without times."""
    slower: float = 0.0
    """How much more time the other engines take."""
    pace_ratio: float = 2.0
    """Of the slowest translator to the fastest."""
    heavy_tails: bool = False
    discard_rates: Sequence[float] = ()
    engines: list[str] = field(init=False)
    distances: Array = field(init=False)
    times: Array | None = field(init=False)

    def __post_init__(self) -> None:
        self.engines = [f"engine {number}" for number in range(len(self.gaps))]
        self.distances = np.array(self.gaps, float)
        others = [1 + self.slower] * (len(self.gaps) - 1)
        self.times = None if self.gain is None else np.array([1, *others, 1 + self.gain])

    def work(self, start: int, count: int, rng: np.random.Generator) -> Work:
        engines, position = len(self.engines), start + np.arange(count)
        translator, words = rng.integers(_TRANSLATORS, size=count), np.ceil(rng.gamma(3, 5, count))
        hardness = rng.uniform(0.4, 1.6, count)
        difficulty = hardness * (1 - self.drift * np.cos(position / 200))
        trouble = difficulty[:, None] * rng.uniform(0.7, 1.3, (count, engines))
        # Engines differ only where their outputs do. A race on time gets none alike, as its engines differ throughout.
        identical_share = 0 if self.slower else _IDENTICAL_SHARE
        differ = rng.random((count, 1)) >= identical_share
        mean = self.usual_distance * np.where(differ, trouble, trouble[:, :1])
        if_edited = (mean + differ * self.distances / (1 - identical_share)) / self.edited_share
        distance = rng.beta(5 * if_edited, 5 * (1 - if_edited)) * (rng.random(mean.shape) < self.edited_share)

        disagreement = 0.13 * (trouble[:, :, None] + trouble[:, None, :]) * differ[:, None] * (1 - np.eye(engines))
        answered = np.ones((count, engines), bool)
        answered[:, -1] = (hardness < 1) | (not self.fails_on_hard)
        chars = np.repeat(6 * words[:, None], engines, 1)
        document = position // _DOCUMENT_SEGMENTS % 500
        offers = Offers(translator, document, words, 6 * words, answered, chars, disagreement)

        seconds = None
        if self.times is not None:
            noise = rng.lognormal(0, 0.5, (count, 1))
            if self.heavy_tails:  # a finite variance, but only just
                noise *= 1 + rng.pareto(2.1, (count, 1))
            pace = self.pace_ratio ** (translator / (_TRANSLATORS - 1))
            seconds = (2 * words * pace * (0.5 + difficulty / 2))[:, None] * noise * self.times
        discarded = (rng.random(mean.shape) < self.discard_rates).astype(float) if self.discard_rates else None
        delay = self.delay * np.column_stack([distance, np.full(count, 0.2)]) if self.delay else None
        return Work(offers, distance, seconds, discarded, delay)


class Case(NamedTuple):
    world: World
    settings: RaceSettings = RaceSettings(no_mt_share=0)


def _one_best(engines: int) -> list[float]:
    return [0.0] + [JUST_OVER] * (engines - 1)


_ON_TIME = RaceSettings(measure="time", time_margin=0.15)
CASES = {
    "2 engines": Case(MadeUpWorld(_one_best(2))),
    "4 engines": Case(MadeUpWorld(_one_best(4))),
    "15 engines": Case(MadeUpWorld(_one_best(15))),
    "mostly-zero distances": Case(MadeUpWorld(_one_best(3), usual_distance=0.01, edited_share=0.08)),
    "drifting difficulty": Case(MadeUpWorld(_one_best(3), drift=0.8, gain=0.0), RaceSettings()),
    "delays that grow with distance": Case(MadeUpWorld(_one_best(3), delay=400, gain=0.0), RaceSettings()),
    "an engine that fails on hard segments": Case(
        MadeUpWorld(_one_best(3), fails_on_hard=True, gain=0.0), RaceSettings()
    ),
    "translators ten times apart": Case(MadeUpWorld(_one_best(2), gain=0.0, pace_ratio=10), RaceSettings()),
    "heavy-tailed times": Case(MadeUpWorld(_one_best(2), gain=0.055, heavy_tails=True), RaceSettings()),
    "one engine, both of the last two": Case(
        MadeUpWorld([0.0], gain=0.3, pace_ratio=10, heavy_tails=True), RaceSettings()
    ),
    "race on time, with the same": Case(
        MadeUpWorld([0.0] * 3, gain=0.25, slower=0.17, pace_ratio=10, heavy_tails=True), _ON_TIME
    ),
    "equal engines, with discards": Case(MadeUpWorld([0.0] * 3, discard_rates=[0.1] * 3)),
}


class Errors(NamedTuple):
    """Fractions of the trials. An interval misses if any engine's does, at any look."""

    wrong_verdict: float
    engine_interval_missed: float
    speed_interval_missed: float
    best_pruned: float
    unfinished: float


def errors(case: Case, trials: int, max_segments: int = 30_000) -> Errors:
    """Each trial runs until an engine is chosen, or there is nothing left to decide."""
    world, settings = case
    gaps = true_gaps(world, settings).tolist()
    gains = [] if world.times is None else (world.times[-1] / world.times[:-1] - 1).tolist()
    best, rows = world.engines[gaps.index(0)], []
    for seed in range(trials):
        engine_missed = speed_missed = False
        for race, *_ in play(world, settings, np.random.default_rng(seed), max_segments, growth=0.1):
            estimates = race.estimates
            engine_missed |= any(not i.low <= gap <= i.high for i, gap in zip(estimates.behind, gaps, strict=True))
            for engine, gain in enumerate(gains):
                interval = estimates.speed_gain(engine)
                speed_missed |= interval is not None and not interval.low <= gain <= interval.high
            if finished := bool(race.chosen or race.settled):
                break
        pruned = {decision.arm for decision in race.standing().decisions if decision.kind in ("worse", "discarded")}
        rows.append((is_wrong(world, race), engine_missed, speed_missed, best in pruned, not finished))
    return Errors(*np.mean(rows, 0).tolist())
