"""Word documents (ECMA-376, part 1, section 17). Only the paragraphs that are translated are written anew."""

from collections.abc import Iterator
from copy import deepcopy
from functools import partial

from postedit.files import UserFile
from postedit.formats.documents.paragraphs import Document, Paragraph, Piece
from postedit.formats.documents.word.properties import Language
from postedit.formats.documents.word.reading import Story
from postedit.formats.documents.word.writing import ParagraphWriter
from postedit.formats.xml import Element, attributes_of, check_markup, local_name, parse_xml, serialise, tag_beside
from postedit.office import OfficeFile
from postedit.words import has_letters

_NOTES = {"footnotes": "footnote", "endnotes": "endnote", "header": "header", "footer": "footer", "comments": "comment"}
_WORDING_ATTRIBUTES = {
    "docPr": (("title", "descr"), "description of a picture"),
    "textpath": (("string",), "watermark or WordArt"),
    "listItem": (("{w}displayText",), "choice in a list"),
    "hyperlink": (("{w}tooltip",), "tip of a link"),
}
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"


def read(file: UserFile, target_lang: str) -> Document:
    if file.data.startswith(_COMPOUND_FILE):
        raise file.error("it has a password, or is in Word's old format. Save it as .docx, with no password.")
    office = OfficeFile(file, "Word document")
    main = next((link.part for link in office.related() if link.kind == "officeDocument"), "")
    links = list(office.related(main)) if main else []
    notes = {main: ""} | {link.part: note for kind, note in _NOTES.items() for link in links if link.kind == kind}
    drawn = list(dict.fromkeys(link.part for link in links if link.kind in ("chart", "diagramData")))
    lists = [link.part for link in links if link.kind == "numbering" and link.part]
    sources = {name: office.part(name) for name in (*notes, *drawn, *lists) if name}
    check_markup(*sources.values())
    parts = {name: _Part(parse_xml(sources[name]), note, target_lang) for name, note in notes.items() if name}
    if not main or local_name(parts[main].root) != "document":
        raise file.error("this is not a Word document, or it is damaged.")
    paragraphs = [paragraph for part in parts.values() for paragraph in part.paragraphs()]
    labels = [text for name in drawn for text in _drawn_text(parse_xml(sources[name]))]
    numbers = [text for name in lists for text in _worded_numbers(parse_xml(sources[name]))]
    cautions = {
        "Its tracked changes are read as accepted, and are accepted in each paragraph that is translated.": any(
            part.holds("ins", "del", "moveFrom", "moveTo") for part in parts.values()
        ),
        "Its hidden text is left as it is.": any(part.hides_text for part in parts.values()),
        "Translate its charts and SmartArt in Word.": bool(labels),
        "Translate the words in its automatic numbering, if it uses them, in Word.": bool(numbers),
        "The files that are embedded in it are left as they are.": any(
            part.holds("object", "altChunk") for part in parts.values()
        ),
    }

    def save() -> bytes:
        return office.with_parts({name: part.saved(sources[name]) for name, part in parts.items() if part.changed})

    left_out = tuple(dict.fromkeys([*labels, *numbers]))
    return Document("Word", paragraphs, save, tuple(text for text, due in cautions.items() if due), left_out)


class _Part:
    """The body, or the notes, a header, a footer or the comments."""

    def __init__(self, root: Element, note: str, target_lang: str) -> None:
        self.root, self._note, self.changed = root, note, set[Element]()
        # Strict files have another namespace than the usual, transitional ones.
        self._w = tag_beside(root, "")
        self._language = Language(self._w, target_lang)
        self._stories: dict[Element | None, Story] = {}
        self._copies = dict(self._fallback_boxes())

    @property
    def hides_text(self) -> bool:
        return any(story.hides_text for story in self._stories.values())

    def holds(self, *names: str) -> bool:
        return next(self.root.iter(*(self._w + name for name in names)), None) is not None

    def paragraphs(self) -> Iterator[Paragraph]:
        w = self._w
        for element in self.root.iter(f"{w}p", *(f"{{*}}{name}" for name in _WORDING_ATTRIBUTES)):
            around = list(element.iterancestors(f"{w}txbxContent", f"{w}del", f"{w}moveFrom"))
            if any(outer in self._copies or local_name(outer) != "txbxContent" for outer in around):
                continue
            if element.tag == f"{w}p":
                box = around[0] if around else None
                pieces, base = self._stories.setdefault(box, Story(w)).read(element)
                writer = ParagraphWriter(w, self._language, element, base)
                yield Paragraph(pieces, partial(self._replace, writer), note="text box" if around else self._note)
            else:
                attributes, note = _WORDING_ATTRIBUTES[local_name(element)]
                for attribute in (name.replace("{w}", w) for name in attributes):
                    if text := element.get(attribute):
                        yield Paragraph([text], partial(self._set, element, attribute), note=note, whole=True)

    def saved(self, source: UserFile) -> bytes:
        boxes = {box for element in self.changed for box in element.iterancestors(f"{self._w}txbxContent")}
        for copy, box in reversed(self._copies.items()):
            if box in boxes:
                copy[:] = map(deepcopy, box)
        self._language.turn_tables(self.changed)
        return serialise(self.root, source)

    def _replace(self, writer: ParagraphWriter, pieces: list[Piece]) -> None:
        writer.write(pieces)
        self.changed.add(writer.paragraph)

    def _set(self, element: Element, attribute: str, pieces: list[Piece]) -> None:
        element.set(attribute, "".join(map(str, pieces)))
        self.changed.add(element)

    def _fallback_boxes(self) -> Iterator[tuple[Element, Element]]:
        """Word keeps a second copy of each text box for older programs. Gives each copy and its original."""
        box = f"{self._w}txbxContent"
        for fallback in self.root.iter("{*}Fallback"):
            choices = list(fallback.itersiblings("{*}Choice", preceding=True))
            boxes, copies = list(choices[-1].iter(box)) if choices else [], list(fallback.iter(box))
            if len(boxes) == len(copies):
                yield from zip(copies, boxes, strict=True)


def _worded_numbers(numbering: Element) -> Iterator[str]:
    """Patterns such as "Article %1". A bullet may be a letter, and has no number."""
    patterns = (attributes_of(level).values() for level in numbering.iter("{*}lvlText"))
    return (text for values in patterns for text in values if "%" in text and has_letters(text))


def _drawn_text(root: Element) -> Iterator[str]:
    """A chart's labels are copies of cells in a workbook, from which Word would restore them."""
    texts = ["".join(run.text or "" for run in paragraph.iter("{*}t")) for paragraph in root.iter("{*}p")]
    texts += [label.text or "" for cache in root.iter("{*}strCache") for label in cache.iter("{*}v")]
    return filter(has_letters, texts)
