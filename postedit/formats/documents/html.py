"""HTML: the text between block tags, and the attributes that people read.

A parser that builds a tree writes the page afresh, and `html.parser` cuts differently from one Python to the next. So
tags are found by the tokenising rules of https://html.spec.whatwg.org/multipage/parsing.html, and stay as written.
"""

import html
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from postedit.files import UserFile
from postedit.formats.characters import encode_like
from postedit.formats.documents.coding import Span
from postedit.formats.documents.paragraphs import Document, Mark, Paragraph, Piece, Reads
from postedit.formats.documents.spliced import Spliced
from postedit.formats.documents.tagged import Tagged
from postedit.languages import right_to_left

TEMPLATE = r"\{\{\{?[^{}]{1,500}\}\}\}?|\{%[^{}]{1,500}%\}"
"""What Jinja, Liquid, Handlebars and Hugo run."""

_SCRIPTLET = r"<%(?s:.{0,2000}?)%>|<\?(?:php|=)(?s:.*?)(?:\?>|\Z)"
_VALUE = r"""(?:"[^"]*+"|'[^']*+'|[^\s>]*+)"""
_ATTRIBUTE = re.compile(rf"(?P<name>[^\s/>=]++)(?:\s*+=\s*+(?P<value>{_VALUE}))?")
MARKUP = re.compile(
    rf"<(?P<closes>/)?(?P<name>[A-Za-z][^\s/>]*+)(?P<attributes>(?:[^>=]++|=\s*+{_VALUE})*+)(?:>|\Z)"
    rf"|<!--(?s:-?>|.*?(?:--!?>|\Z))|{_SCRIPTLET}|<[!?][^>]*+>?|{TEMPLATE}"
)
_CODE_IN_VALUE = re.compile(f"{_SCRIPTLET}|{TEMPLATE}")
_LAYOUT = re.compile(r"([ \t\r\n\f]{2,}|[\t\r\n\f])")
_LINE = re.compile(r"[^\r\n]+|(?P<end>[\r\n]+)")
_CHARSET = re.compile(r"""(?:<meta\s[^<>]*?charset|\A\s*<\?xml\s[^<>]*?encoding)\s*=\s*["']?([\w.:-]+)""", re.I)

_BLOCKS = frozenset({
    "address", "article", "aside", "base", "blockquote", "body", "button", "caption", "center", "col", "colgroup",
    "datalist", "dd", "desc", "details", "dialog", "dir", "div", "dl", "dt", "fieldset", "figcaption", "figure",
    "footer", "form", "frame", "frameset", "h1", "h2", "h3", "h4", "h5", "h6", "head", "header", "hgroup", "hr",
    "html", "legend", "li", "link", "main", "menu", "meta", "nav", "noframes", "noscript", "ol", "optgroup", "option",
    "p", "pre", "search", "section", "select", "summary", "table", "tbody", "td", "template", "text", "textarea",
    "tfoot", "th", "thead", "title", "tr", "ul", "video", "audio", "object", "canvas", "iframe",
})  # fmt: skip
_VOID = frozenset({
    "area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "param", "source", "track", "wbr",
})  # fmt: skip
_RAW_TEXT = frozenset({"script", "style", "title", "textarea"})
_CODE = frozenset({"code", "kbd", "samp", "var", "math", "svg"})
_END_IS_OPTIONAL = frozenset({"p", "li", "dt", "dd", "td", "th", "tr", "option"})
_WORDING = ("alt", "title", "placeholder", "aria-label", "aria-description", "label", "summary", "abbr")
_WORDING_META = re.compile(r"(?:og:|twitter:)?(?:title|description|image:alt)|keywords", re.I)


class _Attribute(NamedTuple):
    value: str
    span: Span
    """With its quotation marks."""


def read(file: UserFile, target_lang: str) -> Document:
    stated = _CHARSET.search(file.data[:4096].decode("latin-1"))
    text = Spliced(file.text(stated[1] if stated else ""))
    page = Page(text)
    page.read()

    def save() -> bytes:
        if not text.changed:
            return file.data
        _declare(text, page.outline, target_lang)
        return encode_like(file, text.written())

    return Document("HTML", page.paragraphs, save)


class Page:
    """Finds the paragraphs of a page. Markdown has it read the HTML that stands in its own."""

    def __init__(self, text: Spliced) -> None:
        self._text = text
        self.paragraphs: list[Paragraph] = []
        self.outline: dict[str, re.Match[str]] = {}
        """The first start tag of each kind of block."""
        self._tagged, self._start, self._preformatted = Tagged(), 0, False
        self._waiting: list[Paragraph] = []

    def read(self) -> None:
        text, done = self._text.text, 0
        while tag := MARKUP.search(text, done):
            self._add_text(done, tag.start())
            if (name := (tag["name"] or "").lower()) in _BLOCKS:
                done = self._block(tag, name)
            else:
                done = self.inline(tag, self._tagged, self._waiting)
        self._add_text(done, len(text))
        self._end_paragraph(len(text), len(text))

    def inline(self, tag: re.Match[str], tagged: Tagged, attributes: list[Paragraph]) -> int:
        """Add a tag to a paragraph, with all that it holds if that is not to be translated. Gives where it ends."""
        name, span = (tag["name"] or "").lower(), Span(*tag.span())
        if not name:
            prints = tag[0].startswith(("{{", "<%=", "<?=", "<?php echo"))
            tagged.pieces.append(Mark(tag[0], span, Reads.WORD if prints else Reads.NOTHING, ordered=not prints))
        elif name == "br":
            tagged.pieces.append(Mark(tag[0], span, Reads.SPACE, essential=False))
        elif tag["closes"]:
            tagged.close(name, tag[0], span)
        elif end := self._untranslatable_until(tag, name, found := _attributes(tag)):
            span, reads = Span(span.start, end), Reads.NOTHING if name in _RAW_TEXT else Reads.WORD
            tagged.pieces.append(Mark(self._text.text[span.start : end], span, reads))
        else:
            attributes += self._wording(name, found)
            if name in _VOID or tag[0].endswith("/>"):
                tagged.pieces.append(Mark(tag[0], span, Reads.NOTHING if name == "wbr" else Reads.WORD))
            else:
                tagged.open(name, tag[0], span, essential=name in ("a", "label") or "id" in found)
        return span.end

    def _block(self, tag: re.Match[str], name: str) -> int:
        self._end_paragraph(tag.start(), end := tag.end())
        if name == "pre":
            self._preformatted = not tag["closes"]
        if tag["closes"]:
            return end
        self.outline.setdefault(name, tag)
        if skipped := self._untranslatable_until(tag, name, found := _attributes(tag)):
            self._start, self._preformatted = skipped, self._preformatted and name != "pre"
            return skipped
        self.paragraphs += self._wording(name, found)
        if name in _RAW_TEXT and not tag[0].endswith("/>"):
            self._start = end = self._element_end(tag, name).start
            self.paragraphs.append(self._plain(Span(tag.end(), end), Span(tag.end(), end), self._written, name))
        return end

    def _untranslatable_until(self, tag: re.Match[str], name: str, found: dict[str, _Attribute]) -> int | None:
        # On the whole page, the mark is meant for browsers that offer to translate it.
        marked = name not in ("html", "body") and (
            _value(found, "translate").lower() == "no" or "notranslate" in _value(found, "class").split()
        )
        if not (marked or name in _CODE or name in ("script", "style")):
            return None
        if name in _VOID or tag[0].endswith("/>"):
            return tag.end()
        end = self._element_end(tag, name).end
        has_labels = name == "svg" and self._text.text.find("<text", tag.end(), end) >= 0
        return None if has_labels and not marked else end

    def _element_end(self, tag: re.Match[str], name: str) -> Span:
        """The end tag. A container that was left open ends with the block around it, and all else at the next block."""
        text = self._text.text
        if name in _RAW_TEXT:
            found = re.compile(rf"</{name}(?=[\s/>])[^>]*+>?", re.I).search(text, tag.end())
            return Span(*found.span()) if found else Span(len(text), len(text))
        opened, edges = [name], list[int]()
        for later in MARKUP.finditer(text, tag.end()):
            other = (later["name"] or "").lower()
            if other in _BLOCKS:
                edges.append(later.start())
            if later["closes"] and other in opened[-50:]:
                while opened.pop() != other:
                    pass
                if not opened:
                    return Span(*later.span())
            elif other in _BLOCKS and (later["closes"] or (opened == [other] and other in _END_IS_OPTIONAL)):
                break
            elif other and not later["closes"] and other not in _VOID and not later[0].endswith("/>"):
                opened.append(other)
        else:
            edges.append(len(text))
        end = edges[-1 if name == "tr" or name in _BLOCKS - _END_IS_OPTIONAL else 0]
        return Span(end, end)

    def _wording(self, name: str, found: dict[str, _Attribute]) -> Iterator[Paragraph]:
        wanted = list(_WORDING)
        if name == "input" and _value(found, "type").lower() in ("submit", "reset", "button"):
            wanted.append("value")
        if name == "meta" and _WORDING_META.fullmatch(_value(found, "name") or _value(found, "property")):
            wanted.append("content")
        for attribute, (value, span) in found.items():
            if attribute in wanted and value:
                inner = span if len(value) == span.end - span.start else Span(span.start + 1, span.end - 1)
                yield self._plain(span, inner, self._quoted, f"{attribute} of <{name}>")

    def _plain(self, span: Span, inner: Span, write: Callable[[list[Piece]], str], note: str) -> Paragraph:
        """A paragraph in which a tag would be text."""
        pieces, done = list[Piece](), inner.start
        for code in _CODE_IN_VALUE.finditer(self._text.text, *inner):
            pieces += [*_text_pieces(self._text.text[done : code.start()]), Mark(code[0], code[0], Reads.WORD)]
            done = code.end()
        return self._text.paragraph(span, [*pieces, *_text_pieces(self._text.text[done : inner.end])], write, note=note)

    def _add_text(self, start: int, end: int) -> None:
        if not self._preformatted:
            self._tagged.pieces += _text_pieces(self._text.text[start:end])
            return
        for line in _LINE.finditer(self._text.text, start, end):
            if line["end"]:
                self._end_paragraph(*line.span())
            else:
                self._tagged.pieces.append(html.unescape(line[0]))

    def _end_paragraph(self, end: int, next_start: int) -> None:
        if any(isinstance(piece, str) and piece.strip() for piece in self._tagged.pieces):
            self.paragraphs.append(self._text.paragraph(Span(self._start, end), self._tagged.pieces, self._written))
        self.paragraphs += self._waiting
        self._tagged, self._start, self._waiting = Tagged(), next_start, []

    def _written(self, pieces: list[Piece], *, quote: bool = False) -> str:
        return "".join(
            self._text.written(piece.markup) if isinstance(piece, Mark) else _escaped(piece, quote) for piece in pieces
        )

    def _quoted(self, pieces: list[Piece]) -> str:
        return f'"{self._written(pieces, quote=True)}"'


def _text_pieces(text: str) -> Iterator[Piece]:
    for index, part in enumerate(_LAYOUT.split(text)):
        if part:
            yield Mark("", part, Reads.WRAP) if index % 2 else html.unescape(part)


def _escaped(text: str, quote: bool) -> str:
    """A blank line would end HTML that stands in Markdown, and `{{` start a template's code."""
    text = without_templates(re.sub(r"[\r\n]+", " ", html.escape(text, quote=False)))
    return text.replace('"', "&quot;") if quote else text


def without_templates(text: str) -> str:
    """The same text to a browser, but none that a template's engine would run."""
    return re.sub(r"\{(?=[{%])", "&#123;", text)


def _attributes(tag: re.Match[str]) -> dict[str, _Attribute]:
    found: dict[str, _Attribute] = {}
    for attribute in _ATTRIBUTE.finditer(tag.string, *tag.span("attributes")):
        if value := attribute["value"]:
            bare = value[1:-1] if value[0] in "\"'" else value
            found.setdefault(attribute["name"].lower(), _Attribute(bare, Span(*attribute.span("value"))))
    return found


def _value(found: dict[str, _Attribute], name: str) -> str:
    return found[name].value if name in found else ""


def _declare(text: Spliced, outline: dict[str, re.Match[str]], target_lang: str) -> None:
    """State the page's new language, direction and encoding."""

    def put(span: Span, new: str) -> None:
        text.replace(span, partial(str, new))

    charsets = [found for found in _CHARSET.finditer(text.text) if not found[1].lower().startswith("utf")]
    for charset in charsets:
        put(Span(*charset.span(1)), "utf-8")
    if (top := outline.get("head") or outline.get("html")) and not _CHARSET.search(text.text):
        put(Span(top.end() - 1, top.end()), '><meta charset="utf-8"/>')
    for name in ("html", "body") if target_lang else ():
        if tag := outline.get(name):
            found, direction = _attributes(tag), "rtl" if right_to_left(target_lang) else "ltr"
            values = {"lang": target_lang, "xml:lang": target_lang, "dir": direction}
            for attribute in values.keys() & found.keys():
                put(found[attribute].span, f'"{values[attribute]}"')
            if direction == "rtl" and "dir" not in found and (name == "html" or "html" not in outline):
                put(Span(*tag.span("name")), f'{tag["name"]} dir="rtl"')
