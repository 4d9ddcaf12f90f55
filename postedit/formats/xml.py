"""The one way that users' XML is read: no entities, no DTDs fetched, and limits on size and nesting."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, TypeAlias, cast

from lxml import etree

from postedit.files import UserFile
from postedit.formats.characters import writable

Element: TypeAlias = etree._Element
Children: TypeAlias = dict[str, list[Element]]
"""By name, without its namespace."""

MAX_MARKUP = 20_000_000
"""Tags and attributes, which cost some 150 bytes of memory each. libxml2 itself stops at 2,048 levels of nesting."""

XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"

_SAFE: dict[str, Any] = {"resolve_entities": "internal", "no_network": True, "load_dtd": False}
# Trados embeds the source document as one text node, which may pass libxml2's usual 10 MB.
_OPTIONS: dict[str, Any] = _SAFE | {"huge_tree": True, "strip_cdata": False}
_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_WIDE_CODECS = {
    **dict.fromkeys((codecs.BOM_UTF16_LE, b"<\0"), "utf-16-le"),
    **dict.fromkeys((codecs.BOM_UTF16_BE, b"\0<"), "utf-16-be"),
}
_CONTROL = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f]"
    r"|&#(?:x0*(?P<hex>[0-8bcefBCEF]|1[\da-fA-F])|0*(?P<decimal>[0-8]|1[124-9]|2\d|3[01]));"
)
_WORD_HYPHENS = {0x1E: "-", 0x1F: ""}


def parse_xml(file: UserFile) -> Element:
    """The root of the whole tree."""
    _admit(file)
    with _explained(file):
        return etree.fromstring(file.data.lstrip(), etree.XMLParser(**_OPTIONS))


def stream_xml(file: UserFile, *names: str) -> Iterator[Element]:
    """Each element with one of these names, in any namespace, as it ends. It is emptied after use."""
    _admit(file)
    with _explained(file):
        for _, element in etree.iterparse(io.BytesIO(file.data.lstrip()), tag=[f"{{*}}{n}" for n in names], **_OPTIONS):
            yield element
            element.clear()


def check_markup(*parts: UserFile) -> None:
    """Refuse a file with too much markup, in all of its parts together."""
    large = sum(len(data) for _, data in parts) > len("<a>") * MAX_MARKUP
    if large and sum(markup_in(data) for _, data in parts) > MAX_MARKUP:
        raise parts[0].error(f"the XML holds more than {MAX_MARKUP:,} tags and attributes. Split it.")


def markup_in(data: bytes) -> int:
    """About how many tags and attributes XML has, without parsing it."""
    return data.count(b"<") + data.count(b"=")


def _admit(file: UserFile) -> None:
    """Refuse a file past the limits, before it is parsed."""
    check_markup(file)
    root_name(file)


def root_name(file: UserFile) -> str:
    """The root's name without its namespace. Only the start is parsed."""
    with _explained(file):
        _, root = next(etree.iterparse(io.BytesIO(file.data.lstrip()), events=("start",), recover=False, **_SAFE))
    declarations = root.getroottree().docinfo.internalDTD
    if declarations is not None and any(True for _ in declarations.iterentities()):
        raise file.error(_NO_ENTITIES)
    return local_name(root)


def without_controls(file: UserFile) -> tuple[UserFile, int]:
    """The file without the control characters that XML forbids, and how many it had.

    Tools export them in memories and glossaries all the same: Word's non-breaking hyphen is U+001E.
    """
    codec = _WIDE_CODECS.get(file.data[:2], "latin-1")  # in any other encoding a control is one byte, as in this one
    text, count = _CONTROL.subn(_stand_in, file.data.decode(codec, "replace"))
    return (UserFile(file.name, text.encode(codec)) if count else file), count


def _stand_in(control: re.Match[str]) -> str:
    code = int(control["hex"], 16) if control["hex"] else int(control["decimal"] or ord(control[0][0]))
    return _WORD_HYPHENS.get(code, writable(chr(code)))


def text_of(element: Element) -> str:
    return "".join(map(str, element.itertext()))


def tag_beside(element: Element, name: str) -> str:
    """A tag in the element's own namespace, which differs between versions of a format."""
    return element.tag.removesuffix(local_name(element)) + name


def local_name(element: Element) -> str:
    """Empty for a comment or a processing instruction."""
    return _local_name(element.tag)


@lru_cache(maxsize=1024)
def _local_name(tag: object) -> str:
    return tag.rpartition("}")[2] if isinstance(tag, str) else ""


def children_by_name(parent: Element) -> Children:
    """One pass is quicker than a search for each name."""
    children: Children = {}
    for child in parent:
        children.setdefault(_local_name(child.tag), []).append(child)
    return children


def attributes_of(element: Element) -> dict[str, str]:
    """Quicker to ask than the element, from the second question on."""
    return dict(cast("list[tuple[str, str]]", element.items()))


def add_text(parent: Element, text: str) -> None:
    """After all that the element holds."""
    if len(parent):
        parent[-1].tail = (parent[-1].tail or "") + text
    else:
        parent.text = (parent.text or "") + text


def serialise(root: Element, original: UserFile) -> bytes:
    """As UTF-8, with a byte-order mark if the original had one."""
    mark = codecs.BOM_UTF8 if original.data.startswith(_BYTE_ORDER_MARKS) else b""
    return mark + b'<?xml version="1.0" encoding="utf-8"?>\n' + etree.tostring(root.getroottree(), encoding="utf-8")


_NO_ENTITIES = "the XML declares entities of its own, which are not read. Save it without them."


@contextmanager
def _explained(file: UserFile) -> Iterator[None]:
    try:
        yield
    except etree.XMLSyntaxError as error:
        if b"<!ENTITY" in file.data[: 2**16]:
            raise file.error(_NO_ENTITIES) from None
        if "depth" in error.msg:
            raise file.error("the XML is nested too deeply.") from None
        detail = " ".join(error.msg.split())[:200]
        raise file.error(f"this is not XML, or it is damaged or cut off ({detail}).") from None
