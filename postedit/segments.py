"""A job file as the rest of the product sees it. All text is coded as in `postedit.tags`."""

from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec import Struct

PLURAL_NOTE = "Plural form: "
"""Starts the note of an XLIFF segment that is one plural form of a message."""


class Constraints(Struct, frozen=True, omit_defaults=True):
    """What a file demands of a segment's translation. `postedit.checks` holds it to them."""

    max_chars: int | None = None
    max_bytes: int | None = None
    format: str = ""
    """The kind of format string that it is, as gettext names them: `c`, `python-brace`."""
    plural: str = ""
    """A text whose placeholders it needs in place of the source's, as the Russian singular also serves for 21."""


@dataclass(slots=True)  # frozen, it would take five times as long to make
class Segment:
    key: str
    """The file's own name for the segment, unique within the file and stable when a CAT tool saves it."""
    source: str
    target: str = ""
    locked: bool = False
    match: int | None = None
    """The TM match in per cent, where the file states one."""
    note: str = ""
    tags: dict[str, str] = field(default_factory=dict)
    """For each tag character, what it stands for in the file, to show to the translator."""
    constraints: Constraints | None = None


@dataclass(frozen=True)
class JobFile:
    format: str
    source_lang: str | None
    target_lang: str | None
    segments: list[Segment]


class Translation(NamedTuple):
    text: str
    confirmed: bool
