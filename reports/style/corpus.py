"""Texts as numbered tokens and sentences. Each text is tokenised once, here."""

from collections.abc import Iterator, Sequence
from itertools import chain, count, groupby, pairwise

import numpy as np
import regex
from numpy.typing import NDArray

from postedit.languages import base_language
from postedit.scores import tokenise_all
from postedit.tags import without_tags
from postedit.words import HAN_AND_KANA
from reports.style.lexicon import frequencies

Ints = NDArray[np.int64]

# Typography tells of the publisher or the CAT tool, not of the translation.
_TYPOGRAPHY = {'"': "“”„‟«»「」『』", "'": "‘’‚‹›`´", " - ": "–—", "...": "…", "": "\u00ad\u200b\ufeff"}
_WIDE_MARKS = regex.compile(r"([\p{P}--\p{ASCII}])", regex.V1)
_LOOSE_APOSTROPHE = regex.compile(r"'(?<!\w')(?!(?:s|m|d|re|ve|ll)\b)|'(?!\w)")
_ELISION = regex.compile(r"'(?<=\b\p{L}{1,6}')(?=\p{L})")
# English as its taggers expect it; elsewhere, the elided article is a word of its own.
_CLITICS = {"en": (regex.compile(r"(?:n't|'(?:s|m|d|re|ve|ll))\b(?<=\p{L}(?:n't|'\p{L}+))"), r" \g<0>")}
_CLITICS |= dict.fromkeys(("fr", "it", "ca"), (_ELISION, "' "))
_UNSPACED = regex.compile(f"[{HAN_AND_KANA}]")
_SENTENCE_END = regex.compile(r"\p{Sentence_Terminal}")
_LONGEST_WORD = 6
_LONGEST_SENTENCE = 200
"""Tokens. Text with no full stops still has to be cut into chunks and tagged."""


class Corpus:
    def __init__(self, texts: Sequence[str], language: str) -> None:
        self.language = language
        lines = [text.splitlines() or [""] for text in texts]
        tokens = tokens_of(list(chain.from_iterable(lines)), language)
        flat = list(chain.from_iterable(tokens))
        numbers = dict(zip(dict.fromkeys(flat), count()))
        self.spellings = list(numbers)
        self.tokens: Ints = np.fromiter(map(numbers.__getitem__, flat), np.int64, len(flat))
        """Places in `spellings`."""
        self.types = list(dict.fromkeys(map(str.lower, self.spellings)))
        self.type_numbers = dict(zip(self.types, count()))
        self.type_of_spelling = np.array([self.type_numbers[word.lower()] for word in self.spellings], np.int64)
        line_bounds = np.cumsum([0, *map(len, tokens)])
        self.sentence_bounds = self._sentence_bounds(line_bounds)
        self.sentence_tokens = np.diff(self.sentence_bounds)
        text_bounds = line_bounds[np.cumsum([0, *map(len, lines)])]
        self.text_tokens = np.diff(text_bounds)
        self._first_sentence = np.searchsorted(self.sentence_bounds, text_bounds)

    def sentences(self, texts: Sequence[int] | Ints) -> Ints:
        places = np.asarray(texts, np.int64)
        return ranges(self._first_sentence[places], self._first_sentence[places + 1])

    def _sentence_bounds(self, line_bounds: Ints) -> Ints:
        """A sentence ends with its line, or at a stop before a new word, unless that follows an initial or a number."""

        def test(words: Iterator[object]) -> NDArray[np.bool_]:
            return np.fromiter(map(bool, words), bool, len(self.spellings))[self.tokens]

        stop = test(map(_SENTENCE_END.fullmatch, self.spellings))
        opens = test(word[0].isalpha() and not word[0].islower() for word in self.spellings)
        quote, dot = (test(word == mark for word in self.spellings) for mark in '".')
        short = test(len(word) <= 2 and (word.istitle() or word.isdigit()) for word in self.spellings)
        stop &= ~(dot & np.roll(short, 1))
        ended = np.roll(stop, 1) | (np.roll(quote, 1) & np.roll(stop, 2))
        bounds = np.union1d(line_bounds, np.flatnonzero(opens & ended))
        long = np.flatnonzero(np.diff(bounds) > _LONGEST_SENTENCE)
        forced = [np.arange(bounds[place], bounds[place + 1], _LONGEST_SENTENCE) for place in long]
        return np.unique(np.concatenate([bounds, *forced]))


def tokens_of(lines: Sequence[str], language: str) -> list[list[str]]:
    """The project's tokens, with plain typography, clitics apart, and Chinese and Japanese joined into words."""
    if not lines:
        return []
    text = without_tags("\n".join(lines))
    for plain, marks in _TYPOGRAPHY.items():
        for mark in marks:
            text = text.replace(mark, plain)
    text = _LOOSE_APOSTROPHE.sub(" ' ", " ".join(_WIDE_MARKS.split(text)))
    if clitics := _CLITICS.get(base_language(language)):
        text = clitics[0].sub(clitics[1], text)
    tokens = tokenise_all(text.split("\n"), language)
    if base_language(language) in ("zh", "ja"):
        return [list(_joined(line, frequencies(language))) for line in tokens]
    return tokens


def ranges(starts: Ints, ends: Ints) -> Ints:
    """All the numbers from each start up to its end."""
    lengths = ends - starts
    places: Ints = np.arange(lengths.sum()) + np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
    return places


def _joined(tokens: list[str], words: dict[str, float]) -> Iterator[str]:
    """Runs of characters as the longest words that the frequency list has."""
    for unspaced, group in groupby(tokens, lambda token: _UNSPACED.fullmatch(token) is not None):
        if not unspaced:
            yield from group
            continue
        run, cuts = "".join(group), [0]
        while (start := cuts[-1]) < len(run):
            ends = range(min(len(run), start + _LONGEST_WORD), start + 1, -1)
            cuts.append(next((end for end in ends if run[start:end] in words), start + 1))
        yield from (run[start:end] for start, end in pairwise(cuts))
