"""Tokens, sentences and word alignments for logs that come without them."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise

from assist.alignment import align
from assist.lattice import Lattice
from assist.lexicon import Lexicon
from assist.tokens import fold, spans
from reports.process.logs import Alignment, Passage, Token

MAX_BLOCK_TOKENS = 150
"""Longer stretches are aligned in parts, as the work grows with the square of their length."""
_LEXICON_BLOCKS = 1000
"""A lexicon learns from one to two times this many, since each makes its look-ups slower."""
_STOPS = frozenset(".!?。！？؟।")
_CLOSERS = frozenset("\"'”’»)」")

_Block = tuple[range, range]


def number_sentences(tokens: Sequence[Token], text: str) -> None:
    """Give each token its sentence, which ends at a line break, or at a stop that no small letter follows."""
    sentence, stopped, end = 1, False, 0
    for place, token in enumerate(tokens):
        between = text[end : token.start]
        runs_on = not between and (token.text in _STOPS or token.text in _CLOSERS or text[end - 1 : end] == ".")
        sentence += bool(place) and ("\n" in between or (stopped and not runs_on and not token.text[:1].islower()))
        stopped = token.text in _STOPS or (stopped and runs_on and token.text in _CLOSERS)
        token.sentence, end = sentence, token.start + len(token.text)


def automatic_alignments(passages: Sequence[Passage], examples: Sequence[tuple[str, str]] = ()) -> list[Alignment]:
    """For one language pair. The passages, and any further translations, teach which words go together."""
    alignments = [Alignment(_tokens(p.source, p), _tokens(p.final, p), [], "automatic") for p in passages]
    blocks = [
        (alignment, block, _spaced(alignment.source, block[0]), _spaced(alignment.target, block[1]))
        for alignment in alignments
        for block in _blocks(alignment.source, alignment.target)
    ]
    for batch in _split(0, len(blocks), max(1, len(blocks) // _LEXICON_BLOCKS)):
        own, lexicon = blocks[batch.start : batch.stop], Lexicon()
        for source, target in (*(block[2:] for block in own), *examples):
            lexicon.add(source, target)
        for alignment, (sources, targets), source, target in own:
            (linked,) = align(fold(source).split(" "), Lattice([target], target), lexicon)
            alignment.links += zip(map(sources.__getitem__, linked), targets, strict=False)
    for alignment in alignments:
        alignment.links.sort()
    return alignments


def _tokens(text: str, passage: Passage) -> list[Token]:
    tokens = [Token(text[start:end], start, 1) for start, end in spans(text)]
    if passage.whole_text:
        number_sentences(tokens, text)
    return tokens


def _spaced(tokens: Sequence[Token], places: range) -> str:
    return " ".join([token.text for token in tokens[places.start : places.stop]])


def _blocks(source: Sequence[Token], target: Sequence[Token]) -> Iterator[_Block]:
    """Stretches that translate each other."""
    if not source or not target:
        return
    for (start, target_start), (end, target_end) in pairwise(_cuts(_sentence_starts(source), _sentence_starts(target))):
        parts = -(-max(end - start, target_end - target_start) // MAX_BLOCK_TOKENS)
        for sources, targets in zip(_split(start, end, parts), _split(target_start, target_end, parts), strict=True):
            if sources and targets:
                yield sources, targets


def _split(start: int, end: int, parts: int) -> list[range]:
    return [range(*ends) for ends in pairwise(start + (end - start) * part // parts for part in range(parts + 1))]


def _sentence_starts(tokens: Sequence[Token]) -> list[int]:
    inner = [place for place, (one, other) in enumerate(pairwise(tokens), 1) if one.sentence != other.sentence]
    return [0, *inner, len(tokens)]


def _cuts(source: list[int], target: list[int]) -> list[tuple[int, int]]:
    """Sentence starts pair off if there are as many, or else where each is the other's nearest."""

    def nearest(place: int, own: list[int], other: list[int]) -> int:
        wanted = place * other[-1] / own[-1]
        after = bisect_left(other, wanted)
        return min(other[max(0, after - 1) : after + 1], key=lambda start: abs(start - wanted))

    if len(source) == len(target):
        return list(zip(source, target, strict=True))
    pairs = [(start, nearest(start, source, target)) for start in source]
    return [(start, partner) for start, partner in pairs if nearest(partner, target, source) == start]
