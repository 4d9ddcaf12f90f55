"""An estimate with its bounds, and a speed gain in words."""

from msgspec import Struct

_LARGEST_SENSIBLE_GAIN = 3


class Interval(Struct, frozen=True):
    estimate: float
    low: float
    high: float

    @property
    def open_ended(self) -> bool:
        """Whether a gain's upper bound is not worth showing. It can be absurd while the lower one is already useful."""
        return self.high > _LARGEST_SENSIBLE_GAIN


def signed_percent(value: float) -> str:
    return f"{value:+z,.0%}".replace("-", "−").replace("+0%", "0%")


def gain_range(gain: Interval) -> str:
    # A bound is acted on just as it passes 0, so rounding must not hide that it has.
    low = f"{gain.low:+.2%}" if 0 < gain.low <= 0.005 else signed_percent(gain.low)
    return f"at least {low}" if gain.open_ended else f"{low} to {signed_percent(gain.high)}"


def how_sure(risk: float) -> str:
    return f"{100 - 100 * risk:g}% sure"


def gain_in_words(gain: Interval, risk: float = 0.05) -> str:
    change = f"{abs(gain.estimate):.0%} {'more' if gain.estimate >= 0 else 'fewer'}"
    return f"{change} words an hour than no MT ({how_sure(risk)}: {gain_range(gain)})"
