"""A paragraph as one string: its stretches become segments, and their translations become pieces again."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from postedit.formats.characters import ODD, writable
from postedit.formats.documents.paragraphs import Mark, Piece, Reads, Translated
from postedit.formats.inline import MAX_DEPTH, TAG_OR_TEXT, TooMuchMarkup
from postedit.tags import MAX_TAGS, TAG, Kind, Tag, without_tags

_UNNUMBERED = {kind: Tag(1, kind).char for kind in Kind}
_NO_SPACE_AFTER = tuple("。！？」』）")


class Span(NamedTuple):
    start: int
    end: int


class _Character(Mark):
    """One that a segment cannot hold. It is the client's own, so it travels as a tag."""


def unnumbered(source: str) -> str:
    """A segment's source as it stands in `Coded.text`."""
    return TAG.sub(lambda tag: _UNNUMBERED[Tag.of(tag[0]).kind], source)


class Coded:
    def __init__(self, pieces: Sequence[Piece]) -> None:
        self.marks: dict[int, Mark] = {}
        """By place in `text`, where each is one character."""
        self.ends: dict[int, int] = {}
        """The place of each pair's end, by that of its start."""
        parts, opened, place = list[str](), list[int](), 0
        for piece in _with_odd_characters_apart(pieces):
            if isinstance(piece, str):
                parts.append(piece)
            else:
                self.marks[place] = piece
                parts.append(" " if piece.reads is Reads.WRAP else _UNNUMBERED[piece.kind])
                if piece.kind is Kind.OPEN:
                    opened.append(place)
                elif piece.kind is Kind.CLOSE:
                    self.ends[opened.pop()] = place
                if len(opened) > MAX_DEPTH:
                    raise TooMuchMarkup(f"has inline tags nested more than {MAX_DEPTH} deep")
            place += len(parts[-1])
        self.text = "".join(parts)

    def source(self, span: Span) -> tuple[str, dict[str, int]]:
        """The stretch as a segment's text, and the place of each of its tags."""
        places: dict[str, int] = {}
        opened, count = list[int](), 0
        first, *texts = TAG.split(self.text[span.start : span.end])
        parts, place = [first], span.start + len(first)
        for text in texts:
            kind = self.marks[place].kind
            number = opened.pop() if kind is Kind.CLOSE and opened else (count := count + 1)
            if number > MAX_TAGS:
                raise TooMuchMarkup(f"has more than {MAX_TAGS:,} inline tags")
            if kind is Kind.OPEN:
                opened.append(number)
            parts += [char := Tag(number, kind).char, text]
            places[char] = place
            place += 1 + len(text)
        return "".join(parts), places

    def merged(self, spans: Sequence[Span], translations: Sequence[str | None]) -> list[Piece]:
        """The paragraph with these translations. A stretch that has none stays as it is."""
        pieces, done, before = list[Piece](), 0, ""
        for place, (span, translation) in enumerate(zip(spans, translations, strict=True)):
            wording = without_tags(self.text[span.start : span.end] if translation is None else translation)
            between = self._pieces(done, span.start)
            if place and (translation is not None or translations[place - 1] is not None):
                between = _spaced(before, between, wording)
            pieces += between
            pieces += self._pieces(*span) if translation is None else self._mended(span, translation)
            done, before = span.end, wording or before
        pieces += self._pieces(done, len(self.text))
        return [piece.markup if isinstance(piece, _Character) else piece for piece in pieces if piece]

    def _pieces(self, start: int, end: int) -> list[Piece]:
        pieces: list[Piece] = []
        for place in filter(self.marks.__contains__, range(start, end)):
            pieces += [self.text[start:place], self.marks[place]]
            start = place + 1
        return [piece for piece in (*pieces, self.text[start:end]) if piece]

    def _mended(self, span: Span, translation: str) -> list[Piece]:
        """All of the text, with marks that nest. Unknown and repeated tags are left out, and open pairs closed."""
        unused, opened, result = self.source(span)[1], list[int](), list[str | int]()
        starts = {Tag(Tag.of(char).number, Kind.CLOSE).char: at for char, at in unused.items() if at in self.ends}

        def close(start: int) -> None:
            while start in opened:
                result.append(self.ends[opened.pop()])

        for index, part in enumerate(TAG_OR_TEXT.split(translation)):
            if index % 2 == 0:
                result.append(Translated(writable(part)))
            elif part in starts:
                close(starts[part])
            elif (place := unused.pop(part, None)) is not None:
                if place in self.ends:
                    for outer in [outer for outer in opened if not self._may_hold(outer, place)]:
                        close(outer)
                    opened.append(place)
                result.append(place)
        result += [self.ends[start] for start in reversed(opened)]
        for char, place in unused.items():
            if self.marks[place].essential and char not in starts:
                result += [place, self.ends[place]] if place in self.ends else [place]
        in_order = iter(sorted(part for part in result if isinstance(part, int) and self.marks[part].ordered))
        return [
            part if isinstance(part, str) else self.marks[next(in_order) if self.marks[part].ordered else part]
            for part in result
        ]

    def _may_hold(self, outer: int, inner: int) -> bool:
        """A link or a content control may be inside another only where the source has it so."""
        return outer < inner < self.ends[outer] or not (self.marks[outer].essential and self.marks[inner].essential)


def _with_odd_characters_apart(pieces: Sequence[Piece]) -> Iterator[Piece]:
    for piece in pieces:
        if isinstance(piece, str) and not piece.isprintable() and (odd := ODD.findall(piece)):
            *texts, last = ODD.split(piece)
            for text, char in zip(texts, odd, strict=True):
                yield from (text, _Character(f"U+{ord(char):04X}", char))
            yield last
        else:
            yield piece


def _spaced(before: str, between: list[Piece], after: str) -> list[Piece]:
    """What stands between two sentences. Chinese and Japanese leave no space there, and other languages need one."""
    if before.endswith(_NO_SPACE_AFTER):
        return [piece for piece in between if piece != " "]
    apart = any(isinstance(piece, str) or piece.reads is not Reads.NOTHING for piece in between)
    if apart or not before[-1:].strip() or not after[:1].strip():
        return between
    opening = next((at for at, mark in enumerate(between) if isinstance(mark, Mark) and mark.kind is Kind.OPEN), None)
    return [*between, " "] if opening is None else [*between[:opening], " ", *between[opening:]]
