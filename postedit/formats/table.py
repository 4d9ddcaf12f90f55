"""A table with a `source` column as a job. Translations go into `target`, and all else stays."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count

from postedit import formulas
from postedit.files import FirstReading, UserFile
from postedit.formats.cells import Cells, with_cells
from postedit.formats.characters import encode_like, plain
from postedit.formats.records import Change, Record, Records, Status, stated_language, stated_number
from postedit.languages import same_locale
from postedit.segments import Segment
from postedit.tables import Table, read_tables
from postedit.workbooks import Workbook

_STATE, _DRAFT = "target_state", "needs review"
# What CAT tools show in place of a rate: context, in-context, perfect and cross-translated matches.
_FULL_MATCH = re.compile(r"cm|ice|pm|xlt|x[ -]?translated|(exact|full|perfect|(in[ -])?context( exact)?)( match)?")
_NO_MATCH = re.compile(r"\W*|no( match)?|new|none|null|nan|#?n/?a|[an]?mt|at|nt|rep(etition)?s?|machine translation")
_RATE = re.compile(r"(?:(?:tm|fuzzy)\W*)?(\d+(?:[.,]\d+)?(?:e[+-]?\d+)?)\s*%?(?:\s*[-–]\s*\d+\s*%?)?\+?")


def read(file: UserFile) -> Records:
    tables, other_sheets = read_tables(file, ["source"])
    records = []
    for place, table in enumerate(tables):
        prefix = f"{table.sheet}!" if place else ""
        matches = [None] * table.height if isinstance(file, FirstReading) else _matches(table)
        columns = (table.texts(name) for name in ("source", "target", "note", _STATE))
        records += [
            Record(Segment(f"{prefix}{row}", source, target, False, match, note), bool(target) and state != _DRAFT)
            for row, match, source, target, note, state in zip(table.row_numbers, matches, *columns, strict=True)
            if source.strip()
        ]
    source_lang, target_lang = (_language(file, tables, column) for column in ("source_lang", "target_lang"))
    warnings = tuple(f"The sheet “{name}” has no column source, and is left as it is." for name in other_sheets)
    return Records("table", source_lang, target_lang, records, warnings=warnings)


def write(file: UserFile, changes: Mapping[int, Change]) -> bytes:
    tables, wanted = read_tables(file, ["source"]).found, map(changes.get, count())
    cells = {table.sheet: _changed_cells(table, wanted) for table in tables}
    if not any(cells.values()):
        return file.data
    if dialect := tables[0].dialect:
        return encode_like(file, dialect.with_cells(file.text(), cells[""]))
    return with_cells(Workbook(file), {sheet: changed for sheet, changed in cells.items() if changed})


def prepare(file: UserFile, target_lang: str) -> bytes:
    """Refuse now, and not on the day of delivery, a workbook that could not be written."""
    if not (tables := read_tables(file, ["source"]).found)[0].dialect:
        with_cells(Workbook(file), {table.sheet: {} for table in tables})
    return file.data


def _changed_cells(table: Table, changes: Iterator[Change | None]) -> Cells:
    """Takes one of the changes for each of the table's segments."""
    texts = {"target": dict[int, str](), _STATE: dict[int, str]()}
    rows = zip(table.row_numbers, *map(table.texts, ("source", "target", _STATE)), strict=True)
    for row, source, target, state in rows:
        if not source.strip() or (change := next(changes)) is None:
            continue
        if change.text != target:
            text = plain(change.text, source)
            guarded = table.dialect and text != source
            texts["target"][row] = formulas.inert(text, formulas.IN_TRANSLATION) if guarded else text
        draft = bool(change.text) and change.status is not Status.CONFIRMED
        if draft != (state == _DRAFT):
            texts[_STATE][row] = _DRAFT if draft else ""
    cells, free = defaultdict[int, dict[int, str]](dict), _free_columns(table)
    for name, by_row in texts.items():
        if name in table:
            column = table.column_numbers[table.columns.index(name)]
        elif by_row:
            column = next(free)
            # A line of text needs a cell for each heading.
            by_row = dict.fromkeys(table.row_numbers if table.dialect else (), "") | by_row | {table.header_row: name}
        for row, text in by_row.items():
            cells[row][column] = text
    return cells


def _free_columns(table: Table) -> Iterator[int]:
    """The empty columns to the right of the source, but for a single one, which only sets others apart."""
    taken = {
        number
        for place, number in enumerate(table.column_numbers)
        if table.columns[place] or any(map(str.strip, table.cells[place]))
    }
    after = count(table.column_numbers[table.columns.index("source")] + 1)
    return (number for number in after if taken.isdisjoint((number, number + 1)))


def _matches(table: Table) -> list[int | None]:
    """Each row's match in per cent. A band counts as its lowest rate, and a column that never passes 1 as fractions."""
    cells, rates = [cell.strip().casefold() for cell in table.texts("match")], dict[str, str]()
    for cell in dict.fromkeys(cells):
        if found := _RATE.fullmatch(cell):
            rates[cell] = found[1].replace(",", ".")
        elif not (_FULL_MATCH.fullmatch(cell) or _NO_MATCH.fullmatch(cell)):
            raise table.error(cells.index(cell), f"match “{cell[:40]}” is not a rate. Write it like 85%, or empty it.")
    fractions = all(float(rate) <= 1 for cell, rate in rates.items() if "%" not in cell)
    matches = {cell: stated_number(rate, 100 if fractions and "%" not in cell else 1) for cell, rate in rates.items()}
    return [100 if _FULL_MATCH.fullmatch(cell) else matches.get(cell) for cell in cells]


def _language(file: UserFile, tables: Sequence[Table], column: str) -> str | None:
    """The fullest of the column's tags, as `de` and `de-AT` name one language."""
    cells = {cell for table in tables for cell in table.texts(column)}
    languages = sorted(set(filter(None, map(stated_language, cells))))
    fullest = max(languages, key=len, default="")
    if not all(same_locale(language, fullest) for language in languages) and not isinstance(file, FirstReading):
        raise file.error(f"{column} holds several languages ({', '.join(languages[:5])}). Keep one pair to a file.")
    return fullest or None
