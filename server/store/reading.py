"""Reading much at once, and knowing beforehand whether there is much."""

from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa
from sqlmodel import Session, col

from server.store.tables import Segment

_ROWS_AT_ONCE = 2000
"""Few enough to stay in the processor's cache until they are columns."""


def in_columns(db: Session, query: sa.Select[Any]) -> Iterator[tuple[tuple[Any, ...], ...]]:
    """The result in parts, each as a tuple of values for each column. The values are of the driver's own types."""
    with db.connection().execute(query) as result:
        while rows := result.cursor.fetchmany(_ROWS_AT_ONCE):
            yield tuple(zip(*rows, strict=True))


def bytes_before(db: Session, value: Any, mark: bytes) -> sa.ColumnElement[bytes]:
    """What stands before the first mark in a binary value that holds one."""
    place = sa.func.instr if db.get_bind().dialect.name == "sqlite" else sa.func.pg_catalog.position
    return sa.func.substr(value, 1, place(value, mark) - 1)


def has_more_segments(db: Session, count: int, *conditions: Any) -> bool:
    """Whether more than so many meet the conditions. It looks no further than that."""
    return db.execute(sa.select(col(Segment.id)).where(*conditions).offset(count).limit(1)).first() is not None
