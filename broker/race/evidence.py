"""All that a race has learnt from outcomes, as sums. A revised segment's old terms are replaced by its new ones.

The parts replace their arrays and never write into them, so copies can share those.
"""

from copy import copy
from typing import Self

import numpy as np
from msgspec import Struct, structs

from broker.race.batches import NO_ENGINE, Array, Column, Draws, Entries
from broker.race.comparison import Bets, Comparison
from broker.race.files import ByFile
from broker.race.measures import DISCARD_SCALE, Risks, discard_bets, effort_bets, effort_scale, efforts
from broker.race.periods import ByPeriod
from broker.race.prediction import MEMORY_SEGMENTS, Predictor
from broker.race.records import RaceSettings
from broker.race.speed import Speed
from broker.race.watch import Watch

# Where predictions start from: typical of public post-editing studies.
_USUAL_DISTANCE = 0.2
_USUAL_SECONDS_PER_WORD = 3.0
_USUAL_WORDS = 15
_OVERHEAD_WORDS = 2


class Mean(Struct, frozen=True):
    """A running mean. It starts with one made-up observation."""

    total: float
    count: float = 1

    @property
    def value(self) -> float:
        return self.total / self.count

    def plus(self, values: Array, sign: int = 1) -> "Mean":
        """With those of the values that are known."""
        known = values[~np.isnan(values)]
        return Mean(self.total + sign * float(known.sum()), self.count + sign * len(known))


class Extent(Struct):
    """Of the measured segments on which more than one arm could have been drawn."""

    segments: int = 0
    words: float = 0.0
    files: frozenset[int] = frozenset()
    translators: frozenset[int] = frozenset()
    days: list[int] = []
    """The first and the last."""

    def add(self, entries: Entries, sign: int = 1) -> None:
        draws = entries.draws
        rows = entries.measured & ((draws.eligible.sum(1) > 1) | (draws.no_mt_share > 0))
        self.segments += sign * int(rows.sum())
        self.words += sign * float(draws.words @ rows)
        if rows.any():
            self.files |= set(entries.file[rows].tolist())
            self.translators |= set(entries.translator[rows].tolist())
            days = self.days + entries.day[rows].tolist()
            self.days = [min(days), max(days)]


class Case(Struct):
    """The evidence that the verdicts rest on. An alarm starts a new case."""

    start: int
    """The number of its first segment."""
    effort: Comparison
    discards: Comparison
    speed: Speed
    watch: Watch
    extent: Extent
    shown: Array
    """Measured segments by arm; 0 is no MT."""
    timed: Array
    """The seconds and the words of the timed ones, by arm."""
    distance: Mean = Mean(_USUAL_DISTANCE)
    discarded: Mean = Mean(0.05)

    @classmethod
    def new(cls, engines: int, start: int = 0) -> Self:
        parts = Comparison.new(engines), Comparison.new(engines), Speed.new(engines), Watch.new(engines)
        return cls(start, *parts, Extent(), np.zeros(engines + 1), np.zeros((2, engines + 1)))

    def fork(self) -> Self:
        return type(self)(*map(copy, structs.astuple(self)))

    def admit(self, column: Column) -> None:
        for part in (self.effort, self.discards, self.speed, self.watch):
            part.admit(column)
        self.shown, self.timed = column.blank(self.shown), column.blank(self.timed)

    def add(
        self,
        entries: Entries,
        settings: RaceSettings,
        sign: int = 1,
        risks: Risks | None = None,
        bets: Bets | None = None,
    ) -> None:
        """Count those of the entries that belong to this case. Given the risks, lower the bounds too."""
        if entries.number[0] < self.start:
            entries, bets = entries[entries.number >= self.start], None
        bets, scale = bets or effort_bets(entries, settings), effort_scale(settings)
        self.effort.add(bets, scale, sign, risks and risks.effort)
        self.discards.add(discard_bets(entries), DISCARD_SCALE, sign, risks and risks.discards)
        self.speed.add(entries, sign)
        self.watch.add(entries, efforts(entries, settings), bets, scale, sign)
        self.extent.add(entries, sign)
        self.shown = self.shown + sign * _by_arm(entries, entries.measured)
        seconds = np.nan_to_num(entries.outcomes.seconds)
        totals = [_by_arm(entries, values) for values in (seconds, entries.draws.words * (seconds > 0))]
        self.timed = self.timed + sign * np.stack(totals)
        self.distance = self.distance.plus(entries.outcomes.distance, sign)
        self.discarded = self.discarded.plus(entries.outcomes.discarded, sign)

    def hold(self, settings: RaceSettings, risks: Risks) -> None:
        """Give up any bound that the estimate has since passed, and keep those on time that a finding rests on."""
        for comparison, risk in ((self.effort, risks.effort), (self.discards, risks.discards)):
            comparison.reset(risk, comparison.means() > comparison.upper)
        marks = np.ones_like(self.speed.held)
        marks[:, 0] = 1 / (1 + settings.time_margin)
        self.speed.hold(self.time_risks(settings, risks), marks)

    def time_risks(self, settings: RaceSettings, risks: Risks) -> Array:
        """Of each pair's interval. The risk on MT is spread over the engines, since the same data picks among them."""
        pairs = np.full_like(self.speed.held, 2 * risks.time)
        pairs[0] = pairs[:, 0] = settings.risk / (len(pairs) - 1)
        return pairs

    def take_bounds(self, other: "Case") -> None:
        for own, theirs in ((self.effort, other.effort), (self.discards, other.discards)):
            own.upper, own.weakened = theirs.upper, theirs.weakened
        self.speed.held = other.speed.held


class Evidence(Struct):
    """The case, and what is known of the whole trial."""

    case: Case
    by_file: ByFile
    by_period: ByPeriod
    distance_model: Predictor
    time_model: Predictor
    shown: Array
    """Measured segments by arm; 0 is no MT."""
    segments: int = 0
    words: float = 0.0
    unconfirmed: int = 0
    scrolled: int = 0
    seconds: Mean = Mean(_USUAL_SECONDS_PER_WORD * _USUAL_WORDS)
    """Of a segment with MT."""
    longest_seconds: float = 0.0
    """With MT. It fades, so that one freak does not keep the stakes small for ever."""
    smearing: Mean = Mean(1.0)
    """Mean time over the time that the model of its logarithm gives (Duan's smearing estimate)."""

    @classmethod
    def new(cls, engines: int = 0) -> Self:
        evidence = cls(Case.new(0), ByFile.new(0), ByPeriod.new(0), Predictor.new(), Predictor.new(), np.zeros(1))
        for _ in range(engines):
            evidence.admit(Column())
        return evidence

    @property
    def words_per_segment(self) -> float:
        return (self.words + _USUAL_WORDS) / (self.segments + 1)

    def fork(self) -> Self:
        forked = type(self)(*map(copy, structs.astuple(self)))
        forked.case = self.case.fork()
        return forked

    def admit(self, column: Column) -> None:
        for part in (self.case, self.by_file, self.by_period, self.distance_model, self.time_model):
            part.admit(column)
        self.shown = column.blank(self.shown)

    def predict_distance(self, table: Array, translator: Array, document: Array) -> Array:
        return _USUAL_DISTANCE + self.distance_model.predict(table, translator, document)

    def predict_seconds(self, table: Array, translator: Array, document: Array, words: Array) -> Array:
        pace = np.exp(self.time_model.predict(table, translator, document).clip(-5, 5))
        seconds: Array = pace * self.smearing.value * _usual_seconds(words)[:, None]
        return seconds

    def add(self, entries: Entries, settings: RaceSettings, sign: int = 1, risks: Risks | None = None) -> None:
        """Count the entries, or with a sign of −1 take them back. Given the risks, lower the bounds too."""
        if not len(entries):
            return
        draws, outcomes, bets = entries.draws, entries.outcomes, effort_bets(entries, settings)
        self.case.add(entries, settings, sign, risks, bets)
        self.by_file.add(entries, bets, sign)
        self.by_period.add(entries, efforts(entries, settings), sign)
        self.shown = self.shown + sign * _by_arm(entries, entries.measured)
        self.segments += sign * int(entries.measured.sum())
        self.words += sign * float(draws.words @ entries.measured)
        self.unconfirmed += sign * int(entries.unconfirmed.sum())
        self.scrolled += sign * int(np.count_nonzero(outcomes.status == "scrolled"))
        self.seconds = self.seconds.plus(outcomes.seconds[draws.engine != NO_ENGINE], sign)
        if sign > 0:  # the models only forget with time
            rows = ~np.isnan(outcomes.distance)
            self.distance_model.learn(*_inputs(draws, rows), outcomes.distance[rows] - _USUAL_DISTANCE)
            self._learn_time(draws, outcomes.seconds)

    def _learn_time(self, draws: Draws, seconds: Array) -> None:
        rows = ~np.isnan(seconds)
        if not rows.any():
            return
        pace = np.log(np.maximum(seconds[rows], 1) / _usual_seconds(draws.words[rows]))
        residuals = self.time_model.learn(*_inputs(draws, rows), pace)
        self.smearing = self.smearing.plus(np.exp(residuals.clip(max=3)))
        with_mt = seconds[rows & (draws.engine != NO_ENGINE)]
        faded = self.longest_seconds * np.exp(-len(with_mt) / MEMORY_SEGMENTS)
        self.longest_seconds = float(with_mt.max(initial=faded))


def _by_arm(entries: Entries, values: Array) -> Array:
    return np.bincount(entries.draws.engine + 1, values, entries.draws.eligible.shape[1] + 1)


def _inputs(draws: Draws, rows: Array) -> tuple[Array, Array, Array, Array]:
    return draws.features[rows], draws.engine[rows] + 1, draws.translator[rows], draws.document[rows]


def _usual_seconds(words: Array) -> Array:
    seconds: Array = _USUAL_SECONDS_PER_WORD * (words + _OVERHEAD_WORDS)
    return seconds
