"""Writes a Word paragraph from its pieces. Pictures, notes and links are moved, not copied, so none is doubled."""

import re
from copy import copy

from lxml import etree

from postedit.formats.documents.paragraphs import Mark, Piece, Translated
from postedit.formats.documents.word.items import Item, Look, Sealed, Text, Thing, Wrapper
from postedit.formats.documents.word.properties import Language
from postedit.formats.documents.word.reading import PROPERTIES
from postedit.formats.xml import XML_SPACE, Element, local_name
from postedit.tags import Kind

_ELEMENTS = {"\n": "br", "\t": "tab", "\u2011": "noBreakHyphen"}
_AN_ELEMENT = re.compile(f"([{''.join(_ELEMENTS)}])")


class ParagraphWriter:
    def __init__(self, w: str, language: Language, paragraph: Element, usual: Look) -> None:
        self._w, self._language, self.paragraph, self._usual = w, language, paragraph, usual

    def write(self, pieces: list[Piece]) -> None:
        source = "".join(text.text or "" for text in self.paragraph.iter(f"{self._w}t"))
        self._language.turn_paragraph(self.paragraph, source)
        parents, looks = [_emptied(self.paragraph)], [self._usual]
        for piece in pieces:
            if not isinstance(piece, Mark):
                self._text(parents[-1], piece, looks[-1])
            elif piece.kind is Kind.ALONE:
                self._carry(parents[-1], piece.markup)
            elif piece.kind is Kind.CLOSE:
                del parents[-1], looks[-1]
                if isinstance(piece.markup, Wrapper):
                    self._leave(parents[-1], piece.markup)
            elif isinstance(piece.markup, Wrapper):
                parents.append(self._enter(parents[-1], piece.markup))
                looks.append(piece.markup.look)
            else:
                parents.append(parents[-1])
                looks.append(piece.markup)
        for control in self.paragraph.iterancestors(f"{self._w}sdt"):
            self._unbind(control)

    def _enter(self, parent: Element, wrapper: Wrapper) -> Element:
        self._carry(parent, wrapper.start)
        if wrapper.element is None or wrapper.holder is None:
            return parent
        parent.append(wrapper.element)
        return _emptied(wrapper.holder)

    def _leave(self, parent: Element, wrapper: Wrapper) -> None:
        self._carry(parent, wrapper.end)
        if wrapper.element is not None and local_name(wrapper.element) == "sdt":
            self._unbind(wrapper.element)

    def _unbind(self, control: Element) -> None:
        """On opening, Word would fill a bound control with the source again. A plain one may hold only text."""
        if (properties := control.find(f"{self._w}sdtPr")) is not None:
            etree.strip_elements(properties, "{*}dataBinding")
            if next(control.iter(f"{self._w}drawing", f"{self._w}footnoteReference"), None) is not None:
                etree.strip_elements(properties, f"{self._w}text")

    def _carry(self, parent: Element, items: list[Item]) -> None:
        for item in items:
            match item:
                case Text(text, look):
                    self._text(parent, text, look)
                case Thing(element, None):
                    parent.append(element)
                case Thing(element, Look(_, properties)):
                    self._run(parent, properties).append(element)
                case Sealed(inner):
                    self._carry(parent, inner)
                case Wrapper():
                    self._carry(self._enter(parent, item), item.items)
                    self._carry(parent, item.end)

    def _text(self, parent: Element, text: str, look: Look) -> None:
        runs = self._language.runs(text, look) if isinstance(text, Translated) else [(text, look.properties)]
        for wording, properties in runs:
            run = self._run(parent, properties)
            for part in filter(None, _AN_ELEMENT.split(wording.replace("\r\n", "\n").replace("\r", "\n"))):
                if part in _ELEMENTS:
                    etree.SubElement(run, self._w + _ELEMENTS[part])
                else:
                    etree.SubElement(run, f"{self._w}t", {XML_SPACE: "preserve"}).text = part

    def _run(self, parent: Element, properties: Element | None) -> Element:
        run = etree.SubElement(parent, f"{self._w}r")
        if properties is not None:
            run.append(copy(properties))
        return run


def _emptied(parent: Element) -> Element:
    parent[:] = [child for child in parent if local_name(child) in PROPERTIES]
    return parent
