"""Chunks of a corpus, with the counts that several features share. Each is worked out once, when first needed."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray
from scipy import sparse

from reports.stats.arrays import Floats
from reports.style import lexicon, tagging
from reports.style.corpus import Corpus, Ints, ranges, tokens_of

Flags = NDArray[np.bool_]

CONTENT_POS = ("NOUN", "PROPN", "ADJ", "ADV", "VERB")
_LETTER = regex.compile(r"\p{L}")
_FALLBACK_FUNCTION_WORDS = 150


class Counts(NamedTuple):
    """A row for each chunk. Columns can run to millions, so they are named only on request."""

    matrix: sparse.csr_array
    name: Callable[[int], str]


class Chunks:
    """Arrays hold one value for each token, chunk after chunk, unless their name says otherwise."""

    def __init__(self, corpus: Corpus, sentences: Sequence[Ints], *, parse: bool = False) -> None:
        self.corpus, self.language, self.parse, self.count = corpus, corpus.language, parse, len(sentences)
        chosen = np.concatenate(sentences)
        bounds = corpus.sentence_bounds
        self.spellings = corpus.tokens[ranges(bounds[chosen], bounds[chosen + 1])]
        self.types = corpus.type_of_spelling[self.spellings]
        self.sentence_tokens = corpus.sentence_tokens[chosen]
        self.sentence_starts = np.cumsum(self.sentence_tokens) - self.sentence_tokens
        self.sentence = np.repeat(np.arange(len(chosen)), self.sentence_tokens)
        self.chunk_sentences = np.array([len(numbers) for numbers in sentences])
        self.sentence_chunk = np.repeat(np.arange(self.count), self.chunk_sentences)
        self.chunk = self.sentence_chunk[self.sentence]
        self.chunk_tokens = np.bincount(self.chunk, minlength=self.count)

    def total(self, values: NDArray[Any]) -> Floats:
        return np.bincount(self.chunk, values, self.count).astype(float)

    def mean(self, values: NDArray[Any], among: Flags) -> Floats:
        return ratio(self.total(values * among), self.total(among))

    def by_type(self, function: Callable[[str], Any]) -> NDArray[Any]:
        """The function of each token in lower case, called once for each distinct one."""
        values: NDArray[Any] = np.array(list(map(function, self.corpus.types)))[self.types]
        return values

    def tally(self, places: Ints | Flags, columns: Ints, width: int) -> sparse.csr_array:
        """How often each column occurs in each chunk, where `columns` has a value for each of the places."""
        return sparse.csr_array((np.ones(len(columns)), (self.chunk[places], columns)), shape=(self.count, width))

    def ngram_starts(self, length: int) -> Ints:
        """No n-gram runs over the end of a sentence."""
        return np.flatnonzero(self.sentence[: max(0, len(self.sentence) - length + 1)] == self.sentence[length - 1 :])

    def ngrams(self, symbols: Ints, names: Sequence[str], length: int, starts: Ints | None = None) -> Counts:
        starts = self.ngram_starts(length) if starts is None else starts
        return self.tally_sequences(starts, [symbols[starts + step] for step in range(length)], names)

    def tally_sequences(self, starts: Ints, steps: Sequence[Ints], names: Sequence[str]) -> Counts:
        """Each step gives one symbol for each start."""
        shape = (len(names),) * len(steps)
        distinct, columns = np.unique(np.ravel_multi_index(steps, shape), return_inverse=True)
        parts = np.unravel_index(distinct, shape)
        return Counts(self.tally(starts, columns, len(distinct)), lambda at: " ".join(names[p[at]] for p in parts))

    def phrases(self, phrases: Iterable[str]) -> Counts:
        names = sorted(set(phrases))
        found = [self._starts(tokens) for tokens in tokens_of(names, self.language)]
        columns = np.repeat(np.arange(len(names)), list(map(len, found)))
        return Counts(self.tally(np.concatenate(found), columns, len(names)), names.__getitem__)

    def listed(self, *lists: str) -> Counts:
        return self.phrases(phrase for name in lists for phrase in lexicon.word_list(self.language, name))

    def _starts(self, tokens: list[str]) -> Ints:
        first, *rest = (self.corpus.type_numbers.get(token.lower(), -1) for token in tokens)
        starts = np.flatnonzero(self.types[: max(0, len(self.types) - len(rest))] == first)
        for step, wanted in enumerate(rest, 1):
            starts = starts[
                (self.types[starts + step] == wanted) & (self.sentence[starts + step] == self.sentence[starts])
            ]
        return starts

    @cached_property
    def type_counts(self) -> sparse.csr_array:
        return self.tally(np.arange(len(self.types)), self.types, len(self.corpus.types))

    @cached_property
    def in_chunk(self) -> Floats:
        """How often the token's type occurs in its chunk."""
        return occurrences(self.chunk * len(self.corpus.types) + self.types)

    @cached_property
    def is_word(self) -> Flags:
        return self.by_type(lambda token: _LETTER.search(token) is not None)

    @cached_property
    def reference(self) -> dict[str, float]:
        """Words' shares of general text, most frequent first; or of this corpus, where wordfreq lacks the language."""
        if known := lexicon.frequencies(self.language):
            return known
        counts = np.bincount(self.corpus.type_of_spelling[self.corpus.tokens])
        words = [place for place in np.argsort(-counts, kind="stable") if _LETTER.search(self.corpus.types[place])]
        return {self.corpus.types[place]: counts[place] / len(self.corpus.tokens) for place in words}

    @cached_property
    def is_function_word(self) -> Flags:
        words = lexicon.stop_words(self.language) or frozenset(list(self.reference)[:_FALLBACK_FUNCTION_WORDS])
        return self.by_type(lambda token: token in words and _LETTER.search(token) is not None)

    @cached_property
    def tags(self) -> tagging.Tags:
        spellings, bounds = self.corpus.spellings, [*self.sentence_starts, len(self.types)]
        sentences = ([spellings[n] for n in self.spellings[start:end].tolist()] for start, end in pairwise(bounds))
        return tagging.tag(sentences, self.language, parse=self.parse)

    def is_pos(self, *names: str) -> Flags:
        return np.isin(self.tags.pos, names)


def occurrences(keys: Ints) -> Floats:
    """For each key, how many there are like it."""
    _, places, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return counts[places].astype(float)


def ratio(above: NDArray[Any], below: NDArray[Any]) -> Floats:
    """0 where there is nothing to divide by."""
    quotient: Floats = above / np.where(below == 0, np.inf, below)
    return quotient
