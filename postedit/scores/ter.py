"""Translation edit rate (Snover et al. 2006): shift blocks greedily while that lowers the word edit distance.

The limits and the order of preference are those of Tercom, as sacreBLEU keeps them. Each character stands for a word.
"""

from collections.abc import Iterator
from itertools import compress, islice

from Levenshtein import distance as levenshtein

from postedit.scores.ter_alignment import Aligner, Alignment, beam_can_matter

MAX_SHIFT_WORDS = 10
MAX_SHIFT_DISTANCE = 50
MAX_CANDIDATES = 1000

# Up to here, a whole distance in C costs less than a few rows of the beam in Python.
_MAX_WORDS_FOR_BOUNDS = 400

_Shift = tuple[int, int, int]
"""Minus the block's length, its start and its target: of two shifts that gain the same, the smaller is preferred."""


def ter_edits(hypothesis: str, reference: str, shared_words: int) -> int:
    """`shared_words` counts the words that the two have in common, in any order."""
    floor = max(len(hypothesis), len(reference)) - shared_words
    if not shared_words:
        return floor
    distance = levenshtein(hypothesis, reference)
    beam = beam_can_matter(len(hypothesis), len(reference), distance)
    # No reordering gets below the floor, and a shift is itself an edit.
    if not beam and distance <= floor + 1:
        return distance

    aligner = Aligner(len(hypothesis), reference, beam=beam)
    shifts, allowance = 0, MAX_CANDIDATES
    while True:
        alignment = aligner.align(hypothesis)
        candidates = list(islice(_candidates(hypothesis, reference, alignment), allowance))
        allowance -= len(candidates)
        if not candidates or not allowance:
            return shifts + alignment.distance
        distance, hypothesis = _best(hypothesis, reference, set(candidates), aligner if beam else None)
        if distance >= alignment.distance:
            return shifts + alignment.distance
        shifts += 1
        if distance <= floor + 1:
            return shifts + distance


def _candidates(hypothesis: str, reference: str, alignment: Alignment) -> Iterator[_Shift]:
    """Blocks that occur on both sides and hold an error on both, each with the places where it might belong."""
    _, after, wrong_in_hypothesis, wrong_in_reference = alignment
    rows, columns = len(hypothesis), len(reference)
    for error in compress(range(rows), wrong_in_hypothesis):
        word = hypothesis[error]
        twin = error - MAX_SHIFT_DISTANCE - 1 if error > MAX_SHIFT_DISTANCE else -1
        while (twin := reference.find(word, twin + 1, error + MAX_SHIFT_DISTANCE + 1)) >= 0:
            # The blocks in which this is the first wrong word, from the latest start to the earliest.
            start, place, shortest = error, twin, 1
            while True:
                length, to_partner = shortest, after[place + 1] - 1 - start
                while length <= MAX_SHIFT_WORDS and not 0 <= to_partner < length:
                    end = place + length
                    if 1 in wrong_in_reference[place:end]:
                        for target in set(after[place : end + 1]):
                            yield -length, start, target
                    if end == columns or start + length == rows or hypothesis[start + length] != reference[end]:
                        break
                    length += 1
                if not start or not place or shortest == MAX_SHIFT_WORDS:
                    break
                start, place, shortest = start - 1, place - 1, shortest + 1
                if wrong_in_hypothesis[start] or hypothesis[start] != reference[place]:
                    break


def _best(hypothesis: str, reference: str, shifts: set[_Shift], beam: Aligner | None) -> tuple[int, str]:
    """The lowest distance that one of the shifts gives, and the hypothesis after it."""
    if beam is None or len(hypothesis) <= _MAX_WORDS_FOR_BOUNDS:
        bounds = [(levenshtein(_shifted(hypothesis, shift)[0], reference), shift) for shift in shifts]
    else:
        bounds = [(0, shift) for shift in shifts]
    if beam is None:
        best = min(bounds)
    else:
        # The beam can only add to a distance, so a shift whose bound is no better than the best need not be tried.
        best = (len(hypothesis) + len(reference) + 1, bounds[0][1])
        for bound, shift in sorted(bounds):
            if (bound, shift) > best:
                break
            best = min(best, (beam.distance(*_shifted(hypothesis, shift)), shift))
    return best[0], _shifted(hypothesis, best[1])[0]


def _shifted(words: str, shift: _Shift) -> tuple[str, int, int]:
    """The words after the shift, and where the change starts and ends."""
    minus_length, start, target = shift
    end = start - minus_length
    if target < start:
        return words[:target] + words[start:end] + words[target:start] + words[end:], target, end
    if target <= end:
        target -= minus_length  # Tercom counts a target inside the block as if the block were already gone
    return words[:start] + words[end:target] + words[start:end] + words[target:], start, target
