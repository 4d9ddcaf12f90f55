"""The rows of TPR-DB's tables. Their quotation marks are not escaped, so a CSV reader would run rows together."""

from collections.abc import Iterator, Sequence
from operator import itemgetter

from postedit.files import UserFile
from postedit.tables import column_name, read_table


def read_rows(file: UserFile, required: Sequence[str], optional: Sequence[str]) -> Iterator[tuple[int, Sequence[str]]]:
    """Each row's number and its wanted cells, as TPR-DB writes the table, or else as a spreadsheet saved it."""
    lines = file.lines()
    first = next(lines, "")
    wanted, header = [*required, *optional], _columns(first)
    if not set(required) <= set(header):
        table = read_table(file, required)
        yield from zip(table.row_numbers, zip(*map(table.texts, wanted), strict=True), strict=True)
        return
    pick = itemgetter(*(header.index(column) if column in header else -1 for column in wanted))
    for number, line in enumerate(lines, 2):
        if line != first and not line.isspace():
            cells = line.rstrip("\n").split("\t")
            cells += [""] * (len(header) + 1 - len(cells))
            yield number, [_unquoted(cell) if '"' in cell else cell for cell in pick(cells)]


def header_of(file: UserFile) -> list[str]:
    return _columns(next(file.lines(), ""))


def _columns(line: str) -> list[str]:
    return [column_name(cell.strip('"')) for cell in line.rstrip("\n").split("\t")]


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell
