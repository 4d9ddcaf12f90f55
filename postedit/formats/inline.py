"""Inline markup of XLIFF and TMX to coded text, and back."""

import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from functools import cache
from itertools import repeat
from operator import attrgetter
from typing import cast

from lxml import etree
from msgspec import Struct

from postedit.formats.characters import writable
from postedit.formats.xml import Element, attributes_of, local_name, text_of
from postedit.tags import MAX_TAGS, TAG, Kind, Tag, without_tags

MAX_DEPTH = 100

# Codes hold the original format's markup. Any other element wraps text that is to be translated.
_CODES = {
    **dict.fromkeys(("bpt", "bx", "sc", "sm"), Kind.OPEN),
    **dict.fromkeys(("ept", "ex", "ec", "em"), Kind.CLOSE),
    **dict.fromkeys(("x", "ph", "it", "cp", "ut"), Kind.ALONE),
}
_HALVES = ("sc", "ec", "sm", "em")
_WRAPPERS = ("g", "pc", "mrk", "hi")
_REMARKS = ("x-sdl-comment", "x-sdl-feedback-comment", "x-mq-comment")
_SHAPES = ("<{}>", "</{}>", "<{}/>")
_HINTS = frozenset(("equiv-text", "disp", "equiv", "ctype", "type", "mtype"))
_IDENTITY = attrgetter("kind", "name", "id", "content")
_OPEN, _CLOSE, _ALONE = Kind  # looking up an enum's member is slow
TAG_OR_TEXT = re.compile(f"({TAG.pattern})")

NO_TEXT_TAGS = re.compile(f"(?P<alone>{TAG.pattern})")
"""Finds tags that are written as text. In any file, a character of our tags' range is set aside as one."""
_SPELT_OUT = re.compile(
    rf"<(?P<open>[A-Za-z]\w*+)[^<>]*+(?<!/)>|</(?P<close>\w+)>|<[A-Za-z][^<>]*+>|{NO_TEXT_TAGS.pattern}"
)


class TooMuchMarkup(Exception):
    pass


class _Code(Struct):
    """One tag as the file has it: an element, either end of a wrapping element, or a piece of text."""

    markup: Element | str
    kind: Kind
    name: str
    id: str = ""
    content: str = ""
    meaning: str = ""
    """What a translator is shown."""
    wraps: bool = False
    opener: "_Code | None" = None
    number: int = 0
    char: str = ""

    @property
    def is_required(self) -> bool:
        """Marked so, or the one end of a pair whose other end is in another segment."""
        if isinstance(self.markup, str) or self.kind is Kind.CLOSE:
            return False
        return self.markup.get("canDelete") == "no" or (self.kind is Kind.ALONE and self.name in _HALVES)

    def likenesses(self) -> Iterator[tuple[str, str | None, str | None]]:
        """Best first. memoQ numbers a target's tags afresh, so equal content counts for more than an equal id."""
        yield self.name, self.id, self.content
        if self.content:
            yield self.name, None, self.content
        yield self.name, self.id, None


class Inline:
    """The tags of one segment. The source numbers them; a target's are matched to those, and the rest come after."""

    def __init__(
        self, source: Element, text_tags: re.Pattern[str] = NO_TEXT_TAGS, originals: Mapping[str, str] | None = None
    ) -> None:
        """`originals` gives the markup that the file keeps elsewhere, by reference."""
        self._text_tags, self._originals = text_tags, originals or {}
        self._codes: dict[str, _Code] = {}
        self._source_codes: Sequence[_Code] = ()
        self._count = 0
        self.has_nested_markup = False
        """Whether a tag holds elements of its own."""
        self.source = self._coded(source, is_source=True)
        if self._codes:
            self._source_codes = list(self._codes.values())

    def target(self, element: Element | None) -> str:
        return "" if element is None else self._coded(element, is_source=False)

    def meanings(self) -> dict[str, str]:
        """What each tag seen so far stands for."""
        return {char: code.meaning or _meaning(code) for char, code in self._codes.items()} if self._codes else {}

    def fill(self, element: Element, text: str) -> None:
        """Replace the element's content. Whatever was done to the tags, all text is kept and the markup is valid."""
        element.text = None
        del element[:]
        parents = [element]
        last: Element | None = None
        for piece in self._mended(self._with_required(writable(text)) if text else ""):
            if isinstance(piece, str):
                if last is None:
                    parents[-1].text = piece or None
                else:
                    last.tail = piece or None
            elif piece.wraps and piece.kind is Kind.CLOSE:
                last = parents.pop()
            elif not isinstance(piece.markup, str):
                if piece.wraps:
                    parents.append(
                        etree.SubElement(parents[-1], piece.markup.tag, cast(dict[str, str], piece.markup.attrib))
                    )
                    last = None
                else:
                    parents[-1].append(last := deepcopy(piece.markup))
                    last.tail = None

    def _with_required(self, text: str) -> str:
        """Put back the tags that XLIFF 2 forbids a target to lose."""
        lost = [code for code in self._source_codes if code.is_required and code.char not in text]
        starts = "".join(code.char for code in lost if code.name in ("sc", "sm") and code.kind is Kind.ALONE)
        rest = (code for code in lost if code.char not in starts)
        return starts + text + "".join(self._with_end(code) for code in rest)

    @staticmethod
    def _with_end(code: _Code) -> str:
        return code.char + Tag(code.number, Kind.CLOSE).char if code.kind is Kind.OPEN else code.char

    def _mended(self, text: str) -> Iterator[str | _Code]:
        """Whole runs of text, and the elements between them."""
        run: list[str] = []
        for piece in self._balanced(text):
            markup = piece if isinstance(piece, str) else piece.markup
            if isinstance(markup, str):
                run.append(markup)
            else:
                yield from ("".join(run), piece)
                run.clear()
        yield "".join(run)

    def _balanced(self, text: str) -> Iterator[str | _Code]:
        """Drops unknown and repeated tags and ends with no start, and closes what is left open."""
        unused, wrapping = dict(self._codes), list[_Code]()
        awaited: dict[int, _Code] = {}
        for place, piece in enumerate(TAG_OR_TEXT.split(text)):
            if place % 2 == 0:
                yield piece
            elif (tag := Tag.of(piece)).kind is Kind.CLOSE:
                if (end := awaited.pop(tag.number, None)) is not None:
                    while end.wraps and (inner := wrapping.pop()).number != tag.number:
                        yield awaited.pop(inner.number)
                    yield end
            elif (code := unused.pop(piece, None)) is not None and not (code.wraps and len(wrapping) == MAX_DEPTH):
                if tag.kind is Kind.OPEN:
                    awaited[tag.number] = self._codes[Tag(tag.number, Kind.CLOSE).char]
                    if code.wraps:
                        wrapping.append(code)
                yield code
        yield from reversed(awaited.values())

    def _coded(self, element: Element, *, is_source: bool) -> str:
        if not len(element) and not ((text := element.text or "") and self._has_text_tags(text)):
            return text
        pieces: list[str | _Code] = []
        self._add_pieces(pieces, element, is_source, 0)
        codes = [piece for piece in pieces if isinstance(piece, _Code)]
        _pair(codes)
        self._number(codes)
        return "".join([piece if isinstance(piece, str) else piece.char for piece in pieces])

    def _has_text_tags(self, text: str) -> bool:
        return not (self._text_tags is NO_TEXT_TAGS and text.isascii()) and self._text_tags.search(text) is not None

    def _number(self, codes: list[_Code]) -> None:
        for code, number in zip(codes, self._numbers_in_source(codes), strict=False):
            code.number = code.opener.number if code.opener else number
            if not code.number:
                code.number = self._count = self._count + 1
                if self._count > MAX_TAGS:
                    raise TooMuchMarkup(f"has more than {MAX_TAGS:,} inline tags")
            # The target's own form of a tag is the one to write back: it may hold a translated link.
            code.char = _char(code.number, code.kind)
            self._codes[code.char] = code

    def _numbers_in_source(self, codes: list[_Code]) -> Iterable[int]:
        """For each of a target's codes the number of its like in the source, or 0."""
        known = self._source_codes
        if not known:
            return repeat(0)
        if list(map(_IDENTITY, codes)) == list(map(_IDENTITY, known)):
            return [code.number for code in known]
        alike = defaultdict[object, deque[_Code]](deque)
        for code in known:
            for likeness in code.likenesses():
                alike[code.kind, likeness].append(code)
        taken = set[int]()

        def number_of(code: _Code) -> int:
            for likeness in code.likenesses():
                queue = alike.get((code.kind, likeness))
                while queue:
                    if (number := queue.popleft().number) not in taken:
                        taken.add(number)
                        return number
            return 0

        return [0 if code.opener else number_of(code) for code in codes]

    def _add_pieces(self, pieces: list[str | _Code], element: Element, is_source: bool, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise TooMuchMarkup(f"has inline tags nested more than {MAX_DEPTH} deep")
        if text := element.text:
            self._add_text(pieces, text)
        for child in element:
            said = attributes_of(child) if (name := local_name(child)) else {}
            role = said.get("mtype", "")
            if not name or role.endswith(("-deleted", "-location")) or said.get("{MQXliff}tctype") == "del":
                pass
            elif role and (role.endswith(("-added", "-tc")) or (is_source and role in _REMARKS)):
                self._add_pieces(pieces, child, is_source, depth + 1)
            elif name not in _CODES and _wraps_text(child, name, said):
                start, end = self._wrapping_codes(child, name, said)
                pieces.append(start)
                self._add_pieces(pieces, child, is_source, depth + 1)
                pieces.append(end)
            else:
                pieces.append(self._whole_code(child, name, said))
            if text := child.tail:
                self._add_text(pieces, text)

    def _wrapping_codes(self, element: Element, name: str, said: Mapping[str, str]) -> tuple[_Code, _Code]:
        label, opening, closing = said.get("id") or said.get("mid") or said.get("mtype", ""), "", ""
        if originals := self._originals:
            opening = originals.get(f"data {said.get('dataRefStart')}") or originals.get(f"bpt {said.get('id')}", "")
            closing = originals.get(f"data {said.get('dataRefEnd')}") or originals.get(f"ept {label}", "")
        start = _Code(element, _OPEN, name, label, opening, opening or _hint(said, _OPEN) or f"<{name}>", True)
        meaning = closing or _hint(said, _CLOSE) or f"</{name}>"
        return start, _Code(element, _CLOSE, name, label, closing, meaning, True, start)

    def _whole_code(self, element: Element, name: str, said: Mapping[str, str]) -> _Code:
        label = said.get("startRef") or said.get("rid") or said.get("i") or said.get("id") or said.get("x", "")
        if len(element):
            self.has_nested_markup, content = True, text_of(element)
        else:
            content = element.text or ""
        content = content or self._originals.get(f"data {said.get('dataRef')}", "")
        if content in ("", "{}"):  # memoQ's formatting has only a type
            content = self._originals.get(f"ph {label}") or _hint(said, _OPEN)
        return _Code(element, _CODES.get(name, _ALONE), name, label, content, content)

    def _add_text(self, pieces: list[str | _Code], text: str) -> None:
        end = 0
        if self._has_text_tags(text):
            for found in self._text_tags.finditer(text):
                kind = found.lastgroup or "alone"
                code = _Code(found[0], Kind[kind.upper()], "", found[kind] or "", found[0], found[0])
                pieces += (text[end : found.start()], code)
                end = found.end()
        pieces.append(text[end:])


def coded_log_texts(source: str, *targets: str) -> list[str]:
    """For a tool's log, which spells tags out in its texts."""

    def holding(text: str) -> Element:
        element = etree.Element("text")
        element.text = writable(text)
        return element

    try:
        inline = Inline(holding(source), _SPELT_OUT)
        return [inline.source, *(inline.target(holding(target)) for target in targets)]
    except TooMuchMarkup:
        return [without_tags(text) for text in (source, *targets)]


def _hint(said: Mapping[str, str], kind: Kind) -> str:
    """What an element's attributes say that it stands for."""
    if _HINTS.isdisjoint(said):
        return ""
    if shown := said.get("equiv-text") or said.get("disp") or said.get("equiv"):
        return shown
    role = said.get("ctype") or said.get("type") or said.get("mtype")
    return _SHAPES[kind].format(role) if role else ""


def _wraps_text(element: Element, name: str, said: Mapping[str, str]) -> bool:
    if said.get("mtype") == "protected" or said.get("translate") == "no":
        return False
    return name in _WRAPPERS or bool(element.text) or len(element) > 0


def _meaning(code: _Code) -> str:
    """For a code that says nothing itself: an end may go by its start."""
    start = code.opener.markup if code.opener else None
    hint = "" if start is None or isinstance(start, str) else _hint(attributes_of(start), code.kind)
    return hint or _SHAPES[code.kind].format(code.name)


@cache
def _char(number: int, kind: Kind) -> str:
    return Tag(number, kind).char


def _pair(codes: list[_Code]) -> None:
    """Join each end to its start. A start or end whose partner is in another segment stands alone."""
    if not (halves := [code for code in codes if not code.wraps and code.kind is not _ALONE]):
        return
    waiting = defaultdict[str, list[_Code]](list)
    unclosed: dict[int, _Code] = {}
    for code in halves:
        if code.kind is Kind.OPEN:
            unclosed[id(code)] = code
            waiting[code.id].append(code)
        elif code.kind is Kind.CLOSE:
            starts = waiting[code.id]
            while starts and id(starts[-1]) not in unclosed:
                starts.pop()
            if starts:
                code.opener = unclosed.pop(id(starts.pop()))
            elif unclosed and not code.id:
                code.opener = unclosed.popitem()[1]
            else:
                code.kind = Kind.ALONE
    for code in unclosed.values():
        code.kind = Kind.ALONE
