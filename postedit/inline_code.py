"""Recognises code inside text: HTML, placeholders, escapes and the syntax of ICU messages.

Code stays in a segment's text as it is written, so a file gets back exactly what the target holds. Whoever must tell
it from prose asks here: the word count, the engines' protection, the editor and the checks.
"""

import html
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from functools import cached_property
from html.entities import html5
from typing import NamedTuple

from postedit import icu
from postedit.tags import MAX_TAGS, TAG, Kind, Tag


class Role(Enum):
    PLACEHOLDER = auto()
    """A program puts a value in its place."""
    MARKUP = auto()
    ESCAPE = auto()
    """A way to write a character, such as `&amp;` or `%%`. A translation need not have the same ones."""
    SYNTAX = auto()
    """What stands around the branches of a plural or a choice."""


class Code(NamedTuple):
    start: int
    end: int
    text: str
    role: Role
    element: str = ""
    """The name of an HTML or XML tag, in lower case."""
    kind: Kind = Kind.ALONE


_NAME = r"[A-Za-z_][A-Za-z0-9_]*+"
_PATH = rf"{_NAME}(?:(?:\.|->){_NAME})*+"
_SIZE = r"[-+#0',]{0,3}(?:\d{1,3}|\*)?(?:\.(?:\d{1,3}|\*))?"
_CONVERSION = r"(?:(?:hh?|ll?|[Lqzjt]|I64)?[diouxXeEfFgGaAcsSp@]|[tT][A-Za-z]|[A-Za-z])"
_UNIT = r"(?:[a-z]|[A-Z]{1,3}|[KMG]i?[Bb]|m[ms]|p[xt]|k[mg]|cm|dp|th|min|sec)(?![A-Za-z0-9_])"
_AFTER_SPACE = r"(?<![^\s(\[>\"'“‘„«‹「（|/\u2e80-\U0010ffff].)"
_PLACEHOLDERS = (
    r"%(?:\d\$)?#@\w+@",  # Apple: %#@files@
    rf"%(?<!\d%)(?=\w\w){_NAME}(?:[.-]\w++)*+%(?:(?![%A-Za-z0-9(])|(?=%\w\w+%))",  # Symfony, Windows: %name%
    rf"%(?:\d{{1,2}}\$|\([\w. -]{{1,80}}\)(?=[-+#.\d]|[sdifr])|<{_NAME}>){_SIZE}{_CONVERSION}",  # %1$d, %(n)s, %<n>d
    r"%\d{1,2}![\w.*#-]{1,8}!|%L[n\d]\d?",  # Windows: %1!s!, Qt: %L1
    rf"%(?<!\d%){_SIZE}{_CONVERSION}(?![A-Za-z])|%(?<!\d%){_SIZE}l{{0,2}}[sdfu](?={_UNIT})|%[sd@](?![\w'’])",  # printf
    rf"%(?<![A-Za-z0-9]%)(?!ig(?:e[mnrs]?)?\b){_NAME}",  # Drupal: %title, but not the German 5 %ige
    r"\{\{\{[^{}]{1,200}\}\}\}|\{\{[^{}]{1,200}\}\}|\{%[^{}]{1,200}%\}|<%[^<>]{1,200}%>|<\?[^<>]{1,200}\?>",
    r"[$#]\{[^{}\n]{1,200}\}|\$t\([^()]{1,200}\)|\$\(\w+\)",  # ${name}, Ruby: #{name}, i18next: $t(key)
    r"\{\s*+[\w.]++\s*+,\s*+(?:number|date|time|spellout|ordinal|duration|list)\s*+(?:,[^{}]{0,80})?\}",  # ICU, Java
    r"\{\d{1,3}(?:,\s?-?\d{1,3})?:[^{}\n]{1,40}\}",  # .NET: {0,8:dd MMM}
    # {0}, {name:>8.2f}, Ruby: %{name}, Fluent: { $name }. Unspaced scripts would pass whole phrases for a name.
    r"%?\{(?: ?[$#-]?(?:[^\W\u0e00-\u0eff\u2e80-\ud7ff]|[.\[\]-]){0,80}+(?:,-?\d{1,3})?(?:![rsa])?(?::[^{}\s]{0,20})? ?"
    r"|\w{1,4})\}",
    rf"\$(?<![A-Za-z0-9]\$)(?!(?:bn|mn|[mkMKB]|USD?|CAD?|AUD?)\b)(?:{_NAME}\$|{_PATH})",  # $user, Chrome: $USER$
    rf":{_AFTER_SPACE}(?:[a-z]|(?<![\u2e80-\ud7ff]:)[A-Z])[A-Za-z0-9_]++(?![À-ɏ@]|\.\w|://)",  # Laravel: :attribute
    rf"@{_AFTER_SPACE}:?{_NAME}(?:[./]{_NAME})*+(?![À-ɏ])",  # Drupal: @count, Android: @string/name
)
_VALUE = r"""(?:\\?"[^"]{0,2000}"|\\?'[^']{0,2000}'|[^\s"'<>]++)"""
_ATTRIBUTE = re.compile(rf"(?:\s++[\w:@.-]++\s*+)?=\s*+{_VALUE}")  # games leave out the name: <color=red>
_ATTRIBUTES = rf"(?:{_ATTRIBUTE.pattern}|\s++[\w:@.%$(){{}}-]++)*+"
_RANGE = r"[\[\]](?:-?\d++|-Inf|\*), ?(?:\d++|\+?Inf|\*)[\[\]]"
_CANDIDATE = re.compile(
    r"(?=[%{<&$:@\\|#^\[\]])(?:"
    rf"(?P<opaque><(?P<sealed>(?i:script|style|xliff:g))\b{_ATTRIBUTES}\s*+>[^<]*+</(?P=sealed)>"
    r"|<!--[^<>]*+(?:(?<!--)[<>][^<>]*+){0,50}(?<=--)>|<!(?i:doctype)[^<>]*+>|<!\[CDATA\[|\]\]>)"
    rf"|(?P<tag><(?P<closes>/)?(?P<element>[A-Za-z][\w:.-]*+|\d{{1,2}}(?=\s*+/?>))(?P<attributes>{_ATTRIBUTES})\s*+(?P<empty>/)?>)"
    r"|(?P<entity>&(?:#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][\w.]{1,40});)"
    r"|(?P<doubled>%%[A-Za-z]\w++%%)|(?P<escape>%%|\\[nrt]|\\u[0-9a-fA-F]{4})"
    rf"|(?P<placeholder>{'|'.join(_PLACEHOLDERS)})"
    r"|(?P<numbered>%(?<![^%]\d%)[1-9]\d?(?![.,]?\d))"  # Qt: %1
    rf"|(?P<syntax>\| ?{_RANGE}|\A{_RANGE}(?=.*\|)|\|(?= ?\{{\d+\}})"  # Laravel's and Symfony's plurals
    r"|\^\[(?=[^\[\]]*+\]\(inflect)|\]\(inflect: ?true\)))"  # Apple's grammar agreement
)
_MAY_HOLD_CODE = re.compile(r"[%{<&$@\\|^]|:[A-Za-z]")
ADDRESS = re.compile(r"(?:https?://|www\.)[^\s<>\"]++|(?<![\w.+-])[\w.+-]++@[\w-]++\.[\w.-]++")
"""A web or e-mail address. It is prose, though it may hold a placeholder."""
_PART_OF_ADDRESS = re.compile(r"%[0-9A-Fa-f]{2}|[:@$][^{]")
_WINDOWS_PATH = re.compile(r"\b[A-Za-z]:\\(?![nrt](?![a-z]))|\\[^\Wnrtu]")
_WORDING_ATTRIBUTE = re.compile(r"""\s(?:alt|title|placeholder|aria-label)=\\?(?:"([^"]*?)\\?"|'([^']*?)\\?')""")

_WITHIN_WORDS = frozenset(
    {"a", "b", "big", "em", "font", "i", "mark", "s", "small", "span", "strong", "sub", "sup", "u"}
)
# Other names, such as <file> or <Enter>, are prose unless they have an attribute or are closed.
_BLOCKS = {
    "blockquote", "body", "br", "dd", "div", "dl", "dt", "h1", "h2", "h3", "h4", "h5", "h6", "hr", "html", "img", "li",
    "ol", "p", "pre", "qt", "table", "tbody", "td", "tfoot", "th", "thead", "tr", "tt", "ul", "wbr",
}  # fmt: skip


def find_code(text: str) -> list[Code]:
    """The pieces of code in the text, in order and without overlap."""
    if not _MAY_HOLD_CODE.search(text):
        return []
    found, done, context = list[Code](), 0, _Context(text)
    for piece in sorted(_icu_code(text)) if "{" in text else ():
        found += [*context.code(done, piece.start), piece]
        done = piece.end
    return found + list(context.code(done, len(text)))


def without_code(text: str, code: Sequence[Code] | None = None) -> str:
    """The prose alone. Code parts the words on its two sides, unless it is formatting or spells a character."""
    pieces, done = [], 0
    for piece in find_code(text) if code is None else code:
        pieces += [text[done : piece.start], "" if piece.element in _WITHIN_WORDS else character_of(piece) or " "]
        done = piece.end
    return "".join(pieces) + text[done:] if pieces else text


def character_of(code: Code) -> str:
    """What an entity such as `&eacute;` spells. Empty for other code."""
    return html.unescape(code.text) if code.role is Role.ESCAPE and code.text[0] == "&" else ""


def fixed_parts(code: Code) -> list[str]:
    """The code without the wording in attributes such as `alt`, which a translator may change."""
    edges = [0]
    for found in _WORDING_ATTRIBUTE.finditer(code.text) if code.element else ():
        edges += found.span(found.lastindex or 0)
    return [code.text[start:end] for start, end in zip(edges[::2], [*edges[1::2], None], strict=True)]


def units_of(source: str) -> list[str]:
    """What an editor should treat as one character wherever the source or its translation holds it."""
    code = find_code(source)
    units = [part for piece in code for part in fixed_parts(piece)]
    if any(piece.role is Role.SYNTAX and "plural" in piece.text for piece in code):
        units += [f"}} {category} {{" for category in icu.CATEGORIES]
    return list(dict.fromkeys(units))


def as_tags(text: str, code: Sequence[Code]) -> tuple[str, dict[str, str]]:
    """The text with this code as tags, numbered after its own, and the code for which each of them stands."""
    number = max((Tag.of(char).number for char in TAG.findall(text)), default=0)
    closed, tags = _pairs(code), dict[int, Tag]()
    openers = set(closed.values())
    pieces, meanings, done = [], {}, 0
    for place, piece in enumerate(code):
        if closed.get(place) in tags:
            tags[place] = Tag(tags[closed[place]].number, Kind.CLOSE)
        elif (number := number + 1) <= MAX_TAGS:
            tags[place] = Tag(number, Kind.OPEN if place in openers else Kind.ALONE)
        else:
            continue
        pieces += [text[done : piece.start], tags[place].char]
        meanings[tags[place].char], done = piece.text, piece.end
    return "".join(pieces) + text[done:], meanings


def _pairs(code: Sequence[Code]) -> dict[int, int]:
    """The place of each closing tag's opening tag."""
    pairs, unclosed = {}, defaultdict[str, list[int]](list)
    for place, piece in enumerate(code):
        if piece.kind is Kind.OPEN:
            unclosed[piece.element].append(place)
        elif piece.kind is Kind.CLOSE and unclosed[piece.element]:
            pairs[place] = unclosed[piece.element].pop()
    return pairs


def _icu_code(text: str) -> Iterator[Code]:
    for argument in icu.nested(icu.arguments(text)):
        starts = [argument.start, *(branch.end for branch in argument.branches)]
        ends = [*(branch.start for branch in argument.branches), argument.end]
        yield from (Code(start, end, text[start:end], Role.SYNTAX) for start, end in zip(starts, ends, strict=True))
        for branch in argument.branches:
            yield from (Code(place, place + 1, "#", Role.PLACEHOLDER) for place in branch.counts)


class _Context:
    """Settles candidates that only the rest of the text can tell from prose."""

    def __init__(self, text: str) -> None:
        self._text = text

    def code(self, start: int, end: int) -> Iterator[Code]:
        for found in _CANDIDATE.finditer(self._text, start, end):
            if _PART_OF_ADDRESS.match(self._text, found.start()) and found.start() in self._in_addresses:
                continue
            if found.lastgroup == "tag":
                kind = Kind.CLOSE if found["closes"] else Kind.ALONE if found["empty"] else Kind.OPEN
                if self._is_tag(found, kind):
                    yield Code(*found.span(), found[0], Role.MARKUP, found["element"].lower(), kind)
                else:
                    yield from self.code(found.start() + 1, found.end())
            elif role := self._role(found):
                yield Code(*found.span(), found[0], role)

    def _is_tag(self, tag: re.Match[str], kind: Kind) -> bool:
        element, attributes = tag["element"].lower(), tag["attributes"]
        if _ATTRIBUTE.sub("", attributes):  # a word with no value may be <td nowrap>, or "a <b and c> d"
            return element in self._closed or '="' in attributes or (element == "input" and "=" in attributes)
        if kind is not Kind.OPEN or attributes or element in _BLOCKS or element in self._closed:
            return True
        return element in _WITHIN_WORDS and bool(self._text[tag.end() : tag.end() + 1].strip(" .,"))

    def _role(self, found: re.Match[str]) -> Role | None:
        match found.lastgroup:
            case "entity" if found[0][1] == "#" or found[0][1:] in html5:
                return Role.ESCAPE
            case "entity":  # Mozilla's &brandShortName; but not R&D;
                return Role.PLACEHOLDER if found[0][1].islower() and not found[0].islower() else None
            case "escape":
                return None if found[0] != "%%" and self._has_windows_path else Role.ESCAPE
            case "numbered":  # Turkish writes 5% as %5, whereas arguments count up from 1.
                number = int(found[0][1:])
                counted = number <= 2 or number - 1 in self._numbered or (number < 10 and 1 in self._numbered)
                return Role.PLACEHOLDER if counted else None
            case "opaque":
                return Role.PLACEHOLDER if found["sealed"] == "xliff:g" else Role.MARKUP
            case "syntax":
                return Role.SYNTAX
        return Role.PLACEHOLDER

    @cached_property
    def _in_addresses(self) -> set[int]:
        return {place for found in ADDRESS.finditer(self._text) for place in range(*found.span())}

    @cached_property
    def _closed(self) -> set[str]:
        return set(re.findall(r"</([\w:.-]++)", self._text.lower()))

    @cached_property
    def _numbered(self) -> set[int]:
        return set(map(int, re.findall(r"%L?(\d\d?)(?![.,]?\d)", self._text)))

    @cached_property
    def _has_windows_path(self) -> bool:
        return _WINDOWS_PATH.search(self._text) is not None
