"""Features that are one number a chunk, from Wintner's Table 1 and Daems's section 5.1."""

import unicodedata
from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np
import regex
from scipy.special import comb

from reports.stats.arrays import Floats
from reports.style import lexicon
from reports.style.chunks import CONTENT_POS, Chunks, Flags, occurrences, ratio

RANKED_WORDS = 6000
"""As in Volansky, Ordan and Wintner (2015)."""
FREQUENT_WORDS = 3000
_DRAWN_TOKENS = 42
"""As in HD-D, the usual form of this measure."""
_UNSEEN_SHARE = 1e-8
"""Where wordfreq's lists end."""
_SYLLABLE = regex.compile(
    r"[aeiouyæøœıаеиоуыэюяієαεηιουω]+|[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul_Syllable_Type=V}]"
)
_CLASSES = {"noun": ("NOUN", "PROPN"), "adjective": ("ADJ",), "verb": ("VERB", "AUX"), "adverb": ("ADV",),
            "preposition": ("ADP",)}  # fmt: skip


class Measure(NamedTuple):
    of: Callable[[Chunks], Floats]
    hypothesis: str = ""
    """Its category in Wintner's table, if it stands there."""
    group: str = ""
    """Its group in Daems's study, if it belongs to one."""


def _types(chunks: Chunks) -> Floats:
    return np.array(np.diff(chunks.type_counts.indptr), float)


def _honore(chunks: Chunks) -> Floats:
    repeated = 1 - chunks.total(chunks.in_chunk == 1) / _types(chunks)
    return ratio(100 * np.log(chunks.chunk_tokens), repeated)


def _sampled_variety(chunks: Chunks) -> Floats:
    """The expected type-token ratio of so many tokens drawn from the chunk. Unlike the plain one, it ignores length."""
    tokens = chunks.chunk_tokens[chunks.chunk]
    drawn, others = np.minimum(tokens, _DRAWN_TOKENS), tokens - chunks.in_chunk
    never_drawn = comb(others, drawn) / comb(tokens, drawn)
    return chunks.total((1 - never_drawn) / chunks.in_chunk / drawn)


def _syllable_count(word: str) -> int:
    """Runs of vowels, or syllabic characters. Scripts that have neither count a syllable for two letters."""
    letters = word if word.isascii() else unicodedata.normalize("NFD", word)
    return len(_SYLLABLE.findall(letters)) or (1 if word.isascii() else (len(word) + 1) // 2)


def _syllables(chunks: Chunks, at_least: int = 0) -> Floats:
    """Their mean number in a word, or the share of words with at least so many."""
    counts = chunks.by_type(_syllable_count)
    return chunks.mean(counts >= at_least if at_least else counts, chunks.is_word)


def _ranks(chunks: Chunks) -> Floats:
    ranks = {word: rank for rank, word in enumerate(islice(chunks.reference, RANKED_WORDS - 1), 1)}
    return chunks.by_type(lambda word: ranks.get(word.casefold(), RANKED_WORDS))


def _rank_of_listed(chunks: Chunks) -> Floats:
    ranks = _ranks(chunks)
    return chunks.mean(ranks, chunks.is_word & (ranks < RANKED_WORDS))


def _shares(chunks: Chunks) -> Floats:
    return chunks.by_type(lambda word: chunks.reference.get(word.casefold(), _UNSEEN_SHARE))


def _over_terms(chunks: Chunks, values: Floats) -> Floats:
    """The mean over distinct words."""
    return ratio(
        chunks.total(values * chunks.is_word / chunks.in_chunk), chunks.total(chunks.is_word / chunks.in_chunk)
    )


def _tf_idf(chunks: Chunks) -> Floats:
    """The reference has no documents, so a word's document frequency is its chance to occur in 1,000 words."""
    return _over_terms(chunks, chunks.in_chunk * -np.log(-np.expm1(-1000 * _shares(chunks))))


def _log_likelihood(chunks: Chunks) -> Floats:
    """Rayson and Garside's (2000) keyness, in the limit of a very large reference corpus."""
    seen, expected = chunks.in_chunk, _shares(chunks) * chunks.chunk_tokens[chunks.chunk]
    return _over_terms(chunks, 2 * (seen * np.log(seen / expected) - seen + expected))


def _perplexity(chunks: Chunks) -> Floats:
    return np.exp(chunks.mean(-np.log(_shares(chunks)), chunks.is_word))


def _pmi(chunks: Chunks, threshold: bool) -> Floats:
    """Of each pair of adjacent tokens, by the chunk's own counts: the mean, or distinct pairs above 0 per token."""
    starts, width = chunks.ngram_starts(2), len(chunks.corpus.types)
    owner = chunks.chunk[starts]
    together = occurrences((owner * width + chunks.types[starts]) * width + chunks.types[starts + 1])
    pmi = np.log2(together * chunks.chunk_tokens[owner] / (chunks.in_chunk[starts] * chunks.in_chunk[starts + 1]))
    if threshold:
        return ratio(np.bincount(owner, (pmi > 0) / together, chunks.count), chunks.chunk_tokens)
    return ratio(np.bincount(owner, pmi / together, chunks.count), np.bincount(owner, 1 / together, chunks.count))


def _repetitions(chunks: Chunks) -> Floats:
    return _per_token(chunks, chunks.is_word & ~chunks.is_function_word & (chunks.in_chunk > 1))


def _listed(chunks: Chunks, *lists: str) -> Floats:
    counts: Floats = chunks.listed(*lists).matrix.sum(axis=1)
    return counts


def _contractions(chunks: Chunks) -> Floats:
    """Their share among contracted and full forms; with no list of those, the share of words with an apostrophe."""
    if not lexicon.has_word_list(chunks.language, "contracted"):
        return chunks.mean(chunks.by_type(lambda word: "'" in word), chunks.is_word)
    return ratio(_listed(chunks, "contracted"), _listed(chunks, "contracted", "uncontracted"))


def _naming(chunks: Chunks, single: bool) -> Floats:
    """Names of one token per token, or the mean length of names."""
    proper = chunks.is_pos("PROPN")
    continues = proper & np.roll(proper, 1)
    continues[chunks.sentence_starts] = False
    first = proper & ~continues
    if single:
        return _per_token(chunks, first & ~np.roll(continues, -1))
    return ratio(chunks.total(proper), chunks.total(first))


def _explicit_naming(chunks: Chunks) -> Floats:
    names = chunks.total(chunks.is_pos("PROPN"))
    return _listed(chunks, "pronouns") / np.maximum(names, 1)


def _passives(chunks: Chunks) -> Flags:
    """Past participles whose nearest auxiliary, with no punctuation between, is one that forms the passive."""
    auxiliaries = np.flatnonzero(chunks.is_pos("AUX"))
    forms_passive = chunks.by_type(set(lexicon.word_list(chunks.language, "passive")).__contains__)
    passive = chunks.tags.past_participle & chunks.is_pos("VERB") & bool(len(auxiliaries))
    verbs, clause = np.flatnonzero(passive), chunks.sentence + np.cumsum(chunks.is_pos("PUNCT"))
    after = np.searchsorted(auxiliaries, verbs)
    neighbours = auxiliaries[np.clip([after - 1, after], 0, len(auxiliaries) - 1)]
    gaps = np.where(clause[neighbours] == clause[verbs], np.abs(neighbours - verbs), np.inf)
    nearest = neighbours[gaps.argmin(axis=0), np.arange(len(verbs))]
    passive[verbs] = forms_passive[nearest] & (clause[nearest] == clause[verbs])
    return passive


def _tree_depth(chunks: Chunks) -> Floats:
    heads = chunks.tags.heads
    depths = (heads != np.arange(len(heads))).astype(int)
    while not np.array_equal(above := heads[heads], heads):
        depths, heads = depths + depths[heads], above
    deepest = np.maximum.reduceat(depths, chunks.sentence_starts)
    return ratio(np.bincount(chunks.sentence_chunk, deepest), chunks.chunk_sentences)


def _phrases(chunks: Chunks, *pos: str) -> Floats:
    """A phrase is a word of the class, with any of the same class that stand by it and depend on it."""
    member, heads = chunks.is_pos(*pos), chunks.tags.heads
    return _per_sentence(chunks, member & ~(member[heads] & (np.abs(heads - np.arange(len(heads))) == 1)))


def _per_token(chunks: Chunks, values: Flags | Floats) -> Floats:
    return ratio(chunks.total(values), chunks.chunk_tokens)


def _per_sentence(chunks: Chunks, values: Flags | Floats) -> Floats:
    return ratio(chunks.total(values), chunks.chunk_sentences)


def _distinct(chunks: Chunks, pos: tuple[str, ...], *, by_sentence: bool = False) -> Floats:
    """Shares that add up to 1 for each distinct word of the class in a chunk or sentence."""
    member = chunks.is_pos(*pos)
    keys = (chunks.sentence if by_sentence else chunks.chunk) * len(chunks.corpus.types) + chunks.types
    return member / occurrences(np.where(member, keys, -1))


def _word_class(name: str, pos: tuple[str, ...]) -> dict[str, Callable[[Chunks], Floats]]:
    return {
        f"{name}s": lambda c: _per_token(c, c.is_pos(*pos)),
        f"{name}s_per_sentence": lambda c: _per_sentence(c, c.is_pos(*pos)),
        f"{name}_types": lambda c: _per_token(c, _distinct(c, pos)),
        f"{name}_types_per_sentence": lambda c: _per_sentence(c, _distinct(c, pos, by_sentence=True)),
        f"{name}_variety": lambda c: ratio(c.total(_distinct(c, pos)), c.total(c.is_pos(*pos))),
    }


def _connectives(name: str, *lists: str) -> dict[str, Measure]:
    return {
        name: Measure(lambda c: ratio(_listed(c, *lists), c.chunk_tokens), group="connective"),
        f"{name}_per_sentence": Measure(lambda c: ratio(_listed(c, *lists), c.chunk_sentences), group="connective"),
    }


MEASURES = {
    "type_token_ratio": Measure(lambda c: _types(c) / c.chunk_tokens, "simplification", "lexical"),
    "log_type_token_ratio": Measure(lambda c: ratio(np.log(_types(c)), np.log(c.chunk_tokens)), "simplification"),
    "hapax_ratio": Measure(_honore, "simplification"),
    "mean_word_length": Measure(lambda c: c.mean(c.by_type(len), c.is_word), "simplification", "traditional"),
    "syllable_ratio": Measure(_syllables, "simplification"),
    "lexical_density": Measure(lambda c: c.mean(c.is_pos(*CONTENT_POS), c.is_word), "simplification", "syntactic"),
    "mean_sentence_length": Measure(lambda c: c.chunk_tokens / c.chunk_sentences, "simplification", "traditional"),
    "mean_word_rank": Measure(lambda c: c.mean(_ranks(c), c.is_word), "simplification"),
    "mean_rank_of_listed_words": Measure(_rank_of_listed, "simplification"),
    "explicit_naming": Measure(_explicit_naming, "explicitation"),
    "single_naming": Measure(partial(_naming, single=True), "explicitation"),
    "mean_multiple_naming": Measure(partial(_naming, single=False), "explicitation"),
    "repetitions": Measure(_repetitions, "normalisation"),
    "contractions": Measure(_contractions, "normalisation"),
    "average_pmi": Measure(partial(_pmi, threshold=False), "normalisation"),
    "threshold_pmi": Measure(partial(_pmi, threshold=True), "normalisation"),
    "passive_ratio": Measure(lambda c: c.mean(_passives(c), c.is_pos("VERB")), "miscellaneous", "syntactic"),
    "sampled_type_token_ratio": Measure(_sampled_variety, group="lexical"),
    "long_words": Measure(partial(_syllables, at_least=4), group="traditional"),
    "polysyllabic_words": Measure(partial(_syllables, at_least=3), group="traditional"),
    "frequent_words": Measure(lambda c: c.mean(_ranks(c) <= FREQUENT_WORDS, c.is_word), group="lexical"),
    "mean_tf_idf": Measure(_tf_idf, group="lexical"),
    "mean_log_likelihood": Measure(_log_likelihood, group="lexical"),
    "perplexity": Measure(_perplexity, group="lexical"),
    "normalised_perplexity": Measure(lambda c: _perplexity(c) / c.chunk_tokens, group="lexical"),
    "function_word_share": Measure(lambda c: c.mean(c.is_function_word, c.is_word), group="syntactic"),
    **{
        name: Measure(measure, group="syntactic")
        for word_class in _CLASSES.items()
        for name, measure in _word_class(*word_class).items()
    },
    "parse_tree_depth": Measure(_tree_depth, group="syntactic"),
    "subordinate_clauses": Measure(lambda c: _per_sentence(c, c.is_pos("SCONJ")), group="syntactic"),
    "noun_phrases": Measure(lambda c: _phrases(c, "NOUN", "PROPN", "PRON"), group="syntactic"),
    "verb_phrases": Measure(lambda c: _phrases(c, "VERB", "AUX"), group="syntactic"),
    "prepositional_phrases": Measure(lambda c: _phrases(c, "ADP"), group="syntactic"),
    **_connectives("connectives", *lexicon.CONNECTIVES),
    **{
        name: measure
        for kind in lexicon.CONNECTIVES
        for name, measure in _connectives(f"{kind}_connectives", kind).items()
    },
}
