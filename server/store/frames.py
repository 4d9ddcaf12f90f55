"""Reads a query on very many segments as a data frame.

A driver takes longer to hand over a value than the database to find it. So each column comes as one text for
thousands of rows, which polars cuts up while the database goes on with the next.
"""

import secrets
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import polars as pl
import sqlalchemy as sa
from sqlalchemy.sql.operators import custom_op
from sqlmodel import Session, col

from server.store.tables import Segment
from server.store.twins import twin_of

_ROWS_AT_ONCE = 16_000
_FRACTION_STEPS = 2.0**62
_BETWEEN_TEXTS = f"\x1f{secrets.token_urlsafe(6)}"
"""Random, so that no text holds it. To escape the texts instead would take longer than to read them."""


def in_part(segment_id: Any) -> sa.ColumnElement[bool]:
    """For a join's condition, so that no plan reads more of the other table than the part needs."""
    first, last = (sa.bindparam(end, type_=sa.Integer, literal_execute=True) for end in ("first", "last"))
    return col(segment_id).between(first, last)  # as literals, by which PostgreSQL knows the size of the range


def unindexed(db: Session, text: Any) -> Any:
    """The same value, which the database cannot look up by an index."""
    if _is_sqlite(db):
        return sa.UnaryExpression(text.expression, operator=custom_op("+"))  # which copies nothing
    return col(text) + ""


def text_before(db: Session, value: Any, mark: bytes) -> sa.ColumnElement[str]:
    """What stands before the first mark in UTF-8 bytes that hold one."""
    if _is_sqlite(db):
        return sa.cast(sa.func.substr(value, 1, sa.func.instr(value, mark) - 1), sa.Text)
    return sa.func.convert_from(sa.func.substr(value, 1, sa.func.pg_catalog.position(value, mark) - 1), "UTF8")


def segment_frame(
    db: Session, columns: Mapping[str, tuple[Any, Any]], source: sa.Select[Any], *conditions: Any
) -> pl.DataFrame:
    """With a row for each `segment_id`, in order. A text that is null comes as an empty one.

    Each column is an SQL value and a polars type. `source` joins their tables, and the conditions find the segments.
    """
    every_id = {"segment_id": (Segment.id, pl.Int64)}
    found = _Lists(db, every_id)
    ids = found.frame(db.execute(sa.select(*found.selected).where(*conditions)).one())["segment_id"].sort()
    lists = _Lists(db, {**every_id, **columns})
    query = source.add_columns(*lists.selected)
    unbroken, scattered = query.where(in_part(Segment.id)), query.where(_is_among_ids(db))
    starts = iter(range(0, len(ids), _ROWS_AT_ONCE))

    def read(db: Session) -> dict[int, Future[pl.DataFrame]]:
        """Each connection takes the next part that neither has."""
        parts = {}
        for start in starts:
            part = ids[start : start + _ROWS_AT_ONCE]
            ends = {"first": part[0], "last": part[-1]}
            if part[-1] - part[0] < len(part):
                row = db.execute(unbroken, ends).one()
            else:
                row = db.execute(scattered, ends | {"ids": str(part.to_list())}).one()
            parts[start] = beside.submit(lists.frame, row)
        return parts

    with ThreadPoolExecutor(2) as beside:
        by_twin = beside.submit(read, twin) if (twin := twin_of(db)) else None
        parts = read(db) | (by_twin.result() if by_twin else {})
    if not parts:
        return ids.to_frame()
    whole = pl.concat((parts[start].result() for start in sorted(parts)), rechunk=True)
    return whole if whole["segment_id"].is_sorted() else whole.sort("segment_id")


class _Lists:
    """How the database lists each column's values in one text, and how to get them back. The first is never null."""

    def __init__(self, db: Session, columns: Mapping[str, tuple[Any, Any]]) -> None:
        self._on_sqlite, self.selected = _is_sqlite(db), list[sa.ColumnElement[Any]]()
        self._columns = [self._column(value, kind).alias(name) for name, (value, kind) in columns.items()]

    def frame(self, row: Sequence[str | bytes | None]) -> pl.DataFrame:
        texts = pl.DataFrame([pl.Series(str(place), [listed or ""]) for place, listed in enumerate(row)])
        frame = texts.lazy().select(self._columns).collect(engine="in-memory")
        return frame if row[0] else frame.clear()

    def _column(self, value: Any, kind: Any) -> pl.Expr:
        if kind == pl.Float64:  # as its whole part and its fraction, since SQLite would round it to 15 digits
            whole = sa.cast(value, sa.BigInteger)
            fraction = sa.cast((value - whole) * _FRACTION_STEPS, sa.BigInteger)
            return self._column(whole, pl.Int64) + self._column(fraction, pl.Int64) / _FRACTION_STEPS
        if kind.is_integer():
            return self._listed(value, ",").cast(kind, strict=False)
        return self._listed(value, _BETWEEN_TEXTS).cast(kind)

    def _listed(self, value: Any, between: str) -> pl.Expr:
        blank, separator = sa.text("''"), sa.text(f"'{between}'")  # SQLite would copy a parameter for each row
        listed: sa.ColumnElement[Any]
        if self._on_sqlite:
            listed = sa.cast(sa.func.group_concat(sa.func.coalesce(value, blank), separator), sa.LargeBinary)
        else:
            listed = sa.func.string_agg(sa.func.coalesce(sa.cast(value, sa.Text), blank), separator)
        self.selected.append(listed)
        return pl.nth(len(self.selected) - 1).cast(pl.String).str.split(between).explode()


def _is_among_ids(db: Session) -> sa.ColumnElement[bool]:
    if _is_sqlite(db):
        return col(Segment.id).in_(sa.text("SELECT value FROM json_each(:ids)"))
    return col(Segment.id) == sa.text("ANY(CAST(translate(:ids, '[]', '{}') AS integer[]))")


def _is_sqlite(db: Session) -> bool:
    return db.get_bind().dialect.name == "sqlite"
