"""The database: connections, transactions and migrations."""

import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any, TypeVar

import msgspec
import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite
from sqlmodel import Session, SQLModel, col
from werkzeug.exceptions import NotFound

from postedit.errors import InputError, missing_extra
from server.store.sqlite_file import SqliteFile, take_turn
from server.store.tables import Project, Trial

_Item = TypeVar("_Item")
_MIGRATION_LOCK = 0x7A5EE
# Parameters hold client text, which must not reach an error message.
_OPTIONS: dict[str, Any] = {"hide_parameters": True, "json_deserializer": msgspec.json.decode}
_TRIAL_OF = sa.select(col(Project.trial_id)).where(col(Project.id) == sa.bindparam("project")).scalar_subquery()
_LOCK_TRIAL_OF = sa.select(col(Trial.id)).where(col(Trial.id) == _TRIAL_OF).with_for_update()


class Store:
    def __init__(self, address: str) -> None:
        try:
            url = sa.make_url(address)
            self._file = None if url.drivername in ("postgres", "postgresql") else _sqlite_file(url)
            self.engine = self._file.engine if self._file else _postgresql_engine(url)
            if self._file:
                self._file.recover()
            self._migrate()
        except (sa.exc.ArgumentError, sa.exc.DatabaseError, sqlite3.DatabaseError, OSError) as error:
            raise InputError(f"The database cannot be opened: {getattr(error, 'orig', error)}") from None

    @contextmanager
    def read(self, *, only_trial: int | None = None) -> Iterator[Session]:
        """One consistent view, which holds up no writer. That of one trial is not slowed by long work on others."""
        with Session(self.engine, expire_on_commit=False) as db:
            if self._file:
                self._file.begin_reading(db, only_trial)
            else:
                db.connection(execution_options={"isolation_level": "REPEATABLE READ"})
            yield db

    @contextmanager
    def write(self, *, long: bool = False) -> Iterator[Session]:
        """All or nothing, and on disk when the block ends. Do not nest it or wait for the network in it.

        Lock the trial before changing anything of it. A `long` transaction, whose work grows with a job or a file,
        holds up only the writers of the trials that it locks and, on SQLite, other long ones.
        """
        if self._file:
            with self._file.long_write() if long else self._file.write() as db:
                yield db
        else:
            with Session(self.engine, expire_on_commit=False) as db:
                yield db
                db.commit()

    def unlocked(self, trial_ids: Sequence[int]) -> list[int]:
        """Those of the trials that can be locked just now, for a task that must not wait for one."""
        if not trial_ids:
            return []
        if self._file:
            return sorted(set(trial_ids) - self._file.held_trials())
        with self.write() as db:
            wanted = sa.select(col(Trial.id)).where(col(Trial.id).in_(trial_ids))
            return sorted(db.scalars(wanted.with_for_update(skip_locked=True)))

    def tidy(self) -> None:
        """Take back the long work of a process that has died, and `scrub`."""
        if self._file:
            self._file.recover()
        self.scrub()

    def scrub(self, patience_seconds: float = 0) -> None:
        """Leave no deleted text in SQLite's files, unless a reader that began earlier still needs it."""
        give_up_at = time.monotonic() + patience_seconds
        while self._file and not self._file.empty_log() and time.monotonic() < give_up_at:
            time.sleep(0.02)

    def close(self) -> None:
        if self._file:
            self._file.close()
        self.engine.dispose()

    def _migrate(self) -> None:
        from alembic import command, config, util

        settings = config.Config()
        settings.set_main_option("script_location", "server.store:migrations")
        with self.engine.connect() as connection:
            if self._file:
                self._file.begin_migrating(connection)
            else:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            settings.attributes["connection"] = connection
            try:
                command.upgrade(settings, "head")
            except util.CommandError:
                raise InputError("A newer tryandsee wrote this database. Upgrade to open it.") from None
            connection.commit()


def is_long(segments: int) -> bool:
    """Whether work on so many segments needs a `long` transaction. Less should not wait for other long ones."""
    return segments > 300


def lock_trial(db: Session, trial_id: int) -> Trial | None:
    """The trial as it is now, unless it is gone. Writers take turns at it until the transaction ends."""
    db.flush()
    take_turn(db, trial_id)
    return db.get(Trial, trial_id, with_for_update=True, populate_existing=True)


def lock_project(db: Session, project_id: int) -> Project:
    """The project as it is now, with its trial locked."""
    db.flush()
    while True:
        locked = db.connection().execute(_LOCK_TRIAL_OF, {"project": project_id}).scalar()
        take_turn(db, locked)
        if (project := db.get(Project, project_id, populate_existing=True)) is None:
            raise NotFound("The project has been deleted.")
        if project.trial_id == locked:  # or else it joined another trial while we waited
            return project


def insert_new(db: Session, table: type[SQLModel], rows: Sequence[Mapping[str, Any]]) -> None:
    """Insert many rows at once, leaving out those that are there already."""
    if rows:
        dialect = sqlite if db.get_bind().dialect.name == "sqlite" else postgresql
        db.connection().execute(dialect.insert(table).on_conflict_do_nothing(), rows)


def append_rows(db: Session, table: type[SQLModel], columns: Sequence[str], rows: Sequence[tuple[Any, ...]]) -> None:
    """Insert by the drivers' bulk paths. The rows must be new, complete and of plain types."""
    connection, target = db.connection(), f"{table.__tablename__} ({', '.join(columns)})"
    if rows and connection.dialect.name == "sqlite":
        connection.exec_driver_sql(f"INSERT INTO {target} VALUES ({', '.join('?' * len(columns))})", list(rows))
    elif rows:
        with connection.connection.cursor().copy(f"COPY {target} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)


def chunks(items: Iterable[_Item], size: int = 5000) -> Iterator[list[_Item]]:
    """Databases limit the length of an IN list."""
    items = iter(items)
    while chunk := list(islice(items, size)):
        yield chunk


def _postgresql_engine(url: sa.URL) -> sa.Engine:
    try:
        return sa.create_engine(url.set(drivername="postgresql+psycopg"), pool_size=10, pool_pre_ping=True, **_OPTIONS)
    except ImportError:
        raise InputError(missing_extra("postgres")) from None


def _sqlite_file(url: sa.URL) -> SqliteFile:
    if url.drivername != "sqlite" or not url.database:
        raise InputError("The database must be sqlite:///FILE or postgresql://USER@HOST/NAME.")
    return SqliteFile(url, **_OPTIONS)
