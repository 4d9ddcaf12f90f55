"""CSV and TSV text: how it is quoted, its rows, and changing some cells while the rest stay as they were typed."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from postedit.files import MAX_FILE_BYTES

_BARE_QUOTE = re.compile(r'(?:^|[\t\r\n])[^\t\r\n"]++"')
_BREAKS = re.compile(r"[\t\r\n]+")
_SAMPLE_CHARS = 100_000

csv.field_size_limit(MAX_FILE_BYTES)


class Dialect(NamedTuple):
    separator: str
    quoted: bool = True
    """False where a quotation mark is just text."""
    spaced: bool = False
    """Whether a space follows each separator."""

    def rows(self, lines: Iterable[str]) -> Any:
        """A `csv.reader` of lines that end as they were written."""
        return csv.reader(
            lines, delimiter=self.separator, strict=True, skipinitialspace=self.spaced,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
        )  # fmt: skip

    def typed_rows(self, text: str) -> Iterator[tuple[list[str], list[str]]]:
        """Each row's cells, and the lines that it takes up."""
        lines, start = io.StringIO(text, newline="").readlines(), 0
        for cells in (reader := self.rows(lines)):
            yield cells, lines[start : reader.line_num]
            start = reader.line_num

    def with_cells(self, text: str, rows: Mapping[int, Mapping[int, str]]) -> str:
        """The text with these cells, by row and column from 1. All else stays, character for character."""
        cell = re.compile(
            "(?:^|{0})({1}[^{0}]*+)".format(
                re.escape(self.separator), f'(?:{" *" if self.spaced else ""}"(?:[^"]|"")*+")?' if self.quoted else ""
            )
        )
        written = []
        for number, (_, lines) in enumerate(self.typed_rows(text), 1):
            row = "".join(lines)
            if changes := rows.get(number):
                body = row.rstrip("\r\n")
                cells = cell.findall(body)
                space = " " if self.spaced and len(cells) > 1 else ""
                cells += [""] * (max(changes) - len(cells))
                for column, value in changes.items():
                    cells[column - 1] = (space if value else "") + self._typed(value, after_space=bool(space))
                row = self.separator.join(cells) + row[len(body) :]
            written.append(row)
        return "".join(written)

    def _typed(self, text: str, after_space: bool) -> str:
        if not self.quoted:
            return _BREAKS.sub(" ", text)
        if any(char in text for char in f'"\r\n{self.separator}') or (after_space and text.startswith(" ")):
            return '"' + text.replace('"', '""') + '"'
        return text


def dialect_of(lines: Iterable[str], separator: str, *, trust_quotes: bool = False) -> Dialect:
    """How the lines are written, given the separator. With `trust_quotes`, any quoting that parses counts as meant."""
    if separator != "\t":
        return Dialect(separator, spaced=_is_spaced(_start_of(lines), separator))
    text = "".join(lines)
    if '"' not in text:
        return Dialect(separator)
    try:
        rows = list(Dialect(separator).typed_rows(text))
    except csv.Error:
        return Dialect(separator, quoted=False)
    return Dialect(separator, quoted=trust_quotes or not _quotes_are_text(text, rows))


def _start_of(lines: Iterable[str]) -> str:
    start = io.StringIO(newline="")
    for line in lines:
        start.write(line[: _SAMPLE_CHARS - start.tell()])
        if start.tell() == _SAMPLE_CHARS:
            break
    return start.getvalue()


def _is_spaced(text: str, separator: str) -> bool:
    """In a table typed with a space after each separator, no line's first one is followed by bare text."""
    following = set(re.findall(rf'^(?:"[^"\n]*"|[^"\n{separator}]*)[{separator}]([ \S])', text, re.MULTILINE))
    return following <= {" ", '"'} and following != {'"'}


def _quotes_are_text(text: str, rows: list[tuple[list[str], list[str]]]) -> bool:
    """Whether tab-separated text has no quoting, as corpus tools and Google Sheets write it.

    Speech that opens in one row and closes in a later one parses as one cell, but each of its lines is a whole row.
    And a writer that quotes leaves no quotation mark in the middle of a bare cell.
    """
    if joined := [(cells, lines) for cells, lines in rows if len(lines) > 1]:
        return "\t" in text and any(
            all(line.count("\t") == len(cells) - 1 for line in lines if line.strip()) for cells, lines in joined
        )
    return _BARE_QUOTE.search(text) is not None and not any("\t" in cell for cells, _ in rows for cell in cells)
