"""Tags as OPUS-CAT's connector for Trados writes and restores them: as three words.

See `OpusCatProviderElementVisitor.cs` and `TagRestorer.cs` in its `Trados2019Plugin`.
"""

import re

from cat_plugin.gateways.placeholders import Found
from postedit.tags import without_tags

_ALONE, _START, _END = "PLACEHOLDER", "TAGPAIRSTART", "TAGPAIREND"
WORDS = re.compile(f"(?<![^ ])(?:{_ALONE}|{_START}|{_END})(?![^ ])")
_RUN_TOGETHER = re.compile(r"\w\w")


def with_tag_words(found: Found, proposal: str) -> str:
    """The proposal with a word for each tag that the connector will restore rightly.

    It hands out the source's tags of each kind in their order. So one that the proposal has moved ahead of another
    is left out: Trados reports a missing tag, but not two that have changed places.
    """
    if not (proposal and found.marks):
        return without_tags(proposal)
    waiting = {word: [ours for theirs, ours in found.marks if theirs == word] for word in (_ALONE, _START, _END)}
    pieces = found.pieces(proposal)
    opened: list[bool] = []  # for each pair that is open, whether its start was written
    for place in range(1, len(pieces), 2):
        tag, pieces[place] = pieces[place], ""
        word = next(theirs for theirs, ours in found.marks if ours == tag)
        if word == _END:
            written = bool(opened) and opened.pop()
        elif written := waiting[word][:1] == [tag]:
            del waiting[word][0]
        if word == _START:
            opened.append(written)
        if written:
            pieces[place] = word
    # Given no word at all, the connector drops the text. It passes over an end that has no start.
    if not any(pieces[1::2]):
        pieces.append(_END)
    text, after_word = "", False
    for piece in filter(None, pieces):
        is_word = piece in waiting
        text += f" {piece}" if (is_word or after_word) and _RUN_TOGETHER.fullmatch(text[-1:] + piece[0]) else piece
        after_word = is_word
    return text
