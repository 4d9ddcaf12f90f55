"""Plays trials on made-up or recorded work, through the same race that a live server runs."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple, Protocol

import numpy as np
from msgspec import Struct

from broker.race import Race, RaceSettings, Verdict
from broker.race.batches import NO_ENGINE, Array, Draws, Offers, Outcomes


class Work(NamedTuple):
    """Segments, with what would happen under every arm. The race sees the offers, and the drawn arm's outcome."""

    offers: Offers
    distance: Array
    """By segment and engine."""
    seconds: Array | None = None
    """By segment and arm; the last column is no MT."""
    discarded: Array | None = None
    delay: Array | None = None
    """By segment and arm: how many more segments are opened before this one is confirmed."""


class World(Protocol):
    engines: list[str]
    distances: Array
    """Each engine's true mean edit distance, or that plus any constant."""
    times: Array | None
    """Each arm's true mean time, in any unit; the last is no MT."""

    def work(self, start: int, count: int, rng: np.random.Generator) -> Work: ...


class Trial(NamedTuple):
    race: Race
    segments: int
    words: float
    excess_edits: float
    """Edit distance, summed over the segments, that the best engine would have saved on average."""


class EngineSummary(Struct):
    engine: str
    edit_distance: float
    behind: float
    """The best engine, on the measure of the race."""
    recommended_rate: float
    mean_segments: float


class Summary(Struct):
    runs: int
    mean_segments: float
    wrong_rate: float
    mean_excess_edits: float
    median_segments: float
    p90_segments: float
    mean_words: float
    unfinished_rate: float
    verdicts: dict[Verdict, int]
    engines: list[EngineSummary]


def gaps(means: Array, settings: RaceSettings) -> Array:
    """How far each of these means is behind the best one, in the terms of the race's margin."""
    behind: Array = (means - means.min()) / (means.mean() if settings.measure == "time" else 1)
    return behind


def true_gaps(world: World, settings: RaceSettings) -> Array:
    on_time = settings.measure == "time"
    return gaps(world.times[:-1] if on_time and world.times is not None else world.distances, settings)


def is_wrong(world: World, race: Race) -> bool:
    """Whether the race has stated something false about the engine that it recommends, or about MT."""
    settings, standing = race.settings, race.standing()
    if race.chosen and true_gaps(world, settings)[world.engines.index(race.chosen)] > settings.engine_margin:
        return True
    if standing.mt_pays is None or standing.recommended is None or world.times is None:
        return False
    gain = world.times[-1] / world.times[world.engines.index(standing.recommended)] - 1
    return bool(gain <= 0 if standing.mt_pays else gain > settings.time_margin)


def run(world: World, settings: RaceSettings, rng: np.random.Generator, max_segments: int) -> Trial:
    """One trial, to its verdict."""
    for trial in play(world, settings, rng, max_segments):
        if trial.race.settled:
            break
    return trial


def summarise(world: World, trials: Iterable[Trial]) -> Summary:
    rows, shown, verdicts, chosen = [], np.zeros(len(world.engines)), Counter[Verdict](), Counter[str | None]()
    for race, segments, words, excess_edits in trials:
        standing = race.standing()
        rows.append((segments, is_wrong(world, race), excess_edits, words, not race.settled))
        shown += [arm.segments for arm in standing.arms]
        verdicts[standing.verdict] += 1
        chosen[race.chosen] += 1
    runs, behind = len(rows), true_gaps(world, race.settings)
    mean_segments, wrong_rate, mean_excess, mean_words, unfinished_rate = np.mean(rows, 0).round(4).tolist()
    median, p90 = np.quantile([row[0] for row in rows], [0.5, 0.9]).round(1).tolist()
    engines = [
        EngineSummary(engine, float(distance), float(gap), chosen[engine] / runs, float(count / runs))
        for engine, distance, gap, count in zip(world.engines, world.distances, behind, shown, strict=True)
    ]
    engines.sort(key=lambda engine: engine.behind)
    return Summary(
        runs, mean_segments, wrong_rate, mean_excess, median, p90, mean_words, unfinished_rate, dict(verdicts), engines
    )


def play(
    world: World, settings: RaceSettings, rng: np.random.Generator, max_segments: int, growth: float = 0.02
) -> Iterator[Trial]:
    """Yield the trial after each update, until `max_segments` are spent.

    The race is updated after every 10 segments, or after `growth` times the segments so far if that is more.
    """
    race = Race(settings)
    for engine in world.engines:
        race.enter(engine)
    segments, words, excess_edits = 0, 0.0, 0.0
    excess = np.append(world.distances - world.distances.min(), 0)  # the last is no MT
    pending: tuple[Draws, Outcomes, Array] | None = None
    while segments < max_segments:
        count = min(max(10, int(segments * growth)), max_segments - segments)
        work = world.work(segments, count, rng)
        draws = race.draw_batch(work.offers, rng)
        outcomes = _outcomes(work, draws.engine)
        words += float(draws.words.sum())
        excess_edits += float(excess[draws.engine].sum())
        if work.delay is None:
            race.update_batch(draws, outcomes, complete=True)
        else:
            due = segments + 1 + np.arange(count) + work.delay[np.arange(count), draws.engine]
            if pending:
                draws, outcomes, due = pending[0] + draws, pending[1] + outcomes, np.concatenate([pending[2], due])
            frozen = race.frozen
            race.update_batch(draws, _confirmed_only(outcomes, due <= segments + count))
            done = race.frozen - frozen
            pending = draws[done:], outcomes[done:], due[done:]
        segments += count
        yield Trial(race, segments, words, excess_edits)


def _outcomes(work: Work, engine: Array) -> Outcomes:
    rows, unknown = np.arange(len(engine)), np.full(len(engine), np.nan)

    def with_mt(values: Array | None) -> Array:
        return unknown if values is None else np.where(engine == NO_ENGINE, np.nan, values[rows, engine])

    seconds = unknown if work.seconds is None else work.seconds[rows, engine]
    return Outcomes(np.ones(len(engine), bool), with_mt(work.distance), seconds, with_mt(work.discarded))


def _confirmed_only(outcomes: Outcomes, confirmed: Array) -> Outcomes:
    values = outcomes.distance, outcomes.seconds, outcomes.discarded
    return Outcomes(confirmed, *(np.where(confirmed, value, np.nan) for value in values))
