"""Lets polars read a table that keeps to RFC 4180, which it does several times as fast as the csv module.

On anything else the two differ, and polars names no row. So the grammar is checked first, and the rest is left alone.
"""

import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl

from postedit.delimited import Dialect
from postedit.files import UserFile

_BYTES_AT_ONCE = 2**22
"""A part is held several times over while it is read."""


def plain_columns(file: UserFile, encoding: str, dialect: Dialect, lines: int, width: int) -> list[list[str]] | None:
    """A `postedit.tables.QuickReader`."""
    data, texts = file.data, pl.Categories.random()
    is_utf_8 = encoding.startswith("utf-8") or (encoding == "Windows-1252" and data.isascii())
    above = re.match(rb"(?:[^\r\n]*+(?:\r\n|\r|\n)){%d}" % lines, data)
    if not (is_utf_8 and above) or dialect.spaced or width < 2:  # with one column, an empty line would pass for a row
        return None
    # With a header, as polars would take some beginnings of a row for a byte order mark or for compression.
    header = dialect.separator.join(map(str, range(width))).encode() + b"\n"

    def read(part: slice) -> pl.DataFrame:
        rows = memoryview(data)[part] if part.stop < len(data) else data[part].rstrip(b"\r\n") + b"\n"
        return _frame(header + rows, dialect, width).cast(pl.Categorical(texts))

    try:
        with ThreadPoolExecutor(2) as pool:
            frame = pl.concat(pool.map(read, _parts(data, above.end(), dialect)))
    except (ValueError, pl.exceptions.ComputeError):
        return None
    held = np.array(texts.to_series().to_list(), object)  # to make a string for each cell would take longest of all
    return [held[column.to_physical().to_numpy()].tolist() for column in frame]


def _parts(data: bytes, start: int, dialect: Dialect) -> Iterator[slice]:
    """Of whole rows, if the table is plain: after an odd number of quotation marks, a line ends within a cell."""
    end, quotes = start, 0
    while end < len(data):
        further = data.find(b"\n", max(end, start + _BYTES_AT_ONCE)) + 1 or len(data)
        quotes += dialect.quoted and data.count(b'"', end, further)
        end = further
        if quotes % 2 == 0 or end == len(data):
            yield slice(start, end)
            start = end


def _frame(rows: bytes, dialect: Dialect, width: int) -> pl.DataFrame:
    separator, quote = dialect.separator, '"' if dialect.quoted else None
    cell = rf'(?:"(?:[^"]|"")*"|[^"\r\n{separator}]*)' if quote else rf"[^\r\n{separator}]*"
    row = rf"(?:{cell}[{separator}]){{{width - 1}}}{cell}\r?\n"
    if not pl.Series([rows]).cast(pl.String).str.contains(f"^(?:{row})*$").item():
        raise ValueError("The rows are not plain.")
    return pl.read_csv(rows, separator=separator, quote_char=quote, infer_schema=False, empty_string_is_null=False)
