"""Cuts an UPDATE or DELETE of many rows into short statements, since no slice can end inside one.

It reads SQL as SQLAlchemy writes it: each value is a question mark, and each subquery is in parentheses.
"""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from graphlib import TopologicalSorter
from typing import Any

_ROWS_A_STEP = 250
_CHANGE = re.compile(r'(DELETE FROM|UPDATE) "?(\w+)"?')
_REFERENCES = """
    SELECT name, "from", "table", "to", on_delete FROM sqlite_master, pragma_foreign_key_list(name) WHERE type = 'table'
"""

Statement = tuple[str, Sequence[Any]]


class Stepper:
    def __init__(self, connection: sqlite3.Connection, fetch: Callable[[str, Sequence[Any]], list[Any]]) -> None:
        self._fetch = fetch
        references, referrers = connection.execute(_REFERENCES).fetchall(), defaultdict[str, set[str]](set)
        for table, _, other, _, _ in references:
            referrers[other] |= {table} - {other}
        order = list(TopologicalSorter(referrers).static_order())
        self._owned = defaultdict[str, list[tuple[str, str, str]]](list)
        """What is deleted with each table's rows. A table comes before those that it refers to."""
        for table, column, owner, key, on_delete in sorted(references, key=lambda row: order.index(row[0])):
            if on_delete == "CASCADE":
                self._owned[owner].append((table, column, key))

    def steps(self, sql: str, parameters: Sequence[Any]) -> Iterator[tuple[Statement, bool]]:
        """Statements that do what this one does, each to be run before the next is asked for.

        With each comes whether its rows are the statement's own, and not those of a cascade.
        """
        body, returning = _split(sql, " RETURNING ")
        head, condition = _split(body, " WHERE ")
        if not (change := _CHANGE.match(sql)) or "?" in returning or _split(head[change.end() :], " FROM ")[1]:
            yield (sql, parameters), True
            return
        table, in_head = change[2], head.count("?")
        rowids = [rowid for (rowid,) in self._fetch(f'SELECT rowid FROM "{table}"{condition}', parameters[in_head:])]
        if returning and not rowids:  # the caller still asks for the result's columns
            yield (f"{head} WHERE 0{returning}", parameters[:in_head]), True
        owned = self._owned[table] if change[1] == "DELETE FROM" else []
        # The few rows of a small change may be anybody's, so its condition is tested again under the lock.
        # Not so after a cascade, which may have deleted what made the condition true.
        whole = len(rowids) <= _ROWS_A_STEP and not owned
        for start in range(0, len(rowids), _ROWS_A_STEP):
            chosen = f" WHERE rowid IN ({', '.join(map(str, rowids[start : start + _ROWS_A_STEP]))})"
            for other, column, key in owned:
                cascade = f'DELETE FROM "{other}" WHERE "{column}" IN (SELECT "{key}" FROM "{table}"{chosen})'
                yield from ((statement, False) for statement, _ in self.steps(cascade, ()))
            yield (sql, parameters) if whole else (head + chosen + returning, parameters[:in_head]), True


def _split(sql: str, keyword: str) -> tuple[str, str]:
    """Before the keyword, where it stands outside all parentheses, and from there on."""
    for found in re.finditer(keyword, sql):
        if sql.count("(", 0, found.start()) == sql.count(")", 0, found.start()):
            return sql[: found.start()], sql[found.start() :]
    return sql, ""
