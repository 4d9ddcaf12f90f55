"""A table with a `source` column as a job. Translations go into `target`, and all else stays."""

import csv
import io
import re
import zipfile
from collections.abc import Mapping
from typing import Any

from postedit import formulas
from postedit.files import UserFile
from postedit.formats.characters import encode_like, plain, writable
from postedit.formats.records import Change, Record, Records, Status, stated_language, stated_number
from postedit.segments import Segment
from postedit.tables import Table, delimited_rows, read_table

MAX_MERGED_CELLS = 1_000_000
"""openpyxl makes an object for each."""

_MERGED = re.compile(r"""mergeCell\s+ref=["']([A-Z]{1,3})(\d{1,7}):([A-Z]{1,3})(\d{1,7})""")
_STATE, _DRAFT = "target_state", "needs review"

_Cells = dict[tuple[int, int], str]
"""By row and column, both from 1."""


def read(file: UserFile) -> Records:
    table = read_table(file, ["source"])
    columns = (table.texts(name) for name in ("source", "target", "note", "match", _STATE))
    records = [
        Record(Segment(str(row), source, target, False, stated_number(match), note), bool(target) and state != _DRAFT)
        for row, source, target, note, match, state in zip(table.row_numbers, *columns, strict=True)
        if source.strip()
    ]
    return Records("table", _language(file, table, "source_lang"), _language(file, table, "target_lang"), records)


def write(file: UserFile, changes: Mapping[int, Change]) -> bytes:
    table, cells = read_table(file, ["source"]), _Cells()
    columns = list(table.columns)

    def put(row: int, column: str, text: str) -> None:
        if column not in columns:
            columns.append(column)
            cells[table.header_row, len(columns)] = column
        cells[row, columns.index(column) + 1] = text

    rows = zip(table.row_numbers, table.texts("source"), table.texts("target"), strict=True)
    for position, (row, source, target) in enumerate(row for row in rows if row[1].strip()):
        if (change := changes.get(position)) is None:
            continue
        if change.text != target:
            text = plain(change.text, source)
            put(
                row,
                "target",
                formulas.inert(text, formulas.IN_TRANSLATION) if table.separator and text != source else text,
            )
        draft = bool(change.text) and change.status is not Status.CONFIRMED
        if draft or _STATE in table:
            put(row, _STATE, _DRAFT if draft else "")
    return _write_text(file, table, cells, len(columns)) if table.separator else _write_workbook(file, table, cells)


def prepare(file: UserFile, target_lang: str) -> bytes:
    """Refuse now, and not on the day of delivery, a workbook that could not be written."""
    if (table := read_table(file, ["source"])).sheet:
        if _merged_cells(file) > MAX_MERGED_CELLS:
            raise file.error(f"more than {MAX_MERGED_CELLS:,} cells are merged. Unmerge whole rows and columns.")
        _write_workbook(file, table, {})
    return file.data


def _merged_cells(file: UserFile) -> int:
    from openpyxl.utils import column_index_from_string as column

    archive = zipfile.ZipFile(io.BytesIO(file.data))
    sheets = (archive.read(part).decode(errors="replace") for part in archive.namelist() if "worksheets/" in part)
    return sum(
        (abs(column(right) - column(left)) + 1) * (abs(int(bottom) - int(top)) + 1)
        for sheet in sheets
        for left, top, right, bottom in _MERGED.findall(sheet)
    )


def _language(file: UserFile, table: Table, column: str) -> str | None:
    languages = sorted(filter(None, {stated_language(cell) for cell in set(table.texts(column))}))
    if len(languages) > 1:
        raise file.error(f"{column} holds several languages ({', '.join(languages[:5])}). Keep one pair to a file.")
    return languages[0] if languages else None


def _write_text(file: UserFile, table: Table, cells: _Cells, width: int) -> bytes:
    text = file.text()
    rows = list(delimited_rows(text, table.separator))
    for number in (table.header_row, *table.row_numbers):
        rows[number - 1] += [""] * (width - len(rows[number - 1]))
    for (number, column), cell in cells.items():
        rows[number - 1][column - 1] = cell
    lines, ending = [], "\r\n" if "\r\n" in text else "\n"
    for row in rows:  # one by one, since the writer quotes only the line breaks that its own line ending holds
        line = io.StringIO()
        csv.writer(line, delimiter=table.separator).writerow(row)
        lines.append(line.getvalue().removesuffix("\r\n") + ending)
    return encode_like(file, "".join(lines))


def _write_workbook(file: UserFile, table: Table, cells: _Cells) -> bytes:
    import openpyxl

    try:
        workbook = openpyxl.load_workbook(io.BytesIO(file.data), rich_text=True)
    except Exception:  # openpyxl has no error of its own for a damaged part
        raise file.error("the workbook cannot be written back. Save it again as xlsx.") from None
    sheet = workbook[table.sheet]
    for merged in list(sheet.merged_cells.ranges):
        if any(place in cells for place in merged.cells):
            sheet.unmerge_cells(merged.coord)
    for (row, column), text in cells.items():
        cell: Any = sheet.cell(row, column)
        # Past `value`, which would take text for a formula and cut it at 32,767 characters.
        cell._value, cell.data_type = writable(text), "s"
    workbook.save(result := io.BytesIO())
    return result.getvalue()
