"""Android's string resources: https://developer.android.com/guide/topics/resources/string-resource."""

import re
from collections.abc import Iterator
from copy import deepcopy
from functools import partial

from lxml import etree

from postedit import icu
from postedit.files import UserFile
from postedit.formats.characters import writable
from postedit.formats.documents.paragraphs import Document, Mark, Paragraph, Piece, Reads, pair
from postedit.formats.documents.spliced import joined
from postedit.formats.inline import MAX_DEPTH, TooMuchMarkup
from postedit.formats.kinds import ANDROID
from postedit.formats.xml import Element, add_text, local_name, parse_xml, serialise, text_of
from postedit.segments import PLURAL_NOTE
from postedit.tags import Kind

_REFERENCE = re.compile(r"\s*[@?][*+]?[\w.:/]+\s*")
_TYPED_VALUE = re.compile(r"\s*(#[0-9a-fA-F]{3,8}|-?[\d.]+([ds]p|dip|px|pt|mm|in|%p?)?|0x[0-9a-fA-F]+|true|false)\s*")
"""What a plain array may hold beside text: a colour, a number, a dimension or a truth value."""
_SPELLING = re.compile(r'\\u[0-9a-fA-F]{4}|\\.|"|[ \t\r\n]+', re.DOTALL)
_ESCAPES = {"\n": "\\n", "\t": "\\t", "\\": "\\\\", '"': '\\"', "'": "\\'"}


def read(file: UserFile, target_lang: str) -> Document:
    root, paragraphs, unused = parse_xml(file), list[Paragraph](), list[tuple[Element, Element]]()
    strings = _Strings()
    for resource in root:
        if resource.get("translatable") == "false":
            continue
        name, note, kind = resource.get("name", ""), _comment_before(resource), local_name(resource)
        if kind == "string" or (kind == "item" and resource.get("type") == "string"):
            paragraphs += strings.paragraph(resource, resource, name, f"{name}\n{note}")
        elif kind in ("string-array", "array"):
            for index, item in enumerate(resource.iterchildren("item")):
                if kind == "string-array" or not _TYPED_VALUE.fullmatch(item.text or ""):
                    paragraphs += strings.paragraph(item, item, f"{name}[{index}]", f"{name}\n{note}")
        elif kind == "plurals":
            items = {item.get("quantity", ""): item for item in resource.iterchildren("item")}
            other = items.get("other")
            wanted = icu.categories_of(target_lang, items) if target_lang and other is not None else list(items)
            unused += [(item, other) for form, item in items.items() if form not in wanted and other is not None]
            for form in wanted:
                source = items.get(form, other)
                assert source is not None
                target = items[form] if form in items else resource.makeelement("item", {"quantity": form})
                paragraphs += strings.paragraph(
                    source, target, f"{name}[{form}]", f"{PLURAL_NOTE}{form}\n{name}\n{note}"
                )

    def save() -> bytes:
        for item, other in unused:
            if other in strings.translated:
                _remove(item)
        return serialise(root, file)

    return Document(ANDROID, paragraphs, save)


class _Strings:
    def __init__(self) -> None:
        self.translated = set[Element]()

    def paragraph(self, source: Element, target: Element, name: str, note: str) -> Iterator[Paragraph]:
        """The target is the source itself, or a plural form that only the target language has."""
        if len(source) or not _REFERENCE.fullmatch(source.text or ""):
            pieces = _unescaped(list(_pieces(source, 0)))
            yield Paragraph(pieces, partial(self._replace, source, target, pieces), name, note.strip(), whole=True)

    def _replace(self, source: Element, target: Element, old: list[Piece], pieces: list[Piece]) -> None:
        self.translated.add(target)
        if target is not source:
            source.addprevious(target)
            target.tail = _space_before(target)
        elif joined(pieces) == joined(old):
            return
        in_cdata = not len(source) and b"<![CDATA[" in etree.tostring(source, with_tail=False)
        pieces = _escaped(joined(pieces))
        target.text, target[:], parents = None, [], [target]
        for piece in pieces:
            if isinstance(piece, str) and in_cdata and "]]>" not in piece:
                target.text = etree.CDATA(piece)
            elif isinstance(piece, str):
                add_text(parents[-1], piece)
            elif piece.kind is Kind.OPEN:
                parents.append(etree.SubElement(parents[-1], piece.markup.tag, piece.markup.attrib))
            elif piece.kind is Kind.CLOSE:
                parents.pop()
            else:
                parents[-1].append(copy := deepcopy(piece.markup))
                copy.tail = None


def _pieces(element: Element, depth: int) -> Iterator[Piece]:
    if depth > MAX_DEPTH:
        raise TooMuchMarkup(f"has inline tags nested more than {MAX_DEPTH} deep")
    yield element.text or ""
    for child in element:
        name = local_name(child)
        if name == "g":  # xliff:g holds what must not be translated
            yield Mark(text_of(child), child, Reads.WORD)
        elif name and (child.text or len(child)):
            start, end = pair((f"<{name}>", f"</{name}>"), child, child, essential=name in ("a", "annotation"))
            yield from (start, *_pieces(child, depth + 1), end)
        elif name:
            yield Mark(f"<{name}/>", child, Reads.SPACE)
        yield child.tail or ""


def _unescaped(pieces: list[Piece]) -> list[Piece]:
    """The text as an app shows it. Quotation marks keep white space as it is, and are not shown."""
    quoted = False

    def shown(found: re.Match[str]) -> str:
        nonlocal quoted
        if found[0] == '"':
            quoted = not quoted
            return ""
        if found[0][0] != "\\":
            return found[0] if quoted else " "
        return chr(int(found[0][2:], 16)) if len(found[0]) > 2 else {"n": "\n", "t": "\t"}.get(found[0][1], found[0][1])

    def unescaped(text: str) -> str:
        return _SPELLING.sub(shown, text).encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")

    pieces = joined(pieces)
    if pieces and isinstance(pieces[0], str):
        pieces[0] = pieces[0].lstrip(" \t\r\n")
    if pieces and isinstance(pieces[-1], str):
        pieces[-1] = re.sub(r"(?<![\\\s])[ \t\r\n]+\Z", "", pieces[-1])
    return [unescaped(piece) if isinstance(piece, str) else piece for piece in pieces]


def _escaped(pieces: list[Piece]) -> list[Piece]:
    def escaped(place: int, text: str) -> str:
        text = "".join(_ESCAPES.get(c) or (c if c != "\r" and writable(c) == c else f"\\u{ord(c):04X}") for c in text)
        text = re.sub(r"(?<= ) ", r"\\u0020", text)
        if place == 0:
            text = re.sub(r"\A(?=[@?])", r"\\", re.sub(r"\A ", r"\\u0020", text))
        return re.sub(r" \Z", r"\\u0020", text) if place == len(pieces) - 1 else text

    return [escaped(place, piece) if isinstance(piece, str) else piece for place, piece in enumerate(pieces)]


def _comment_before(resource: Element) -> str:
    """Developers explain a string in a comment above it. One that ends the line above is about that line."""
    comment = resource.getprevious()
    if comment is None or not isinstance(comment, etree._Comment) or "\n" not in _space_before(comment):
        return ""
    return " ".join((comment.text or "").split())


def _space_before(element: Element) -> str:
    earlier, parent = element.getprevious(), element.getparent()
    return (earlier.tail if earlier is not None else None if parent is None else parent.text) or ""


def _remove(item: Element) -> None:
    earlier, parent = item.getprevious(), item.getparent()
    if earlier is not None:
        earlier.tail = item.tail
    if parent is not None:
        parent.remove(item)
