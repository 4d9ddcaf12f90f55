"""The model's rates over time, from “Which rate” in docs/reports.md."""

from collections import defaultdict
from dataclasses import dataclass, field
from decimal import Decimal
from typing import NamedTuple

from tests.agency.office import DAY

SHARES = {"MT": 100, "no MT": 100, "repetition": 30, "85–94% match": 60, "already translated": 30}


class Rate(NamedTuple):
    amount: Decimal
    unit: str
    currency: str


class Timeline(dict):
    """Values by the moment from which they hold."""

    def at(self, moment, default=None):
        begun = [start for start in self if start <= moment]
        return self[max(begun)] if begun else default

    def change(self, since, value, default=None):
        for start in [start for start in self if start >= since]:
            del self[start]
        if self.at(since, default) != value:
            self[since] = value


@dataclass
class Terms:
    rates: dict = field(default_factory=lambda: defaultdict(Timeline))
    """By translator. None is everyone."""
    bands: dict = field(default_factory=lambda: defaultdict(Timeline))
    idle_ms: Timeline = field(default_factory=Timeline)

    def rate(self, who, moment):
        """Work done without a rate takes the next one."""
        return self._in_force(who, self._rated_from(who, moment))

    def share(self, who, band, moment):
        rated, changes = self._rated_from(who, moment), self.bands[band]
        if rated > moment and changes and rated < min(changes) <= rated + DAY:
            rated = min(changes)
        return changes.at(rated, SHARES[band])

    def _in_force(self, who, moment):
        return self.rates[who].at(moment) or self.rates[None].at(moment)

    def _rated_from(self, who, moment):
        later = sorted(start for start in (*self.rates[who], *self.rates[None]) if start > moment)
        return next((start for start in (moment, *later) if self._in_force(who, start)), moment)
