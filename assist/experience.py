"""What the project's confirmed segments teach: their wording, and the corrections that translators made."""

from collections import Counter, defaultdict
from sys import intern
from typing import NamedTuple

from rapidfuzz.distance import Indel, Levenshtein

from assist.lattice import END
from assist.tokens import fold, is_word, spans, tokens

_MAX_CORRECTION_WORDS = 3
_MIN_CORRECTED_CHARS = 4
_INFLECTION = 0.75
_STEM_CHARS = 2
_COMMONEST = 4
_MAX_UNTALLIED = 4


class Tally:
    """Counts of words, with the commonest kept at hand."""

    __slots__ = ("commonest", "counts", "total")

    def __init__(self, *words: str) -> None:
        self.counts: dict[str, int] = {}
        self.commonest: list[str] = []
        self.total = 0
        for word in words:
            self.add(word)

    def add(self, word: str) -> None:
        self.counts[word] = self.counts.get(word, 0) + 1
        self.total += 1
        if word not in self.commonest:
            self.commonest.insert(0, word)
            if len(self.commonest) > _COMMONEST:
                self.commonest.remove(min(reversed(self.commonest), key=self.counts.__getitem__))


class Spelling(NamedTuple):
    text: str
    spaced: bool
    """Whether a space stands before it."""


class Experience:
    def __init__(self) -> None:
        self._following: dict[tuple[str, ...], Tally | tuple[str, ...]] = {}
        """Most contexts are rare, and their few words take a sixth of a tally's room."""
        self.spellings: dict[str, Spelling] = {}
        self.proposed = Counter[str]()
        self.kept = Counter[str]()
        self._beginning = defaultdict[str, set[str]](set)
        self._corrections: dict[tuple[str, ...], tuple[str, bool]] = {}
        """For wrong words, the right text and whether it opened its sentence."""

    def following(self, context: tuple[str, ...]) -> Tally:
        """The words that followed up to two folded words. `END` also stands before the first."""
        known = self._following.get(context, ())
        return known if isinstance(known, Tally) else Tally(*known)

    def learn(self, target: str, mt: str = "") -> None:
        """Take in a confirmed translation, and the machine translation that it could be compared with."""
        words = [END, END]
        for start, end in spans(target):
            words.append(word := intern(fold(target[start:end])))
            self._beginning[word[:_STEM_CHARS]].add(word)
            if start or word not in self.spellings:
                self.spellings[word] = Spelling(intern(target[start:end]), not start or target[start - 1].isspace())
        words.append(END)
        for place in range(2, len(words)):
            for context in range(3):
                self._count(tuple(words[place - context : place]), words[place])
        # A word that a translator writes is no longer one to correct.
        for place in range(2, len(words) - 1):
            for length in range(1, _MAX_CORRECTION_WORDS + 1):
                self._corrections.pop(tuple(words[place : place + length]), None)
        if mt:
            self._compare([intern(fold(token)) for token in tokens(mt)], words[2:-1], target)

    def corrected(self, mt: str) -> str:
        """The text with the standing corrections made."""
        places = spans(mt)
        words = [fold(mt[start:end]) for start, end in places]
        pieces, copied = [], 0
        for place, (start, _) in enumerate(places):
            for length in range(min(_MAX_CORRECTION_WORDS, len(words) - place), 0, -1):
                right, opened = self._corrections.get(tuple(words[place : place + length]), ("", False))
                if right and start >= copied:
                    if opened or not place:  # the capital that opens a sentence is not the word's own
                        right = (right[0].lower() if mt[start].islower() else right[0].upper()) + right[1:]
                    pieces += [mt[copied:start], right]
                    copied = places[place + length - 1].end
        return "".join(pieces) + mt[copied:]

    def commonest_beginning(self, letters: str) -> str | None:
        words = [word for word in self._beginning.get(letters[:_STEM_CHARS], ()) if word.startswith(letters)]
        return max(sorted(words), key=self.following(()).counts.__getitem__, default=None)

    def _count(self, context: tuple[str, ...], word: str) -> None:
        known = self._following.get(context, ())
        if isinstance(known, Tally):
            known.add(word)
        else:
            self._following[context] = (*known, word) if len(known) < _MAX_UNTALLIED else Tally(*known, word)

    def _compare(self, mt: list[str], words: list[str], target: str) -> None:
        places, written = spans(target), set(words)
        self.proposed.update(set(mt))
        self.kept.update(written.intersection(mt))
        for start, end, right_start, right_end in _changes(mt, words):
            wrong, right = mt[start:end], words[right_start:right_end]
            if self._is_correction(wrong, right) and set(right).isdisjoint(mt):
                text = target[places[right_start].start : places[right_end - 1].end]
                self._corrections[tuple(wrong)] = text, right_start == 0

    def _is_correction(self, wrong: list[str], right: list[str]) -> bool:
        """One term for another: not a rewritten clause, an inflection, or a word that is mostly right."""
        return (
            all(0 < len(side) <= _MAX_CORRECTION_WORDS and all(map(is_word, side)) for side in (wrong, right))
            and not any(word.isdigit() for word in wrong + right)
            and len("".join(wrong).encode()) >= _MIN_CORRECTED_CHARS
            and any(self.following(()).counts.get(word, 0) < self.proposed[word] - self.kept[word] for word in wrong)
            and Indel.normalized_similarity("".join(wrong), "".join(right)) < _INFLECTION
        )


def _changes(before: list[str], after: list[str]) -> list[tuple[int, int, int, int]]:
    """The stretches between the words that both have."""
    found, start, after_start = [], 0, 0
    for block in Levenshtein.opcodes(before, after).as_matching_blocks():
        found.append((start, block.a, after_start, block.b))
        start, after_start = block.a + block.size, block.b + block.size
    return found
