"""CSV, TSV and xlsx tables, as people and spreadsheets save them."""

import csv
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from itertools import chain, islice, starmap
from operator import eq
from typing import NamedTuple
from unicodedata import normalize

from postedit.cell_limit import check_cells
from postedit.delimited import Dialect, dialect_of
from postedit.errors import InputError
from postedit.files import FirstReading, UserFile
from postedit.languages import language_name, language_tag, likeliest_locale, same_language

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")
MAX_TITLE_ROWS = 50

_SEPARATORS = ",;\t|"
_GROUPING = str.maketrans("", "", " '’")
_NO_VALUE = {"", "-", "–", "na", "n/a", "#n/a", "nan", "none", "null"}
_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_NUMBER = {
    decimal: re.compile(rf"[+-]?(\d*|[1-9]\d{{0,2}}([{group}]\d{{2,3}})*[{group}]\d{{3}})([{decimal}]\d*)?(e[+-]?\d+)?")
    for decimal, group in (".,", ",.")
}
_LANGUAGE_COLUMNS = {
    f"{short}_{name}": f"{side}_lang"
    for side, spellings in (("source", ("source", "src")), ("target", ("target", "tgt", "trg")))
    for short in spellings
    for name in ("lang", "language", "locale")
}

Naming = Callable[[Sequence[str]], list[str]]
"""Gives the columns' names for a row of headings."""
QuickReader = Callable[[UserFile, str, Dialect, int, int], list[list[str]] | None]
"""Takes an encoding, a dialect, the lines to pass over and a width. It gives each column's cells as `Dialect.rows`
would, if it can be sure of that and each row has that width."""


@dataclass(frozen=True)
class Table:
    name: str
    columns: list[str]
    """Lower case, with underscores between words."""
    cells: list[list[str]]
    """Each column's, from the rows below the header that hold anything."""
    row_numbers: list[int]
    """Where each row stands in the file, from 1, as a spreadsheet counts."""
    header_row: int
    dialect: Dialect | None = None
    """None for a workbook."""
    sheet: str = ""
    column_numbers: Sequence[int] = ()
    """Where each column stands in the file, from 1."""
    sheets: list[str] = field(default_factory=list)
    """Each row's sheet, if the workbook's table is on several."""
    gaps: dict[str, str] = field(default_factory=dict)
    """The columns that only some of those sheets have, each with a sheet that lacks it."""

    def __contains__(self, column: str) -> bool:
        return column in self.columns

    @property
    def height(self) -> int:
        return len(self.row_numbers)

    def row(self, index: int) -> list[str]:
        return [cells[index] for cells in self.cells]

    def texts(self, column: str) -> list[str]:
        """The cells as they are; empty ones if the table lacks the column."""
        if column not in self:
            return [""] * self.height
        if self.columns.count(column) > 1:
            raise InputError(f"{self.name}: two columns are named “{column}”. Rename or remove one.")
        if column in self.gaps:
            raise InputError(f"{self.name}: the sheet “{self.gaps[column]}” lacks the column {column}, which another "
                             "sheet has. Add the column, or hide the sheet to leave it out.")  # fmt: skip
        return self.cells[self.columns.index(column)].copy()

    def names(self, column: str) -> list[str]:
        """Names that differ only in case, spacing or Unicode form take their first spelling."""
        cells, first = self.texts(column), dict[str, str]()
        if column not in self:
            return cells
        tidy = {cell: normalize("NFC", " ".join(cell.split())) for cell in dict.fromkeys(cells)}
        spelling = {cell: first.setdefault(normalize("NFKC", name).casefold(), name) for cell, name in tidy.items()}
        return cells if all(starmap(eq, spelling.items())) else list(map(spelling.__getitem__, cells))

    def numbers(self, column: str, *, per_cent: bool = False) -> list[float | None]:
        """None where a cell is blank. The column as a whole decides between decimal point and decimal comma.

        85% is 0.85, or 85 in a column that counts in `per_cent`.
        """
        texts = self.texts(column)
        typed = {text: normalize("NFKC", text).translate(_GROUPING).strip().lower() for text in dict.fromkeys(texts)}
        cells = {text: cell.removesuffix("%") for text, cell in typed.items()}
        decimal = self._decimal_mark(column, cells)
        plain = str.maketrans({".,".replace(decimal, ""): None, decimal: "."})
        numbers: dict[str, float] = {}
        for text, cell in cells.items():
            if cell in _NO_VALUE:
                continue
            try:
                number = float(cell.translate(plain)) if _NUMBER[decimal].fullmatch(cell) else math.nan
            except ValueError:
                number = math.nan
            if not math.isfinite(number):
                cause = "mixes decimal marks with the other rows" if _is_number(cell) else "is not a number"
                raise self.error(texts.index(text), f"{column} “{text[:40]}” {cause}.")
            numbers[text] = number if per_cent or cell == typed[text] else number / 100
        return list(map(numbers.get, texts))

    def languages(self, column: str, default: str = "") -> list[str]:
        """Each cell's language tag. A blank cell has `default`."""
        cells, tags = self.texts(column), dict[str, str]()
        for cell in dict.fromkeys(cells):
            try:
                tags[cell] = language_tag(cell) if cell.strip() else default
            except InputError as error:
                raise self.error(cells.index(cell), str(error)) from None
        return [tags[cell] for cell in cells]

    def only(self, indexes: Sequence[int]) -> "Table":
        """The table with these rows, in this order."""
        return replace(
            self,
            cells=[[cells[index] for index in indexes] for cells in self.cells],
            row_numbers=[self.row_numbers[index] for index in indexes],
            sheets=[self.sheets[index] for index in indexes] if self.sheets else [],
        )

    def error(self, index: int, cause: str) -> InputError:
        sheet = f", sheet “{self.sheets[index]}”" if self.sheets else ""
        return InputError(f"{self.name}{sheet}, row {self.row_numbers[index]}: {cause}")

    def _decimal_mark(self, column: str, cells: dict[str, str]) -> str:
        """`cells` has the tidied form of each of the column's texts."""
        for cell in cells.values():
            if ("." in cell or "," in cell) and not _EITHER_WAY.fullmatch(cell) and _is_number(cell):
                return "." if _NUMBER["."].fullmatch(cell) else ","
        doubtful = next((text for text, cell in cells.items() if "," in cell and _is_number(cell)), None)
        if doubtful is None:
            return "."
        # Spreadsheets separate with semicolons where the comma is the decimal mark.
        if self.dialect and self.dialect.separator == ";":
            return ","
        index = self.texts(column).index(doubtful)
        raise self.error(index, f"the comma in {column} “{cells[doubtful]}” may mark decimals or thousands. "
                         "Write the column with a decimal point and no thousands separator.")  # fmt: skip


class Tables(NamedTuple):
    found: list[Table]
    """One for CSV and TSV, and for a workbook one for each visible sheet that has the header and rows."""
    other_sheets: list[str]
    """The visible sheets that hold something else."""


def read_table(file: UserFile, required: Sequence[str], quickly: QuickReader | None = None) -> Table:
    """Read the table under the first row that names the required columns. `a|b` asks for either column.

    It goes on through a workbook's visible sheets. A sheet that is a copy of another counts once.
    """
    tables = list[Table]()
    for table in read_tables(file, required, quickly=quickly).found:
        if not any(table.cells == earlier.cells for earlier in tables):
            tables.append(table)
    return tables[0] if len(tables) == 1 else _joined(tables)


def read_tables(
    file: UserFile, required: Sequence[str], naming: Naming | None = None, quickly: QuickReader | None = None
) -> Tables:
    """As `read_table`, with each sheet apart."""
    header = _Header(file, required, naming or column_names)
    is_workbook = file.data.startswith(b"PK\x03\x04")
    tables = _from_workbook(file, header) if is_workbook else _from_text(file, header, quickly)
    if not tables.found:
        raise header.refusal()
    if not (filled := [table for table in tables.found if table.height]):
        raise file.error("the table has a header but no rows.")
    if len(filled) > 1:
        filled = [replace(table, sheets=[table.sheet] * table.height) for table in filled]
    return tables._replace(found=filled)


def in_languages(tables: Sequence[Table], source_lang: str, target_lang: str) -> list[Table]:
    """The tables with only their rows for this pair, going by `source_lang` and `target_lang` where they have them.

    Another region's row serves for a `source` that has none closer.
    """
    wanted, closest, stated = (source_lang, target_lang), dict[str, int](), set[tuple[str, str]]()
    distances = []
    for table in tables:
        pairs = list(zip(table.languages("source_lang"), table.languages("target_lang"), strict=True))
        stated.update(pairs)
        fitting = {pair: _distance(pair, wanted) for pair in set(pairs) if all(map(same_language, pair, wanted))}
        rows = enumerate(zip(table.texts("source"), pairs, strict=True))
        distances.append({row: (source, fitting[pair]) for row, (source, pair) in rows if pair in fitting})
        for source, distance in distances[-1].values():
            closest[source] = min(distance, closest.get(source, distance))
    if not closest:
        held = (" to ".join(language_name(tag) for tag in pair if tag) for pair in sorted(stated)[:10])
        names = " to ".join(language_name(tag) for tag in wanted if tag)
        raise InputError(f"{tables[0].name}: no row is for {names}. It holds {', '.join(held)}.")
    return [
        table.only([row for row, (source, distance) in rows.items() if distance == closest[source]])
        for table, rows in zip(tables, distances, strict=True)
    ]


def column_names(headings: Sequence[str]) -> list[str]:
    """`Target language` and its like are `target_lang`, unless a column has that very name."""
    names = list(map(column_name, headings))
    for place, name in enumerate(names):
        if (usual := _LANGUAGE_COLUMNS.get(name)) and usual not in names:
            names[place] = usual
    return names


@lru_cache(maxsize=1024)
def column_name(heading: str) -> str:
    return re.sub(r"[\s_-]+", "_", heading.strip().casefold())


def _distance(pair: tuple[str, str], wanted: tuple[str, str]) -> int:
    """How many of the pair's languages are of another region than is wanted."""
    tags = zip(pair, wanted, strict=True)
    return sum(bool(own and other) and likeliest_locale(own) != likeliest_locale(other) for own, other in tags)


def _is_number(cell: str) -> bool:
    return any(char.isdigit() for char in cell) and any(form.fullmatch(cell) for form in _NUMBER.values())


_Rows = Iterator[tuple[int, list[str]]]
"""Each with its number."""


class _Header:
    """Looks for the header row, and remembers the nearest miss."""

    def __init__(self, file: UserFile, required: Sequence[str], naming: Naming) -> None:
        self._file, self._required, self._naming, self._fewest = file, required, naming, list(required)
        self.saw_text = False

    def find(self, rows: _Rows) -> tuple[Table, list[str]] | None:
        """A table with no rows yet, and its headings as they are written."""
        self.saw_text = False
        for number, cells in islice(rows, MAX_TITLE_ROWS + 1):
            self.saw_text |= any(map(str.strip, cells))
            columns = self._naming(cells)
            if not (lacking := [wanted for wanted in self._required if set(wanted.split("|")).isdisjoint(columns)]):
                return Table(self._file.name, columns, [], [], number), cells
            self._fewest = min(self._fewest, lacking, key=len)
        return None

    def refusal(self) -> InputError:
        names = ", ".join(wanted.replace("|", " or ") for wanted in self._fewest)
        return self._file.error(f"found no header row with the column{'s' if len(self._fewest) > 1 else ''} {names}.")


def _from_text(file: UserFile, header: _Header, quickly: QuickReader | None) -> Tables:
    """To read every row as UTF-8 proves that encoding, which saves decoding the file twice. A refusal does not."""
    if likely := file.encoding_if_utf_8():
        with suppress(InputError):
            if (tables := _from_lines(file, likely, copy(header), quickly)).found:
                return tables
    return _from_lines(file, file.encoding(), header, quickly)


def _from_lines(file: UserFile, encoding: str, header: _Header, quickly: QuickReader | None) -> Tables:
    lines, first_reading = partial(file.lines, encoding, as_written=True), isinstance(file, FirstReading)
    # A header of one column fits any separator, so the file's name decides.
    for separator in sorted(_SEPARATORS, key=lambda char: (char, file.suffix) != ("\t", ".tsv") or first_reading):
        dialect = dialect_of(lines(), separator, trust_quotes=first_reading)
        rows = enumerate(reader := dialect.rows(lines()), 1)
        with suppress(csv.Error):  # under the wrong separator, any quoted cell looks broken
            if found := header.find(rows):
                table = replace(found[0], dialect=dialect, column_numbers=range(1, len(found[1]) + 1))
                body = _Body(table, found[1])
                cells = quickly and quickly(file, encoding, dialect, reader.line_num, len(table.columns))
                return Tables([body.of_columns(cells) if cells else body.of_rows(rows)], [])
    return Tables([], [])


def _from_workbook(file: UserFile, header: _Header) -> Tables:
    from postedit.workbooks import Workbook

    workbook, tables, first_reading = Workbook(file), Tables([], []), isinstance(file, FirstReading)
    for sheet in workbook.sheets:
        if sheet.visible or first_reading:
            grid = workbook.grid(sheet)
            if found := header.find(grid.rows):
                table = replace(found[0], sheet=sheet.name, column_numbers=grid.columns)
                tables.found.append(_Body(table, found[1]).of_rows(grid.rows))
                check_cells(file.name, sum(one.height * len(one.columns) for one in tables.found))
                if first_reading:
                    break
            elif header.saw_text:
                tables.other_sheets.append(sheet.name)
    if not tables.found and (hidden := [f"“{sheet.name}”" for sheet in workbook.sheets if not sheet.visible]):
        raise InputError(f"{header.refusal()} Hidden sheets are not read: {', '.join(hidden[:10])}.")
    return tables


class _Body:
    """Fills a table with the rows below its header that belong to it."""

    def __init__(self, table: Table, headings: list[str]) -> None:
        self._table, self._header = table, list(map(column_name, headings))
        self._named = [place for place, name in enumerate(self._header) if name]
        self._longest = 2 * len(headings[self._named[0]]) + 10  # with stray spaces

    def of_rows(self, rows: Iterable[tuple[int, list[str]]]) -> Table:
        name, width, number = self._table.name, len(self._header), self._table.header_row
        # Names, sources and untouched proposals come again and again. Held once each, they take far less memory.
        held, kept, numbers = dict[str, str]().setdefault, list[str](), list[int]()
        try:
            for number, cells in rows:
                if len(cells) != width:
                    if any(map(str.strip, cells[width:])):
                        raise InputError(f"{name}, row {number}: more cells than the header has. "
                                         "Put quotes around text that holds the separator.")  # fmt: skip
                    check_cells(name, len(kept))
                    cells = cells[:width] + [""] * (width - len(cells))
                if not (self._may_begin_a_stray(cells[self._named[0]]) and self._is_stray(cells)):
                    kept += map(held, cells, cells)
                    numbers.append(number)
        except csv.Error:
            raise InputError(f"{name}, row {number + 1}: a quotation mark is not closed or not doubled.") from None
        return replace(self._table, cells=[kept[place::width] for place in range(width)], row_numbers=numbers)

    def of_columns(self, cells: list[list[str]]) -> Table:
        firsts, start = cells[self._named[0]], self._table.header_row + 1
        table = replace(self._table, cells=cells, row_numbers=list(range(start, start + len(firsts))))
        if not (doubtful := set(filter(self._may_begin_a_stray, set(firsts)))):
            return table
        return table.only(
            [row for row, first in enumerate(firsts) if not (first in doubtful and self._is_stray(table.row(row)))]
        )

    def _may_begin_a_stray(self, first: str) -> bool:
        """The first cell under a heading clears most rows."""
        return not first.strip() or (len(first) <= self._longest and column_name(first) == self._header[self._named[0]])

    def _is_stray(self, cells: list[str]) -> bool:
        """A remark beside the table has nothing under any heading. Pasted exports bring their header again."""
        return not any(cells[place].strip() for place in self._named) or all(
            map(eq, map(column_name, cells), self._header)
        )


def _joined(tables: Sequence[Table]) -> Table:
    """One table of several sheets, whose columns may differ in order."""
    columns = list(dict.fromkeys(name for table in tables for name in table.columns if name))
    return Table(
        tables[0].name,
        columns,
        [list(chain(*parts)) for parts in zip(*(list(map(table.texts, columns)) for table in tables), strict=True)],
        [number for table in tables for number in table.row_numbers],
        tables[0].header_row,
        sheets=[sheet for table in tables for sheet in table.sheets],
        gaps={name: table.sheet for table in tables for name in columns if name not in table},
    )
