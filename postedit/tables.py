"""CSV, TSV and xlsx tables, as people and spreadsheets save them."""

import csv
import io
import math
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from operator import itemgetter
from typing import Any
from unicodedata import normalize

from postedit.errors import InputError
from postedit.files import MAX_FILE_BYTES, ZIP_ERRORS, UserFile
from postedit.languages import language_tag

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")
MAX_TITLE_ROWS = 50

_SEPARATORS = ",;\t|"
_GROUPING = str.maketrans("", "", " \u00a0\u202f'’")
_NO_VALUE = {"", "-", "–", "na", "n/a", "#n/a", "nan", "none", "null"}
_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_NUMBER = {
    decimal: re.compile(rf"[+-]?(\d*|[1-9]\d{{0,2}}([{group}]\d{{2,3}})*[{group}]\d{{3}})([{decimal}]\d*)?(e[+-]?\d+)?")
    for decimal, group in (".,", ",.")
}

csv.field_size_limit(MAX_FILE_BYTES)


@dataclass(frozen=True)
class Table:
    name: str
    columns: list[str]
    """Lower case, with underscores between words."""
    rows: list[list[str]]
    """The rows below the header that hold anything, each as long as the header."""
    row_numbers: list[int]
    """Where each row stands in the file, from 1, as a spreadsheet counts."""
    header_row: int
    separator: str = ""
    sheet: str = ""

    def __contains__(self, column: str) -> bool:
        return column in self.columns

    def texts(self, column: str) -> list[str]:
        """The cells as they are; empty ones if the table lacks the column."""
        if column not in self:
            return [""] * len(self.rows)
        if self.columns.count(column) > 1:
            raise InputError(f"{self.name}: two columns are named “{column}”. Rename or remove one.")
        return list(map(itemgetter(self.columns.index(column)), self.rows))

    def names(self, column: str) -> list[str]:
        """Names that differ only in case, spacing or Unicode form take their first spelling."""
        cells, first = self.texts(column), dict[str, str]()
        tidy = {cell: " ".join(cell.split()) for cell in dict.fromkeys(cells)}
        spelling = {cell: first.setdefault(normalize("NFKC", name).casefold(), name) for cell, name in tidy.items()}
        return [spelling[cell] for cell in cells]

    def numbers(self, column: str) -> list[float | None]:
        """None where a cell is blank. The column as a whole decides between decimal point and decimal comma."""
        cells = [cell.translate(_GROUPING).strip().lower() for cell in self.texts(column)]
        decimal = self._decimal_mark(column, cells)
        plain = str.maketrans({".,".replace(decimal, ""): None, decimal: "."})
        numbers: list[float | None] = []
        for index, cell in enumerate(cells):
            if cell in _NO_VALUE:
                numbers.append(None)
                continue
            try:
                number = float(cell.translate(plain)) if _NUMBER[decimal].fullmatch(cell) else math.nan
            except ValueError:
                number = math.nan
            if not math.isfinite(number):
                cause = "mixes decimal marks with the other rows" if _is_number(cell) else "is not a number"
                raise self.error(index, f"{column} “{self.texts(column)[index][:40]}” {cause}.")
            numbers.append(number)
        return numbers

    def languages(self, column: str, default: str = "") -> list[str]:
        """Each cell's language tag. A blank cell has `default`."""
        cells, tags = self.texts(column), dict[str, str]()
        for cell in dict.fromkeys(cells):
            try:
                tags[cell] = language_tag(cell) if cell.strip() else default
            except InputError as error:
                raise self.error(cells.index(cell), str(error)) from None
        return [tags[cell] for cell in cells]

    def error(self, index: int, cause: str) -> InputError:
        return InputError(f"{self.name}, row {self.row_numbers[index]}: {cause}")

    def _decimal_mark(self, column: str, cells: list[str]) -> str:
        for cell in cells:
            if ("." in cell or "," in cell) and not _EITHER_WAY.fullmatch(cell) and _is_number(cell):
                return "." if _NUMBER["."].fullmatch(cell) else ","
        doubtful = next((index for index, cell in enumerate(cells) if "," in cell and _is_number(cell)), None)
        if doubtful is None:
            return "."
        # Spreadsheets separate with semicolons where the comma is the decimal mark.
        if self.separator == ";":
            return ","
        raise self.error(doubtful, f"the comma in {column} “{cells[doubtful]}” may mark decimals or thousands. "
                         "Write the column with a decimal point and no thousands separator.")  # fmt: skip


def read_table(file: UserFile, required: Sequence[str]) -> Table:
    """Read the table under the first row that names the required columns. `a|b` asks for either column."""

    def missing(cells: Sequence[str]) -> list[str]:
        columns = {column_name(cell) for cell in cells}
        return [wanted for wanted in required if columns.isdisjoint(wanted.split("|"))]

    fewest = list(required)
    for separator, sheet, rows in _readings(file):
        with suppress(csv.Error):  # under the wrong separator, any quoted cell looks broken
            for number, cells in enumerate(islice(rows, MAX_TITLE_ROWS + 1), 1):
                if not (lacking := missing(cells)):
                    columns = [column_name(cell) for cell in cells]
                    return _fill(Table(file.name, columns, [], [], number, separator, sheet), rows)
                fewest = min(fewest, lacking, key=len)
    names = ", ".join(wanted.replace("|", " or ") for wanted in fewest)
    raise file.error(f"found no header row with the column{'s' if len(fewest) > 1 else ''} {names}.")


@lru_cache(maxsize=1024)
def column_name(heading: str) -> str:
    return re.sub(r"[\s_-]+", "_", heading.strip().casefold())


def _is_number(cell: str) -> bool:
    return any(char.isdigit() for char in cell) and any(form.fullmatch(cell) for form in _NUMBER.values())


def _fill(table: Table, rows: Iterable[list[str]]) -> Table:
    width, number = len(table.columns), table.header_row
    try:
        for number, cells in enumerate(rows, table.header_row + 1):
            if not any(map(str.strip, cells)):
                continue
            if len(cells) != width:
                if any(map(str.strip, cells[width:])):
                    raise InputError(f"{table.name}, row {number}: more cells than the header has. "
                                     "Put quotes around text that holds the separator.")  # fmt: skip
                cells = cells[:width] + [""] * (width - len(cells))
            if column_name(cells[0]) == table.columns[0] and list(map(column_name, cells)) == table.columns:
                continue  # the header again, where exports were pasted together
            table.rows.append(cells)
            table.row_numbers.append(number)
    except csv.Error:
        raise InputError(f"{table.name}, row {number + 1}: a quotation mark is not closed or not doubled.") from None
    if not table.rows:
        raise InputError(f"{table.name}: the table has a header but no rows.")
    return table


def _readings(file: UserFile) -> Iterator[tuple[str, str, Iterator[list[str]]]]:
    """Each way to take the file as rows: a separator or a sheet, and the rows."""
    if file.data.startswith(b"PK\x03\x04"):
        yield from (("", sheet, rows) for sheet, rows in _sheets(file))
        return
    text = file.text()
    for separator in _SEPARATORS:
        yield separator, "", delimited_rows(text, separator)


def delimited_rows(text: str, separator: str) -> Iterator[list[str]]:
    def reader(**options: Any) -> Iterator[list[str]]:
        return csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=True, **options)

    if separator != "\t":
        # In a table typed with a space after each separator, no line's first one is followed by anything else.
        tight = re.search(rf'^("[^"\n]*"|[^"\n{separator}]*)[{separator}]\S', text[:100_000], re.MULTILINE)
        return reader(skipinitialspace=not tight)
    try:
        return iter(list(reader()))
    except csv.Error:
        return reader(quoting=csv.QUOTE_NONE)  # corpus tools write tab-separated text with no quoting at all


def _sheets(file: UserFile) -> Iterator[tuple[str, Iterator[list[str]]]]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        archive = zipfile.ZipFile(io.BytesIO(file.data))
        if sum(part.file_size for part in archive.infolist()) > MAX_FILE_BYTES:
            raise file.error(f"the workbook unpacks to more than {MAX_FILE_BYTES >> 20} MB. Split it.")
        if archive.testzip():  # calamine reads past a wrong checksum, and gives changed text
            raise zipfile.BadZipFile
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(file.data))
        for name in workbook.sheet_names:
            rows = workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            yield name, ([_cell_text(cell) for cell in row] for row in rows)
    except (CalamineError, *ZIP_ERRORS):
        raise file.error("this is not a spreadsheet, or it is damaged.") from None


def _cell_text(cell: object) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)
