"""A shortlist as plain data, which is also its JSON."""

from msgspec import Struct

from postedit.intervals import Interval
from reports.terms import TermHits

_DISTANCE_PER_POINT = 0.01
"""chrF and edit distance are both shares of the characters, so a point of one is about a hundredth of the other."""
_USUAL_SPREAD = 4
"""Points of chrF between engines. A gap whose interval reaches this far on each side is believed by half."""


class Ranked(Struct, kw_only=True):
    engine: str
    chrf: Interval | None = None
    """None if it translated too little to be ranked."""
    behind: Interval | None = None
    """The yardstick's chrF less its own, with a paired interval."""
    allowance: float | None = None
    """How far behind a reference could make it seem, were it the better of the two."""
    keep: bool = True
    reason: str
    flattered: bool = False
    term_hits: TermHits | None = None
    tag_damage: Interval | None = None
    """The share of the sentences with tags or placeholders in which it lost or misplaced one."""
    latency_ms: int | None = None
    """The median for a sentence sent alone."""
    cost: float | None = None
    """Of its translations of the sample, whenever they were paid for. None without a price."""
    cost_per_1000_words: float | None = None
    translated: int = 0
    failure: str | None = None
    """The commonest reason why it did not translate the rest."""


class Shortlist(Struct, kw_only=True):
    source_lang: str
    target_lang: str
    units: int
    """In the memory."""
    sampled: int
    segments: int
    words: int
    """Of the sentences that all ranked engines translated, on which they are compared."""
    yardstick: str | None
    """The best engine that is not flattered."""
    engines: list[Ranked]
    """The best first."""
    warnings: list[str]
    spent: float = 0.0
    """By the last run alone."""

    def expected(self) -> dict[str, float]:
        """How far behind each ranked engine is expected to be in edit distance, to seed a race with."""
        return {
            row.engine: _DISTANCE_PER_POINT
            * max(gap.estimate, 0)
            / (1 + ((gap.high - gap.low) / 2 / _USUAL_SPREAD) ** 2)
            for row in self.engines
            if (gap := row.behind)
        }
