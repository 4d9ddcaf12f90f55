"""Simulated trials that are built to mislead the race. Their true means are known exactly."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from broker.race import Race, RaceSettings
from broker.race.batches import LEAST_DISAGREEMENT, Array, Offers
from broker.simulation import Work, World, batches, is_wrong, play, true_gaps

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
    expected: dict[str, float] | None = None
    """What a shortlist says of the engines."""


def _one_best(engines: int) -> list[float]:
    return [0.0] + [JUST_OVER] * (engines - 1)


def _said(*behind: float) -> dict[str, float]:
    return {f"engine {number}": gap for number, gap in enumerate(behind)}


_ON_TIME = RaceSettings(measure="time", time_margin=0.15)
CASES = {
    "2 engines": Case(MadeUpWorld(_one_best(2))),
    "4 engines": Case(MadeUpWorld(_one_best(4))),
    "15 engines": Case(MadeUpWorld(_one_best(15))),
    "a shortlist that puts the best of 4 last": Case(MadeUpWorld(_one_best(4)), expected=_said(0.1, 0, 0, 0)),
    "a shortlist that backs a loser": Case(MadeUpWorld(_one_best(4)), expected=_said(0.1, 0, 0.1, 0.1)),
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
    """Fractions of the trials, at any look: of the engine whose range misses most often, and of any speed gain."""

    wrong_verdict: float
    upper_end_missed: float
    lower_end_missed: float
    speed_interval_missed: float
    best_pruned: float
    unfinished: float


def errors(case: Case, trials: int, max_segments: int = 30_000) -> Errors:
    """Each trial runs until an engine is chosen, or there is nothing left to decide."""
    world, settings, expected = case
    gaps = true_gaps(world, settings).tolist()
    gains = [] if world.times is None else (world.times[-1] / world.times[:-1] - 1).tolist()
    best, rows, missed = world.engines[gaps.index(0)], [], np.zeros((trials, len(gaps), 2), bool)
    for seed in range(trials):
        speed_missed = False
        for race, *_ in play(world, settings, np.random.default_rng(seed), max_segments, batches(0.2), expected):
            estimates = race.estimates
            missed[seed] |= [(i.high < gap, i.low > gap) for i, gap in zip(estimates.behind, gaps, strict=True)]
            for engine, gain in enumerate(gains):
                interval = estimates.speed_gain(engine)
                speed_missed |= interval is not None and not interval.low <= gain <= interval.high
            if finished := bool(race.chosen or race.settled):
                break
        pruned = {d.arm for d in race.standing().decisions if d.kind in ("worse", "discarded", "slower")}
        rows.append((is_wrong(world, race), speed_missed, best in pruned, not finished))
    wrong, *rest = np.mean(rows, 0).tolist()
    return Errors(wrong, *missed.mean(0).max(0).tolist(), *rest)


class ChangingWorld:
    """Another world, in which each engine's distances can be moved."""

    def __init__(self, world: World) -> None:
        self.world, self.engines, self.distances, self.times = world, world.engines, world.distances, world.times
        self.rise = np.zeros(len(self.engines))
        """The part of the way to 1 that each engine's distances have gone."""

    def fall_behind(self, engine: str, lag: float) -> None:
        """Its outputs are no longer like any other's, but nothing else before the draw gives the change away."""
        index = self.engines.index(engine)
        own, best_rival = self.distances[index], np.delete(self.distances, index).min()
        self.rise[index] = (best_rival + lag - own) / (1 - own)

    def work(self, start: int, count: int, rng: np.random.Generator) -> Work:
        work, changed = self.world.work(start, count, rng), self.rise > 0
        apart = LEAST_DISAGREEMENT * (changed[:, None] != changed)
        offers = replace(work.offers, disagreement=np.maximum(work.offers.disagreement, apart))
        return work._replace(offers=offers, distance=work.distance + self.rise * (1 - work.distance))


class Watched(NamedTuple):
    alarmed: bool
    segments: int
    """From the verdict to the alarm, or to the end."""
    rival_share: float


def watched(world: World, lag: float, segments: int, seed: int) -> Watched:
    """A trial goes on for so many segments after its verdict. With a lag, its engine falls that far behind at once."""
    changing, verdict_at, rival_draws, counted = ChangingWorld(world), 0, 0.0, 0

    def batch_size(race: Race, spent: int) -> int:
        if not verdict_at:
            return max(10, spent // 4)
        return 50 if lag else 100 if race.estimates.suspicion.now > 1 else 400

    share = 0.0
    for race, spent, *_ in play(changing, RaceSettings(no_mt_share=0), np.random.default_rng(seed), 10**6, batch_size):
        if verdict_at:
            rival_draws += share * (spent - counted)
            if (alarmed := bool(race.estimates.state.last_alarm)) or spent >= verdict_at + segments:
                break
        elif race.chosen:
            verdict_at = spent
            if lag:
                changing.fall_behind(race.chosen, lag)
        share, counted = 1 - race.estimates.shares[race.estimates.leader], spent
    return Watched(alarmed, spent - verdict_at, rival_draws / (spent - verdict_at))


class VaryingFiles:
    """Files in order, in each of which every engine is better or worse than it usually is."""

    FILES, SEGMENTS, SPREAD = 12, 400, 0.04

    def __init__(self, rng: np.random.Generator) -> None:
        gaps = np.array([0, 0.01, 0.03]) + rng.normal(0, self.SPREAD, (self.FILES, 3))
        self.files = [MadeUpWorld(own - own.min()) for own in gaps]
        self.engines, self.distances, self.times = self.files[0].engines, gaps.mean(0), None

    def work(self, start: int, count: int, rng: np.random.Generator) -> Work:
        work = self.files[start // self.SEGMENTS].work(start, count, rng)
        return work._replace(offers=replace(work.offers, document=np.full(count, start // self.SEGMENTS)))


class JobVerdicts(NamedTuple):
    first_wrong: bool
    firm: bool
    firm_wrong: bool
    """At any look."""


def over_varying_files(seed: int) -> JobVerdicts:
    rng = np.random.default_rng(seed)
    world, total, looks = VaryingFiles(rng), VaryingFiles.FILES * VaryingFiles.SEGMENTS, []
    for race, spent, words, _ in play(world, RaceSettings(no_mt_share=0), rng, total, lambda *_: 100):
        race.expect(round((total - spent) * words / spent), world.FILES - spent // world.SEGMENTS)
        if race.chosen:
            behind = world.distances[world.engines.index(race.chosen)] - world.distances.min()
            looks.append((behind > race.settings.margin, not race.standing().provisional))
    firm = [wrong for wrong, is_firm in looks if is_firm]
    return JobVerdicts(bool(looks) and looks[0][0], bool(firm), any(firm))
