"""What follows from a race's state: what is shown of each engine, the intervals and the shares of the next draws."""

from functools import cached_property
from statistics import NormalDist

import numpy as np

from broker.race import allocation, watch
from broker.race.batches import Array
from broker.race.measures import DISCARD_SCALE, DISTANCE_SPREAD, TIME_UNIT, effort_scale
from broker.race.state import State
from postedit.intervals import Interval

_SEEMS_SLOWER_SEGMENTS, _SEEMS_SLOWER_MARGINS, _SEEMS_SLOWER_RISK = 5, 2, 0.15
"""An engine seems slower than another on this many segments each, by this many time margins, at this loose risk."""
_EMPTY_BOUND = 0.1
"""A ratio of times that is only known to lie above this is not known."""


class Estimates:
    """Reads the state, and is out of date once the evidence or the arms change."""

    def __init__(self, state: State) -> None:
        self.state, self.case = state, state.case
        self.scale = effort_scale(state.settings)
        self.unit = TIME_UNIT if state.settings.measure == "time" else 1
        """Turns effort as the race counts it into what people read."""
        self.surviving, self.field = state.surviving(), state.field()
        self.running = np.zeros(len(state.entrants), bool)
        self.running[state.drawable()] = True
        expected = np.array([entrant.expected for entrant in state.entrants]) * self.scale.spread / DISTANCE_SPREAD
        self.effects, self.errors = self.case.effort.effects(self.scale, self.running, expected)
        """Of the engines that may be drawn, shrunk towards one another. They steer the draws and the stakes."""
        self.variance = self.case.effort.variance(self.scale)

    @property
    def margin_in_words(self) -> str:
        return self.state.settings.amount(self.state.settings.engine_margin)

    @cached_property
    def measured(self) -> Array:
        """The effects of all engines without shrinking, for people to read."""
        return self.case.effort.effects(self.scale._replace(spread=1), np.ones_like(self.running))[0]

    @cached_property
    def discard_effects(self) -> Array:
        return self.case.discards.effects(DISCARD_SCALE, self.running)[0]

    @cached_property
    def leader(self) -> int:
        if self.state.chosen is not None:
            return self.state.chosen
        shown = self.case.shown[1:]
        return min(
            self.surviving, key=lambda engine: (engine not in self.sound, not shown[engine], self.effects[engine])
        )

    @cached_property
    def slower(self) -> dict[int, int]:
        """The engines that are shown to be slower than a rival, each with that rival."""
        if self.state.settings.measure == "time":
            return {}
        return _beaten(1 - self._time_bounds[1:, 1:].T, self._judged, self.field)

    @cached_property
    def discarded(self) -> dict[int, int]:
        """Of the rest, those that are shown to be discarded more often, unless the manager has overruled that."""
        rest = [engine for engine in self.field if engine not in self.slower]
        losers = [e for e in self._judged if e not in self.slower and not self.state.entrants[e].kept]
        return _beaten(self.case.discards.upper, losers, rest)

    @cached_property
    def sound(self) -> list[int]:
        """The engines that may be recommended, if their effort allows."""
        return [engine for engine in self.field if engine not in self.slower and engine not in self.discarded]

    @cached_property
    def worse(self) -> dict[int, int]:
        """The engines that are shown to need more effort than a rival, each with that rival."""
        state, upper = self.state, self.case.effort.upper
        losers = sorted(range(len(upper)), key=lambda engine: (self.running[engine], -self.effects[engine]))
        worse = _beaten(upper, losers, self.sound)
        # Taking out the engine that beat another does not undo a verdict for a third.
        for engine in state.compared:
            if (name := state.entrants[engine].beaten_by) in state.names and upper[state.names.index(name), engine] < 0:
                worse.setdefault(engine, state.names.index(name))
        return worse

    @cached_property
    def contenders(self) -> list[int]:
        """The engines that may be the best one."""
        return [engine for engine in self.sound if engine not in self.worse] or self.sound

    def unbeaten(self) -> list[int]:
        """The rivals that the verdict speaks of, but for those that are shown to have lost."""
        lost = {*self.worse, *self.slower, *self.discarded}
        return [rival for rival in self.state.compared if rival not in lost]

    def within_margin(self, engine: int, rivals: list[int]) -> bool:
        upper = self.case.effort.upper
        return all(upper[engine, rival] < self.scale.margin for rival in rivals if rival != engine)

    @cached_property
    def seems_slower(self) -> Array:
        """By pair of sound engines: whether the first may well be shown slower, if both are drawn for longer."""
        speed, settings, sound = self.case.speed, self.state.settings, np.zeros_like(self.running)
        if settings.measure == "time" or not speed.counts.any():
            return sound[:, None] & sound
        sound[self.sound] = True
        limit = NormalDist().inv_cdf(1 - _SEEMS_SLOWER_RISK / max(len(self.field) - 1, 1))
        # The first predictions are poor, which makes the scores noisy. Plain speeds have to agree.
        pace = self.case.timed[0].clip(min=1e-9) / self.case.timed[1].clip(min=1)
        large = np.minimum(speed.ratios(), pace[:, None] / pace) > 1 + _SEEMS_SLOWER_MARGINS * settings.time_margin
        seems: Array = (speed.known(_SEEMS_SLOWER_SEGMENTS) & large & (speed.lower(limit) > 1))[1:, 1:]
        return seems & sound[:, None] & sound

    def evidence_needed(self, margin: float) -> Array:
        """Among the surviving engines: what each lacks, in nats, to be shown within the margin of each other."""
        effort = self.case.effort
        needed = effort.shortfall(margin, self.state.risks.effort).clip(min=0)
        needed[effort.upper < margin] = 0
        np.fill_diagonal(needed, 0)
        among: Array = needed[self.surviving][:, self.surviving]
        return among

    @cached_property
    def suspicion(self) -> watch.Suspicion:
        if (chosen := self.state.chosen) is None:
            return watch.Suspicion()
        return self.case.watch.suspicion(chosen, self.state.last_alarm, self.variance)

    @cached_property
    def doubts(self) -> dict[int, float]:
        """For each rival, the probability that over the whole job it beats the leader by more than the margin."""
        state, rivals = self.state, [engine for engine in self.sound if engine != self.leader]
        left = state.words_left / state.evidence.words_per_segment
        return state.evidence.by_file.doubts(self.leader, rivals, self.scale, self.variance, left, state.files_left)

    @cached_property
    def shares(self) -> Array:
        """Of the MT draws, by engine."""
        state, shares, surviving = self.state, np.zeros(len(self.effects)), self.surviving
        if state.result:
            shares[surviving] = 1
        else:
            margin = self.scale.margin
            shares[surviving] = allocation.shares(self.effects[surviving], self.evidence_needed(margin), margin)
        faster = [engine for engine in surviving if self.seems_slower[self.leader, engine]]
        for engine in surviving:
            # The manager wants to see more of it, or its time has to be told from the leader's.
            if state.entrants[engine].kept or engine in faster or (faster and engine == self.leader):
                shares[engine] = max(shares[engine], 1 / len(surviving))
        shares /= shares.sum()
        if state.rival is not None and state.rival not in surviving:
            urgent = self.seems_slower[self.leader, state.rival]
            share = watch.MOST_RIVAL_SHARE if urgent else self.suspicion.rival_share
            shares *= 1 - share
            shares[state.rival] = share
        return shares

    @cached_property
    def behind(self) -> list[Interval]:
        """How far each engine is behind the best one. Both ends are the very bounds that the race decides on."""
        upper, best = self.case.effort.upper, self.contenders or self.surviving
        low = np.zeros(len(upper))
        for engine, rival in self.worse.items():
            low[engine] = min(-upper[rival, engine], 1)
        high = np.where(np.eye(len(upper), dtype=bool), 0, upper)[:, best].max(1).clip(low, 1)
        estimate = (self.measured - self.measured[best].min()).clip(low, high)
        return [Interval(*row) for row in (np.stack([estimate, low, high], 1) * self.unit).tolist()]

    @property
    def speed_risk(self) -> float:
        return float(self._time_risks[0, 1])

    def speed_gain(self, engine: int) -> Interval | None:
        return self.time_over(0, engine + 1)

    def extra_time(self, engine: int) -> Interval | None:
        """How much more time the engine takes than the fastest of those that it has been timed against."""
        if self.state.settings.measure == "time":
            return self.behind[engine] if self.case.shown[engine + 1] else None
        rivals = [rival + 1 for rival in self.field if self._time_known[engine + 1, rival + 1]]
        ends = [(gap.estimate, gap.low, gap.high) for rival in rivals if (gap := self.time_over(engine + 1, rival))]
        if not ends:
            return None
        extra = Interval(*np.max(ends, 0).clip(min=0).tolist())
        return None if extra.open_ended and extra.low == 0 else extra  # "at least 0%" rules nothing out

    def time_over(self, arm: int, other: int) -> Interval | None:
        """One arm's time over another's, less 1, once that has bounds. Arm 0 is no MT."""
        low, inverse = float(self._time_bounds[arm, other]), float(self._time_bounds[other, arm])
        if not inverse:
            return None
        high = max(1 / inverse, low)
        gap = Interval(min(max(float(self._time_ratios[arm, other]), low), high) - 1, low - 1, high - 1)
        return None if gap.open_ended and low < _EMPTY_BOUND else gap

    @property
    def _judged(self) -> list[int]:
        return sorted({*self.field, *self.state.compared})

    @cached_property
    def _time_risks(self) -> Array:
        return self.case.time_risks(self.state.settings, self.state.risks)

    @cached_property
    def _time_known(self) -> Array:
        return self.case.speed.known()

    @cached_property
    def _time_ratios(self) -> Array:
        return self.case.speed.ratios()

    @cached_property
    def _time_bounds(self) -> Array:
        speed = self.case.speed
        return speed.bounds(self._time_risks) if self._time_known.any() else np.zeros_like(speed.held)


def _beaten(upper: Array, losers: list[int], rivals: list[int]) -> dict[int, int]:
    """Each loser against which a rival's upper bound is below 0, with the clearest such rival.

    Pairs are compared on different segments, so they can beat each other in a ring. The last rival is then spared.
    """
    beaten: dict[int, int] = {}
    if rivals and (upper < 0).any():
        clearest = upper[rivals].argmin(0).tolist()
        for loser in losers:
            rival = rivals[clearest[loser]]
            if upper[rival, loser] < 0 and set(rivals) - {loser, *beaten}:
                beaten[loser] = rival
    return beaten
