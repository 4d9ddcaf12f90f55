"""What an engine may be told about a segment besides its text."""

import hashlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple, Self

import msgspec
from msgspec import Struct

from postedit.words import ignoring_spacing

MOST_MATCHES = MOST_NEIGHBOURS = 10


class TermInUse(Struct, frozen=True, omit_defaults=True):
    """A glossary's term that occurs in the segment."""

    source: str
    """As the glossary has it."""
    written: str
    """As the segment has it, perhaps inflected."""
    targets: tuple[str, ...] = ()
    """The preferred one first."""
    forbidden: tuple[str, ...] = ()
    note: str = ""

    def preferred(self) -> "TermInUse | None":
        """With its first target and nothing else, for a service that takes one translation of a term."""
        return TermInUse(self.source, self.written, self.targets[:1]) if self.targets else None

    def verbatim(self) -> "TermInUse | None":
        """As `preferred`, for one that copies the target as it is. For an inflected source that would be wrong."""
        is_inflected = ignoring_spacing(self.written).casefold() != ignoring_spacing(self.source).casefold()
        return None if is_inflected else self.preferred()


class Match(Struct, frozen=True):
    percent: int
    source: str
    target: str


class Edition(NamedTuple):
    """Names one state of one glossary, for services that keep a copy."""

    owner: str
    version: str


class SegmentContext(Struct, frozen=True, omit_defaults=True):
    """Its texts are plain, with no tags. An empty one is false."""

    terms: tuple[TermInUse, ...] = ()
    matches: tuple[Match, ...] = ()
    """The best first."""
    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    """The neighbours' sources, in the order of the document."""
    note: str = ""
    instructions: str = ""
    max_chars: int | None = None
    max_bytes: int | None = None
    edition: Edition | None = None
    """Of the glossary that the terms come from."""

    def __bool__(self) -> bool:
        return self != NO_CONTEXT

    @property
    def said(self) -> Self:
        """Without what is only our own bookkeeping."""
        return msgspec.structs.replace(self, edition=None)

    @property
    def key(self) -> str:
        """Equal for contexts that say the same, whatever else has changed in the glossary. Empty for none."""
        return hashlib.sha256(msgspec.json.encode(self.said)).hexdigest()[:32] if self else ""

    def texts(self) -> Iterator[str]:
        for term in self.terms:
            yield from (term.source, *term.targets, *term.forbidden, term.note)
        for match in self.matches:
            yield from (match.source, match.target)
        yield from (*self.before, *self.after, self.note, self.instructions)


NO_CONTEXT = SegmentContext()


class Passage(NamedTuple):
    """A source with its context. Together they decide an engine's output."""

    source: str
    context: SegmentContext = NO_CONTEXT


class Ingredients(NamedTuple):
    """The parts of a context that an engine asks for, named as its settings are."""

    terms: bool = False
    matches: int = 0
    neighbours: int = 0
    notes: bool = False
    client_instructions: bool = False
    length_limit: bool = False

    @classmethod
    def for_all(cls, several: Iterable[Self]) -> Self:
        """Enough for each of them."""
        return cls(*map(max, zip(cls(), *several, strict=True)))

    def taken_from(self, context: SegmentContext) -> SegmentContext:
        terms = context.terms if self.terms else ()
        return SegmentContext(
            terms,
            context.matches[: self.matches],
            context.before[-self.neighbours :] if self.neighbours else (),
            context.after[: self.neighbours],
            context.note if self.notes else "",
            context.instructions if self.client_instructions else "",
            context.max_chars if self.length_limit else None,
            context.max_bytes if self.length_limit else None,
            context.edition if terms else None,
        )
