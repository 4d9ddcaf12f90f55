"""Plays trials on made-up or recorded work, through the same race that a live server runs."""

from bisect import bisect
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple, Protocol

import numpy as np
from msgspec import Struct

from broker.race import Race, RaceSettings, Verdict
from broker.race.batches import NO_ENGINE, Array, Entries, Offers, Outcomes
from broker.race.counting import PATIENCE_SEGMENTS, Revised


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
    settings, standing, times = race.settings, race.standing(), world.times
    if race.chosen:
        chosen = world.engines.index(race.chosen)
        # An engine that is slower than another, and is shown to be, is no standard for the rest.
        slower = [e for e, rival in race.estimates.slower.items() if times is not None and times[e] > times[rival]]
        behind = true_gaps(world, settings)
        if behind[chosen] - np.delete(behind, slower).min() > settings.engine_margin:
            return True
    if standing.mt_pays is None or standing.recommended is None or times is None:
        return False
    gain = times[-1] / times[world.engines.index(standing.recommended)] - 1
    return bool(gain <= 0 if standing.mt_pays else gain > settings.time_margin)


def run(
    world: World,
    settings: RaceSettings,
    rng: np.random.Generator,
    max_segments: int,
    expected: Mapping[str, float] | None = None,
) -> Trial:
    """One trial, to its verdict."""
    for trial in play(world, settings, rng, max_segments, expected=expected):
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


def batches(growth: float) -> Callable[[Race, int], int]:
    """Update the race after every 10 segments, or after `growth` times the segments so far if that is more."""
    return lambda _, segments: max(10, int(segments * growth))


def play(
    world: World,
    settings: RaceSettings,
    rng: np.random.Generator,
    max_segments: int,
    batch_size: Callable[[Race, int], int] = batches(0.02),  # noqa: B008 (a function)
    expected: Mapping[str, float] | None = None,
) -> Iterator[Trial]:
    """Yield the trial after each update, until `max_segments` are spent. `expected` seeds the race."""
    race = Race(settings)
    for engine in world.engines:
        race.enter(engine)
    if expected:
        race.seed(expected)
    segments, words, excess_edits = 0, 0.0, 0.0
    excess = np.append(world.distances - world.distances.min(), 0)  # the last is no MT
    ledger = _Ledger()
    while segments < max_segments:
        count = min(batch_size(race, segments), max_segments - segments)
        work = world.work(segments, count, rng)
        draws = race.draw_batch(work.offers, rng)
        words += float(draws.words.sum())
        excess_edits += float(excess[draws.engine].sum())
        numbers, outcomes = segments + np.arange(count), _outcomes(work, draws.engine)
        days, awaited = np.zeros(count, int), np.ones(count, bool)
        delays = 0 if work.delay is None else work.delay[np.arange(count), draws.engine]
        ledger.add(Entries(numbers, draws, outcomes, draws.document, draws.translator, days, awaited), delays)
        race.update_batch(ledger.read, ledger.confirmed_late(race.frozen, segments))
        segments += count
        yield Trial(race, segments, words, excess_edits)


class _Ledger:
    """The opened segments. Time is counted in those too."""

    def __init__(self) -> None:
        self._batches: list[tuple[Entries, Array]] = []
        self._now, self._delayed = 0, False

    def add(self, entries: Entries, delays: Array | int) -> None:
        due = entries.number + 1 + delays
        self._batches.append((entries, due))
        self._now += len(entries)
        self._delayed |= bool(np.any(delays))

    def read(self, first: int) -> Entries:
        entries, due = self._since(first)
        return _as_at(entries, due, self._now) if self._delayed else entries

    def confirmed_late(self, frozen: int, since: int) -> Revised | None:
        """The segments that have been confirmed after the race stopped waiting for them."""
        if since < PATIENCE_SEGMENTS or not self._delayed:
            return None
        late = [
            entries[rows]
            for entries, due in self._batches
            if (rows := (entries.number < frozen) & (since < due) & (due <= self._now)).any()
        ]
        if not late:
            return None
        after = Entries.joined(late)
        return Revised(_as_at(after, np.ones(len(after)), 0), after)

    def _since(self, first: int) -> tuple[Entries, Array]:
        start = bisect(self._batches, first, key=lambda batch: int(batch[0].number[-1]) + 1)
        entries, due = zip(*self._batches[min(start, len(self._batches) - 1) :], strict=True)
        joined = entries[0] if len(entries) == 1 else Entries.joined(entries)
        skipped = first - int(joined.number[0])
        return joined[skipped:] if skipped else joined, np.concatenate(due)[skipped:]


def _outcomes(work: Work, engine: Array) -> Outcomes:
    rows, unknown = np.arange(len(engine)), np.full(len(engine), np.nan)

    def with_mt(values: Array | None) -> Array:
        return unknown if values is None else np.where(engine == NO_ENGINE, np.nan, values[rows, engine])

    seconds = unknown if work.seconds is None else work.seconds[rows, engine]
    return Outcomes(np.full(len(engine), "confirmed"), with_mt(work.distance), seconds, with_mt(work.discarded))


def _as_at(entries: Entries, due: Array, now: int) -> Entries:
    outcomes, confirmed = entries.outcomes, due <= now
    values = (np.where(confirmed, value, np.nan) for value in (outcomes.distance, outcomes.seconds, outcomes.discarded))
    return replace(entries, outcomes=Outcomes(np.where(confirmed, "confirmed", "unconfirmed"), *values))
