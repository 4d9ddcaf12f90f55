"""Cuts a paragraph into segments. Only a new upload is cut here: later readings follow its stored segments."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate

import regex
import sentencex

from postedit.formats.documents.coding import Coded, Span
from postedit.formats.documents.paragraphs import Reads
from postedit.inline_code import find_code
from postedit.tags import Kind
from postedit.words import has_letters, has_words

_READING = {Reads.NOTHING: "", Reads.WORD: "Word", Reads.SPACE: " ", Reads.BOUNDARY: " ", Reads.WRAP: " "}
_DEPTH = {Kind.OPEN: 1, Kind.CLOSE: -1, Kind.ALONE: 0}
_GOES_ON = regex.compile(r"[\p{Ll},;:»]|(?<=[」』])\p{Hiragana}|(?<=[!-~])")


def sentence_spans(coded: Coded, language: str, *, whole: bool) -> list[Span]:
    """Every stretch that has words, without the marks around it. A pair of marks is never cut in two."""
    cutter = _Cutter(coded)
    cuts = [] if whole else sorted(cutter.cuts(language))
    return list(cutter.spans(0, len(coded.text), cuts))


class _Cutter:
    def __init__(self, coded: Coded) -> None:
        self._coded, self._places = coded, list(coded.marks)
        self._depths = [0, *accumulate(_DEPTH[mark.kind] for mark in coded.marks.values())]

    def cuts(self, language: str) -> Iterator[int]:
        yield from (place for place, mark in self._coded.marks.items() if mark.reads is Reads.BOUNDARY)
        reading, places = self._reading()
        for end, start in _gaps(reading, language):
            yield min(range(places[end - 1] + 1, places[start] + 1), key=self._depth, default=places[start])

    def spans(self, start: int, end: int, cuts: list[int]) -> Iterator[Span]:
        start, end = self._trimmed(start, end)
        depth = self._depth(start)
        inside = [cut for cut in cuts[bisect_right(cuts, start) : bisect_left(cuts, end)] if self._depth(cut) == depth]
        if inside:
            for first, last in zip([start, *inside], [*inside, end], strict=True):
                yield from self.spans(first, last, cuts)
        elif has_words(self._coded.text[start:end]):
            yield Span(start, end)

    def _depth(self, place: int) -> int:
        return self._depths[bisect_left(self._places, place)]

    def _reading(self) -> tuple[str, list[int]]:
        """The text as a reader meets it, and the place in the paragraph of each of its characters."""
        text, parts, places, done = self._coded.text, list[str](), list[int](), 0
        for place, mark in self._coded.marks.items():
            parts += [text[done:place], _READING[mark.reads]]
            places += [*range(done, place), *[place] * len(parts[-1])]
            done = place + 1
        return "".join(parts) + text[done:], [*places, *range(done, len(text))]

    def _trimmed(self, start: int, end: int) -> Span:
        ends = self._coded.ends
        while start < end:
            if self._is_blank(start):
                start += 1
            elif self._is_blank(end - 1):
                end -= 1
            elif ends.get(start) == end - 1:
                start, end = start + 1, end - 1
            elif start in ends and all(map(self._is_blank, range(start + 1, ends[start]))):
                start = ends[start] + 1
            else:
                break
        return Span(start, end)

    def _is_blank(self, place: int) -> bool:
        if mark := self._coded.marks.get(place):
            return mark.kind is Kind.ALONE and mark.reads is not Reads.WORD
        return self._coded.text[place].isspace()


def _gaps(text: str, language: str) -> Iterator[tuple[int, int]]:
    """Where each sentence ends and the next starts. In doubt there is no cut: a long segment does less harm."""
    boundaries = sentencex.get_sentence_boundaries(language, text)[1:]
    code = {place for piece in find_code(text) for place in range(piece.start, piece.end - 1)} if boundaries else ()
    done = 0
    for boundary in boundaries:
        start = boundary["start_index"] + len(boundary["text"]) - len(boundary["text"].lstrip())
        sentence = text[done:start].rstrip()
        end = done + len(sentence)
        if start < len(text) and end - 1 not in code and has_letters(sentence) and not _GOES_ON.match(text, start):
            yield end, start
            done = start
