"""Copies a whole store. A backup is an SQLite store, so one copy serves backup, restore and the move to PostgreSQL."""

import sqlite3
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlmodel import Session, SQLModel

import server.features  # noqa: F401 - for its tables
from postedit.errors import InputError
from server.segments.versioning import derive_due_earnings
from server.store import Store, append_rows
from server.store.columns import now_ms
from server.store.tables import Project, ServerValue

_ROWS_AT_ONCE, _STEPS_A_FLUSH = 2000, 4


def back_up(store: Store, path: Path) -> int:
    """One consistent moment, taken while servers run. Returns the number of rows."""
    if path.exists():
        raise InputError(f"{path} exists already. A backup never overwrites a file.")
    try:
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            with closing(Store(f"sqlite:///{folder}/backup.db")) as target:
                rows = _copy(store, target, in_one=False)
            if not _is_whole(Path(folder, "backup.db"), rows):
                raise InputError(f"{path}: the copy did not read back as it was written. Check the disk.")
            Path(folder, "backup.db").replace(path)
    except OSError as error:
        raise InputError(f"{path}: cannot write it: {error.strerror}.") from None
    return rows


def restore(path: Path, store: Store) -> int:
    """Into a store without projects. The file may be a backup or a server's own, and is left as it is."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            with (
                closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as original,
                closing(sqlite3.connect(f"{folder}/copy.db")) as copy,
            ):
                original.execute("SELECT 1 FROM alembic_version, project")
                original.backup(copy)
        except sqlite3.DatabaseError:
            raise InputError(f"{path}: this is not a tryandsee backup, or it is damaged.") from None
        with closing(Store(f"sqlite:///{folder}/copy.db")) as source:  # which migrates an older one
            with source.write() as db:
                derive_due_earnings(db)
                db.merge(ServerValue(name="restored_at", value=str(now_ms())))
            return _copy(source, store, in_one=True)


def _is_whole(path: Path, rows: int) -> bool:
    with closing(sqlite3.connect(path)) as copy, suppress(sqlite3.DatabaseError):
        found = sum(copy.execute(f'SELECT count(*) FROM "{name}"').fetchone()[0] for name in SQLModel.metadata.tables)
        return bool(found == rows and copy.execute("PRAGMA integrity_check").fetchone() == ("ok",))
    return False


def _copy(source: Store, target: Store, *, in_one: bool) -> int:
    """Unless it is `in_one` transaction it reaches the disk bit by bit, as one large flush holds up every commit."""
    count = 0
    with source.read() as reading:
        steps = _steps(reading.connection())
        for first in steps:
            with target.write() as writing:
                for step in chain([first], islice(steps, None if in_one else _STEPS_A_FLUSH - 1)):
                    count += step(writing) or 0
            if not in_one:
                target.keep_up()
    return count


def _steps(source: sa.Connection) -> Iterator[Callable[[Session], int | None]]:
    """Each writes to the target, and gives how many rows it has copied."""
    yield _empty
    for table in SQLModel.metadata.sorted_tables:
        as_stored = (column.cast(sa.Text) if isinstance(column.type, sa.JSON) else column for column in table.c)
        for rows in source.execute(sa.select(*as_stored).execution_options(yield_per=_ROWS_AT_ONCE)).partitions():
            yield partial(_append, table, rows)
        if table.autoincrement_column is not None and (highest := _highest_id(source, table)):
            yield partial(_count_on, table, highest)


def _empty(db: Session) -> None:
    if db.connection().execute(sa.select(Project).limit(1)).first():
        raise InputError("This database has projects already. Restore into a new one: see --data and --database.")
    for table in reversed(SQLModel.metadata.sorted_tables):
        db.exec(sa.delete(table))


def _append(table: sa.Table, rows: Sequence[sa.Row[Any]], db: Session) -> int:
    append_rows(db, table, table.c.keys(), list(map(tuple, rows)))
    return len(rows)


def _highest_id(connection: sa.Connection, table: sa.Table) -> int | None:
    """Of all that the table ever gave out, so that a deleted row's is not given again."""
    if connection.dialect.name == "sqlite":
        counted = sa.text("SELECT seq FROM sqlite_sequence WHERE name = :name")
        return connection.execute(counted, {"name": table.name}).scalar()
    return connection.execute(sa.select(sa.func.pg_sequence_last_value(_sequence_of(table)))).scalar()


def _count_on(table: sa.Table, highest: int, db: Session) -> None:
    connection = db.connection()
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("DELETE FROM sqlite_sequence WHERE name = ?", (table.name,))
        connection.exec_driver_sql("INSERT INTO sqlite_sequence VALUES (?, ?)", (table.name, highest))
    else:
        connection.execute(sa.select(sa.func.setval(_sequence_of(table), highest)))


def _sequence_of(table: sa.Table) -> sa.ColumnElement[str]:
    return sa.func.pg_get_serial_sequence(f'"{table.name}"', "id")
