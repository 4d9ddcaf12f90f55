"""A table of findings, described once and shown as text, in a page or as a sheet."""

import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from markupsafe import Markup

from postedit.intervals import Interval, gain_range
from postedit.intervals import signed_percent as signed_percent
from reports.output.sheets import Cell, Sheet

TEXT_WIDTH = 110
UNKNOWN = "–"

Format = Callable[[Any], str]
count: Format = "{:,.0f}".format
decimal: Format = "{:,.1f}".format
distance: Format = "{:z.3f}".format
percent: Format = "{:z.0%}".format


def signed_distance(value: float) -> str:
    return f"{value:+z.3f}".replace("-", "−")


def price(amount: float) -> str:
    """In cents, or finer where those would show too little of an engine's price."""
    return f"{amount:z,.{4 if 0 < abs(amount) < 0.1 else 2}f}"


def counted(number: float, noun: str) -> str:
    return f"{number:,.0f} {noun}{'' if round(number) == 1 else 's'}"


def listed(names: Sequence[str], most: int = 6) -> str:
    """As in "a, b and c", or "a, b and 9 more"."""
    shown = [*names[: most - 1], f"{len(names) - most + 1} more"] if len(names) > most else list(names)
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


class Column(NamedTuple):
    heading: str
    show: Format | None = None
    """How to write a number. A column without holds text."""
    hint: str = ""
    """The unit, and which way is better."""
    selection: Mapping[str, str] = {}
    """Narrows the row's selection for the figures of this column."""

    def parts(self, value: Any) -> tuple[str, str]:
        """The value as people read it, and its interval if it has one."""
        if value is None:
            return UNKNOWN, ""
        show = self.show or str
        if isinstance(value, Interval):
            estimate, low, high = (show(bound).replace("-", "−") for bound in (value.estimate, value.low, value.high))
            return estimate, gain_range(value) if show is signed_percent else f"{low} to {high}"
        return show(value), ""


class Row(NamedTuple):
    cells: Sequence[Cell | Interval]
    selection: Mapping[str, str] | None = None
    """The segments behind the row's figures, by `reports.inputs.frame.FACETS`."""
    chosen: bool = False


class Table(NamedTuple):
    title: str
    columns: Sequence[Column]
    rows: Sequence[Row]
    note: str = ""
    chart: Markup = Markup()
    folded: bool = False
    """Whether a page shows only the title until it is clicked."""
    most_rows: int = 60
    """On a page and as text. A sheet has them all."""

    def trimmed(self) -> "Table":
        """For reading: without the columns of which nothing is known, and without a long tail."""
        known = [any(row.cells[place] not in (None, "") for row in self.rows) for place in range(len(self.columns))]

        def kept(cells: Sequence[Any]) -> list[Any]:
            return [cell for cell, keep in zip(cells, known, strict=True) if keep]

        rows = [row._replace(cells=kept(row.cells)) for row in self.rows[: self.most_rows]]
        hidden = len(self.rows) - len(rows)
        note = f"{self.note} The xlsx and JSON have {counted(hidden, 'more row')}." if hidden else self.note
        return self._replace(columns=kept(self.columns), rows=rows, note=note.strip())


def table_text(table: Table) -> str:
    table = table.trimmed()
    lines = aligned_lines(table.columns, [row.cells for row in table.rows])
    hints = " ".join(f"{column.heading}: {column.hint}." for column in table.columns if column.hint)
    return "\n".join([printable(table.title), *(f"  {line}" for line in [*lines, *wrapped(f"{hints} {table.note}")])])


def aligned_lines(columns: Sequence[Column], rows: Sequence[Sequence[Cell | Interval]]) -> list[str]:
    """The headings and each row for a terminal, with text to the left and numbers to the right."""
    padded = []
    for place, column in enumerate(columns):
        parts = (column.parts(row[place]) for row in rows)
        cells = [column.heading, *(printable(f"{value} ({span})" if span else value) for value, span in parts)]
        width = max(map(len, cells))
        padded.append([cell.rjust(width) if column.show else cell.ljust(width) for cell in cells])
    return ["  ".join(cells).rstrip() for cells in zip(*padded, strict=True)]


def table_sheet(name: str, tables: Mapping[str, Table], key: str) -> Sheet:
    """Tables with the same columns, one below the other, told apart by a first column. Numbers stay numbers."""
    columns = next(iter(tables.values())).columns
    rows = [(label, row.cells) for label, table in tables.items() for row in table.rows]
    wide = [any(isinstance(cells[place], Interval) for _, cells in rows) for place in range(len(columns))]
    headings = [key]
    for column, has_interval in zip(columns, wide, strict=True):
        headings.append(f"{column.heading} ({column.hint})" if column.hint else column.heading)
        headings += [f"{column.heading}, {side}" for side in ("low", "high") if has_interval]

    def spread(cells: Sequence[Cell | Interval]) -> Iterator[Cell]:
        for cell, has_interval in zip(cells, wide, strict=True):
            if isinstance(cell, Interval):
                yield from (cell.estimate, cell.low, cell.high)
            else:
                yield from (cell, None, None) if has_interval else (cell,)

    return Sheet(name, headings, [[label, *spread(cells)] for label, cells in rows])


def wrapped(text: str) -> list[str]:
    return textwrap.wrap(printable(text).strip(), TEXT_WIDTH)


def printable(text: str) -> str:
    """Names from a file must not steer the terminal."""
    return text if text.isprintable() else "".join(char if char.isprintable() else " " for char in text)


class Appendix(NamedTuple):
    """Findings from beyond the observations, such as reviews: data for the JSON, and tables for people."""

    data: Any
    tables: Sequence[Table]
