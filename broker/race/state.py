"""What a race remembers."""

from typing import Literal

import numpy as np
from msgspec import Struct

from broker.race import watch
from broker.race.evidence import Case, Evidence
from broker.race.measures import Risks, bound_risks
from broker.race.records import ArmStanding, Decision, Moment, Pruning, RaceSettings
from broker.race.seeding import risk_parts


class Entrant(Struct):
    name: str
    price: float
    pruned: Pruning | None = None
    beaten_by: str | None = None
    kept: bool = False
    """The manager put it back, so the race may not prune it."""
    past: bool = False
    """It was out before the race or the present challenge began, and takes none of the risk."""
    entered: int = 0
    """The epoch. In earlier draws its column may be a retired engine's."""
    expected: float = 0.0
    """Its edit distance less the average engine's, by a shortlist."""
    weight: float = 1.0
    """The bounds that could make it the winner share the risk with the others' in this proportion."""


class State(Struct):
    settings: RaceSettings
    settled: Evidence
    """From the segments before `frozen`."""
    tail: Evidence | None = None
    """From those and the rest, if there are any."""
    entrants: list[Entrant] = []
    """In the order of the columns in all arrays."""
    retired: list[ArmStanding] = []
    """Engines that gave up their columns to later ones, as they stood then."""
    epoch: int = 0
    frozen: int = 0
    """The number of the first segment that is awaited. Those from there on are counted afresh at each update."""
    opened: int = 0
    words_left: int = 0
    files_left: int = 0
    ended: bool = False
    result: Literal["winner", "as_good_as_any"] | None = None
    chosen: int | None = None
    compared: list[int] = []
    """The rivals that the verdict speaks of."""
    cheapest: bool = False
    """Whether price decided it."""
    rival: int | None = None
    """The engine that the chosen one is watched against."""
    rival_since: int = 0
    last_alarm: int = 0
    """Both count opened segments."""
    mt_pays: bool | None = None
    paying_engine: int | None = None
    decisions: list[Decision] = []
    history: list[Moment] = []
    incomplete: bool = False
    """It was stored in an earlier format, and the next update has to complete its sums from the segments."""

    @property
    def evidence(self) -> Evidence:
        return self.tail or self.settled

    @property
    def versions(self) -> list[Evidence]:
        """For a change that concerns both."""
        return [self.settled, self.tail] if self.tail else [self.settled]

    @property
    def case(self) -> Case:
        return self.evidence.case

    @property
    def names(self) -> list[str]:
        return [entrant.name for entrant in self.entrants]

    def surviving(self) -> list[int]:
        return [index for index, entrant in enumerate(self.entrants) if not entrant.pruned]

    def drawable(self) -> list[int]:
        return [index for index, entrant in enumerate(self.entrants) if not entrant.pruned or index == self.rival]

    def field(self) -> list[int]:
        """The engines that the present question is about."""
        return [i for i, entrant in enumerate(self.entrants) if not entrant.past and entrant.pruned != "withdrawn"]

    @property
    def risks(self) -> Risks:
        weights, present = [entrant.weight for entrant in self.entrants], [not e.past for e in self.entrants]
        parts = risk_parts(np.array(weights), np.array(present)) if len(set(weights)) > 1 else None
        return bound_risks(self.settings, sum(present), parts)

    def forget_seed(self) -> None:
        """For a new question with a risk of its own, of which the shortlist says nothing."""
        for entrant in self.entrants:
            entrant.expected, entrant.weight = 0.0, 1.0

    @property
    def watching(self) -> bool:
        return self.settings.watch and not self.ended

    @property
    def no_mt_share(self) -> float:
        if not self.mt_pays:
            return self.settings.no_mt_share
        return min(watch.NO_MT_SHARE, self.settings.no_mt_share) if self.watching else 0.0

    def record(self, decision: Decision) -> Decision:
        """Note a decision that changes the arms."""
        self.decisions.append(decision)
        self.epoch += 1
        return decision
