"""Sets each translation from scratch beside a post-edit that differs from it in as little else as can be."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from postedit.observations import Observation
from postedit.words import has_words
from reports.stats.arrays import numbered

_NEIGHBOURS = 20
"""Segments in a stretch of text that is taken to have one subject."""
_MOST_MISMATCH = 0.25
"""The share of the text that may differ in translator or subject before the reader is warned."""


class Match(NamedTuple):
    """Each side holds the translations of one source segment. No source is in two matches."""

    scratch: list[Observation]
    post_edits: list[Observation]
    near: bool
    """Whether the two are of the same source or stand near each other."""
    documents: int | None = None
    """Where the sides are from two documents, a number for that couple."""


def matches(observations: Sequence[Observation], rng: np.random.Generator) -> list[Match]:
    """For one language pair, in the order of the text. A looser rule is tried only while half could still be matched.

    Which segments may meet is settled without a look at their arms, and chance decides among those. So where
    the arms were drawn at random, the two sides of a match are interchangeable unless post-editing leaves a trace.
    """
    work = _in_text_order([row for row in observations if not row.excluded and has_words(row.target)])
    sources, row_of = defaultdict(list), {id(row): place for place, row in enumerate(work)}
    for place, row in enumerate(work):
        sources[row.source.strip() or ((row.project, row.document, row.segment) if row.segment else place)].append(row)
    sides = [
        ([row for row in rows if not row.engine], [row for row in rows if row.engine]) for rows in sources.values()
    ]
    found = [Match(*both, near=True) for both in sides if all(both)]
    possible = min(sum(bool(both[side]) for both in sides) for side in (0, 1))
    left = [both[0] or both[1] for both in sides if not all(both)]
    # One seed alone would pick much the same post-edits however the arms fell, and their quirks would pass for a trace.
    rng = np.random.default_rng([int(rng.integers(2**32)), zlib.crc32(bytes(bool(rows[0].engine) for rows in left))])
    for rule in _rules(left):
        if 2 * len(found) >= possible:
            break
        found += _within(left, rule, rng)
        used = {id(side) for match in found for side in match[:2]}
        left = [rows for rows in left if id(rows) not in used]
    if 2 * len(found) < possible:
        found += _across_documents(left)
    # In the order of one side, that side's texts would hang together better than the other's.
    return sorted(found, key=lambda match: min(row_of[id(match.scratch[0])], row_of[id(match.post_edits[0])]))


def warnings(found: Sequence[Match]) -> list[str]:
    """What besides the method could tell the two sides apart."""
    shares = [defaultdict[str, float](float) for _ in range(2)]
    for match in found:
        for share, rows in zip(shares, (match.scratch, match.post_edits), strict=True):
            for row in rows:
                share[row.translator] += 1 / len(rows) / len(found)
    notes = []
    if {*shares[0], *shares[1]} == {""}:
        notes.append(
            "The translators are not named. If the sides had different ones, their styles can pass for post-editese."
        )
    elif sum(max(0, share - shares[1][name]) for name, share in shares[0].items()) > _MOST_MISMATCH:
        notes.append("The two sides differ in translator, so people’s own styles can pass for post-editese.")
    apart = sum(not match.near and match.scratch[0].probabilities is None for match in found)
    if apart > _MOST_MISMATCH * len(found):
        notes.append(
            "The two sides are different documents or parts of them, so the subject can pass for post-editese."
        )
    return notes


class _Rule(NamedTuple):
    place: Callable[[Observation], Hashable]
    """Segments with an equal place may be matched."""
    near: bool


def _rules(sources: list[list[Observation]]) -> Iterator[_Rule]:
    def document(row: Observation) -> Hashable:
        return row.project, row.document

    def own_text(row: Observation) -> Hashable:
        return document(row), row.translator

    def stretches(text: Callable[[Observation], Hashable]) -> _Rule:
        seen, places = Counter[Hashable](), {}
        for first, *_ in sources:
            places[id(first)] = text(first), seen[text(first)] // _NEIGHBOURS
            seen[text(first)] += 1
        return _Rule(lambda row: places[id(row)], near=True)

    yield from (stretches(own_text), _Rule(own_text, near=False), stretches(document), _Rule(document, near=False))


def _within(sources: list[list[Observation]], rule: _Rule, rng: np.random.Generator) -> Iterator[Match]:
    places = defaultdict[Hashable, tuple[list[list[Observation]], ...]](lambda: ([], []))
    for number in rng.permutation(len(sources)):
        places[rule.place(sources[number][0])][bool(sources[number][0].engine)].append(sources[number])
    for sides in places.values():
        yield from (Match(scratch, post_edits, rule.near) for scratch, post_edits in zip(*sides, strict=False))


def _across_documents(sources: list[list[Observation]]) -> Iterator[Match]:
    """Documents are coupled by size, each with one other."""
    sides = [defaultdict[tuple[str, str], list[list[Observation]]](list) for _ in range(2)]
    for rows in sources:
        sides[bool(rows[0].engine)][rows[0].project, rows[0].document].append(rows)
    by_size = [sorted(side.values(), key=len, reverse=True) for side in sides]
    for number, documents in enumerate(zip(*by_size, strict=False)):
        yield from (Match(scratch, edits, False, number) for scratch, edits in zip(*documents, strict=False))


def _in_text_order(work: list[Observation]) -> list[Observation]:
    """By segment number where there is one, as a table may list one arm after the other."""
    documents = numbered((row.project, row.document) for row in work).tolist()
    numbers = [row.segment.rjust(12) if row.segment.isdecimal() else "" for row in work]
    return [work[place] for place in sorted(range(len(work)), key=lambda place: (documents[place], numbers[place]))]
