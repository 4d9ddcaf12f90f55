"""How many cells a table may span. Empty ones count, as they take memory too: calamine needs 32 bytes for each."""

from contextvars import ContextVar

from postedit.errors import InputError

MOST_CELLS = ContextVar("MOST_CELLS", default=50_000_000)
"""Rows times columns, of those that hold anything. The server lowers it for uploads that are not a manager's."""


def check_cells(file_name: str, cells: int) -> None:
    if cells > MOST_CELLS.get():
        raise InputError(f"{file_name}: its rows and columns span more than {MOST_CELLS.get():,} cells. Split it.")
