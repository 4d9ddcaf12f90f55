"""The plain data that goes into a race and comes out of it. All of it can be stored as JSON."""

from typing import Literal

from msgspec import Struct

from postedit.errors import InputError
from postedit.intervals import Interval

MAX_ENGINES = 50
"""At once. Time and memory grow with the square of this number."""

Verdict = Literal["winner", "as_good_as_any", "mt_does_not_pay", "not_enough_data"]
Pruning = Literal["worse", "discarded", "slower", "set_aside", "withdrawn"]
Finding = Literal["winner", "as_good_as_any", "mt_pays", "mt_does_not_pay"]
DecisionKind = Pruning | Finding | Literal["restored", "no_mt_resumed", "carried_over", "reopened", "alarm"]
Status = Literal["confirmed", "unconfirmed", "scrolled", "strayed"]
"""`scrolled` is unconfirmed with all its neighbours. `strayed` was translated from something other than the draw."""


class RaceSettings(Struct, frozen=True):
    risk: float = 0.05
    """The most often that the recommended engine may be worse than the best by more than the margin."""
    margin: float = 0.02
    """A difference in edit distance that is too small to matter."""
    no_mt_share: float = 0.15
    measure: Literal["distance", "time"] = "distance"
    time_margin: float = 0.05
    """A difference in active time that is too small to matter, as a fraction: between engines, or against no MT."""
    watch: bool = True
    """Whether a verdict is followed by small shares for the nearest rival and for no MT."""

    def __post_init__(self) -> None:
        ranges = {"risk": (1e-4, 0.5), "margin": (0.001, 0.5), "no_mt_share": (0, 0.9), "time_margin": (0.005, 1)}
        for name, (least, most) in ranges.items():
            if not least <= (value := getattr(self, name)) <= most:
                words = name.replace("no_mt", "no-MT").replace("_", " ")
                raise InputError(f"The {words} must lie between {least} and {most}, not {value}.")
        if self.measure not in ("distance", "time"):
            raise InputError(f"A race runs on distance or time, not on “{self.measure}”.")

    @property
    def measure_in_words(self) -> str:
        return "time" if self.measure == "time" else "edit distance"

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


class Outcome(Struct, frozen=True, omit_defaults=True):
    """What has come of a draw so far. A measure that a confirmed segment lacks is left out, whatever the arm."""

    distance: float | None = None
    active_seconds: float | None = None
    discarded: bool | None = None
    status: Status = "confirmed"


class Opened(Struct, frozen=True):
    """A segment whose proposal has been seen."""

    number: int
    """Its place in the trial's order of first opening."""
    draw: Draw
    outcome: Outcome
    file: int = 0
    translator: int = 0
    day: int = 0
    """Since 1970."""
    awaited: bool = True
    """Whether anyone is still expected to work on it."""


class Revision(Struct, frozen=True):
    opened: Opened
    before: Outcome
    """As the race last saw it."""


class Decision(Struct, frozen=True):
    arm: str
    kind: DecisionKind
    sentence: str
    segments: int
    """How many had been measured."""
    rival: str | None = None
    evidence: Interval | None = None
    """How far the arm was behind its rival (in discard rate if `discarded`) or the best engine; or the speed gain."""


class Moment(Struct, frozen=True):
    segments: int
    behind: dict[str, Interval]


class Period(Struct, frozen=True):
    segments: int
    """How many had been opened at its end."""
    levels: dict[str, Interval]
    """Each engine's mean in this period alone, on the measure of the race."""


class Coverage(Struct, frozen=True):
    """The work that a verdict rests on: that in which arms were compared, since the last alarm."""

    measure: Literal["distance", "time"]
    engines: list[str]
    files: int
    translators: int
    first_date: str | None
    last_date: str | None
    segments: int
    words: int
    words_left: int
    """Still to come into the trial, or left when it ended."""
    sentence: str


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
    extra_time: Interval | None = None
    """How much more time it takes than the fastest engine: 0.25 is 25% more."""
    watched: bool = False
    """It is out of the race, but has a small share as the recommended engine's nearest rival."""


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
    provisional: bool = False
    """The verdict rests on too little of the work that it speaks for."""
    coverage: Coverage | None = None
    change: str | None = None
    """Why a verdict was last withdrawn."""
    alarm: bool = False
    """The race is open again because the recommended engine fell behind."""
    watching: bool = False
    no_mt_share: float = 0.0
    """Of the next draws."""
    scrolled: int = 0
    """Of the unconfirmed segments, those that were only scrolled past, and count for nothing yet."""
    periods: list[Period] = []
