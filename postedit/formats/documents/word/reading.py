"""A Word paragraph as text with few marks: runs that look alike are merged, and the usual look needs no mark."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from postedit.formats.documents.paragraphs import Mark, Piece, Reads, pair
from postedit.formats.documents.word.items import PLAIN, Item, Look, Sealed, Text, Thing, Wrapper
from postedit.formats.documents.word.properties import Looks, describe, shows_on_space
from postedit.formats.inline import MAX_DEPTH, TooMuchMarkup
from postedit.formats.xml import Element, local_name
from postedit.words import has_letters

_WRAPPERS = {"hyperlink": "link", "smartTag": "smart tag", "customXml": "XML", "dir": "direction", "bdo": "direction"}
# Word makes these again as it needs them.
_SCRATCH = frozenset({"", "proofErr", "lastRenderedPageBreak", "softHyphen"})
PROPERTIES = frozenset({"pPr", "rPr", "smartTagPr", "customXmlPr", "fldData"})
_IN_RUNS = {
    **dict.fromkeys(("tab", "ptab"), ("tab", Reads.BOUNDARY)),
    **dict.fromkeys(("br", "cr"), ("line break", Reads.SPACE)),
    **dict.fromkeys(("footnoteReference", "endnoteReference", "footnoteRef", "endnoteRef"), ("note", Reads.NOTHING)),
    **dict.fromkeys(("commentReference", "annotationRef"), ("comment", Reads.NOTHING)),
    **dict.fromkeys(("drawing", "pict", "AlternateContent"), ("picture", Reads.NOTHING)),
    "sym": ("symbol", Reads.WORD),
    "object": ("object", Reads.WORD),
    "pgNum": ("page number", Reads.WORD),
}
_FIELDS_OF_TEXT = frozenset({
    "HYPERLINK", "TOC", "INDEX", "TOA", "REF", "STYLEREF", "FORMTEXT", "TITLE", "SUBJECT", "KEYWORDS", "COMMENTS",
    "QUOTE", "IF", "FILLIN", "INCLUDETEXT",
})  # fmt: skip
"""Their results are wording. Word works out those of the others, such as PAGE, DATE and MERGEFIELD."""
_CONTROLS_OF_VALUES = ("{*}date", "{*}checkbox", "{*}picture", "{*}citation", "{*}equation")
_DELETED_TEXT = frozenset({"r", "rPr", "t", "delText", "tab", "br", "noBreakHyphen", *_SCRATCH})


@dataclass
class _Field:
    """A field that has begun and not yet ended. It may end in a later paragraph."""

    items: list[Item]
    start: int
    code: str = ""
    result: int | None = None


class Story:
    """Reads the paragraphs of a body, a part or a text box in their order."""

    def __init__(self, w: str) -> None:
        self._w, self._fields, self.hides_text = w, list[_Field](), False
        self._looks = Looks()

    def read(self, paragraph: Element) -> tuple[list[Piece], Look]:
        """The paragraph's pieces, and the look of the text that is inside no pair of marks."""
        items = self._items(paragraph, [], 0)
        look = _usual_look(items)
        return list(_pieces(items, look)), look

    def _items(self, parent: Element, items: list[Item], depth: int) -> list[Item]:
        if depth > MAX_DEPTH:
            raise TooMuchMarkup(f"has inline tags nested more than {MAX_DEPTH} deep")
        for child in parent:
            name = local_name(child)
            if name == "r" and child.tag.startswith(self._w):
                self._run(child, items)
            elif name in ("ins", "moveTo"):
                self._items(child, items, depth + 1)
            elif name in _WRAPPERS:
                items.append(Wrapper(_WRAPPERS[name], self._items(child, [], depth + 1), child, child))
            elif name == "fldSimple":
                code, inner = child.get(f"{self._w}instr", ""), self._items(child, [], depth + 1)
                meaning = _field_meaning(code)
                wording = _is_wording(code, inner)
                items.append(
                    Wrapper(meaning, inner, child, child) if wording else Thing(child, None, meaning, Reads.WORD)
                )
            elif name == "sdt":
                items.append(self._control(child, depth))
            elif name in ("oMath", "oMathPara"):
                items.append(Thing(child, None, "equation", Reads.WORD))
            elif name in ("del", "moveFrom"):
                if any(local_name(inner) not in _DELETED_TEXT for run in child for inner in (run, *run)):
                    items.append(Thing(child, None, "deleted text", ordered=True))
            elif name == "bookmarkEnd" and items and self._is_last_edit(items[-1], child):
                items.pop()
            elif name not in _SCRATCH and name not in PROPERTIES:
                meaning = "comment" if name.startswith("comment") else "bookmark" if name.startswith("book") else name
                items.append(Thing(child, None, meaning, ordered=True))
        return items

    def _is_last_edit(self, start: Item, end: Element) -> bool:
        """Word bookmarks the place of the last edit, often inside a word."""
        wanted = {f"{self._w}name": "_GoBack", f"{self._w}id": end.get(f"{self._w}id")}
        return isinstance(start, Thing) and all(start.element.get(key) == value for key, value in wanted.items())

    def _control(self, control: Element, depth: int) -> Item:
        content, properties = control.find(f"{self._w}sdtContent"), control.find(f"{self._w}sdtPr")
        if content is None or (
            properties is not None and next(properties.iter(*_CONTROLS_OF_VALUES), None) is not None
        ):
            return Thing(control, None, "content control", Reads.WORD)
        return Wrapper("content control", self._items(content, [], depth + 1), control, content)

    def _run(self, run: Element, items: list[Item]) -> None:
        look = self._looks.of(next(run.iterchildren(f"{self._w}rPr"), None))
        for child in run:
            name = local_name(child)
            if name in ("t", "noBreakHyphen", "ruby"):
                text = Text(self._text(child, name), look)
                if look.hidden or (self._fields and self._fields[-1].result is None):
                    self.hides_text |= look.hidden and has_letters(text.text)
                    items.append(Sealed([text], "hidden text", Reads.NOTHING))
                elif text.text:
                    items.append(text)
            elif name in ("fldChar", "instrText"):
                items.append(Thing(child, look, "field", Reads.BOUNDARY, ordered=True))
                self._field(child, items)
            elif name not in _SCRATCH and name not in PROPERTIES:
                meaning, reads = _IN_RUNS.get(name, (name, Reads.NOTHING))
                if name == "drawing" and child.find("{*}inline") is not None:
                    reads = Reads.WORD
                elif name == "br" and (kind := child.get(f"{self._w}type")) in ("page", "column"):
                    meaning, reads = f"{kind} break", Reads.BOUNDARY
                items.append(Thing(child, look, meaning, reads))

    def _text(self, element: Element, name: str) -> str:
        """A phonetic guide belongs to the source's spelling, so only the text under it is kept."""
        if name == "ruby":
            return "".join(text.text or "" for text in element.iterfind(f"{self._w}rubyBase//{self._w}t"))
        return (element.text or "").replace("\n", " ").replace("\r", " ") if name == "t" else "\u2011"

    def _field(self, element: Element, items: list[Item]) -> None:
        """Follow a field. One that ends where it began becomes a single item; the pieces of another stay apart."""
        stage = element.get(f"{self._w}fldCharType")
        if stage == "begin":
            self._fields.append(_Field(items, len(items) - 1))
        elif not self._fields:
            return
        elif stage is None:
            self._fields[-1].code += element.text or ""
        elif stage == "separate":
            self._fields[-1].result = len(items)
        elif (field := self._fields.pop()).items is items:
            start, result, meaning = field.start, field.result or len(items) - 1, _field_meaning(field.code)
            if _is_wording(field.code, items[result:-1]):
                items[start:] = [Wrapper(meaning, items[result:-1], start=items[start:result], end=items[-1:])]
            else:
                # An entry for the index or the contents shows nothing.
                silent = field.code.upper().split()[:1] in (["XE"], ["TC"], ["TA"], ["NOTEREF"])
                items[start:] = [Sealed(items[start:], meaning, Reads.NOTHING if silent else Reads.WORD)]


def _field_meaning(code: str) -> str:
    return f"{{{' '.join(code.split())}}}"


def _is_wording(code: str, result: list[Item]) -> bool:
    return not _FIELDS_OF_TEXT.isdisjoint(code.upper().split()[:1]) and has_letters(_text_of(result))


def _text_of(items: list[Item]) -> str:
    return "".join(
        item.text if isinstance(item, Text) else _text_of(item.items) if isinstance(item, Wrapper) else ""
        for item in items
    )


def _usual_look(items: list[Item]) -> Look:
    """That of most of the text, or a plainer one if there is such: tags should mark what stands out."""
    texts, lengths = [item for item in items if isinstance(item, Text)], Counter[frozenset[tuple[object, ...]]]()
    for text in texts:
        lengths[text.look.shows] += len(text.text.strip())
    if not lengths:
        return PLAIN
    commonest = max(lengths, key=lengths.__getitem__)
    plainest = min((shows for shows in lengths if shows <= commonest and lengths[shows]), key=len, default=commonest)
    return next(text.look for text in texts if text.look.shows == plainest)


def _pieces(items: list[Item], usual: Look) -> Iterator[Piece]:
    look, end, between = usual, None, list[Item]()
    for item in items:
        if not isinstance(item, Text):
            between.append(item)
            continue
        like_any = item.text == " " and not shows_on_space(item.look) and not shows_on_space(look) and not between
        changes = item.look.shows != look.shows and not like_any
        if end and (changes or any(isinstance(other, Wrapper) for other in between)):
            yield end
            look, end, changes = usual, None, True
        yield from _marks(between)
        between = []
        if changes and item.look.shows != usual.shows:
            look, name = item.look, describe(item.look, usual)
            start, end = pair((f"<{name}>", f"</{name}>"), look, look)
            yield start
        yield item.text
    yield from [end] if end else []
    yield from _marks(between)


def _marks(items: list[Item]) -> Iterator[Piece]:
    """Neighbours that show nothing make one mark, as the end of a comment's range and its anchor do."""
    for silent, group in groupby(items, lambda item: isinstance(item, Thing | Sealed) and item.reads is Reads.NOTHING):
        if silent:
            things = [item for item in group if isinstance(item, Thing | Sealed)]
            meaning = ", ".join(dict.fromkeys(thing.meaning for thing in things))
            yield Mark(meaning, things, ordered=any(isinstance(thing, Thing) and thing.ordered for thing in things))
            continue
        for item in group:
            if isinstance(item, Wrapper):
                item.look = _usual_look(item.items)
                start, end = pair((f"<{item.meaning}>", f"</{item.meaning}>"), item, item, essential=True)
                yield from (start, *_pieces(item.items, item.look), end)
            elif not isinstance(item, Text):
                ordered = isinstance(item, Thing) and item.ordered
                yield Mark(item.meaning, [item], item.reads, essential=item.reads is not Reads.SPACE, ordered=ordered)
