"""What every kind of document is read into: paragraphs of text and marks, each of which can be replaced."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, NamedTuple

from postedit.tags import Kind


class Reads(Enum):
    """What a mark that stands alone is to a reader."""

    NOTHING = auto()
    """A bookmark, or the number of a footnote."""
    WORD = auto()
    """A field, a picture or code. It belongs to its sentence, even at the edge."""
    SPACE = auto()
    """A line break."""
    BOUNDARY = auto()
    """A tab. No sentence runs across it."""
    WRAP = auto()
    """White space that only lays out the file. A segment has a space in its place, and no tag."""


@dataclass(eq=False, slots=True)
class Mark:
    """Markup inside a paragraph. Inside a segment it is a tag."""

    meaning: str
    """Shown to the translator."""
    markup: Any
    """Whatever the format needs to write it."""
    reads: Reads = Reads.NOTHING
    kind: Kind = Kind.ALONE
    essential: bool = True
    """If a translation lacks it, it is put back at the end of the segment."""
    ordered: bool = False
    """Such marks keep their order among themselves, as the start and end of a bookmark must."""


class Translated(str):
    """Text in the target language."""


Piece = str | Mark


def pair(meanings: tuple[str, str], start: object, end: object, *, essential: bool = False) -> tuple[Mark, Mark]:
    """The two marks around formatted or linked text."""
    return (
        Mark(meanings[0], start, kind=Kind.OPEN, essential=essential),
        Mark(meanings[1], end, kind=Kind.CLOSE, essential=essential),
    )


class Paragraph(NamedTuple):
    pieces: list[Piece]
    """Pairs of marks nest, both here and in what `replace` is given."""
    replace: Callable[[list[Piece]], None]
    name: str = ""
    """The file's own name for it, if it has one."""
    note: str = ""
    whole: bool = False
    """One segment, however many sentences it holds."""


class Document(NamedTuple):
    format: str
    paragraphs: Sequence[Paragraph]
    save: Callable[[], bytes]
    """The file with the paragraphs that were replaced."""
    warnings: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()
    """As in `Records`."""
