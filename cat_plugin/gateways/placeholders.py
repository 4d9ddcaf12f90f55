"""Finds a segment from text in which a CAT tool has masked the placeholders or written the tags its own way."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from postedit.tags import without_tags
from postedit.words import ignoring_spaces_and_tags

# Weblate masks %s, {name} and markup before it asks. The number is the placeholder's place in the source.
_MASK = re.compile(r"\[X(\d{1,6})X\]")
_PLACEHOLDER = re.compile(r"[%{}<>$&@:#\[\]`*_\\|~^]")
_MARKUP = re.compile(rf"{_MASK.pattern}|\{{\w{{1,4}}[>}}]|<\w{{1,4}}\}}|</?[\w:]+[^<>]*+>")


class Found(NamedTuple):
    segment: int
    masks: dict[str, str] = {}  # noqa: RUF012 - never changed
    """By the placeholder that each stands for."""

    def as_sent(self, proposal: str) -> str:
        """Masked like the source, since Weblate reuses the answer for sources that differ only in placeholders."""
        text = without_tags(proposal)
        pattern = "|".join(map(re.escape, sorted(self.masks, key=len, reverse=True)))
        return re.sub(pattern, lambda found: self.masks[found[0]], text) if pattern else text


class SourceIndex:
    """Of segments with one source, the first is found, and so its repetitions get the same proposal."""

    def __init__(self, segments: Iterable[tuple[int, str]]) -> None:
        self._exact: dict[str, int] = {}
        for segment, source in segments:
            self._exact.setdefault(source, segment)
        self._loose: dict[str, int] = {}

    def find(self, text: str) -> Found | None:
        if text in self._exact:
            return Found(self._exact[text])
        if len(parts := _MASK.split(text)) > 1:
            longest = max(parts[::2], key=len)
            for source, segment in self._exact.items():
                if longest in source and (masks := _unmask(parts, source)):
                    return Found(segment, masks)
        self._loose = self._loose or {
            ignoring_spaces_and_tags(source): id_ for source, id_ in reversed(self._exact.items())
        }
        keys = ignoring_spaces_and_tags(text), ignoring_spaces_and_tags(_MARKUP.sub("", text))
        return next((Found(self._loose[key]) for key in keys if key in self._loose), None)


def _unmask(parts: list[str], source: str) -> dict[str, str] | None:
    """`parts` alternates between text and masks' numbers. None if they do not spell out the source."""
    starts = [int(number) for number in parts[1::2]]
    if source[: starts[0]] != parts[0]:
        return None
    masks = {}
    for start, end, following in zip(starts, [*starts[1:], len(source)], parts[2::2], strict=True):
        stretch = source[start:end]
        placeholder = stretch.removesuffix(following)
        # Plain words are never masked, so “Delete [X7X]” is not “Delete all %d files”.
        plain = not _PLACEHOLDER.match(placeholder) or (" " in placeholder and not _PLACEHOLDER.match(placeholder[-1]))
        if plain or not stretch.endswith(following):
            return None
        masks[placeholder] = f"[X{start}X]"
    return masks
