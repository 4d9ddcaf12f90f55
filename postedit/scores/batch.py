"""Scores many pairs: counts per pair, and every score from counts, so that sums give the corpus scores."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from postedit.distance import edit_distance
from postedit.scores import ngrams
from postedit.scores.ngrams import BLEU_ORDER, CHRF_ORDER, Counts, Floats, ngram_counts
from postedit.scores.ter import ter_edits
from postedit.scores.tokens import Vocabulary, bleu_tokeniser, prepared, split_further, ter_tokeniser

_TER_EDITS, _TER_WORDS = 0, 1
_CHRF = slice(2, 2 + 3 * CHRF_ORDER)
_BLEU = slice(_CHRF.stop, _CHRF.stop + 3 * BLEU_ORDER)

# Small enough for the processor's cache, and for a batch's words to have one character each.
_BATCH_CHARS = 60_000
# Below this, starting processes costs more than it saves.
_MIN_BATCHES_PER_PROCESS = 4


class CorpusScores(NamedTuple):
    """Scores of summed counts. Each is an array if the sums were, as in a bootstrap."""

    hter: Floats
    """Edits per word of the post-edits: 0 is untouched, and it can pass 1."""
    chrf: Floats
    bleu: Floats


@dataclass(frozen=True)
class Scores:
    """One row a pair. The MT is the hypothesis, and the post-edit the reference."""

    edit_distance: Floats
    counts: Counts

    def __len__(self) -> int:
        return len(self.counts)

    def __getitem__(self, rows: Sequence[int] | NDArray[np.int64] | NDArray[np.bool_]) -> "Scores":
        return Scores(self.edit_distance[rows], self.counts[rows])

    @property
    def ter_edits(self) -> Counts:
        return self.counts[:, _TER_EDITS]

    @property
    def ter_words(self) -> Counts:
        return self.counts[:, _TER_WORDS]

    @property
    def hter(self) -> Floats:
        return _hter(self.counts)

    @property
    def chrf(self) -> Floats:
        return ngrams.chrf(self.counts[:, _CHRF])

    @property
    def bleu(self) -> Floats:
        return ngrams.bleu(self.counts[:, _BLEU], effective_order=True)

    def corpus(self) -> CorpusScores:
        return corpus_scores(self.counts.sum(0))


def corpus_scores(sums: Counts | Floats) -> CorpusScores:
    """From rows of `Scores.counts` added up, or from a stack of such sums."""
    return CorpusScores(
        _hter(sums), ngrams.chrf(sums[..., _CHRF]), ngrams.bleu(sums[..., _BLEU], effective_order=False)
    )


def score_pairs(
    mts: Sequence[str],
    post_edits: Sequence[str],
    language: str | Sequence[str] = "",
    *,
    processes: int = 1,
    tokenize: str = "",
) -> Scores:
    """`language` is the post-edits' tag, or one for each. Up to `processes` are used where the input repays them.

    `tokenize` names one of sacreBLEU's tokenisers, for BLEU.
    """
    languages = [language] * len(mts) if isinstance(language, str) else language
    pairs = list(zip(languages, mts, post_edits, strict=True))
    distinct = sorted(dict.fromkeys(pairs), key=lambda pair: pair[0])
    if not distinct:
        return Scores(np.empty(0), np.empty((0, _BLEU.stop), np.int64))
    batches, score = list(_batches(distinct)), partial(_score_batch, tokenize=tokenize)
    processes = min(processes, len(batches) // _MIN_BATCHES_PER_PROCESS)
    if processes > 1:
        from concurrent.futures import ProcessPoolExecutor

        with ProcessPoolExecutor(processes) as pool:
            parts = list(pool.map(score, batches))
    else:
        parts = list(map(score, batches))
    scores = Scores(np.concatenate([part.edit_distance for part in parts]), np.vstack([part.counts for part in parts]))
    rows = {pair: row for row, pair in enumerate(distinct)}
    return scores[[rows[pair] for pair in pairs]]


def chrf_counts(mts: Sequence[str], references: Sequence[str]) -> Counts:
    """For chrF alone, which is quick. `ngrams.chrf` scores a row, or a sum of rows."""
    return _chrf_counts(list(map(prepared, mts)), list(map(prepared, references)))


def signature(language: str = "", tokenize: str = "") -> str:
    """The settings, in sacreBLEU's notation."""
    ter, bleu = ter_tokeniser(language), bleu_tokeniser(language, tokenize)
    return (
        f"TER|nrefs:1|case:mixed|tok:{ter.name}|norm:yes|punct:yes|asian:yes "
        f"chrF2|nrefs:1|case:mixed|eff:yes|nc:{CHRF_ORDER}|nw:0|space:no "
        f"BLEU|nrefs:1|case:mixed|eff:segments|tok:{bleu.name}|smooth:exp "
        f"unicode:NFC|tryandsee:{version('tryandsee')}"
    )


def _hter(counts: Counts | Floats) -> Floats:
    edits, words = counts[..., _TER_EDITS], counts[..., _TER_WORDS]
    return np.where(words > 0, edits / np.maximum(words, 1), edits > 0)


def _batches(pairs: list[tuple[str, str, str]]) -> Iterator[list[tuple[str, str, str]]]:
    """Runs of one language."""
    start = chars = 0
    for index, (language, mt, post_edit) in enumerate(pairs):
        if chars >= _BATCH_CHARS or language != pairs[start][0]:
            yield pairs[start:index]
            start, chars = index, 0
        chars += len(mt) + len(post_edit)
    yield pairs[start:]


def _score_batch(pairs: list[tuple[str, str, str]], tokenize: str) -> Scores:
    languages, mts, post_edits = zip(*pairs, strict=True)
    distances = np.fromiter(map(edit_distance, mts, post_edits), np.float64, len(pairs))
    sides = list(map(prepared, mts)), list(map(prepared, post_edits))
    vocabulary = Vocabulary()
    ter, bleu = ter_counts(*sides, languages[0], vocabulary), _bleu_counts(*sides, languages[0], tokenize, vocabulary)
    return Scores(distances, np.hstack([ter, _chrf_counts(*sides), bleu]))


def ter_counts(mts: Sequence[str], post_edits: Sequence[str], language: str, vocabulary: Vocabulary) -> Counts:
    """Edits and reference words, for one batch of `prepared` texts."""
    spaced = ter_tokeniser(language).spaced
    hypotheses, references = (vocabulary.encode(split_further(spaced(texts))) for texts in (mts, post_edits))
    _, words, shared = ngram_counts(hypotheses, references, 1).T
    return np.column_stack([list(map(ter_edits, hypotheses, references, shared.tolist())), words])


def _chrf_counts(mts: Sequence[str], post_edits: Sequence[str]) -> Counts:
    hypotheses, references = (["".join(text.split()) for text in side] for side in (mts, post_edits))
    counts = ngram_counts(hypotheses, references, CHRF_ORDER)
    # sacreBLEU does not count a hypothesis's n-grams where the reference is too short to have any.
    counts[:, :CHRF_ORDER] *= counts[:, CHRF_ORDER : 2 * CHRF_ORDER] > 0
    return counts


def _bleu_counts(
    mts: Sequence[str], post_edits: Sequence[str], language: str, tokenize: str, vocabulary: Vocabulary
) -> Counts:
    spaced = bleu_tokeniser(language, tokenize).spaced
    return ngram_counts(vocabulary.encode(spaced(mts)), vocabulary.encode(spaced(post_edits)), BLEU_ORDER)
