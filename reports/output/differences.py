"""What changed between two texts, marked for a page."""

import regex
from markupsafe import Markup, escape
from rapidfuzz.distance import Levenshtein

from postedit.tags import labelled
from postedit.words import UNSPACED_SCRIPTS

# Whole words, but single characters in scripts that leave no spaces.
_PIECE = regex.compile(rf"(?V1)[\w--[{UNSPACED_SCRIPTS}]]+|\X")


def marked_differences(before: str, after: str) -> Markup:
    """Both texts as one, with `<del>` around what went and `<ins>` around what came."""
    old, new = _PIECE.findall(before), _PIECE.findall(after)
    parts = []
    old_done = new_done = 0
    for old_start, new_start, size in Levenshtein.editops(old, new).as_matching_blocks():
        if size == 1 and old[old_start].isspace() and old_start > old_done and new_start > new_done:
            continue  # a changed phrase reads better whole than word by word
        parts += [_marked("del", old[old_done:old_start]), _marked("ins", new[new_done:new_start])]
        old_done, new_done = old_start + size, new_start + size
        parts.append(escape(labelled("".join(old[old_start:old_done]))))
    return Markup().join(parts)


def _marked(element: str, pieces: list[str]) -> Markup:
    return Markup("<{0}>{1}</{0}>").format(element, labelled("".join(pieces))) if pieces else Markup()
