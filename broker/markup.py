"""Hides inline tags and code from an engine behind markers that it knows, and brings them back."""

import html
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from enum import Enum
from functools import cache

from postedit.inline_code import Code, as_tags, character_of, find_code
from postedit.tags import TAG, Kind, Tag, tags_intact, without_tags

_NOT_TEXT = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")  # as XML 1.0 defines it
ENTITY = re.compile(r"&(?:[a-zA-Z]+|#\d{1,7}|#[xX][0-9a-fA-F]{1,6});")
_TAG_WITH_SPACE = re.compile(f"( ?)({TAG.pattern})( ?)")


class Markup(Enum):
    """How an engine wants markers written: an opening one, a closing one and one that stands alone."""

    XML = ("<g{}>", "</g{}>", "<x{}/>")
    HTML = ('<span id="m{}">', "</span>", '<img id="m{}">')
    BRACKETS = ("[{}]", "[{}]", "[{}]")
    """For engines that know no markup. Numbers in brackets are what they most often copy."""


_MARKER = {
    Markup.XML: re.compile(r"<\s?(?P<close>/?)\s?[gx](?P<number>\d{1,5})\s?/?\s?>", re.I),
    Markup.HTML: re.compile(r"<(?P<close>/?)(?:span|img)(?:\s+id\s?=\s?[\"']?m(?P<number>\d{1,5})[\"']?)?\s?/?>", re.I),
    Markup.BRACKETS: re.compile(r"(?P<close>)\[\s?(?P<number>\d{1,5})\s?\]"),
}


@dataclass(frozen=True)
class Protected:
    source: str
    """With its code as tags."""
    text: str
    """What the engine is sent."""
    markup: Markup | None
    """None where there was nothing to hide, and the text goes as it is."""
    hidden: dict[tuple[int, bool], str]
    """What each marker stands for, by its number and whether it closes."""
    before: str
    after: str
    code: dict[str, str] = field(default_factory=dict)
    """The code for which each of those tags stands."""
    spellings: dict[str, str] = field(default_factory=dict)
    """The entity for each letter that the source spells with one. The engine is sent the letter, to see whole words."""

    def marked(self, translation: str) -> str:
        """A translation in coded text, written as an engine would have answered."""
        translation = (
            self._tagged(translation).strip().removeprefix(self.before.strip()).removesuffix(self.after.strip())
        )
        if not (markup := self.markup):
            return translation
        markers = defaultdict[str, list[str]](list)
        for (number, closes), item in reversed(self.hidden.items()):
            kind = Kind.CLOSE if closes else Kind.OPEN if (number, True) in self.hidden else Kind.ALONE
            markers[item].append(markup.value[kind].format(number))
        parts = re.split(f"({'|'.join(map(re.escape, sorted(markers, key=len, reverse=True)))})", translation)
        return "".join(markers[part].pop() if markers.get(part) else _escape(part, markup) for part in parts)

    def restore(self, answer: str, *, escaped: bool = True) -> tuple[str, bool]:
        """The answer as coded text, and whether the engine lost, repeated, invented or inverted a marker.

        Whatever the engine did, the text holds no tag that the source lacks, none twice, and no broken pair.
        """
        answer = _NOT_TEXT.sub("", without_tags(answer))
        unescape = escaped if self.markup in (Markup.XML, Markup.HTML) else not ENTITY.search(self.source)
        parts, end, damaged = list[str](), 0, False
        unused, open_numbers = dict(self.hidden), list[int]()
        for marker in _MARKER[self.markup].finditer(answer) if self.markup else ():
            parts.append(_plain(answer[end : marker.start()], unescape))
            end, closes, number = marker.end(), bool(marker["close"]), int(marker["number"] or 0)
            if self.markup is Markup.HTML and "span" in marker[0].lower():  # its closing tags carry no number
                if not closes:
                    open_numbers.append(number)
                elif open_numbers:
                    number = open_numbers.pop()
            elif self.markup is Markup.HTML and closes:
                continue  # </img>, from a serialiser that knows no empty elements
            damaged |= (number, closes) not in unused
            parts.append(unused.pop((number, closes), ""))
        parts.append(_plain(answer[end:], unescape))
        text = self.before + _spaced_like(self.source, "".join(parts)).strip() + self.after
        if self.hidden and not tags_intact(self.source, text):
            return self._untagged(_without_broken_pairs(self.source, text)), True
        return self._untagged(text), damaged or bool(unused)

    def _tagged(self, translation: str) -> str:
        unused = defaultdict[str, list[str]](list)
        for char, written in reversed(self.code.items()):
            unused[written].append(char)
        code = [piece for piece in find_code(translation) if piece.text in unused] if unused else []
        text, own = as_tags(translation, code)
        return text.translate({ord(char): (unused[it] or [it]).pop() for char, it in own.items()})

    def _untagged(self, text: str) -> str:
        return text.translate(str.maketrans(self.code | self.spellings)) if self.code or self.spellings else text


def protect(source: str, markup: Markup, fragile: str = "", *, always_marked: bool = False) -> Protected:
    """`fragile` is a pattern for any further text that this engine is known to damage."""
    code = find_code(source)
    spellings = _spellings(code)
    source, tagged = as_tags(source, [piece for piece in code if piece.text not in spellings.values()])
    for letter, entity in spellings.items():
        source = source.replace(entity, letter)
    before, core, after = _peel(source)
    needs_markup, to_hide = _patterns(markup, fragile)
    if not (always_marked or needs_markup.search(core)):
        return Protected(source, core, None, {}, before, after, tagged, spellings)
    found = list(to_hide.finditer(core))
    pairs = {} if markup is Markup.BRACKETS else _nested_pairs([match[0] for match in found])
    openers = set(pairs.values())
    parts, hidden, numbers, end = [], {}, dict[int, int](), 0
    for place, match in enumerate(found):
        kind = Kind.CLOSE if place in pairs else Kind.OPEN if place in openers else Kind.ALONE
        number = numbers.setdefault(pairs.get(place, place), len(numbers) + 1)
        hidden[number, kind is Kind.CLOSE] = match[0]
        parts += [_escape(core[end : match.start()], markup), markup.value[kind].format(number)]
        end = match.end()
    text = "".join(parts) + _escape(core[end:], markup)
    return Protected(source, text, markup, hidden, before, after, tagged, spellings)


def _spellings(code: list[Code]) -> dict[str, str]:
    """The entities for letters and apostrophes, by what they spell."""
    spelt = ((character_of(piece), piece.text) for piece in code)
    return {char: entity for char, entity in spelt if len(char) == 1 and (char.isalpha() or char in "'’")}


@cache
def _patterns(markup: Markup, fragile: str) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """Once a text has markers, whatever looks like one must be hidden too, or it would come back as one."""
    wanted = "|".join(filter(None, [TAG.pattern, _NOT_TEXT.pattern, fragile]))
    return re.compile(wanted), re.compile(f"(?i:{_MARKER[markup].pattern})|{wanted}")


def _peel(source: str) -> tuple[str, str, str]:
    """Edge space, and pairs of tags around everything, need not travel."""
    start, end = 0, len(source)
    while start < end:
        first, last = source[start], source[end - 1]
        if first.isspace():
            start += 1
        elif last.isspace():
            end -= 1
        elif _closes(last, first):
            start, end = start + 1, end - 1
        else:
            break
    return source[:start], source[start:end], source[end:]


def _closes(closing: str, opening: str) -> bool:
    if not (TAG.match(closing) and TAG.match(opening)):
        return False
    return Tag.of(closing).kind is Kind.CLOSE and Tag.of(opening) == Tag(Tag.of(closing).number, Kind.OPEN)


def _nested_pairs(items: list[str]) -> dict[int, int]:
    """The place of each closing tag's opening tag. Overlapping or halved pairs would not be well formed."""
    pairs, stack = {}, list[int]()
    for place, item in enumerate(items):
        if stack and _closes(item, items[stack[-1]]):
            pairs[place] = stack.pop()
        elif TAG.match(item) and Tag.of(item).kind is Kind.OPEN:
            stack.append(place)
    return pairs


def _escape(text: str, markup: Markup) -> str:
    return text if markup is Markup.BRACKETS else html.escape(text, quote=False)


def _plain(text: str, unescape: bool) -> str:
    # Only whole entities: html.unescape alone would also change the "&copy" of an address.
    return without_tags(ENTITY.sub(lambda entity: html.unescape(entity[0]), text)) if unescape else text


def _spaced_like(source: str, text: str) -> str:
    """Undo the spaces that engines put inside pairs of tags, and double."""

    def outside(match: re.Match[str]) -> str:
        left, char, right = match.groups()
        kind = Tag.of(char).kind
        if kind is Kind.OPEN and right and f"{char} " not in source:
            return f" {char}"
        if kind is Kind.CLOSE and left and f" {char}" not in source:
            return char if match.string.startswith((".", ","), match.end()) and not right else f"{char} "
        return match[0]

    text = _TAG_WITH_SPACE.sub(outside, text)
    return text if "  " in source else re.sub("  +", " ", text)


def _without_broken_pairs(source: str, text: str) -> str:
    halves = Counter(Tag.of(char).number for char in TAG.findall(source))
    places = {Tag.of(found[0]): found.start() for found in TAG.finditer(text)}

    def kept(found: re.Match[str]) -> str:
        number = Tag.of(found[0]).number
        whole = places.get(Tag(number, Kind.OPEN), len(text)) < places.get(Tag(number, Kind.CLOSE), -1)
        return found[0] if whole or halves[number] == 1 else ""

    return TAG.sub(kept, text)
