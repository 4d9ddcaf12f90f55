"""Shared n-grams of many pairs at once, by sorting, and the chrF and BLEU formulas on their counts."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

CHRF_ORDER = 6
CHRF_BETA = 2
BLEU_ORDER = 4

Counts = NDArray[np.int64]
Floats = NDArray[np.float64]


def ngram_counts(hypotheses: Sequence[str], references: Sequence[str], order: int) -> Counts:
    """Per pair: the hypothesis's n-grams for each n up to `order`, then the reference's, then those in both."""
    texts = list(chain.from_iterable(zip(hypotheses, references, strict=True)))
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    totals = np.maximum(lengths[:, None] - np.arange(order), 0).reshape(-1, 2 * order)
    return np.hstack([totals, _clipped_matches(texts, lengths, order)])


def _clipped_matches(texts: list[str], lengths: Counts, order: int) -> Counts:
    """`texts` alternate between hypothesis and reference."""
    points = np.frombuffer(("\0".join(texts) + "\0" * order).encode("utf-32-le", "surrogatepass"), "<u4")
    symbols = (np.cumsum(np.bincount(points) > 0) + 1)[points]
    # Each side ends its texts with a symbol of its own, so no n-gram that runs past an end can match.
    symbols[np.cumsum(lengths + 1) - 1] = np.arange(len(texts)) % 2
    bits = int(symbols.max()).bit_length()
    text = np.repeat(np.arange(len(texts)), lengths + 1)
    side, pair_starts = text & 1, np.cumsum(lengths + 1)[::2] - lengths[::2] - 1

    matches = np.empty((len(pair_starts), order), np.int64)
    keys, done = text >> 1, 0
    while done < order:
        if done:
            keys = np.unique(keys, return_inverse=True)[1]
        # A key is the pair and then as many symbols as fit, so one sort brings equal n-grams together for all those n.
        upto = min(order, done + (62 - int(keys.max()).bit_length()) // bits)
        for n in range(done, upto):
            keys = keys << bits | symbols[n : n + len(keys)]
        ordered = np.sort(keys << 1 | side)
        change = np.concatenate(([2**63 - 1], ordered[1:] ^ ordered[:-1], [2**63 - 1]))
        references_before = np.concatenate(([0], np.cumsum(ordered & 1)))
        for n in range(done, upto):
            starts = np.flatnonzero(change >= 2 << bits * (upto - 1 - n))
            in_reference = np.diff(references_before[starts])
            shared = np.minimum(in_reference, np.diff(starts) - in_reference)
            matches[:, n] = np.add.reduceat(shared, np.searchsorted(starts, pair_starts))
        done = upto
    return matches


def chrf(counts: Counts | Floats) -> Floats:
    """Popović (2015), over the orders that both sides are long enough to have."""
    hypothesis, reference, matches = np.split(counts, 3, axis=-1)
    orders = np.maximum(((hypothesis > 0) & (reference > 0)).sum(-1), 1)
    precision = (matches / np.maximum(hypothesis, 1)).sum(-1) / orders
    recall = (matches / np.maximum(reference, 1)).sum(-1) / orders
    weighted = CHRF_BETA**2 * precision + recall
    return np.asarray(100 * ((1 + CHRF_BETA**2) * precision * recall / np.where(weighted > 0, weighted, 1)))


def bleu(counts: Counts | Floats, *, effective_order: bool) -> Floats:
    """Papineni et al. (2002), with smoothing method 3 of Chen and Cherry (2014)."""
    hypothesis, reference, matches = np.split(counts, 3, axis=-1)
    present = hypothesis > 0
    smoothed = np.where(matches > 0, matches, 0.5 ** np.cumsum(matches == 0, axis=-1))
    logs = np.where(present, np.log(100 * smoothed / np.maximum(hypothesis, 1)), 0)
    brevity = np.exp(np.minimum(0, 1 - reference[..., 0] / np.maximum(hypothesis[..., 0], 1)))
    score = np.minimum(100, brevity * np.exp(logs.sum(-1) / np.maximum(present.sum(-1), 1)))
    return np.where((matches[..., 0] > 0) & (effective_order | present[..., -1]), score, 0.0)
