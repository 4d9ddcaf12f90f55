"""The queries of an editor's calls, compiled once and run on the driver's own cursor.

SQLAlchemy spends several times as long on a short query as the database does, and its ORM as long again.
"""

from collections import namedtuple
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache
from itertools import chain, cycle
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import sqlalchemy as sa
from sqlalchemy.orm import make_transient_to_detached
from sqlalchemy.orm.attributes import manager_of_class, set_committed_value
from sqlmodel import Session, SQLModel

Reader = Session | sa.Connection
_Model = TypeVar("_Model", bound=SQLModel)
_ROWS_IN_A_KEPT_CURSOR = 100
"""Psycopg runs a query quicker on the cursor that ran it last, but a cursor holds on to its result."""


class Prepared:
    """Its parameters are numbers, strings and, where they are `expanding`, lists of those. It flushes nothing."""

    def __init__(self, query: sa.Select[*tuple[Any, ...]]) -> None:
        self._query, self._forms = query, dict[tuple[Any, ...], _Form]()

    def rows(self, db: Reader, **values: Any) -> list[Any]:
        """As named tuples."""
        connection = db.connection() if isinstance(db, Session) else db
        lengths = {name: _padded_length(value) for name, value in values.items() if isinstance(value, list)}
        if (form := self._forms.get(key := (connection.dialect.name, *lengths.items()))) is None:
            form = self._forms[key] = _Form(self._query, connection.dialect, values, lengths)
        return form.rows(connection, values)

    def first(self, db: Reader, **values: Any) -> Any:
        return next(iter(self.rows(db, **values)), None)

    def scalar(self, db: Reader, **values: Any) -> Any:
        return (row := self.first(db, **values)) and row[0]


def _padded_length(values: Collection[Any]) -> int:
    """A power of two, so that lists of any length make only a few statements."""
    return len(values) and 1 << (len(values) - 1).bit_length()


class _Form:
    """A query for one kind of database and one length of each list."""

    def __init__(
        self, query: sa.Select[Any], dialect: sa.Dialect, example: Mapping[str, Any], lengths: Mapping[str, int]
    ) -> None:
        blank = {name: [None] * lengths[name] if name in lengths else None for name in example}
        self._expanded = query.compile(dialect=dialect).construct_expanded_state(blank)
        self._lists, self._query = list(lengths), query
        self._typed: Callable[[Sequence[Any]], Any] | None = None

    def rows(self, connection: sa.Connection, values: Mapping[str, Any]) -> list[Any]:
        sql, dialect, parameters = self._expanded.statement, connection.dialect, self._parameters(values)
        if (cursors := connection.info.get("cursors")) is None:
            cursors = connection.info["cursors"] = WeakKeyDictionary()
        cursor = cursors.pop(self, None) or connection.connection.cursor()
        connection.dispatch.before_cursor_execute(connection, cursor, sql, parameters, None, False)
        try:
            cursor.execute(sql, parameters)
            rows = cursor.fetchall()
        except dialect.loaded_dbapi.Error as error:
            if dialect.is_disconnect(error, connection.connection, cursor):
                connection.invalidate(error)
            raise sa.exc.DBAPIError.instance(sql, None, error, dialect.loaded_dbapi.Error, dialect=dialect) from error
        if len(rows) <= _ROWS_IN_A_KEPT_CURSOR:
            cursors[self] = cursor
        self._typed = self._typed or _typing(self._query, dialect, cursor.description)
        return list(map(self._typed, rows))

    def _parameters(self, values: Mapping[str, Any]) -> Any:
        expanded = self._expanded
        named = {**expanded.parameters, **values}
        for name in self._lists:
            named.update(zip(expanded.parameter_expansion[name], cycle(named.pop(name))))
        return named if expanded.positiontup is None else [named[name] for name in expanded.positiontup]


def _typing(query: sa.Select[Any], dialect: sa.Dialect, description: Any) -> Callable[[Sequence[Any]], Any]:
    """Turns a driver's row into a named tuple of the columns' own types."""
    row_type: Any = namedtuple("Row", query.selected_columns.keys(), rename=True)  # type: ignore[misc]
    steps = [
        (place, step)
        for place, (column, (_, code, *_)) in enumerate(zip(query.selected_columns, description, strict=True))
        if (step := column.type.dialect_impl(dialect).result_processor(dialect, code))
    ]

    def typed(row: Sequence[Any]) -> Any:
        values = list(row)
        for place, step in steps:
            values[place] = step(values[place])
        return tuple.__new__(row_type, values)

    return typed


def columns_of(*models: type[SQLModel]) -> list[sa.Column[Any]]:
    """What a query selects for `instance_in`."""
    return list(chain.from_iterable(sa.inspect(model).local_table.columns for model in models))


def instance_in(db: Reader, model: type[_Model], values: Any) -> _Model | None:
    """The session's object for a row, brought up to date, or without a session a detached one. Flush before querying.

    It takes its `columns_of` from an iterator over the row. None if an outer join has left them empty.
    """
    fields = dict(zip(_names_of(model), values, strict=False))
    if fields["id"] is None:
        return None
    session = db if isinstance(db, Session) else None
    known: _Model | None = session.identity_map.get(session.identity_key(model, fields["id"])) if session else None
    if known is not None:
        for name, value in fields.items():
            set_committed_value(known, name, value)
        return known
    new: _Model = manager_of_class(model).new_instance()
    vars(new).update(fields)
    make_transient_to_detached(new)
    if session:
        session.add(new)
    return new


@cache
def _names_of(model: type[SQLModel]) -> list[str]:
    return [column.name for column in columns_of(model)]
