"""Inline tags as single characters.

Everywhere outside the file formats, a tag is one private-use character that encodes its number and kind, as in
Okapi's coded text. So a tag counts as one character in any distance, and text that looks like markup stays text.
"""

import re
from collections import Counter
from enum import IntEnum
from typing import NamedTuple

# The top of plane 16: icon fonts and Wingdings use the other private ranges.
_FIRST = 0x10D000
MAX_TAGS = 4000
TAG = re.compile(f"[{chr(_FIRST)}-{chr(_FIRST + 3 * MAX_TAGS - 1)}]")


class Kind(IntEnum):
    OPEN = 0
    CLOSE = 1
    ALONE = 2


class Tag(NamedTuple):
    """Numbers run from 1 within a segment. An opening tag and its closing tag share one."""

    number: int
    kind: Kind

    @classmethod
    def of(cls, char: str) -> "Tag":
        index, kind = divmod(ord(char) - _FIRST, 3)
        return cls(index + 1, Kind(kind))

    @property
    def char(self) -> str:
        return chr(_FIRST + 3 * (self.number - 1) + self.kind)

    @property
    def label(self) -> str:
        """How people see the tag."""
        return ("⟦{}⟧", "⟦/{}⟧", "⟦{}/⟧")[self.kind].format(self.number)


def without_tags(text: str) -> str:
    return TAG.sub("", text)


def labelled(text: str) -> str:
    """The text with its tags made visible."""
    return TAG.sub(lambda found: Tag.of(found[0]).label, text)


def tags_intact(source: str, translation: str) -> bool:
    """Whether the translation has exactly the source's tags, each pair opening before it closes."""
    tags = TAG.findall(translation)
    if Counter(tags) != Counter(TAG.findall(source)):
        return False
    places = {Tag.of(char): place for place, char in enumerate(tags)}
    return all(
        places.get(Tag(tag.number, Kind.OPEN), -1) < place for tag, place in places.items() if tag.kind is Kind.CLOSE
    )


def pairs_cross(source: str, translation: str) -> bool:
    """Whether two pairs of tags overlap, as none do in the source. Markup must nest, so a writer may move them."""
    return not _nested(translation) and _nested(source)


def _nested(text: str) -> bool:
    opened: list[int] = []
    for number, kind in map(Tag.of, TAG.findall(text)):
        if kind is Kind.OPEN:
            opened.append(number)
        elif kind is Kind.CLOSE and number in opened and opened.pop() != number:
            return False
    return True


_LABEL = re.compile(r"⟦(/?)([1-9]\d{0,3})(/?)⟧")


def coded(text: str) -> str:
    """The inverse of `postedit.tags.labelled`: a table shows tags as ⟦1⟧, ⟦/1⟧ and ⟦2/⟧."""

    def char(label: re.Match[str]) -> str:
        kind = Kind.CLOSE if label[1] else Kind.ALONE if label[3] else Kind.OPEN
        return Tag(int(label[2]), kind).char if int(label[2]) <= MAX_TAGS else label[0]

    return _LABEL.sub(char, text)
