"""The race: draws an arm for each segment, prunes the losers and stops with a guarantee. See docs/race.md."""

from broker.race.planning import Plan
from broker.race.race import Race
from broker.race.records import (
    MAX_ENGINES,
    ArmStanding,
    Context,
    Coverage,
    Decision,
    Draw,
    Moment,
    Opened,
    Outcome,
    Period,
    RaceSettings,
    Revision,
    Standing,
    Verdict,
)
from postedit.intervals import Interval

__all__ = [
    "MAX_ENGINES",
    "ArmStanding",
    "Context",
    "Coverage",
    "Decision",
    "Draw",
    "Interval",
    "Moment",
    "Opened",
    "Outcome",
    "Period",
    "Plan",
    "Race",
    "RaceSettings",
    "Revision",
    "Standing",
    "Verdict",
]
