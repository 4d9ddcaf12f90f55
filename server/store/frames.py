"""Reads a query on very many segments as a data frame.

A driver takes longer to hand over a value than the database to find it. So each column comes as one JSON array for
thousands of rows, and is decoded while the database goes on with the next.
"""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import msgspec
import polars as pl
import sqlalchemy as sa
from sqlmodel import Session, col

from server.store.tables import Segment

_ROWS_AT_ONCE = 4000
"""Few enough to stay in the processor's cache."""
_FRACTION_STEPS = 2.0**62


def in_part(segment_id: Any) -> sa.ColumnElement[bool]:
    """For a join's condition, so that no plan reads more of the other table than the part needs."""
    first, last = (sa.bindparam(end, type_=sa.Integer, literal_execute=True) for end in ("first", "last"))
    return col(segment_id).between(first, last)  # as literals, by which PostgreSQL knows the size of the range


def text_before(db: Session, value: Any, mark: bytes) -> sa.ColumnElement[str]:
    """What stands before the first mark in UTF-8 bytes that hold one."""
    if _is_sqlite(db):
        return sa.cast(sa.func.substr(value, 1, sa.func.instr(value, mark) - 1), sa.Text)
    return sa.func.convert_from(sa.func.substr(value, 1, sa.func.pg_catalog.position(value, mark) - 1), "UTF8")


def segment_frame(
    db: Session, columns: Mapping[str, tuple[Any, Any]], source: sa.Select[Any], *conditions: Any
) -> pl.DataFrame:
    """With a row for each `segment_id`, in order.

    Each column is an SQL value and a polars type. `source` joins their tables, and the conditions find the segments.
    """
    columns = {"segment_id": (Segment.id, pl.Int64), **columns}
    ids = sorted(_decoded(db.scalar(sa.select(_array(db, Segment.id)).where(*conditions))))
    values = (part for value, kind in columns.values() for part in (_split(value) if kind == pl.Float64 else [value]))
    query = source.add_columns(*(_array(db, value) for value in values)).where(_is_listed(db))

    def read(start: int) -> Sequence[str | bytes]:
        part = ids[start : start + _ROWS_AT_ONCE]
        return db.execute(query, {"ids": msgspec.json.encode(part).decode(), "first": part[0], "last": part[-1]}).one()

    def frame(arrays: Sequence[str | bytes]) -> pl.DataFrame:
        lists, named = map(_decoded, arrays), {}
        for name, (_, kind) in columns.items():
            named[name] = pl.Series(next(lists), dtype=kind)
            if kind == pl.Float64:
                named[name] += pl.Series(next(lists), dtype=pl.Int64) / _FRACTION_STEPS
        return pl.DataFrame(named)

    with ThreadPoolExecutor(1) as decoder:
        parts = list(decoder.map(frame, map(read, range(0, len(ids), _ROWS_AT_ONCE))))
    whole = pl.concat(parts, rechunk=True) if parts else pl.DataFrame(schema={"segment_id": pl.Int64})
    return whole if whole["segment_id"].is_sorted() else whole.sort("segment_id")


def _is_listed(db: Session) -> sa.ColumnElement[bool]:
    if _is_sqlite(db):
        return col(Segment.id).in_(sa.text("SELECT value FROM json_each(:ids)"))
    return col(Segment.id) == sa.text("ANY(CAST(translate(:ids, '[]', '{}') AS integer[]))")


def _split(number: Any) -> list[Any]:
    """Its whole part and its fraction as integers, since SQLite's JSON would round it to 15 digits."""
    whole = sa.cast(number, sa.BigInteger)
    return [whole, sa.cast((number - whole) * _FRACTION_STEPS, sa.BigInteger)]


def _array(db: Session, value: Any) -> sa.ColumnElement[Any]:
    if _is_sqlite(db):
        return sa.cast(sa.func.json_group_array(value), sa.LargeBinary)
    return sa.cast(sa.func.array_to_json(sa.func.array_agg(value)), sa.Text)


def _decoded(array: str | bytes | None) -> Any:
    return msgspec.json.decode(array or "[]")


def _is_sqlite(db: Session) -> bool:
    return db.get_bind().dialect.name == "sqlite"
