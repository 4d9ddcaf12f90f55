"""What a file says about the work done on its segments, and what a writer may change."""

from contextlib import suppress
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from postedit.errors import InputError
from postedit.segments import Segment, Translation

OUR_SYSTEM = "tryandsee"
"""Stands where a CAT tool shows the name of the engine."""


class Origin(Enum):
    """Where the text that the translator began from came from."""

    MT = auto()
    TM = auto()
    PROPAGATED = auto()


class Record(NamedTuple):
    segment: Segment
    confirmed: bool = False
    origin: Origin | None = None
    """None if the text was typed, or if the file does not say."""
    system: str = ""
    """The tool's name for that engine or TM."""
    mt: str = ""
    """The raw MT, where the file keeps it."""
    tm: str = ""
    """The TM's suggestion, where the file keeps it."""
    total_ms: int | None = None
    translator: str = ""
    document: str = ""
    comments: tuple[str, ...] = ()
    """Made in a CAT tool, which keeps them apart from the notes."""
    copied: bool = False
    """The target is a copy of the source, and the file says that it is yet to be translated."""


class Records(NamedTuple):
    format: str
    source_lang: str | None
    target_lang: str | None
    records: list[Record]
    last_change: str = ""
    """When the tool last changed a segment. It sorts by time among copies of one file, and is empty if unknown."""
    stamp: str = ""
    """What `write_changes` wrote into the file, if the tool has kept it."""
    comments: tuple[str, ...] = ()
    """On the file as a whole."""
    warnings: tuple[str, ...] = ()
    """For whoever uploads the file."""
    left_out: tuple[str, ...] = ()
    """Text that is meant to be translated and is in no segment."""


class Status(Enum):
    PROPOSAL = auto()
    DRAFT = auto()
    CONFIRMED = auto()
    LOCKED = auto()
    """Leave the text, and close the segment to editing. PO has no lock, so there the entry is left out."""


class Change(NamedTuple):
    text: str
    status: Status

    @classmethod
    def of(cls, translation: Translation) -> "Change":
        return cls(translation.text, Status.CONFIRMED if translation.confirmed else Status.DRAFT)


LOCK = Change("", Status.LOCKED)


class Keys:
    """Makes a file's names for its segments unique, as they need not be across the parts of one file."""

    def __init__(self) -> None:
        self._uses = dict[str, int]()

    def unique(self, name: str) -> str:
        while name in self._uses:
            self._uses[name] += 1
            name = f"{name}#{self._uses[name]}"
        self._uses[name] = 1
        return name


@lru_cache(maxsize=256)
def stated_language(spelling: str | None) -> str | None:
    """None for the blanks and placeholders that templates hold."""
    from postedit.languages import language_tag

    with suppress(InputError):
        tag = language_tag(spelling) if spelling and len(spelling) < 100 else "und"
        return None if tag.partition("-")[0] in ("und", "x") else tag
    return None


def stated_number(text: str | None, scale: int = 1) -> int | None:
    """A time or a match rate. Tools write 0, -1 or nothing where they have none."""
    try:
        number = float(text.rstrip("% ")) * scale if text else 0
    except ValueError:
        return None
    return round(number) if 0 < number < 2**31 - 1 else None
