"""Gathers a segment's context for engines from a glossary, a memory and its neighbours."""

import hashlib
from collections.abc import Callable, Iterable, Sequence

import msgspec

from assist.glossary import Glossary
from assist.memory import Memory, Pair
from assist.messages import Term
from postedit.context import Edition, Ingredients, Match, SegmentContext, TermInUse
from postedit.segments import Constraints
from postedit.tags import TAG, Kind, Tag
from postedit.words import ignoring_punctuation, ignoring_spacing

MOST_CHARACTERS = 1000
"""Of a note or a neighbour, which would otherwise let one long paragraph multiply the bill of those around it."""


class ContextBuilder:
    """For one client and language pair. Not safe for several threads at once.

    `owner` tells this glossary from other clients' at services that keep a copy.
    """

    def __init__(
        self,
        terms: Iterable[Term] = (),
        memory: Memory | None = None,
        source_lang: str = "",
        target_lang: str = "",
        *,
        instructions: str = "",
        owner: str = "",
    ) -> None:
        terms = list(terms)
        self.glossary, self.memory = Glossary(terms, source_lang, target_lang), memory
        self._instructions = instructions.strip()
        self._edition = Edition(owner, hashlib.sha256(msgspec.json.encode(terms)).hexdigest()[:16])

    def context(
        self,
        source: str,
        wanted: Ingredients,
        *,
        before: Sequence[str] = (),
        after: Sequence[str] = (),
        note: str = "",
        constraints: Constraints | None = None,
        translation: str = "",
        withheld: Callable[[Pair], bool] = lambda pair: False,
    ) -> SegmentContext:
        """What is wanted of all that is known. `before` and `after` are sources, in the order of the document.

        No match has the segment's own source or its own `translation`, whatever its case, spacing, punctuation or tags.
        Nor is any pair a match that is `withheld`.
        """
        limits, near = constraints or Constraints(), wanted.neighbours
        return wanted.taken_from(
            SegmentContext(
                self._terms(source) if wanted.terms else (),
                self._matches(source, wanted.matches, translation, withheld),
                tuple(_plain(text)[-MOST_CHARACTERS:] for text in before[max(0, len(before) - near) :] if _plain(text)),
                tuple(_plain(text)[:MOST_CHARACTERS] for text in after[:near] if _plain(text)),
                note.strip()[:MOST_CHARACTERS],
                self._instructions,
                limits.max_chars,
                limits.max_bytes,
                self._edition,
            )
        )

    def _terms(self, source: str) -> tuple[TermInUse, ...]:
        found = (
            TermInUse(
                entries[0].source,
                _plain(source[start:end]),
                tuple(dict.fromkeys(entry.target for entry in entries if not entry.forbidden)),
                tuple(dict.fromkeys(entry.target for entry in entries if entry.forbidden)),
                " ".join(dict.fromkeys(entry.note for entry in entries if entry.note))[:MOST_CHARACTERS],
            )
            for (start, end), entries in self.glossary.entries_in(source)
        )
        return tuple(dict.fromkeys(found))

    def _matches(self, source: str, most: int, translation: str, withheld: Callable[[Pair], bool]) -> tuple[Match, ...]:
        if not (most and self.memory):
            return ()
        own_source, own_target = wording(source), wording(translation)

        def barred(pair: Pair) -> bool:
            is_own = wording(pair[0]) == own_source or wording(pair[1]) in (own_target, "")
            return is_own or withheld(pair)

        found = self.memory.matches(source, most=most, barred=barred)
        return tuple(Match(match.percent, _plain(match.source), _plain(match.target)) for match in found)


def wording(text: str) -> str:
    """Equal for duplicates."""
    return ignoring_punctuation(text).casefold()


def _plain(text: str) -> str:
    """Another segment's tags would be copied into the translation. One that stands alone may part two words."""
    return ignoring_spacing(TAG.sub(lambda tag: " " if Tag.of(tag[0]).kind is Kind.ALONE else "", text))
