"""One thing to look at before delivery."""

from msgspec import Struct


class Concern(Struct):
    file: str
    segment: int | None
    problem: str
    source: str
    target: str
    detail: str = ""
    """What a check found, or what a comment or query says."""
