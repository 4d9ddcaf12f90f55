"""From a table of texts to chunks of equal size, and the groups of them that must stay on one side of a test."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from postedit.errors import InputError
from postedit.files import UserFile
from postedit.languages import base_language, language_tag
from postedit.tables import read_table
from reports.style.chunks import Chunks
from reports.style.corpus import Corpus, Ints

CHUNK_TOKENS = 2000
MOST_CHUNKS = 500
"""For each label. More would cost much time for little certainty."""
MIN_GROUPS = 5
"""For each label. With fewer, no permutation test can find anything."""
ORIGINAL, TRANSLATED = "original", "translated"

_LABELS = {"o": ORIGINAL, "orig": ORIGINAL, "t": TRANSLATED, "translation": TRANSLATED, "trans": TRANSLATED}
_LOOK_AHEAD = 8


class Text(NamedTuple):
    text: str
    label: str
    document: str
    domain: str
    row: int


class Sample(NamedTuple):
    """Arrays hold one value for each chunk."""

    chunks: Chunks
    labels: tuple[str, ...]
    sides: Ints
    """Places in `labels`."""
    groups: Ints
    """No document has text in two groups."""
    domains: list[str]
    notes: list[str]

    def has_enough(self) -> bool:
        return all(len(set(self.groups[self.sides == side])) >= MIN_GROUPS for side in (0, 1))

    def effective_groups(self) -> float:
        """How many groups of equal size would tell as much, for the label that has fewer (Kish 1965)."""
        sizes = (np.bincount(self.groups[self.sides == side]) for side in (0, 1))
        return min(float(size.sum() ** 2 / (size**2).sum()) for size in sizes)


class _Chunk(NamedTuple):
    sentences: Ints
    side: int
    group: int
    domain: str


def read_texts(file: UserFile, language: str | None = None, *, labelled: bool) -> dict[str, list[Text]]:
    """By language. One that is given selects its rows, and stands in where the table names none."""
    columns = ["text", "label"] if labelled else ["text"]
    table = read_table(file, [*columns, "lang|language"] if language is None else columns)
    wanted = base_language(language_tag(language)) if language else None
    spellings = table.names("lang" if "lang" in table else "language")
    labels = [_LABELS.get(label.casefold(), label.casefold()) for label in table.names("label")]
    domains = [domain.casefold() for domain in table.names("domain")]
    rows = map(Text, table.texts("text"), labels, table.names("document"), domains, table.row_numbers)
    found = defaultdict(list)
    for index, (text, spelling) in enumerate(zip(rows, spellings, strict=True)):
        if not text.text.strip():
            continue
        if not (spelling or wanted) or (labelled and not text.label):
            raise table.error(index, f"{'label' if spelling or wanted else 'lang'} is empty. Fill it in.")
        try:
            code = base_language(language_tag(spelling or wanted))
        except InputError as error:
            raise table.error(index, str(error)) from None
        if wanted in (None, code):
            found[code].append(text)
    if not found:
        raise file.error(f"no row has any text{f' in {language}' if language else ''}.")
    return dict(sorted(found.items()))


def two_labels(texts: Sequence[Text]) -> tuple[str, ...]:
    labels = tuple(sorted({text.label for text in texts}))
    if len(labels) != 2:
        found = ", ".join(f"“{label[:30]}”" for label in labels[:6])
        raise InputError(f"The column label must hold two values, such as original and translated. It holds {found}.")
    return labels


def balanced_sample(texts: Sequence[Text], language: str, tokens: int, rng: np.random.Generator) -> Sample | None:
    """As many chunks of one label as of the other, in each domain if that can be. None if a label has no chunk."""
    labels, notes = two_labels(texts), []
    distinct = _distinct(texts)
    if repeats := len(texts) - len(distinct):
        notes.append(f"Rows left out for repeating another’s text: {repeats:,}.")
    if not any(text.document for text in texts):
        notes.append("The table names no documents. If one spans several rows, its subject can pass for style.")
    corpus = Corpus([text.text for text in distinct], language)
    every = list(_pack(corpus, distinct, labels, tokens, rng))
    domains = sorted({chunk.domain for chunk in every})
    kept = [chunk for domain in domains for chunk in _balanced([c for c in every if c.domain == domain], rng)]
    pooled = kept
    if len(kept) < 4 * MIN_GROUPS and any(text.domain for text in distinct):
        pooled = _balanced(list(_pack(corpus, [t._replace(domain="") for t in distinct], labels, tokens, rng)), rng)
    if len(pooled) > 2 * len(kept):
        kept = pooled
        notes.append("No domain has enough text of both labels. They are pooled, so the subject can pass for style.")
    elif lacking := sorted({text.domain for text in distinct} - {chunk.domain for chunk in kept} - {""}):
        notes.append(f"Domains left out for lacking a chunk of each label: {', '.join(lacking[:20])}.")
    if not (kept := _balanced(kept, rng, MOST_CHUNKS)):
        return None
    sentences, sides, groups, in_domain = zip(*kept, strict=True)
    numbers = np.unique(groups, return_inverse=True)[1]
    return Sample(Chunks(corpus, sentences), labels, np.array(sides), numbers, list(in_domain), notes)


def too_little(tokens: int) -> str:
    need = f"Each label needs {MIN_GROUPS} chunks of {tokens:,} tokens from different documents."
    return f"{need} Add text, or lower --tokens."


def cuts(lengths: Sequence[int] | Ints, size: int) -> list[int]:
    """Where to cut a row of items so that each piece just reaches the size. What follows the last cut falls short."""
    totals, places = np.cumsum([0, *lengths]), [0]
    while (place := int(np.searchsorted(totals, totals[places[-1]] + size))) < len(totals):
        places.append(place)
    return places


def _distinct(texts: Sequence[Text]) -> list[Text]:
    """A copy could be in training while its twin is tested. A text that has both labels tells nothing."""
    copies = defaultdict(list)
    for text in texts:
        copies[" ".join(text.text.split())].append(text)
    return [alike[-1] for alike in copies.values() if len({text.label for text in alike}) == 1]


def _pack(
    corpus: Corpus, texts: Sequence[Text], labels: tuple[str, ...], tokens: int, rng: np.random.Generator
) -> Iterator[_Chunk]:
    documents = defaultdict(list)
    for place, text in enumerate(texts):
        documents[text.document or place].append(place)
    names = list(documents)
    # Named documents are mixed at random. Rows keep their order, as neighbours may be of one document.
    if any(text.document for text in texts):
        names = sorted(names, key=str)
        names = [names[place] for place in rng.permutation(len(names))]
    kinds = defaultdict(list)
    for name in names:
        kinds[frozenset((texts[place].label, texts[place].domain) for place in documents[name])].append(documents[name])
    for alike in kinds.values():
        for bundle in _bundles(alike, corpus.text_tokens.tolist(), [text.label for text in texts], tokens):
            for label, domain in sorted({(texts[place].label, texts[place].domain) for place in bundle}):
                sentences = corpus.sentences(
                    [n for n in bundle if (texts[n].label, texts[n].domain) == (label, domain)]
                )
                for piece in np.split(sentences, cuts(corpus.sentence_tokens[sentences], tokens))[1:-1]:
                    yield _Chunk(piece, labels.index(label), bundle[0], domain)


def _bundles(documents: list[list[int]], lengths: list[int], labels: list[str], tokens: int) -> Iterator[list[int]]:
    """Whole documents that together fill a chunk of each of their labels, chosen so that little is left over."""
    held = {labels[place] for place in documents[0]}
    waiting = [
        (min(sum(lengths[place] for place in document if labels[place] == label) for label in held), document)
        for document in reversed(documents)
    ]
    bundle, total = [], 0
    while waiting:
        place = len(waiting) - 1
        if total + waiting[place][0] >= tokens:
            ahead = range(place, max(-1, place - _LOOK_AHEAD), -1)
            place = min(
                (n for n in ahead if total + waiting[n][0] >= tokens), key=lambda n: (total + waiting[n][0]) % tokens
            )
        size, document = waiting.pop(place)
        bundle += document
        if (total := total + size) >= tokens:
            yield bundle
            bundle, total = [], 0


def _balanced(chunks: list[_Chunk], rng: np.random.Generator, most: int | None = None) -> list[_Chunk]:
    sides = [[chunk for chunk in chunks if chunk.side == side] for side in (0, 1)]
    size = min(*map(len, sides), most or len(chunks))
    return [side[place] for side in sides for place in sorted(rng.permutation(len(side))[:size])]
