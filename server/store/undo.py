"""The journal of a long transaction on SQLite, which is committed in slices so that other writers get their turns.

Triggers note each row as it was (sqlite.org/undoredo.html). The notes are committed with their slice, in a table
`undo_T` for each table T that has changed. While the table `undo_held` exists the work is unfinished: readers see the
noted rows in place of the changed ones, and if the worker has died they are put back. Dropping it is the true commit.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from server.store.holding import Claim

_ROWS_A_STEP = 250


class Table(NamedTuple):
    """The names are quoted."""

    name: str
    journal: str
    notes: str
    """The temporary table that the triggers write to. Work that fits one slice gets no further."""
    columns: list[str]
    key: list[str]

    @classmethod
    def named(cls, connection: sqlite3.Connection, name: str) -> "Table":
        columns = connection.execute("SELECT name, pk FROM pragma_table_info(?, 'main')", [name]).fetchall()
        names, key = [f'"{column}"' for column, _ in columns], [f'"{column}"' for column, pk in columns if pk]
        return cls(f'"{name}"', f'"undo_{name}"', f'"notes_{name}"', names, key)


def start_noting(connection: sqlite3.Connection) -> list[Table]:
    """Have this connection note every change that it makes, cascades included."""
    ours = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB 'sqlite_*' AND name NOT GLOB 'undo_*'"
    tables = [Table.named(connection, name) for (name,) in connection.execute(ours).fetchall()]
    for number, (name, _, notes, columns, key) in enumerate(tables):
        as_it_was = f"INSERT INTO {notes} VALUES (1, {_listed(columns, 'OLD.')})"
        as_absent = f"INSERT INTO {notes} (_existed, {_listed(key)}) SELECT 0, {_listed(key, 'NEW.')}"
        if_moved = f"WHERE ({_listed(key, 'NEW.')}) != ({_listed(key, 'OLD.')})"
        connection.executescript(f"""
            CREATE TEMP TABLE {notes} AS SELECT 1 AS _existed, * FROM main.{name} WHERE 0;
            CREATE TEMP TRIGGER insert_{number} AFTER INSERT ON main.{name} BEGIN {as_absent}; END;
            CREATE TEMP TRIGGER delete_{number} AFTER DELETE ON main.{name} BEGIN {as_it_was}; END;
            CREATE TEMP TRIGGER update_{number} AFTER UPDATE ON main.{name}
                BEGIN {as_it_was}; {as_absent} {if_moved}; END;
        """)
    return tables


def keep_notes(connection: sqlite3.Connection, tables: Iterable[Table], claims: Iterable[Claim]) -> None:
    """Move a slice's notes to the journal, where the first on each row stands, and say what the work holds."""
    connection.execute("CREATE TABLE IF NOT EXISTS undo_held (trial_id INTEGER, project_id INTEGER)")
    connection.executemany("INSERT INTO undo_held VALUES (?, ?)", claims)
    for table in _with_notes(connection, tables):
        if not _exists(connection, table.journal[1:-1]):
            _create_journal(connection, table)
        connection.execute(f"INSERT OR IGNORE INTO {table.journal} SELECT * FROM {table.notes} ORDER BY rowid")
        connection.execute(f"DELETE FROM {table.notes}")


def finish(connection: sqlite3.Connection, tables: Iterable[Table]) -> None:
    """In the last slice, whose commit then makes all of them count."""
    for table in _with_notes(connection, tables):
        connection.execute(f"DELETE FROM {table.notes}")
    connection.execute("DROP TABLE IF EXISTS undo_held")


def held(connection: sqlite3.Connection) -> list[Claim] | None:
    """What unfinished work holds, or None if there is no such work."""
    if not _exists(connection, "undo_held"):
        return None
    return [Claim(*row) for row in connection.execute("SELECT trial_id, project_id FROM undo_held")]


def hide_unfinished(connection: sqlite3.Connection) -> None:
    """Shadow each table that unfinished work has changed by a view of it as it was, until this transaction ends."""
    for name, journal, _, columns, key in _journalled(connection):
        noted = f"SELECT 1 FROM {journal} AS was WHERE ({_listed(key, 'was.')}) = ({_listed(key, 'now.')})"
        view = f"SELECT * FROM main.{name} AS now WHERE NOT EXISTS ({noted})"
        former = f"SELECT {_listed(columns)} FROM {journal} WHERE _existed"
        if connection.execute(f"{former} LIMIT 1").fetchall():  # SQLite plans better without the union
            view += f" UNION ALL {former}"
        connection.execute(f"CREATE TEMP VIEW {name} AS {view}")


def is_left(connection: sqlite3.Connection) -> bool:
    """Whether there is a journal, of work that was finished or not."""
    return bool(connection.execute("SELECT 1 FROM sqlite_master WHERE name GLOB 'undo_*' LIMIT 1").fetchall())


def clearing_steps(connection: sqlite3.Connection) -> Iterator[str]:
    """Short statements that take unfinished work back and remove the journal, with foreign keys off.

    They can be cut off anywhere, and begun afresh.
    """
    tables = _journalled(connection)
    if _exists(connection, "undo_held"):
        for name, journal, _, columns, key in tables:
            for rows in _ranges(connection, journal):
                added = f"SELECT {_listed(key)} FROM {journal} WHERE {rows} AND NOT _existed"
                yield f"DELETE FROM {name} WHERE ({_listed(key)}) IN ({added})"
                yield f"REPLACE INTO {name} SELECT {_listed(columns)} FROM {journal} WHERE {rows} AND +_existed"
        yield "DROP TABLE undo_held"
    for table in tables:
        yield from (f"DELETE FROM {table.journal} WHERE {rows}" for rows in _ranges(connection, table.journal))
        yield f"DROP TABLE {table.journal}"


def _create_journal(connection: sqlite3.Connection, table: Table) -> None:
    """Indexed by the table's references, so that a reader who asks for another project's rows passes it by."""
    journal, run = table.journal, connection.execute
    run(f"CREATE TABLE {journal} AS SELECT * FROM {table.notes} WHERE 0")
    run(f'CREATE UNIQUE INDEX "{journal[1:-1]} key" ON {journal} ({_listed(table.key)})')
    references = run("""SELECT '"' || "from" || '"' FROM pragma_foreign_key_list(?, 'main')""", [table.name[1:-1]])
    for number, column in enumerate({"_existed", *(column for (column,) in references.fetchall())} - {table.key[0]}):
        run(f'CREATE INDEX "{journal[1:-1]} {number}" ON {journal} ({column}) WHERE _existed')


def _journalled(connection: sqlite3.Connection) -> list[Table]:
    journals = "SELECT name FROM sqlite_master WHERE type = 'table' AND name GLOB 'undo_*' AND name != 'undo_held'"
    return [Table.named(connection, name.removeprefix("undo_")) for (name,) in connection.execute(journals).fetchall()]


def _with_notes(connection: sqlite3.Connection, tables: Iterable[Table]) -> list[Table]:
    """In one query, as each gives the interpreter up, and a busy one is slow to come back."""
    tables = list(tables)
    tests = _listed(f"EXISTS (SELECT 1 FROM {table.notes})" for table in tables)
    (answers,) = connection.execute(f"SELECT {tests}").fetchall()
    return [table for table, has_notes in zip(tables, answers, strict=True) if has_notes]


def _ranges(connection: sqlite3.Connection, journal: str) -> Iterator[str]:
    ((last,),) = connection.execute(f"SELECT coalesce(max(rowid), 0) FROM {journal}").fetchall()
    return (f"rowid BETWEEN {first} AND {first + _ROWS_A_STEP - 1}" for first in range(1, last + 1, _ROWS_A_STEP))


def _exists(connection: sqlite3.Connection, table: str) -> bool:
    return bool(connection.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [table]).fetchall())


def _listed(columns: Iterable[str], prefix: str = "") -> str:
    return ", ".join(prefix + column for column in columns)
