"""The race: draws an arm for each segment, prunes the losers and stops with a guarantee. See docs/race.md."""

from broker.race.planning import Plan
from broker.race.race import Race
from broker.race.records import (
    MAX_ENGINES,
    ArmStanding,
    Context,
    Decision,
    Draw,
    Moment,
    Opened,
    Outcome,
    RaceSettings,
    Standing,
    Verdict,
)
from postedit.intervals import Interval

__all__ = [
    "MAX_ENGINES",
    "ArmStanding",
    "Context",
    "Decision",
    "Draw",
    "Interval",
    "Moment",
    "Opened",
    "Outcome",
    "Plan",
    "Race",
    "RaceSettings",
    "Standing",
    "Verdict",
]
