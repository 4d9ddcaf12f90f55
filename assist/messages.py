"""The JSON of the assistance calls. Places count code points."""

from typing import Annotated

from msgspec import Meta, Struct

from postedit.events import Name, Serial, Text
from postedit.protocol import Condition
from postedit.segments import Constraints

MAX_OUTPUTS = 200
MAX_SUGGESTED_TERMS = 1000


class Term(Struct, frozen=True):
    source: str
    target: str
    note: str = ""
    forbidden: bool = False
    """The target must not be used for the source or, if the source is empty, at all."""


class Reference(Struct):
    """The project's translation memory and glossary."""

    memory: list[tuple[str, str]] = []
    glossary: list[Term] = []
    source_lang: str = ""
    target_lang: str = ""


class Example(Struct, frozen=True):
    """A confirmed segment; with an empty target, one that no longer is."""

    segment: Serial
    source: Text
    target: Text
    mt: Text = ""
    """A machine translation to learn corrections from, only in projects whose conditions use them."""


class News(Struct):
    """What was confirmed after a cursor. A later example of a segment replaces the earlier."""

    stamp: str
    """Changes with the `Reference`."""
    cursor: int
    examples: list[Example]


class Question(Struct):
    source: Text
    outputs: Annotated[list[Text], Meta(max_length=MAX_OUTPUTS)] = []
    """As in the segment's proposal."""
    completions: Annotated[list[Text], Meta(max_length=MAX_OUTPUTS)] = []
    """From a local engine, for the text as it was typed a moment ago."""
    options: bool = False
    prediction: bool = False
    marked: bool = False
    text: Text = ""
    cursor: Serial = 0
    suggested: Annotated[list[Term], Meta(max_length=MAX_SUGGESTED_TERMS)] = []
    """Translators' terms to look for, beside the glossary's. No check holds anyone to them."""


class Draft(Struct):
    """A segment to check."""

    source: Text
    target: Text
    constraints: Constraints | None = None
    repetition: Serial | None = None
    """The same number in segments that should share a translation."""


class Drafts(Struct):
    source_lang: Name
    target_lang: Name
    segments: list[Draft]


class Search(Struct):
    query: Name


class Answers(Struct):
    """The closing questionnaire (Koehn 2009, section 5.7)."""

    enjoyed: Annotated[list[Condition], Meta(max_length=6)] = []
    most_accurate: Annotated[list[Condition], Meta(max_length=6)] = []
    helpful: dict[Condition, Annotated[int, Meta(ge=1, le=5)]] = {}
    remarks: Annotated[str, Meta(max_length=5000)] = ""


class Prefix(Struct):
    segment: Serial
    text: Text


class FoundTerm(Struct):
    start: int
    end: int
    targets: list[str]
    note: str = ""


class Option(Struct):
    text: str
    share: float
    """From 0 to 1: how much speaks for it."""


class Column(Struct):
    start: int
    end: int
    options: list[Option]


class MemoryMatch(Struct, frozen=True):
    percent: int
    source: str
    target: str


class Help(Struct):
    """For a segment that has just been opened."""

    matches: list[MemoryMatch]
    terms: list[FoundTerm]
    columns: list[Column] = []
    doubts: list[tuple[int, int]] = []
    suggested: list[FoundTerm] = []


class Hint(Struct):
    """For the text and cursor as they are now."""

    missing_terms: list[FoundTerm]
    completion: str = ""
    column: int | None = None


class Hit(Struct):
    source: str
    target: str
    in_source: list[tuple[int, int]]
    in_target: list[tuple[int, int]]
