"""Word's formatting: what of it shows, and how a translation states its language and direction."""

from collections.abc import Iterable, Iterator
from copy import deepcopy
from functools import cache

import regex
from lxml import etree

from postedit.formats.documents.word.items import PLAIN, Look
from postedit.formats.xml import Element, attributes_of, local_name
from postedit.languages import base_language, right_to_left

_UNSEEN = frozenset({"", "lang", "noProof", "rPrChange", "rtl", "cs", "bCs", "iCs", "szCs", "ins", "del"})
_ON_SPACE = frozenset({"u", "strike", "dstrike", "highlight", "shd", "bdr", "rStyle"})
_OFF = frozenset(("val", word) for word in ("0", "false", "off"))
_NAMES = {"rFonts": "font", "sz": "size", "color": "colour", "vertAlign": "raised or lowered", "rStyle": "style"}
# Word refuses properties that are out of the schema's order. For each that is added, those that come before it.
_RUN_ORDER = [
    "rStyle", "rFonts", "b", "bCs", "i", "iCs", "caps", "smallCaps", "strike", "dstrike", "outline", "shadow",
    "emboss", "imprint", "noProof", "snapToGrid", "vanish", "webHidden", "color", "spacing", "w", "kern", "position",
    "sz", "szCs", "highlight", "u", "effect", "bdr", "shd", "fitText", "vertAlign", "rtl", "cs", "em", "lang",
]  # fmt: skip
_PARAGRAPH_ORDER = [
    "pStyle", "keepNext", "keepLines", "pageBreakBefore", "framePr", "widowControl", "numPr", "suppressLineNumbers",
    "pBdr", "shd", "tabs", "suppressAutoHyphens", "kinsoku", "wordWrap", "overflowPunct", "topLinePunct",
    "autoSpaceDE", "autoSpaceDN", "bidi",
]  # fmt: skip
_TABLE_ORDER = ["tblStyle", "tblpPr", "tblOverlap", "bidiVisual"]
_RIGHT_TO_LEFT = r"\p{Bidi_Class=R}\p{Bidi_Class=AL}"
_RIGHT_TO_LEFT_LETTER = regex.compile(f"[{_RIGHT_TO_LEFT}]")
_LEFT_TO_RIGHT_WORDS = regex.compile(rf"(\p{{Bidi_Class=L}}(?:[^{_RIGHT_TO_LEFT}]*[\p{{Bidi_Class=L}}0-9])?)")
# Word formats these, and the scripts that run from the right, by a second set of properties.
_COMPLEX_SCRIPT = regex.compile(r"[\u0900-\u0fff\u1780-\u17ff]")


class Looks:
    """A document has many runs and few looks, so each is worked out once."""

    def __init__(self) -> None:
        self._known: dict[tuple[object, ...], Look] = {}

    def of(self, properties: Element | None) -> Look:
        if properties is None:
            return PLAIN
        spelling = tuple([(inner.tag, *inner.items()) for inner in properties.iterdescendants()])
        if spelling not in self._known:
            shows = frozenset(filter(None, map(_shown, properties)))
            hidden = any(name == "vanish" and _OFF.isdisjoint(values) for name, *values in shows)
            accepted = deepcopy(properties)
            etree.strip_elements(accepted, "{*}rPrChange")
            self._known[spelling] = Look(shows, accepted, hidden)
        return self._known[spelling]


def _shown(setting: Element) -> tuple[object, ...]:
    """Empty for a property that does not show."""
    stated = ((key.rpartition("}")[2], value) for key, value in attributes_of(setting).items())
    name, values = local_name(setting), sorted(pair for pair in stated if pair[0] != "hint")
    if name in _UNSEEN or (name == "rFonts" and not values):
        return ()
    return name, *values, *(etree.tostring(inner) for inner in setting)


def shows_on_space(look: Look) -> bool:
    return any(shown[0] in _ON_SPACE for shown in look.shows)


def describe(look: Look, usual: Look) -> str:
    """What sets the look apart, for a translator."""
    names = sorted({str(shown[0]) for shown in look.shows - usual.shows})
    return ", ".join(_NAMES.get(name, name) for name in names) or "plain"


class Language:
    """Marks translated text, so that Word checks its spelling rightly and lays it out from the right side."""

    def __init__(self, w: str, tag: str) -> None:
        self._w, self._tag, self._from_right = w, tag, bool(tag) and right_to_left(tag)
        self._marked = cache(self._marked_anew)

    def runs(self, text: str, look: Look) -> Iterator[tuple[str, Element | None]]:
        """The text of each run, and its properties. In a run from the right, Latin words would change places."""
        if not self._tag:
            yield text, look.properties
            return
        for index, part in enumerate(_LEFT_TO_RIGHT_WORDS.split(text) if self._from_right else [text]):
            if part:
                from_right = self._from_right and index % 2 == 0
                complex_script = from_right or (not part.isascii() and _COMPLEX_SCRIPT.search(part) is not None)
                yield part, self._marked(look.properties, from_right=from_right, complex_script=complex_script)

    def turn_paragraph(self, paragraph: Element, source: str) -> None:
        """Give a paragraph the language's direction. One from the right may have that from its style."""
        if self._from_right:
            self._put(self._first(paragraph, "pPr"), "bidi", _PARAGRAPH_ORDER).attrib.clear()
        elif self._tag and (_RIGHT_TO_LEFT_LETTER.search(source) or paragraph.find("{*}pPr/{*}bidi") is not None):
            self._put(self._first(paragraph, "pPr"), "bidi", _PARAGRAPH_ORDER).set(f"{self._w}val", "0")

    def turn_tables(self, translated: Iterable[Element]) -> None:
        tables = {table for element in translated for table in element.iterancestors(f"{self._w}tbl")}
        for properties in (table.find(f"{self._w}tblPr") for table in tables if self._tag):
            if properties is not None and self._from_right:
                self._put(properties, "bidiVisual", _TABLE_ORDER).attrib.clear()
            elif properties is not None:
                etree.strip_elements(properties, f"{self._w}bidiVisual")

    def _marked_anew(self, source: Element | None, *, from_right: bool, complex_script: bool) -> Element:
        w = self._w
        properties = etree.Element(f"{w}rPr") if source is None else deepcopy(source)
        etree.strip_elements(properties, f"{w}rtl", f"{w}cs")
        if complex_script:
            self._put(properties, "rtl" if from_right else "cs", _RUN_ORDER)
            for name in ("b", "i", "sz"):
                if (usual := properties.find(w + name)) is not None:
                    twin = self._put(properties, f"{name}Cs", _RUN_ORDER)
                    twin.attrib.clear()
                    twin.attrib.update(usual.items())
        east_asian = base_language(self._tag) in ("zh", "ja", "ko", "yue")
        slot = "bidi" if complex_script or self._from_right else "eastAsia" if east_asian else "val"
        self._put(properties, "lang", _RUN_ORDER).set(w + slot, self._tag)
        return properties

    def _first(self, parent: Element, name: str) -> Element:
        return self._put(parent, name, [name])

    def _put(self, parent: Element, name: str, order: list[str]) -> Element:
        """The child of this name, which is added in its place if need be."""
        if (child := parent.find(self._w + name)) is None:
            earlier = order[: order.index(name)]
            before = [at for at, other in enumerate(parent, 1) if other.tag in {self._w + name for name in earlier}]
            parent.insert(max(before, default=0), child := parent.makeelement(self._w + name))
        return child
