"""The plain data that goes into a race and comes out of it. All of it can be stored as JSON."""

from typing import Literal

from msgspec import Struct

from postedit.errors import InputError
from postedit.intervals import Interval

MAX_ENGINES = 50
"""Over a race's whole life. Time and memory grow with the square of this number."""

Verdict = Literal["winner", "as_good_as_any", "mt_does_not_pay", "not_enough_data"]
Pruning = Literal["worse", "discarded", "set_aside", "withdrawn"]
Finding = Literal["winner", "as_good_as_any", "mt_pays", "mt_does_not_pay"]


class RaceSettings(Struct, frozen=True):
    risk: float = 0.05
    """The most often that the recommended engine may be worse than the best by more than the margin."""
    margin: float = 0.02
    """A difference in edit distance that is too small to matter."""
    no_mt_share: float = 0.15
    measure: Literal["distance", "time"] = "distance"
    time_margin: float = 0.05
    """A difference in active time that is too small to matter, as a fraction: between engines, or against no MT."""

    def __post_init__(self) -> None:
        ranges = {"risk": (1e-4, 0.5), "margin": (0.001, 0.5), "no_mt_share": (0, 0.9), "time_margin": (0.005, 1)}
        for name, (least, most) in ranges.items():
            if not least <= (value := getattr(self, name)) <= most:
                words = name.replace("no_mt", "no-MT").replace("_", " ")
                raise InputError(f"The {words} must lie between {least} and {most}, not {value}.")
        if self.measure not in ("distance", "time"):
            raise InputError(f"A race runs on distance or time, not on “{self.measure}”.")

    @property
    def timed(self) -> bool:
        return self.measure == "time" or self.no_mt_share > 0

    @property
    def engine_margin(self) -> float:
        """The margin of the measure that the engines race on."""
        return self.time_margin if self.measure == "time" else self.margin

    def amount(self, difference: float) -> str:
        """A difference between engines, in words."""
        return f"{difference:.1%} in time" if self.measure == "time" else f"{difference:.3f} in edit distance"


class Context(Struct, frozen=True):
    translator: str
    document: str
    source: str
    words: int


class Draw(Struct, frozen=True):
    arm: str
    """An engine's name, or `NO_MT`."""
    probabilities: dict[str, float]
    """Of each arm that could have been drawn."""
    epoch: int
    notes: dict[str, float | list[float]]
    """What the race knew and predicted at the time: one row of `batches.Draws`."""


class Outcome(Struct, frozen=True):
    """A confirmed segment. What is None is left out, so it must be None for reasons other than the arm."""

    distance: float | None
    active_seconds: float | None
    discarded: bool | None


class Opened(Struct, frozen=True):
    draw: Draw
    outcome: Outcome | None
    """None until the segment is confirmed."""


class Decision(Struct, frozen=True):
    arm: str
    kind: Pruning | Finding | Literal["restored", "no_mt_resumed", "carried_over"]
    sentence: str
    segments: int
    """How many had been measured."""
    rival: str | None = None
    evidence: Interval | None = None
    """How far the arm was behind its rival (in discard rate if `discarded`) or the best engine; or the speed gain."""


class Moment(Struct, frozen=True):
    segments: int
    behind: dict[str, Interval]


class ArmStanding(Struct, frozen=True):
    engine: str
    price: float
    pruned: bool
    segments: int
    share: float
    """Of the next draws."""
    estimate: float | None
    """Edit distance on the same text as the other engines; in a race on time, time as a multiple of the mean."""
    behind: Interval
    """How far behind the best engine. 0 is the best."""
    speed_gain: Interval | None


class Standing(Struct, frozen=True):
    verdict: Verdict
    sentence: str
    recommended: str | None
    """The leader, while the race is undecided."""
    mt_pays: bool | None
    speed_gain: Interval | None
    """Of the recommended engine against no MT: 0.25 is 25% more words an hour."""
    words_needed: int | None
    """Until the engines are told apart or, once they are, until it is known whether MT pays."""
    segments: int
    words: int
    unconfirmed: int
    arms: list[ArmStanding]
    decisions: list[Decision]
    history: list[Moment]
