"""What a Word paragraph holds, once its runs are taken apart."""

from dataclasses import dataclass, field
from typing import NamedTuple

from postedit.formats.documents.paragraphs import Reads
from postedit.formats.xml import Element


class Look(NamedTuple):
    """A run's formatting."""

    shows: frozenset[tuple[object, ...]]
    """The properties that a reader can see. Runs that agree in them are merged."""
    properties: Element | None
    hidden: bool = False


PLAIN = Look(frozenset(), None)


class Text(NamedTuple):
    text: str
    look: Look


class Thing(NamedTuple):
    """An element that is carried over as it is."""

    element: Element
    look: Look | None
    """None if it stands beside runs, and not in one."""
    meaning: str
    reads: Reads = Reads.NOTHING
    ordered: bool = False


class Sealed(NamedTuple):
    """Items that move as one, such as a field whose result Word works out."""

    items: "list[Item]"
    meaning: str
    reads: Reads


@dataclass
class Wrapper:
    """A link, a content control or a field, around text that is to be translated."""

    meaning: str
    items: "list[Item]"
    element: Element | None = None
    holder: Element | None = None
    """The element, or the child of it that holds its runs."""
    start: "list[Item]" = field(default_factory=list)
    end: "list[Item]" = field(default_factory=list)
    """What stands before and after the result of a field that is spread over runs."""
    look: Look = PLAIN


Item = Text | Thing | Sealed | Wrapper
