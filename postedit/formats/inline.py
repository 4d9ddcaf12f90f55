"""Inline markup of XLIFF and TMX to coded text, and back."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import cast

from lxml import etree

from postedit.formats.characters import writable
from postedit.formats.xml import Element, local_name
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
TAG_OR_TEXT = re.compile(f"({TAG.pattern})")

NO_TEXT_TAGS = re.compile(f"(?P<alone>{TAG.pattern})")
"""Finds tags that are written as text. In any file, a character of our tags' range is set aside as one."""
_SPELT_OUT = re.compile(
    rf"<(?P<open>[A-Za-z]\w*+)[^<>]*+(?<!/)>|</(?P<close>\w+)>|<[A-Za-z][^<>]*+>|{NO_TEXT_TAGS.pattern}"
)


class TooMuchMarkup(Exception):
    pass


@dataclass(slots=True)
class _Code:
    """One tag as the file has it: an element, either end of a wrapping element, or a piece of text."""

    markup: Element | str
    kind: Kind
    name: str
    id: str = ""
    content: str = ""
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
        self._source_codes: list[_Code] = []
        self._count = 0
        self.source = self._coded(source, is_source=True)
        self._source_codes = list(self._codes.values())

    def target(self, element: Element | None) -> str:
        return "" if element is None else self._coded(element, is_source=False)

    def meanings(self) -> dict[str, str]:
        """What each tag seen so far stands for."""
        return {char: self._meaning(code) for char, code in self._codes.items()}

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
        if not len(element) and not self._has_text_tags(text := element.text or ""):
            return text
        pieces = list(self._pieces(element, is_source, 0))
        codes = [piece for piece in pieces if not isinstance(piece, str)]
        _pair(codes)
        self._number(codes)
        return "".join(piece if isinstance(piece, str) else piece.char for piece in pieces)

    def _has_text_tags(self, text: str) -> bool:
        return not (self._text_tags is NO_TEXT_TAGS and text.isascii()) and self._text_tags.search(text) is not None

    def _number(self, codes: list[_Code]) -> None:
        alike = defaultdict[object, deque[_Code]](deque)
        for known in self._source_codes:
            for likeness in known.likenesses():
                alike[known.kind, likeness].append(known)
        taken = set[int]()

        def number_in_source(code: _Code) -> int:
            for likeness in code.likenesses():
                queue = alike.get((code.kind, likeness))
                while queue:
                    if (number := queue.popleft().number) not in taken:
                        taken.add(number)
                        return number
            return 0

        for code in codes:
            code.number = code.opener.number if code.opener else number_in_source(code) if alike else 0
            if not code.number:
                code.number = self._count = self._count + 1
            if self._count > MAX_TAGS:
                raise TooMuchMarkup(f"has more than {MAX_TAGS:,} inline tags")
            # The target's own form of a tag is the one to write back: it may hold a translated link.
            code.char = Tag(code.number, code.kind).char
            self._codes[code.char] = code

    def _pieces(self, element: Element, is_source: bool, depth: int) -> Iterator[str | _Code]:
        if depth > MAX_DEPTH:
            raise TooMuchMarkup(f"has inline tags nested more than {MAX_DEPTH} deep")
        yield from self._text_pieces(element.text)
        for child in element:
            name, role = local_name(child), child.get("mtype") or ""
            if not name or role.endswith(("-deleted", "-location")) or child.get("{MQXliff}tctype") == "del":
                pass
            elif role.endswith(("-added", "-tc")) or (is_source and role in _REMARKS):
                yield from self._pieces(child, is_source, depth + 1)
            elif _wraps_text(child, name):
                content = self._original(child, "dataRefStart") or self._originals.get(f"bpt {child.get('id')}", "")
                start = _Code(child, Kind.OPEN, name, child.get("id") or child.get("mid") or role, content, True)
                yield start
                yield from self._pieces(child, is_source, depth + 1)
                content = self._original(child, "dataRefEnd") or self._originals.get(f"ept {start.id}", "")
                yield _Code(child, Kind.CLOSE, name, start.id, content, True, start)
            else:
                label = next(filter(None, map(child.get, ("startRef", "rid", "i", "id", "x"))), "")
                content = "".join(map(str, child.itertext())) or self._original(child, "dataRef")
                if content in ("", "{}"):  # memoQ's formatting has only a type
                    content = self._originals.get(f"ph {label}") or _hint(child, Kind.OPEN)
                yield _Code(child, _CODES.get(name, Kind.ALONE), name, label, content)
            yield from self._text_pieces(child.tail)

    def _text_pieces(self, text: str | None) -> Iterator[str | _Code]:
        if text:
            end = 0
            for found in self._text_tags.finditer(text) if self._has_text_tags(text) else ():
                kind = found.lastgroup or "alone"
                yield text[end : found.start()]
                yield _Code(found[0], Kind[kind.upper()], "", found[kind] or "", found[0])
                end = found.end()
            yield text[end:]

    def _original(self, element: Element, attribute: str) -> str:
        return self._originals.get(f"data {element.get(attribute)}", "")

    @staticmethod
    def _meaning(code: _Code) -> str:
        if isinstance(code.markup, str) or code.content:
            return code.content
        start = code.opener.markup if code.opener else code.markup
        return (not isinstance(start, str) and _hint(start, code.kind)) or _SHAPES[code.kind].format(code.name)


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


def _hint(element: Element, kind: Kind) -> str:
    """What the element's attributes say that it stands for."""
    if shown := element.get("equiv-text") or element.get("disp") or element.get("equiv"):
        return shown
    role = element.get("ctype") or element.get("type") or element.get("mtype")
    return _SHAPES[kind].format(role) if role else ""


def _wraps_text(element: Element, name: str) -> bool:
    if name in _CODES or element.get("mtype") == "protected" or element.get("translate") == "no":
        return False
    return name in _WRAPPERS or bool(element.text) or len(element) > 0


def _pair(codes: list[_Code]) -> None:
    """Join each end to its start. A start or end whose partner is in another segment stands alone."""
    waiting = defaultdict[str, list[_Code]](list)
    unclosed: dict[int, _Code] = {}
    for code in codes:
        if code.wraps:
            continue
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
