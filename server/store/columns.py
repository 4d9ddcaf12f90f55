"""Kinds of column, and the naming of constraints."""

import time
from typing import Any

from sqlalchemy import BigInteger
from sqlmodel import Field, SQLModel

SQLModel.metadata.naming_convention = {
    "ix": "ix_%(column_0_N_label)s",
    "uq": "uq_%(table_name)s_%(column_0_N_name)s",
    "fk": "fk_%(table_name)s_%(column_0_name)s",
    "pk": "pk_%(table_name)s",
}


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def serial() -> Any:
    """A primary key that the database fills in. Its migration sets `sqlite_autoincrement`, so that none is reused."""
    return Field(default=None, primary_key=True)


def owner(table: str, **options: Any) -> Any:
    """A reference to the row that this one belongs to, and is deleted with."""
    return Field(foreign_key=f"{table}.id", ondelete="CASCADE", index=not options.get("primary_key"), **options)


def moment(**options: Any) -> Any:
    """Milliseconds since 1970; now, unless a default is given."""
    return Field(sa_type=BigInteger, **(options or {"default_factory": now_ms}))
