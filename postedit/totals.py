"""Finds the rows of a table that sum up other rows."""

import math
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate

from postedit.tables import Table

_LABEL = re.compile(
    r"(?<![^\s(])(?:(?:sub-?)?tota+l[est]?|totaux|sous-total|sum|summ[ae]|somm[ae]|suma|soma|gesamt\w*|zwischensumme"
    r"|ergebnis|razem|celkem|yhteensä|összesen|toplam|итого?|всего|合計|合计|總計|总计|小計|합계|Σ"
    r"|average|avg|mean|mittelwert|durchschnitt|moyenne|promedio)(?![^\s:.)])",
    re.IGNORECASE,
)
_TEXTS = ("source", "mt", "target", "note")
_ROUNDING = 1e-3
_FEWEST_UNLABELLED = 5
"""With fewer rows above it, a row may equal their sum by chance."""


def without_totals(table: Table, amounts: Sequence[str], identity: Sequence[str]) -> Table:
    """The table without its totals, subtotals and averages.

    Such a row has a label like Total, has nothing else under `identity`, and holds the sum or the mean of the rows
    beside it under one of `amounts`. One that has only the label, or only the sums, is refused.
    """
    names = [table.texts(column) for column in identity if column in table]
    bare: Sequence[int] = range(table.height)
    for cells in names:
        fitting = {cell for cell in {cells[row] for row in bare} if not cell.strip() or _is_label(cell)}
        bare = [row for row in bare if cells[row] in fitting]
    labels = {row: label for row in bare if (label := next(filter(_is_label, table.row(row)), ""))}
    last = table.height - 1
    if not (labels or bare[-1:] == [last]):
        return table
    columns = [table.numbers(column) for column in amounts if column in table]
    sums = [_Sums(numbers, labels) for numbers in columns]
    totals = {row for row in labels if any(column.is_summed_at(row) for column in sums)}
    uses = Counter(labels.values())
    for row, label in labels.items():
        is_text = table.columns[table.row(row).index(label)] in _TEXTS
        if row not in totals and uses[label] == 1 and not is_text:
            if any(numbers[row] for numbers in columns):
                raise table.error(row, f"“{label.strip()[:40]}” looks like a total of other rows. Remove it.")
            totals.add(row)  # a formula that was saved without its value
    if last >= _FEWEST_UNLABELLED and last not in labels and bare[-1:] == [last]:
        held = [column.whole - column.numbers[last] for column in sums if column.numbers[last]]
        stated = [column.numbers[last] for column in sums if column.numbers[last]]
        if held and all(math.isclose(*pair, rel_tol=_ROUNDING) for pair in zip(held, stated, strict=True)):
            raise table.error(last, "this row holds the total of the rows above it. Remove it.")
    return table.only([row for row in range(table.height) if row not in totals]) if totals else table


def _is_label(cell: str) -> bool:
    return len(cell) < 60 and len(cell.split()) <= 4 and _LABEL.search(cell) is not None


class _Sums:
    """One column's running sums, over the rows that have no label."""

    def __init__(self, numbers: Sequence[float | None], labelled: dict[int, str]) -> None:
        self.numbers = [number or 0 for number in numbers]
        counted = [0 if row in labelled else abs(number) for row, number in enumerate(self.numbers)]
        self._before = [0, *accumulate(counted)]
        self.whole = self._before[-1]
        self._mean = self.whole / max(1, sum(number is not None for number in numbers) - len(labelled))

    def is_summed_at(self, row: int) -> bool:
        """Whether the row holds the column's mean, or the sum of some run of rows that ends or starts beside it."""
        if not (stated := self.numbers[row]):
            return False
        margin = stated * _ROUNDING
        for edge in (self._before[row] - stated, self._before[row] + stated):
            place = bisect_left(self._before, edge - margin)
            if place < len(self._before) and self._before[place] <= edge + margin:
                return True
        return math.isclose(stated, self._mean, rel_tol=10 * _ROUNDING)
