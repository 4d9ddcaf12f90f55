"""Finds a segment from text in which a CAT tool has masked the placeholders or written the tags its own way."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from postedit.inline_code import find_code
from postedit.tags import TAG, without_tags
from postedit.words import ignoring_spaces_and_tags

# Weblate masks %s, {name} and markup before it asks. The number is the placeholder's place in the source.
_MASK = re.compile(r"\[X(\d{1,6})X\]")
_PLACEHOLDER = re.compile(r"[%{}<>$&@:#\[\]`*_\\|~^]")
# Phrase writes {1}, {1>…<1} and, for formatting, {b>…<b}.
_MARKUP = re.compile(rf"{_MASK.pattern}|\{{[\dbiuj_^]{{1,4}}[>}}]|<[\dbiu_^]{{1,4}}\}}|</?[\w:]+[^<>]*+>")


class Mark(NamedTuple):
    """What a tool wrote in the place of a tag or a piece of code."""

    theirs: str
    ours: str
    """Empty if the segment has nothing there."""


class Found(NamedTuple):
    segment: int
    marks: Sequence[Mark] = ()
    """In the order of the source."""

    def pieces(self, proposal: str) -> list[str]:
        """The proposal as text and, at the odd places, the tags and code that have marks. Other tags are dropped."""
        marked = sorted({mark.ours for mark in self.marks} - {""}, key=len, reverse=True)
        pieces = re.split(f"({'|'.join(map(re.escape, marked))})", proposal) if marked else [proposal]
        pieces[::2] = map(without_tags, pieces[::2])
        return pieces

    def as_sent(self, proposal: str) -> str:
        """With the tool's own marks. Weblate also reuses the answer for sources that differ only in placeholders."""
        unused, pieces = defaultdict[str, list[str]](list), self.pieces(proposal)
        for theirs, ours in reversed(self.marks):
            unused[ours].append(theirs)
        pieces[1::2] = [same.pop() if len(same := unused[ours]) > 1 else same[0] for ours in pieces[1::2]]
        return "".join(pieces)


class SourceIndex:
    """Of segments with one source, the first is found, and so its repetitions get the same proposal."""

    def __init__(self, segments: Iterable[tuple[int, str]], markup: re.Pattern[str] = _MARKUP) -> None:
        """`markup` finds what the tool writes for a tag."""
        self._markup = markup
        self._exact: dict[str, int] = {}
        for segment, source in segments:
            self._exact.setdefault(source, segment)
        self._by_wording: dict[bool, dict[str, list[str]]] = {}

    def find(self, text: str) -> Found | None:
        if text in self._exact:
            return Found(self._exact[text])
        if masked := len(parts := _MASK.split(text)) > 1:
            longest = max(parts[::2], key=len)
            for source, segment in self._exact.items():
                if longest in source and (marks := _unmask(parts, source)):
                    return Found(segment, marks)
        # A tool may have made tags of the HTML and placeholders too. Weblate's masks for those alone were tried above.
        for code_too in (False, True) if self._markup.search(text) else (False,):
            wording, theirs = self._split(text, code_too)
            fitting = {
                self._exact[source]: fit
                for source in self._sources_by_wording(code_too).get(wording, ())
                if (not masked or TAG.search(source)) and (fit := self._pair(theirs, self._split(source, code_too)[1]))
            }
            if fitting:
                segment, (marks, _) = min(fitting.items(), key=lambda item: item[1][1])
                return Found(segment, marks)
        return None

    def _sources_by_wording(self, code_too: bool) -> dict[str, list[str]]:
        if code_too not in self._by_wording:
            sources = self._by_wording[code_too] = {}
            for source in self._exact:
                sources.setdefault(self._split(source, code_too)[0], []).append(source)
        return self._by_wording[code_too]

    def _split(self, text: str, code_too: bool) -> tuple[str, dict[int, list[str]]]:
        """The text without spaces, tags and marks, and those tags and marks by their place in it."""
        spans = [found.span() for pattern in (TAG, self._markup) for found in pattern.finditer(text)]
        spans += [(code.start, code.end) for code in find_code(text)] if code_too else []
        wording, done, pieces = "", 0, dict[int, list[str]]()
        for start, end in sorted(spans):
            if start >= done:
                wording += ignoring_spaces_and_tags(text[done:start])
                pieces.setdefault(len(wording), []).append(text[start:end])
                done = end
        return wording + ignoring_spaces_and_tags(text[done:]), pieces

    def _pair(self, theirs: dict[int, list[str]], ours: dict[int, list[str]]) -> tuple[list[Mark], int] | None:
        """The marks and how many pieces have no partner, or None if the texts differ in more than their tags."""
        marks, strays = list[Mark](), 0
        for place in sorted(theirs.keys() | ours.keys()):
            sent, own = theirs.get(place, []), ours.get(place, [])
            sent, own = [piece for piece in sent if piece not in own], [piece for piece in own if piece not in sent]
            if not all(map(self._markup.fullmatch, sent)):
                return None
            if len(sent) == len(own):
                marks += map(Mark, sent, own)
            elif all(map(TAG.fullmatch, own)):
                marks += [Mark(piece, "") for piece in sent]
                strays += len(sent) + len(own)
            else:
                return None
        return marks, strays


def _unmask(parts: list[str], source: str) -> list[Mark] | None:
    """`parts` alternates between text and masks' numbers. None if they do not spell out the source."""
    starts = [int(number) for number in parts[1::2]]
    if source[: starts[0]] != parts[0]:
        return None
    marks = []
    for start, end, following in zip(starts, [*starts[1:], len(source)], parts[2::2], strict=True):
        stretch = source[start:end]
        placeholder = stretch.removesuffix(following)
        # Plain words are never masked, so “Delete [X7X]” is not “Delete all %d files”.
        plain = not _PLACEHOLDER.match(placeholder) or (" " in placeholder and not _PLACEHOLDER.match(placeholder[-1]))
        if plain or not stretch.endswith(following):
            return None
        marks.append(Mark(f"[X{start}X]", placeholder))
    return marks
