"""Tables as CSV and xlsx, in which users' text never becomes a formula."""

import csv
import io
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import TYPE_CHECKING, NamedTuple

from postedit import formulas
from postedit.errors import InputError
from postedit.files import MAX_FILE_BYTES
from postedit.formats.characters import writable
from postedit.tags import labelled

if TYPE_CHECKING:
    from xlsxwriter.worksheet import Worksheet

Cell = str | int | float | Decimal | bool | None

XLSX_ROWS = 1_048_576


class Sheet(NamedTuple):
    name: str
    columns: Sequence[str]
    rows: Iterable[Sequence[Cell]]


def sheet_bytes(sheet: Sheet, extension: str) -> bytes:
    """`csv` or `xlsx`."""
    return csv_bytes(sheet) if extension == "csv" else xlsx_bytes([sheet])


def csv_bytes(sheet: Sheet) -> bytes:
    """Text that a spreadsheet would run gets an apostrophe before it. None is an empty cell."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_inert, sheet.columns))
    writer.writerows([_inert(cell) if isinstance(cell, str) else cell for cell in row] for row in sheet.rows)
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel takes UTF-8 for the local code page


def xlsx_bytes(sheets: Iterable[Sheet]) -> bytes:
    """Names of sheets are ours, not users'. Text is stored as text, so it needs no apostrophe."""
    import xlsxwriter

    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"constant_memory": True, "use_zip64": True}) as workbook:
        bold = workbook.add_format({"bold": True})
        for sheet in sheets:
            page = workbook.add_worksheet(sheet.name)
            page.xls_strmax = MAX_FILE_BYTES  # XlsxWriter would cut text, unasked, to the 32,767 that Excel shows
            page.freeze_panes(1, 0)
            for place, column in enumerate(sheet.columns):
                page.set_column(place, place, max(12, len(column) + 2))
                page.write_string(0, place, column, bold)
            for number, row in enumerate(sheet.rows, 1):
                if number == XLSX_ROWS:
                    raise InputError(f"An xlsx sheet holds at most {XLSX_ROWS:,} rows. Ask for CSV instead.")
                for place, cell in enumerate(row):
                    if isinstance(cell, str):
                        _write_text(page, number, place, cell)
                    elif cell is not None:
                        page.write(number, place, cell)
    return data.getvalue()


def _write_text(page: "Worksheet", row: int, column: int, text: str) -> None:
    text = writable(labelled(text))
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter takes such a string for its own rich-text markup and would write it unescaped.
        page.write_rich_string(row, column, text[0], text[1], text[2:])
    elif text:
        page.write_string(row, column, text)


def _inert(text: str) -> str:
    text = text if text.isascii() else labelled(text)
    return formulas.inert(text, formulas.IN_REPORT)
