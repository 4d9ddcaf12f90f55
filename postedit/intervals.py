"""An estimate with its bounds."""

from msgspec import Struct


class Interval(Struct, frozen=True):
    estimate: float
    low: float
    high: float
