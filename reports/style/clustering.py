"""Originals and translations told apart with no labels (Wintner 2017, section 3.4)."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import pdist
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning

from postedit.errors import InputError
from reports.stats.arrays import Floats, numbered
from reports.style import svm
from reports.style.chunks import Chunks, Counts, Flags, ratio
from reports.style.corpus import Corpus, Ints
from reports.style.features import extract
from reports.style.measures import MEASURES
from reports.style.model import MIN_TOKENS, Model, Passage, passages
from reports.style.sampling import ORIGINAL, TRANSLATED, Text, balanced_sample, two_labels

VOTERS = ("function_words", "character_trigrams", "pos_trigrams", "contextual_function_words", "cohesive_markers")
VOTE = "vote"
_LOWER_IN_TRANSLATIONS = ("type_token_ratio", "mean_rank_of_listed_words", "threshold_pmi")
_COMPONENTS = 10
_MIN_CHUNKS = 10
_MOST_PASSAGES = 10_000


@dataclass
class Agreement:
    name: str
    accuracy: float
    """With the labels that the clusters were given automatically."""
    separation: float
    """With each cluster given the true label of most of its chunks, as in the paper."""


@dataclass
class Clustering:
    lang: str
    method: str
    labelled_by: str
    chunks: int
    features: list[Agreement]
    """Where the table has labels to check against."""
    passages: list[Passage]
    """Where it has none. The score runs from −1 (all votes for original) to 1."""
    skipped: list[dict[str, str]]
    notes: list[str]


class _Units(NamedTuple):
    chunks: Chunks
    domains: list[str]
    truth: Ints | None
    passages: list[Passage]
    notes: list[str]


def cluster(
    texts: Sequence[Text],
    language: str,
    names: Sequence[str],
    tokens: int,
    *,
    domains: int | None = None,
    flat: bool = False,
    model: Model | None = None,
    seed: int = 0,
) -> Clustering:
    """A table's labels serve only to make balanced chunks of one kind, and to check the result.

    Given a number of domains, it finds them too. Otherwise it clusters within each domain that the table names.
    """
    chunks, named, truth, found, notes = _units(texts, language, tokens, seed)
    if chunks.count < 2 * (domains or 1):
        raise InputError(f"{chunks.count} chunks are too few for {domains} domains.")
    features, skipped = extract(chunks, names or VOTERS)
    if not features:
        raise InputError(f"None of these feature sets is available. {next(iter(skipped.values()))}")
    hint = model.translatedness(chunks) if model else _universals(chunks)
    if domains:
        notes.append("The domains that it finds may be origins instead. Name them in a column domain if you can.")
    votes, agreements = [], []
    for name, counts in features.items():
        if not domains:
            clusters = _halved(name, counts, numbered(named), seed)
        elif flat:
            clusters = _flat(name, counts, domains, seed)
        else:
            clusters = _halved(name, counts, _k_means(_reduced(name, counts), domains, seed), seed)
        votes.append(_labelled(clusters, hint))
        if truth is not None:
            agreements.append(Agreement(name, float(np.mean(votes[-1] == truth)), _purity(clusters, truth)))
    share = np.mean(votes, axis=0)
    translated = np.where(share == 0.5, votes[0], share > 0.5)
    if truth is not None and len(votes) > 1:
        agreements.append(Agreement(VOTE, float(np.mean(translated == truth)), _purity(translated.astype(int), truth)))
    for place, passage in enumerate(passage for passage in found if passage.tokens >= MIN_TOKENS):
        passage.label, passage.score = TRANSLATED if translated[place] else ORIGINAL, float(2 * share[place] - 1)
    return Clustering(
        language,
        "within each domain" if not domains else "flat" if flat else "two-phase",
        "model" if model else "universals",
        chunks.count,
        agreements,
        found,
        [{"name": name, "reason": reason} for name, reason in skipped.items()],
        [*notes, "Clustering always finds two kinds, even where all the text is of one."],
    )


def _units(texts: Sequence[Text], language: str, tokens: int, seed: int) -> _Units:
    too_little = InputError(f"This needs {_MIN_CHUNKS} chunks of text or more. Add text, or lower --tokens.")
    if all(text.label for text in texts):
        if two_labels(texts) != (ORIGINAL, TRANSLATED):
            raise InputError(f"Clusters can be checked only against the labels {ORIGINAL} and {TRANSLATED}.")
        sample = balanced_sample(texts, language, tokens, np.random.default_rng(seed))
        if not sample or sample.chunks.count < _MIN_CHUNKS:
            raise too_little
        return _Units(sample.chunks, sample.domains, sample.sides, [], sample.notes)
    corpus = Corpus([text.text for text in texts], language)
    found, rows = passages(corpus, texts, tokens)
    long = [run for run, passage in zip(rows, found, strict=True) if passage.tokens >= MIN_TOKENS]
    if len(long) < _MIN_CHUNKS:
        raise too_little
    if len(long) > _MOST_PASSAGES:
        raise InputError(f"The table has more than {_MOST_PASSAGES:,} passages to cluster. Split it.")
    chunks = Chunks(corpus, list(map(corpus.sentences, long)))
    return _Units(chunks, [texts[run[0]].domain for run in long], None, found, [])


def _universals(chunks: Chunks) -> Floats:
    """The paper's translations have fewer types, commoner words and fewer collocations, for their length."""
    values = np.column_stack([MEASURES[name].of(chunks) for name in _LOWER_IN_TRANSLATIONS])
    lengths = np.column_stack([np.ones(chunks.count), np.log(chunks.chunk_tokens)])
    values -= lengths @ np.linalg.lstsq(lengths, values)[0]
    scores: Floats = -ratio(values, values.std(axis=0)).sum(axis=1)
    return scores


def _halved(name: str, counts: Counts, domains: Ints, seed: int) -> Ints:
    """Clusters 2n and 2n + 1 are the halves of domain n."""
    clusters = 2 * domains
    for members in [clusters == domain for domain in np.unique(clusters)]:
        if members.sum() > 1:
            clusters[members] += _k_means(_reduced(name, counts, members), 2, seed)
    return clusters


def _flat(name: str, counts: Counts, domains: int, seed: int) -> Ints:
    """Twice as many clusters as domains, numbered so that the nearest make pairs."""
    values = _reduced(name, counts)
    found, clusters = np.unique(_k_means(values, 2 * domains, seed), return_inverse=True)
    centres = [values[clusters == number].mean(axis=0) for number in range(len(found))]
    order: list[int] = []
    for _, pair in sorted(zip(pdist(centres), combinations(range(len(found)), 2), strict=True)):
        order += pair if not set(pair) & set(order) else ()
    return np.argsort(order + [number for number in range(len(found)) if number not in order])[clusters]


def _reduced(name: str, counts: Counts, members: Flags | None = None) -> Floats:
    members = np.ones(counts.matrix.shape[0], bool) if members is None else members
    values = svm.scaled({name: counts}, members)[1][members]
    if not values.any():
        return np.zeros((len(values), 1))
    reduced: Floats = PCA(min(_COMPONENTS, *values.shape), random_state=0).fit_transform(values)
    return reduced


def _k_means(values: Floats, count: int, seed: int) -> Ints:
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # fewer distinct chunks than clusters
        clusters: Ints = KMeans(count, n_init=20, random_state=seed).fit_predict(values).astype(np.int64)
    return clusters


def _labelled(clusters: Ints, hint: Floats) -> Flags:
    """Of the two halves of a domain, the one with the higher mean hint is the translated."""
    halves, wholes = (ratio(np.bincount(keys, hint), np.bincount(keys))[keys] for keys in (clusters, clusters // 2))
    return halves > wholes


def _purity(clusters: Ints, truth: Ints) -> float:
    translated = np.bincount(clusters, truth)
    return float(np.maximum(translated, np.bincount(clusters) - translated).sum() / len(truth))
