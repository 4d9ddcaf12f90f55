"""Reads xlsx workbooks (ECMA-376, part 1, section 18): their parts, and each sheet's cells as a person sees them."""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, lru_cache
from typing import NamedTuple

from python_calamine import CalamineError, CalamineWorkbook

from postedit.cell_limit import MOST_CELLS, check_cells
from postedit.files import ZIP_ERRORS, UserFile
from postedit.formats.xml import Element, parse_xml, serialise, stream_xml
from postedit.office import OfficeFile

_SMALL_AREA = 100_000
_COLUMN = re.compile(rb"""r\s*=\s*["']([A-Za-z]+)\d""")
_REFERENCE = re.compile(r"\$?([A-Za-z]{1,3})\$?(\d{1,7})")
_LITERAL = re.compile(r'"[^"]*"|[\\_*].')
_PER_CENT_FORMATS = ("9", "10")

Place = tuple[int, int]
"""A row and a column, both from 1."""


class Sheet(NamedTuple):
    name: str
    visible: bool
    part: str


class Grid(NamedTuple):
    """A sheet's cells. Rows and columns that hold nothing may be left out."""

    rows: Iterator[tuple[int, list[str]]]
    """Each with its number."""
    columns: Sequence[int]
    """The number of each column."""


class Workbook(OfficeFile):
    def __init__(self, file: UserFile) -> None:
        super().__init__(file, "spreadsheet")
        self.main = self.part_named("xl/workbook.xml")
        self.relations = self.part_named("xl/_rels/workbook.xml.rels")
        if not (self.main and self.relations):
            raise file.error("this is not a spreadsheet in the xlsx format, or it is damaged. Save it as xlsx or CSV.")
        self.sheets = list(self._sheets())

    def grid(self, sheet: Sheet) -> Grid:
        part, numbers, columns = self.part(sheet.part), list[int](), list[int]()
        per_cents = self._per_cent_cells(part)
        with self._explained():
            values = self._values
            if _is_sparse(part.data):
                dense, numbers, columns = self._closed_up(part)
                values = CalamineWorkbook.from_filelike(io.BytesIO(self.with_parts({sheet.part: dense})))
            rows = values.get_sheet_by_name(sheet.name, load_merged_cells=False).to_python(skip_empty_area=False)
        columns = columns or list(range(1, len(rows[0]) + 1 if rows else 1))

        def texts(number: int, row: Sequence[object]) -> list[str]:
            if number not in per_cents:
                return [cell if type(cell) is str else _text(cell) for cell in row]
            return [
                f"{cell * 100:.12g}%" if column in per_cents[number] and isinstance(cell, float) else _text(cell)
                for column, cell in zip(columns, row, strict=False)
            ]

        numbered = zip(numbers or range(1, len(rows) + 1), rows, strict=False)
        return Grid(((number, texts(number, row)) for number, row in numbered), columns)

    @cached_property
    def _values(self) -> CalamineWorkbook:
        return CalamineWorkbook.from_filelike(io.BytesIO(self.file.data))

    def _sheets(self) -> Iterator[Sheet]:
        """The sheets that have cells, which a chart's own sheet has not."""
        links = {link.id: link for link in self.related(self.main)}
        for sheet in parse_xml(self.part(self.main)).iterfind("{*}sheets/{*}sheet"):
            if id_ := next((str(value) for name, value in sheet.items() if str(name).endswith("}id")), ""):
                if id_ not in links:
                    raise self.file.error(f"the workbook is damaged: its sheet “{sheet.get('name')}” is missing.")
                if links[id_].kind == "worksheet":
                    yield Sheet(sheet.get("name", ""), sheet.get("state", "visible") == "visible", links[id_].part)

    @cached_property
    def _per_cent_styles(self) -> set[str]:
        if not (name := self.part_named("xl/styles.xml")):
            return set()
        styles = parse_xml(self.part(name))
        formats = dict.fromkeys(_PER_CENT_FORMATS, "%") | {
            own.get("numFmtId", ""): _LITERAL.sub("", own.get("formatCode", ""))
            for own in styles.iterfind("{*}numFmts/{*}numFmt")
        }
        used = (formats.get(style.get("numFmtId", ""), "") for style in styles.iterfind("{*}cellXfs/{*}xf"))
        return {str(index) for index, code in enumerate(used) if "%" in code}

    def _per_cent_cells(self, part: UserFile) -> dict[int, set[int]]:
        """By row, the columns that show 0.85 as 85%. calamine gives no number formats."""
        styles, found = self._per_cent_styles, dict[int, set[int]]()
        if styles and re.search(rf"""s\s*=\s*["'](?:{"|".join(styles)})["']""".encode(), part.data):
            for number, row in numbered_rows(stream_xml(part, "row")):
                if columns := {column for column, cell in numbered_cells(row) if cell.get("s") in styles}:
                    found[number] = columns
        return found

    def _closed_up(self, part: UserFile) -> tuple[bytes, list[int], list[int]]:
        """The sheet without its empty rows and columns, and the numbers of those that remain.

        calamine fills the whole rectangle around a sheet's cells, so one stray cell would cost gigabytes.
        """
        root, cells = parse_xml(part), dict[Place, Element]()
        for number, row in numbered_rows(root.iterfind("{*}sheetData/{*}row")):
            for column, cell in list(numbered_cells(row)):
                if len(cell):
                    cells[number, column] = cell
                else:
                    row.remove(cell)
        numbers, columns = ({old: new for new, old in enumerate(sorted({p[n] for p in cells}), 1)} for n in (0, 1))
        check_cells(self.file.name, len(numbers) * len(columns))
        for (number, column), cell in cells.items():
            cell.set("r", reference((numbers[number], columns[column])))
        for extent in root.findall("{*}dimension"):
            root.remove(extent)
        return serialise(root, part), list(numbers), list(columns)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (CalamineError, *ZIP_ERRORS):
            raise self.file.error("this is not a spreadsheet, or it is damaged.") from None


def numbered_rows(rows: Iterable[Element]) -> Iterator[tuple[int, Element]]:
    """A row that states no number follows the one before it."""
    number = 0
    for row in rows:
        first = row.find("{*}c")
        place = None if first is None else place_of(first.get("r", ""))
        number = place[0] if place else int(stated) if (stated := row.get("r", "")).isdecimal() else number + 1
        yield number, row


def numbered_cells(row: Element) -> Iterator[tuple[int, Element]]:
    """A cell that states no place follows the one before it."""
    column = 0
    for cell in row.iterchildren("{*}c"):
        column = place[1] if (place := place_of(cell.get("r", ""))) else column + 1
        yield column, cell


def place_of(name: str) -> Place | None:
    """`(3, 2)` for `B3`."""
    found = _REFERENCE.fullmatch(name)
    return (int(found[2]), column_number(found[1])) if found else None


def reference(place: Place) -> str:
    """`B3` for `(3, 2)`."""
    (row, column), letters = place, ""
    while column:
        column, digit = divmod(column - 1, 26)
        letters = chr(ord("A") + digit) + letters
    return f"{letters}{row}"


@lru_cache(maxsize=1024)
def column_number(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters.upper())))


def _is_sparse(sheet: bytes) -> bool:
    """Whether the rectangle around the sheet's cells may be far larger than their number. It parses nothing."""
    columns = _COLUMN.findall(sheet)
    width = max((column_number(letters[:4].decode()) for letters in set(columns)), default=1)
    most_rows = min(max(_SMALL_AREA, 2 * len(columns)), MOST_CELLS.get() // 4) // width
    return re.search(rb"""r\s*=\s*["'][A-Za-z]*\d{%d}""" % (len(str(most_rows)) + 1), sheet) is not None


def _text(cell: object) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)
