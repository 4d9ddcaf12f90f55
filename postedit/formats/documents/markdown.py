"""Markdown: CommonMark with GitHub's tables, as markdown-it reads it. Code and keys are never text."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import accumulate
from typing import Any, TypeGuard

from markdown_it import MarkdownIt, rules_block, rules_inline
from markdown_it.common.utils import unescapeAll
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from postedit.files import UserFile
from postedit.formats.characters import encode_like
from postedit.formats.documents.coding import Span
from postedit.formats.documents.html import MARKUP, TEMPLATE, Page, without_templates
from postedit.formats.documents.json import quoted
from postedit.formats.documents.paragraphs import Document, Mark, Paragraph, Piece, Reads
from postedit.formats.documents.spliced import Spliced, joined, line_ending
from postedit.formats.documents.tagged import Tagged
from postedit.inline_code import ADDRESS
from postedit.tags import Kind

MAX_NESTING = 40

_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]++")
_FRONT_MATTER = re.compile(
    r"(---|\+\+\+)[ \t]*\r?\n(?=\s*(?:#.*\s+)*+[\"'\w-]+ *[:=])"  # a key comes first, or this is a rule
    r"(?s:.*?)\n(?:\1|\.\.\.)[ \t]*(?=\r?\n|\Z)"
)
_SHOWN_FIELD = re.compile(
    r"""^(title|subtitle|description|summary) *[:=] +("(?:[^"\\\r\n]|\\.)*"|'(?:[^'\r\n]|'')*'|\w(?:(?! #)[^\r\n])*+)"""
    r"(?= *(?:#.*)?\r?\n[^ \t])",
    re.MULTILINE,
)
_FOOTNOTE = re.compile(r"\[\^[^\]\s]{1,80}\]:")
# The line that opens a box or a tab in MkDocs, or opens or shuts one in Docusaurus and Pandoc. A group is its title.
_BOX = re.compile(
    r'(?:!!!|\?\?\?\+?) [\w-]++(?: inline(?: end)?)?(?: ++"(.*)"| (.*))?|===[!+]? "(.*)"'
    r"|:::++ ?[\w-]*+(?:\[(.*)\])?(?:\{[^{}]*+\})?(?: (.*))?"
)
# What GitHub and the makers of sites add to CommonMark: tasks, alerts, footnotes, definitions, anchors and maths.
_EXTENSION = re.compile(
    rf"(?P<BOUNDARY>(?<![^\n])(?:\[[ xX]\](?= )|\[![A-Za-z]+\]|{_FOOTNOTE.pattern}|:(?= )|\[(?:TOC|toc)\]))"
    r"|(?P<NOTHING>\[\^[^\]\s]{1,80}\]|\{:? ?[#.][\w-][^{}\n]*\}|\{%[^{}]{1,500}%\})"
    rf"|(?P<WORD>{TEMPLATE}|\$\$[^$]+\$\$|\[\[[^\[\]\n]+\]\](?!\()|(?<!\w):[a-z][a-z0-9_+-]+:(?!\w)"
    r"|(?<!\w)\$(?![\d.,]++ \(?[^\W\d]{2})(?=\S)[^$\n]+(?<=\S)\$(?!\w))"  # a price is followed by a word
)
_TITLE = re.compile(r"""\s("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')\s*\)?\s*\Z""")
_SYNTAX = re.compile(
    rf"(?P<address>{ADDRESS.pattern})|[\\`\[\]]|(?<!\s)[*~]|[*~](?!\s)|(?<![^\W_])_|_(?![^\W_])|<(?!\s)|&(?=#?\w+;)"
)
_SYNTAX_IN_ADDRESS = re.compile(r"[\\`*\[\]]|(?<![^\W_])_(?=.*_(?![^\W_]))|~(?=~)|&(?=#?\w+;)")
_STARTS_BLOCK = re.compile(
    r"^( *)(?:(\d{1,9})(?=[.)](?: |$))|(?=#{1,6}(?: |$)|>|[-+*](?: |$)|[-=|: ]*[-=][-=|: ]*$))", re.M
)
_EMPHASIS = {"*": "em", "_": "em", "**": "strong", "__": "strong", "~~": "del"}

_Rule = Callable[[StateInline, bool], bool]


def read(file: UserFile, target_lang: str) -> Document:
    text = Spliced(file.text())
    front = _FRONT_MATTER.match(text.text)
    paragraphs = list(_shown_fields(text, front.end())) if front else []
    body = _Body(file, text, front.end() if front else 0)
    return Document("Markdown", [*paragraphs, *body.paragraphs()], lambda: encode_like(file, body.written()))


def _shown_fields(text: Spliced, end: int) -> Iterator[Paragraph]:
    """The values in front matter that a page shows. A JSON string is one in YAML and TOML too."""
    for field in _SHOWN_FIELD.finditer(text.text, 0, end):
        value = field[2]
        with suppress(json.JSONDecodeError):
            value = (
                json.loads(value) if value[0] == '"' else value[1:-1].replace("''", "'") if value[0] == "'" else value
            )
            yield text.paragraph(Span(*field.span(2)), [value], quoted, field[1], field[1], whole=True)


class _Body:
    """markdown-it gives a block's lines, and its content without the signs of the lists and quotes around it."""

    def __init__(self, file: UserFile, text: Spliced, start: int) -> None:
        self._file, self._text, self._start = file, text, start
        self._line_starts = list(accumulate(map(len, _LINE.findall(text.text, start)), initial=start))
        self._contents: list[tuple[Span, Spliced, Callable[[str], str]]] = []
        self._ending = line_ending(text.text)

    def paragraphs(self) -> Iterator[Paragraph]:
        environment: dict[str, Any] = {}
        tokens = _parser().parse(self._text.text[self._start :].replace("\0", "\ufffd"), environment)
        done = self._start
        for before, token in zip([None, *tokens], tokens, strict=False):
            if token.level >= MAX_NESTING - 1:
                raise self._file.error(f"its lists or quotations are nested more than {MAX_NESTING // 2 - 2} deep.")
            if token.type == "definition" and token.map and token.meta["title"]:
                yield from _title(self._text, Span(*(self._line_starts[line] for line in token.map)))
            elif token.type in ("inline", "html_block") and token.map and token.content.strip():
                in_cell = before is not None and before.type in ("th_open", "td_open")
                span, content = self._place(token, token.map[0], done, in_cell)
                if token.type == "inline":
                    yield from _Inline(content, environment).paragraphs(
                        token.children or [], Span(0, len(content.text))
                    )
                else:
                    (page := Page(content)).read()
                    yield from page.paragraphs
                done = span.end

    def written(self) -> str:
        for span, content, fitted in self._contents:
            if content.changed:
                self._text.replace(span, partial(fitted, content.written()))
        return self._text.written()

    def _place(self, token: Token, line: int, done: int, in_cell: bool) -> tuple[Span, Spliced]:
        text, starts = self._text.text, self._line_starts
        content = token.content if token.type == "inline" else token.content.strip()
        lines = (content.replace("|", "\\|") if in_cell else content).split("\n")
        first, last = lines[0].strip(), lines[-1].strip()
        find = text.find if in_cell else text.rfind
        start = find(first, max(done, starts[line]), starts[line + 1])
        end = start if len(lines) == 1 else text.rfind(last, *starts[line + len(lines) - 1 : line + len(lines) + 1])
        if start < 0 or end < 0:
            number = len(_LINE.findall(text, 0, starts[line])) + 1
            raise self._file.error(f"line {number} holds a character that Markdown does not allow.")
        lead = "" if len(lines) == 1 else re.sub(r"[^>\t]", " ", text[starts[line] : start])

        def fitted(new: str) -> str:
            return new.replace("|", "\\|") if in_cell else new.replace("\n", self._ending + lead)

        span, spliced = Span(start, end + len(last)), Spliced(content)
        self._contents.append((span, spliced, fitted))
        return span, spliced


class _Inline:
    def __init__(self, content: Spliced, environment: dict[str, Any]) -> None:
        self._content, self._environment = content, environment

    def paragraphs(self, tokens: Sequence[Token], span: Span, note: str = "") -> list[Paragraph]:
        """The text in this stretch of a block, and then the titles and descriptions of its links and pictures."""
        text, tagged, more, skipped = self._content.text, Tagged(), list[Paragraph](), 0
        link_ends: list[Span | str] = []
        tag_ends = {span.start + token.meta["places"][2] for token in tokens if token.type == "html_inline"}
        for token in tokens:
            start, label_end, end = (span.start + place for place in token.meta.get("places", (0, 0, 0)))
            if skipped and not (token.type == "html_inline" and end >= skipped):
                continue
            if skipped:
                skipped = 0
            elif token.type in ("text", "text_special"):
                tagged.pieces.append(token.content)
            elif token.type == "softbreak":
                tagged.pieces.append(Mark("", "\n", Reads.WRAP))
            elif token.type == "hardbreak":
                tagged.pieces.append(Mark("line break", "  \n", Reads.SPACE, essential=False))
            elif token.type == "html_inline" and (tag := MARKUP.match(text, start)):
                skipped = self._html(tag, tagged, more, tag_ends)
            elif token.type == "link_open":
                tagged.open("[", "[", "[", essential=True)
                link_ends.append(self._link_end(start + 1, label_end, end, more))
            elif token.type == "link_close":
                tagged.close("[", self._content.written(link_ends[-1]), link_ends.pop())
            elif token.nesting:
                (tagged.open if token.nesting > 0 else tagged.close)(token.markup, token.markup, token.markup)
            else:
                if token.type == "image" and isinstance(self._link_end(start + 2, label_end, end, more), Span):
                    more += self.paragraphs(
                        token.children or [], Span(start + 2, label_end), "description of a picture"
                    )
                reads = token.meta.get("reads", Reads.WORD)
                tagged.pieces.append(Mark(text[start:end], Span(start, end), reads))
        return [self._content.paragraph(span, tagged.pieces, self._written, note=note), *more]

    def _html(self, tag: re.Match[str], tagged: Tagged, more: list[Paragraph], tag_ends: set[int]) -> int:
        """Add a tag. For one such as `<code>`, give the end of its end tag: nothing up to there is text."""
        element = Tagged()
        end = Page(self._content).inline(tag, element, [])
        if end == tag.end():
            Page(self._content).inline(tag, tagged, more)
        elif end in tag_ends:
            tagged.pieces += element.pieces
            return end
        else:
            tagged.pieces.append(Mark(tag[0], tag[0], ordered=True))
        return 0

    def _link_end(self, label_start: int, label_end: int, end: int, more: list[Paragraph]) -> Span | str:
        """What follows a link's text. Where that text names a definition, the name has to outlive the translation."""
        text = self._content.text
        if text[label_end:end] in ("]", "][]"):
            return f"][{text[label_start:label_end]}]"
        if text[end - 1] == ")":
            more += _title(self._content, Span(label_end, end))
        return Span(label_end, end)

    def _written(self, pieces: list[Piece]) -> str:
        """Emphasis that CommonMark would not see where the translator put it, as inside a word, is written as HTML."""
        pieces = _with_spaces_outside(pieces)
        marks = [piece for piece in pieces if _is_emphasis(piece)]
        written = self._spelt(pieces, as_html=False)
        if marks:
            tokens = _parser().parseInline(written, self._environment)[0].children or []
            if [token.markup for token in tokens if token.nesting and token.tag != "a"] != [m.markup for m in marks]:
                return self._spelt(pieces, as_html=True)
        return written

    def _spelt(self, pieces: list[Piece], *, as_html: bool) -> str:
        parts: list[str] = []
        for piece in pieces:
            if isinstance(piece, str):
                after_shut = bool(parts) and parts[-1].endswith("]") and piece.startswith(("(", ":"))
                parts.append(
                    ("\\" if after_shut else "") + _escaped(piece, starts_line=not parts or parts[-1][-1:] == "\n")
                )
            elif as_html and _is_emphasis(piece):
                parts.append(f"<{'/' if piece.kind is Kind.CLOSE else ''}{_EMPHASIS[piece.markup]}>")
            elif piece.markup not in ("\n", "  \n") or (parts and not parts[-1].endswith("\n")):
                markup = self._content.written(piece.markup)
                if markup.startswith("[") and parts and parts[-1].endswith("!"):
                    parts[-1] = parts[-1][:-1] + "\\!"
                parts.append(markup)
        return re.sub(r"(?<= )(?=#+\Z)", r"\\", "".join(parts).rstrip(" \n"))


def _is_emphasis(piece: Piece) -> TypeGuard[Mark]:
    return isinstance(piece, Mark) and piece.kind is not Kind.ALONE and piece.markup in _EMPHASIS


def _with_spaces_outside(pieces: list[Piece]) -> list[Piece]:
    """Emphasis may not be empty, nor start or end with a space."""
    result: list[Piece] = []
    for piece in pieces:
        last = result[-1] if result else ""
        if isinstance(piece, str) and _is_emphasis(last) and last.kind is Kind.OPEN:
            result[-1:] = joined([piece[: len(piece) - len(piece.lstrip())], last, piece.lstrip()])
        elif not (_is_emphasis(piece) and piece.kind is Kind.CLOSE):
            result.append(piece)
        elif isinstance(last, str):
            result[-1:] = joined([last.rstrip(), piece, last[len(last.rstrip()) :]])
        elif _is_emphasis(last) and last.kind is Kind.OPEN:
            result.pop()
        else:
            result.append(piece)
    return joined(result)


def _escaped(text: str, *, starts_line: bool = False) -> str:
    """A backslash in a bare address would become part of the link, so only what cannot be in one is escaped there."""

    def escape(found: re.Match[str]) -> str:
        return _SYNTAX_IN_ADDRESS.sub(r"\\\g<0>", found[0]) if found["address"] else f"\\{found[0]}"

    text = without_templates(_SYNTAX.sub(escape, re.sub(r"[\r\n]+", " ", text)))
    return _STARTS_BLOCK.sub(r"\1\2\\", text.lstrip(" \t")) if starts_line else text


def _title(text: Spliced, link: Span) -> Iterator[Paragraph]:
    def written(pieces: list[Piece]) -> str:
        return '"' + re.sub(r'["\\]|&(?=#?\w+;)', r"\\\g<0>", re.sub(r"[\r\n]+", " ", "".join(map(str, pieces)))) + '"'

    if title := _TITLE.search(text.text, *link):
        yield text.paragraph(Span(*title.span(1)), [unescapeAll(title[1][1:-1])], written, note="title of a link")


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"inline_definitions": True, "maxNesting": MAX_NESTING})
    parser.enable(["table", "strikethrough"]).disable("text_join")
    rules = parser.inline.ruler
    rules.before("escape", "extension", _placed(_extension))
    rules.at("autolink", _placed(_autolink))
    for name, rule in (("backticks", rules_inline.backtick), ("html_inline", rules_inline.html_inline)):
        rules.at(name, _placed(rule))
    rules.at("link", _placed(rules_inline.link, bracket=0))
    rules.at("image", _placed(rules_inline.image, bracket=1))
    parser.block.ruler.before("reference", "container", _container, {"alt": ["paragraph"]})
    return parser


def _placed(rule: _Rule, bracket: int | None = None) -> _Rule:
    """The rule, noting on its first token where it started, where the text in brackets ended, and where it ended."""

    def placed(state: StateInline, silent: bool) -> bool:
        start, count = state.pos, len(state.tokens)
        if not rule(state, silent):
            return False
        if token := next((token for token in state.tokens[count:] if token.type != "text"), None):
            label_end = 0 if bracket is None else state.md.helpers.parseLinkLabel(state, start + bracket)
            token.meta["places"] = start, label_end, state.pos
        return True

    return placed


def _extension(state: StateInline, silent: bool) -> bool:
    if not (found := _EXTENSION.match(state.src, state.pos, state.posMax)) or state.src.startswith(
        "](", found.end() - 1
    ):
        return False
    if not silent:
        state.push("extension", "", 0).meta["reads"] = Reads[found.lastgroup or ""]
    state.pos = found.end()
    return True


def _autolink(state: StateInline, silent: bool) -> bool:
    """An address in angle brackets, as one token."""
    if (found := rules_inline.autolink(state, True)) and not silent:
        state.push("autolink", "", 0)
    return found


def _container(state: StateBlock, first: int, last: int, silent: bool) -> bool:
    """A footnote or a box. CommonMark would take what is indented under it for code, and its title for a sentence."""
    line = state.src[state.bMarks[first] + state.tShift[first] : state.eMarks[first]].rstrip()
    if not ((box := _BOX.fullmatch(line)) or _FOOTNOTE.match(line)) or state.is_code_block(first):
        return False
    if silent:
        return True
    state.push("container_open", "", 1)
    if box:
        title, state.line = state.push("inline", "", 0), first + 1
        title.content, title.map, title.children = (
            (box[box.lastindex] if box.lastindex else "").strip(),
            [first] * 2,
            [],
        )
    else:
        rules_block.paragraph(state, first, last, silent)
    if not line.startswith(":"):
        state.blkIndent += 4
        state.md.block.tokenize(state, state.line, last)
        state.blkIndent -= 4
    state.push("container_close", "", -1)
    return True
