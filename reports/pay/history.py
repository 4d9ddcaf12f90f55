"""Rates and bands over time, and which of them a piece of work is paid at."""

from bisect import bisect_right
from collections.abc import Iterable
from decimal import Decimal
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from postedit.earnings import DAY_MS
from reports.pay.rates import Rate, Rates

EVERYONE = ""


class RateChange(NamedTuple):
    since: int
    translator: str
    rate: Rate | None
    """None takes the rate away."""
    from_tms: bool = False


class BandChange(NamedTuple):
    since: int
    band: str
    percent: Decimal


class RateHistory:
    """Moments are milliseconds since 1970. The rates stay the same from each of `starts` to the next."""

    def __init__(self, changes: Iterable[RateChange | BandChange]) -> None:
        self.changes = sorted(changes, key=attrgetter("since"))
        self.starts, self._periods = [0], [Rates()]
        self._first_shares: dict[str, BandChange] = {}
        own: dict[str, Rate | None] = {}
        from_tms: dict[str, Rate | None] = {}
        grid: dict[str, Decimal] = {}
        for since, together in groupby(self.changes, attrgetter("since")):
            for change in together:
                if isinstance(change, BandChange):
                    grid[change.band] = change.percent
                    self._first_shares.setdefault(change.band, change)
                else:
                    (from_tms if change.from_tms else own)[change.translator] = change.rate
            # A rate for one person comes before a rate for all, and one set here before the TMS's.
            named = {name: rate for source in (from_tms, own) for name, rate in source.items() if rate}
            self.starts.append(since)
            self._periods.append(Rates(named.pop(EVERYONE, None), named, dict(grid)))

    @classmethod
    def unchanging(cls, rates: Rates) -> "RateHistory":
        named = {EVERYONE: rates.default, **rates.translators}
        return cls(
            [*(RateChange(0, *one) for one in named.items()), *(BandChange(0, *one) for one in rates.grid.items())]
        )

    @property
    def present(self) -> Rates:
        return self._periods[-1]

    def for_work(self, translator: str, moment: int) -> Rates:
        """The rates in force then. Work that had no rate takes the next one that its translator is given."""
        period = bisect_right(self.starts, moment) - 1
        if self._periods[period].of(translator):
            return self._periods[period]
        for since, rates in zip(self.starts[period:], self._periods[period:], strict=True):
            if rate := rates.of(translator):
                # Whoever sets a first rate late sets the bands next.
                firsts = self._first_shares.values()
                return Rates(rate, grid={c.band: c.percent for c in firsts if c.since <= since + DAY_MS} | rates.grid)
        return self.present
