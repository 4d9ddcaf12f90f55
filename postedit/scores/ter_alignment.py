"""TER's word alignment: Levenshtein within a beam around the diagonal, a whole row at a time.

The bit-vector recurrence is Myers's (1999), in Hyyrö's (2001) form for whole strings. The beam comes down to a mask
on the matches: a path that leaves the beam and matches nothing there is never cheaper than one that stays inside.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

BEAM_WIDTH = 25  # sacreBLEU's


class _Window(NamedTuple):
    """The part of one row that is in the beam. Bit k stands for column `edge + 1 + k`."""

    edge: int
    inside: int
    diagonal: int
    """The cells that can be reached from above left without leaving the beam."""
    below: int
    """Likewise from above."""


_Row = tuple[int, int, int, int, int]
"""The cost at the edge; where costs rise and fall along the row; where the best step is diagonal, and where down."""
_TOP_ROW: _Row = (0, -1, 0, 0, 0)


class Alignment(NamedTuple):
    distance: int
    after: list[int]
    """For each length of the reference's beginning, how many words of the hypothesis are used up with it."""
    wrong_in_hypothesis: bytearray
    wrong_in_reference: bytearray


class Aligner:
    """Aligns reorderings of one hypothesis with the reference. Each character stands for a word."""

    def __init__(self, hypothesis_length: int, reference: str, *, beam: bool) -> None:
        self._reference, self._beam = reference, beam
        self._places: dict[str, int] = {}
        for place, word in enumerate(reference):
            self._places[word] = self._places.get(word, 0) | 1 << place
        if beam:
            self._windows = list(_beam(hypothesis_length, len(reference)))
        else:
            whole = (1 << len(reference)) - 1
            self._windows = [_Window(0, whole, whole, whole)] * (hypothesis_length + 1)
        self._rows: list[_Row] = []
        self._distance = 0

    def align(self, hypothesis: str) -> Alignment:
        """Of equally good steps back from the end, take the diagonal, then drop a hypothesis word, as Tercom does."""
        rows = self._rows = (
            [_TOP_ROW, *self._rows_from(hypothesis, 0, _TOP_ROW)] if self._beam else self._whole_rows(hypothesis)
        )
        reference, windows = self._reference, self._windows
        row, column = len(hypothesis), len(reference)
        after = [0] * (column + 1)
        wrong_in_hypothesis, wrong_in_reference = bytearray(b"\1" * row), bytearray(b"\1" * column)
        while row and column:
            bit = 1 << (column - 1 - windows[row][0])
            if rows[row][3] & bit:
                after[column] = row
                row -= 1
                column -= 1
                if hypothesis[row] == reference[column]:
                    wrong_in_hypothesis[row] = wrong_in_reference[column] = 0
            elif rows[row][4] & bit:
                row -= 1
            else:
                after[column] = row
                column -= 1
        self._distance = _last_cost(rows[-1])
        return Alignment(self._distance, after, wrong_in_hypothesis, wrong_in_reference)

    def distance(self, hypothesis: str, start: int, end: int) -> int:
        """For a hypothesis that differs from the last one aligned only from `start` to `end`."""
        for number, row in enumerate(self._rows_from(hypothesis, start, self._rows[start]), start + 1):
            before = self._rows[number]
            if number >= end and row[1] == before[1] and row[2] == before[2]:
                return self._distance + row[0] - before[0]  # all later rows differ by this same amount
        return _last_cost(row)

    def _whole_rows(self, hypothesis: str) -> list[_Row]:
        """`_rows_from` the top where no beam masks anything. That is most segments, and it takes half the steps."""
        places_of, whole = self._places.get, self._windows[0].inside
        rows, rises, falls = [_TOP_ROW], whole, 0
        for cost, word in enumerate(hypothesis, 1):
            matches = places_of(word, 0)
            level = (((matches & rises) + rises) ^ rises | matches | falls) & whole
            dearer = falls | whole ^ (level | rises)
            carried = dearer + dearer + 1
            rises = ((level & rises) << 1 | whole ^ (level | carried)) & whole
            falls = level & carried
            rows.append((cost, rises, falls, matches | whole ^ level, dearer))
        return rows

    def _rows_from(self, hypothesis: str, start: int, row: _Row) -> Iterator[_Row]:
        places, windows = self._places, self._windows
        cost, rises, falls = row[:3]
        last_edge, last_inside = windows[start][:2]
        for number in range(start, len(hypothesis)):
            edge, inside, diagonal, below = windows[number + 1]
            rises |= ~last_inside
            if edge != last_edge:
                passed = (1 << edge - last_edge) - 1
                cost += (rises & passed).bit_count() - (falls & passed).bit_count()
                rises >>= edge - last_edge
                falls >>= edge - last_edge
            matches = places.get(hypothesis[number], 0) >> edge & diagonal
            level = (((matches & rises) + rises) ^ rises) | matches | falls
            dearer = falls | ~(level | rises)
            carried = dearer << 1 | 1
            rises = ((level & rises) << 1 | ~(level | carried)) & inside
            falls = level & carried & inside
            cost += 1
            last_edge, last_inside = edge, inside
            yield cost, rises, falls, (matches | ~level) & diagonal, dearer & below


def beam_can_matter(hypothesis_length: int, reference_length: int, distance: int) -> bool:
    """Whether any path of this cost could leave the beam. One column is spared for the rounding of the diagonal."""
    stray = (distance + abs(hypothesis_length - reference_length)) // 2 + 1
    return min(stray, reference_length) >= BEAM_WIDTH


def _last_cost(row: _Row) -> int:
    return row[0] + row[1].bit_count() - row[2].bit_count()


def _beam(rows: int, columns: int) -> Iterator[_Window]:
    slope = columns / rows
    width = math.ceil(slope / 2 + BEAM_WIDTH) if slope / 2 > BEAM_WIDTH else BEAM_WIDTH

    def bits(first: int, last: int, edge: int) -> int:
        return (1 << max(0, last - edge)) - (1 << max(0, first - 1 - edge)) if first <= last else 0

    first_above, last_above = 0, columns
    yield _Window(0, 0, 0, 0)
    for row in range(1, rows + 1):
        middle = math.floor(row * slope)
        first, last = max(0, middle - width), min(columns, middle + width - 1)
        edge = max(0, first - 1)
        yield _Window(
            edge,
            bits(first, last, edge),
            bits(max(first, first_above + 1), min(last, last_above + 1), edge),
            bits(first, min(last, last_above), edge),
        )
        first_above, last_above = first, last
