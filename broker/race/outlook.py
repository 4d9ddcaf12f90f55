"""What follows from a race's state: the leader, the intervals and the shares of the next draws."""

from functools import cached_property

import numpy as np

from broker.race import allocation
from broker.race.batches import Array
from broker.race.evidence import DISCARD_RISK_SHARE, TIME_UNIT, bound_risks, effort_scale
from broker.race.state import State
from postedit.intervals import Interval


class Outlook:
    """Reads the state, and is out of date once the evidence or the arms change."""

    def __init__(self, state: State) -> None:
        self.state = state
        self.scale = effort_scale(state.settings)
        self.unit = TIME_UNIT if state.settings.measure == "time" else 1
        """Turns effort as the race counts it into what people read."""
        self.surviving = state.surviving()
        self.running = np.array([not entrant.pruned for entrant in state.entrants])
        self.effects, self.errors = state.evidence.effort.effects(self.scale, self.running)
        """Of the surviving engines, shrunk towards one another. They steer the draws and the stakes."""
        self.variance = state.evidence.effort.variance(self.scale)

    @property
    def margin_in_words(self) -> str:
        return self.state.settings.amount(self.state.settings.engine_margin)

    @cached_property
    def estimates(self) -> Array:
        """The effects of all engines as measured, for people to read."""
        return self.state.evidence.effort.effects(self.scale._replace(spread=1), np.ones_like(self.running))[0]

    @cached_property
    def leader(self) -> int:
        if self.state.chosen is not None:
            return self.state.chosen
        shown = self.state.evidence.shown[1:]
        return min(self.surviving, key=lambda engine: (not shown[engine], self.effects[engine]))

    def evidence_needed(self, margin: float) -> Array:
        """Among the surviving engines: what each lacks, in nats, to be shown within the margin of each other."""
        effort, (risk, _) = self.state.evidence.effort, bound_risks(self.state.settings, self.state.field_size)
        needed = (effort.losses - margin * effort.stakes - np.log(risk)).clip(min=0)
        needed[effort.upper < margin] = 0
        np.fill_diagonal(needed, 0)
        among: Array = needed[self.surviving][:, self.surviving]
        return among

    @cached_property
    def shares(self) -> Array:
        """Of the MT draws, by engine."""
        shares, surviving = np.zeros(len(self.effects)), self.surviving
        if self.state.result:
            shares[surviving] = 1
        else:
            margin = self.scale.margin
            shares[surviving] = allocation.shares(self.effects[surviving], self.evidence_needed(margin), margin)
        for engine in surviving:
            if self.state.entrants[engine].kept:  # the manager wants to see more of it
                shares[engine] = max(shares[engine], 1 / len(surviving))
        shares /= shares.sum()
        return shares

    @cached_property
    def behind(self) -> list[Interval]:
        """How far each engine is behind the best one. The upper ends are the very bounds that the race decides on."""
        state, effort = self.state, self.state.evidence.effort
        may_be_best = np.zeros(len(state.entrants), bool)
        may_be_best[state.contenders()] = True
        others = ~np.eye(len(may_be_best), dtype=bool) & may_be_best
        high = np.where(others, effort.upper, 0).max(1).clip(0, 1)
        # The lower ends take the risk that the upper ends leave, spread over all pairs.
        lower = -effort.bound(state.settings.risk * DISCARD_RISK_SHARE / max(others.size - len(others), 1)).T
        low = np.where(others, lower, 0).max(1).clip(0, high)
        estimate = (self.estimates - self.estimates[may_be_best].min()).clip(low, high)
        return [Interval(*row) for row in (np.stack([estimate, low, high], 1) * self.unit).tolist()]

    @property
    def speed_risk(self) -> float:
        """Spread over the engines, since the one that is asked about was picked by the same data."""
        return self.state.settings.risk / len(self.state.entrants)

    def speed_gain(self, engine: int) -> Interval | None:
        return self.state.evidence.speed.gain(engine, self.speed_risk)
