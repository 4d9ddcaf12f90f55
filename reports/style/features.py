"""The feature sets of Wintner's Table 1, each of which gives one classifier."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import regex
from scipy import sparse

from postedit.errors import InputError
from postedit.tables import column_name
from reports.stats.arrays import Floats
from reports.style.chunks import Chunks, Counts, Flags, ratio
from reports.style.lexicon import CONNECTIVES, UnavailableError, has_word_list, stop_words, word_list
from reports.style.measures import MEASURES

_MARK = regex.compile(r"\p{P}")
_POSITIONS = {"first": 0, "second": 1, "antepenultimate": -3, "penultimate": -2, "last": -1}
_HYPOTHESES = ("sanity", "simplification", "explicitation", "normalisation", "interference", "miscellaneous")


class FeatureSet(NamedTuple):
    hypothesis: str
    of: Callable[[Chunks], Counts]
    most: int = 3000
    """A classifier takes this many of the columns: the most frequent in its training text."""


def feature_names(spellings: Iterable[str]) -> list[str]:
    """From options that may each name several, with commas between."""
    names = [column_name(name) for spelling in spellings for name in spelling.split(",") if name.strip()]
    if unknown := [name for name in names if name not in FEATURE_SETS]:
        raise InputError(f"There is no feature set “{unknown[0][:40]}”. Choose from {', '.join(FEATURE_SETS)}.")
    return list(dict.fromkeys(names))


def extract(chunks: Chunks, names: Sequence[str]) -> tuple[dict[str, Counts], dict[str, str]]:
    """The sets that can be had in the chunks' language, and why the others cannot."""
    found, skipped = {}, {}
    for name in names:
        try:
            found[name] = FEATURE_SETS[name].of(chunks)
        except UnavailableError as error:
            skipped[name] = str(error)
    return found, skipped


def extract_all(chunks: Chunks, names: Sequence[str]) -> dict[str, Counts]:
    found, skipped = extract(chunks, names)
    for name, reason in skipped.items():
        raise InputError(f"The feature set {name} is not available. {reason}")
    return found


def _divided(counts: Counts, totals: Floats) -> Counts:
    return counts._replace(
        matrix=sparse.csr_array(sparse.diags_array(ratio(np.ones(len(totals)), totals)) @ counts.matrix)
    )


def _rates(count: Callable[[Chunks], Counts]) -> Callable[[Chunks], Counts]:
    return lambda chunks: _divided(count(chunks), chunks.chunk_tokens.astype(float))


def _tokens(chunks: Chunks, among: Flags) -> Counts:
    return chunks.ngrams(chunks.types, chunks.corpus.types, 1, np.flatnonzero(among))


def _function_words(chunks: Chunks) -> Counts:
    """Stop words, with the pronouns and connectives that the stop list lacks."""
    words = _tokens(chunks, chunks.is_function_word)
    lists = [name for name in (*CONNECTIVES, "pronouns") if has_word_list(chunks.language, name)]
    if not lists:
        return words
    listed = {phrase for name in lists for phrase in word_list(chunks.language, name)}
    return _joined(words, chunks.phrases(listed - stop_words(chunks.language)))


def _joined(first: Counts, second: Counts) -> Counts:
    matrix, width = sparse.hstack([first.matrix, second.matrix], format="csr"), first.matrix.shape[1]
    return Counts(matrix, lambda column: first.name(column) if column < width else second.name(column - width))


def _punctuation(chunks: Chunks) -> Counts:
    return _tokens(chunks, chunks.by_type(lambda token: _MARK.fullmatch(token) is not None))


def _punctuation_shares(chunks: Chunks) -> Counts:
    marks = _punctuation(chunks)
    return _divided(marks, marks.matrix.sum(axis=1))


def _pieces(chunks: Chunks, split: Callable[[str], list[str]]) -> Counts:
    """Counts of parts of tokens. Each distinct token is split once."""
    used, places = np.unique(chunks.spellings, return_inverse=True)
    pieces, numbers = [split(chunks.corpus.spellings[number]) for number in used.tolist()], dict[str, int]()
    columns = [numbers.setdefault(piece, len(numbers)) for word in pieces for piece in word]
    rows = np.repeat(np.arange(len(used)), list(map(len, pieces)))
    in_token = sparse.csr_array((np.ones(len(columns)), (rows, columns)), shape=(len(used), len(numbers)))
    return Counts(chunks.tally(np.arange(len(places)), places, len(used)) @ in_token, list(numbers).__getitem__)


def _characters(chunks: Chunks, length: int) -> Counts:
    """N-grams of the tokens with a space between each two. The root of a rate varies alike for rare and frequent."""

    def within(token: str) -> list[str]:
        marked = token if length == 1 else f" {token} "
        return [marked[start : start + length] for start in range(len(marked) - length + 1)]

    counts = _pieces(chunks, within)
    if length == 3:
        letters, edges = np.unique([(word[-1], word[0]) for word in chunks.corpus.spellings], return_inverse=True)
        starts, names = chunks.ngram_starts(2), letters.tolist()
        last, first = edges[chunks.spellings[starts], 0], edges[chunks.spellings[starts + 1], 1]
        counts = _joined(counts, chunks.tally_sequences(starts, [last, first], names))
    rates = _divided(counts, chunks.chunk_tokens.astype(float))
    return rates._replace(matrix=rates.matrix.sqrt())


def _affixes(token: str) -> list[str]:
    """The first and last letters of a word that leave at least as long a stem. This needs no list of affixes."""
    word = token.lower() if token.isalpha() else ""
    return [affix for n in range(1, min(4, len(word) // 2) + 1) for affix in (f"{word[:n]}-", f"-{word[-n:]}")]


def _pos(chunks: Chunks, length: int) -> Counts:
    return chunks.ngrams(chunks.tags.fine, chunks.tags.fine_names, length)


def _contextual(chunks: Chunks) -> Counts:
    """Three tokens, of which two or more are function words. Any other stands as its part of speech."""
    tags, function, starts = chunks.tags, chunks.is_function_word, chunks.ngram_starts(3)
    used, words = np.unique(chunks.types * function, return_inverse=True)
    names = [chunks.corpus.types[number] for number in used] + tags.fine_names
    enough = sum(function[starts + step].astype(int) for step in range(3)) >= 2
    return chunks.ngrams(np.where(function, words, len(used) + tags.fine), names, 3, starts[enough])


def _positional(chunks: Chunks) -> Counts:
    whole = chunks.sentence_tokens >= len(_POSITIONS)
    starts, lengths, types = chunks.sentence_starts[whole], chunks.sentence_tokens[whole], chunks.corpus.types
    places = np.concatenate([starts + offset % lengths for offset in _POSITIONS.values()])
    keys = np.repeat(np.arange(len(_POSITIONS)), len(starts)) * len(types) + chunks.types[places]
    matrix, positions = chunks.tally(places, keys, len(_POSITIONS) * len(types)), list(_POSITIONS)
    return Counts(matrix, lambda key: f"{positions[key // len(types)]} {types[key % len(types)]}")


def _measured(name: str, chunks: Chunks) -> Counts:
    return Counts(sparse.csr_array(MEASURES[name].of(chunks)[:, None]), lambda _: name)


_LENGTHS = {"unigrams": 1, "bigrams": 2, "trigrams": 3}
_SETS = {
    "token_unigrams": FeatureSet("sanity", _rates(lambda c: c.ngrams(c.types, c.corpus.types, 1))),
    "token_bigrams": FeatureSet("sanity", _rates(lambda c: c.ngrams(c.types, c.corpus.types, 2))),
    **{name: FeatureSet(it.hypothesis, partial(_measured, name)) for name, it in MEASURES.items() if it.hypothesis},
    "most_frequent_words": FeatureSet("simplification", _rates(lambda c: _tokens(c, c.is_word)), most=50),
    "cohesive_markers": FeatureSet("explicitation", _rates(lambda c: c.listed(*CONNECTIVES))),
    **{f"pos_{name}": FeatureSet("interference", _rates(partial(_pos, length=n))) for name, n in _LENGTHS.items()},
    **{f"character_{name}": FeatureSet("interference", partial(_characters, length=n)) for name, n in _LENGTHS.items()},
    "prefixes_and_suffixes": FeatureSet("interference", _rates(partial(_pieces, split=_affixes))),
    "contextual_function_words": FeatureSet("interference", _rates(_contextual)),
    "positional_token_frequency": FeatureSet("interference", _rates(_positional)),
    "function_words": FeatureSet("miscellaneous", _rates(_function_words)),
    "pronouns": FeatureSet("miscellaneous", _rates(lambda c: c.listed("pronouns"))),
    "punctuation_per_word": FeatureSet("miscellaneous", lambda c: _divided(_punctuation(c), c.total(c.is_word))),
    "punctuation_per_token": FeatureSet("miscellaneous", _rates(_punctuation)),
    "punctuation_shares": FeatureSet("miscellaneous", _punctuation_shares),
}
FEATURE_SETS = dict(sorted(_SETS.items(), key=lambda item: _HYPOTHESES.index(item[1].hypothesis)))
WITH_TOPIC = {
    *("token_unigrams", "token_bigrams", "prefixes_and_suffixes", "positional_token_frequency"),
    *(f"character_{name}" for name in _LENGTHS),
}
"""These see content words, so they can tell two subjects apart as well as two styles."""
