"""Which corpus best fits a job, by the perplexity of a language model of each (Wintner 2017, section 4.1)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from postedit.errors import InputError
from postedit.files import UserFile
from postedit.formats import read_job
from postedit.formats.tmx import read_units
from postedit.languages import base_language, language_name
from postedit.tables import TABLE_SUFFIXES, read_table
from reports.stats.arrays import Floats
from reports.style.chunks import ratio
from reports.style.corpus import Corpus, Ints, ranges
from reports.style.sampling import read_texts

ORDER = 3
_DISCOUNT = 0.75


@dataclass
class Fit:
    corpus: str
    tokens: int
    perplexity: float
    """From as many tokens as the smallest corpus has, so that size does not decide."""
    whole_perplexity: float
    unknown_rate: float
    """The share of the job's tokens that the whole corpus lacks."""


def texts_in(file: UserFile, language: str) -> list[str]:
    """A file's text in one language: of a TMX, a table, plain text, or the matching side of a job file."""
    code = base_language(language)
    if file.suffix == ".tmx":
        texts = [text for unit in read_units(file) for tag, text in unit.texts.items() if base_language(tag) == code]
    elif file.suffix == ".txt":
        texts = [file.text()]
    elif file.suffix in TABLE_SUFFIXES and "text" in read_table(file, ["text|source"]):
        texts = [row.text for row in read_texts(file, code, labelled=False)[code]]
    else:
        job = read_job(file)
        if base_language(job.target_lang or "") == code:
            texts = [segment.target for segment in job.segments]
        else:
            texts = [segment.source for segment in job.segments if base_language(job.source_lang or code) == code]
    if not any(map(str.strip, texts)):
        raise file.error(f"it has no text in {language_name(code)}.")
    return texts


def rank(job: Sequence[str], corpora: Mapping[str, Sequence[str]], language: str) -> list[Fit]:
    """The best fit first. All models share one vocabulary, without which perplexities cannot be compared."""
    parts = [job, *corpora.values()]
    corpus, bounds = Corpus([text for part in parts for text in part], language), np.cumsum([0, *map(len, parts)])
    tested, *trained = (corpus.sentences(np.arange(*bounds[n : n + 2])) for n in range(len(parts)))
    sizes = [int(corpus.sentence_tokens[sentences].sum()) for sentences in trained]
    if not len(tested) or not min(sizes):
        raise InputError("The job and each corpus must hold words, not only tags.")
    rng, test, fits = np.random.default_rng(0), _stream(corpus, tested), []
    for name, sentences, size in zip(corpora, trained, sizes, strict=True):
        mixed = rng.permutation(sentences)
        sample = mixed[: np.searchsorted(np.cumsum(corpus.sentence_tokens[mixed]), min(sizes)) + 1]
        streams = _stream(corpus, sample), _stream(corpus, sentences)
        equal, whole = (np.exp(-np.log(probabilities(s, test, len(corpus.types) + 1)).mean()) for s in streams)
        fits.append(Fit(name, size, float(equal), float(whole), float(np.mean(~np.isin(test[test > 0], streams[1])))))
    return sorted(fits, key=lambda fit: fit.perplexity)


def probabilities(training: Ints, test: Ints, vocabulary: int) -> Floats:
    """Of each test symbol after those before it, by interpolated Kneser-Ney (Chen and Goodman 1999)."""
    symbols = np.concatenate([np.zeros(ORDER, np.int64), training, np.zeros(ORDER, np.int64), test])
    seen, asked = np.arange(len(training)) + ORDER, np.arange(len(test)) + len(training) + 2 * ORDER
    # grams[n] numbers the n symbols that end at each place.
    grams = [np.zeros_like(symbols), symbols]
    while len(grams) <= ORDER:
        grams.append(np.unique(np.roll(grams[-1], 1) * vocabulary + symbols, return_inverse=True)[1])
    chances = np.full(len(test), 1 / vocabulary)
    for n in range(1, ORDER + 1):
        # Below the highest order, an n-gram counts once for each symbol that it follows.
        events = seen if n == ORDER else seen[np.unique(grams[n + 1][seen], return_index=True)[1]]
        firsts = events[np.unique(grams[n][events], return_index=True)[1]]
        history, width = np.roll(grams[n - 1], 1), max(vocabulary, len(symbols))
        count = np.bincount(grams[n][events], minlength=width)[grams[n][asked]]
        total, kinds = (np.bincount(history[places], minlength=width)[history[asked]] for places in (events, firsts))
        mixed = ratio(np.maximum(count - _DISCOUNT, 0) + _DISCOUNT * kinds * chances, total)
        chances = np.where(total > 0, mixed, chances)
    return chances


def _stream(corpus: Corpus, sentences: Ints) -> Ints:
    """Types from 1, with 0 after each sentence."""
    places = ranges(corpus.sentence_bounds[sentences], corpus.sentence_bounds[sentences + 1])
    return np.insert(
        corpus.type_of_spelling[corpus.tokens[places]] + 1, np.cumsum(corpus.sentence_tokens[sentences]), 0
    )
