"""The database: connections, transactions and migrations."""

import sqlite3
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite
from sqlmodel import Session, SQLModel, col

from postedit.errors import InputError, missing_extra
from server.store.tables import Project, Trial

_Item = TypeVar("_Item")
_MIGRATION_LOCK = 0x7A5EE
# Parameters hold client text, which must not reach an error message.
_OPTIONS: dict[str, Any] = {"hide_parameters": True, "json_deserializer": msgspec.json.decode}
_TRIAL_OF = sa.select(col(Project.trial_id)).where(col(Project.id) == sa.bindparam("project")).scalar_subquery()
_LOCK_TRIAL_OF = sa.select(col(Trial.id)).where(col(Trial.id) == _TRIAL_OF).with_for_update()


class Store:
    def __init__(self, url: str) -> None:
        try:
            self.engine = _connect(url)
            self._sqlite = self.engine.dialect.name == "sqlite"
            # SQLite makes a waiting writer sleep and try again; a lock hands over at once.
            self._writer: AbstractContextManager[object] = threading.RLock() if self._sqlite else nullcontext()
            self._migrate()
        except (sa.exc.ArgumentError, sa.exc.DatabaseError, OSError) as error:
            raise InputError(f"The database cannot be opened: {getattr(error, 'orig', error)}") from None

    @contextmanager
    def read(self) -> Iterator[Session]:
        """One consistent view, which holds up no writer."""
        with Session(self.engine, expire_on_commit=False) as db:
            if self._sqlite:
                db.connection().exec_driver_sql("BEGIN")
            else:
                db.connection(execution_options={"isolation_level": "REPEATABLE READ"})
            yield db

    @contextmanager
    def write(self) -> Iterator[Session]:
        """All or nothing, and on disk when the block ends. Do not nest it or wait for the network in it."""
        with self._writer, Session(self.engine, expire_on_commit=False) as db:
            if self._sqlite:
                db.connection().exec_driver_sql("BEGIN IMMEDIATE")
            yield db
            db.commit()

    def close(self) -> None:
        self.engine.dispose()

    def _migrate(self) -> None:
        from alembic import command, config, util

        settings = config.Config()
        settings.set_main_option("script_location", "server.store:migrations")
        with self.engine.connect() as connection:
            if self._sqlite:
                # SQLite alters a table by dropping it, which would cascade: sqlite.org/lang_altertable.html#otheralter
                connection.detach()
                connection.exec_driver_sql("PRAGMA foreign_keys=OFF")
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            settings.attributes["connection"] = connection
            try:
                command.upgrade(settings, "head")
            except util.CommandError:
                raise InputError("A newer tryandsee wrote this database. Upgrade to open it.") from None
            connection.commit()


def lock_trial(db: Session, trial_id: int) -> Trial | None:
    """The trial as it is now, unless it is gone. Writers take turns at it until the transaction ends."""
    db.flush()
    return db.get(Trial, trial_id, with_for_update=True, populate_existing=True)


def lock_project(db: Session, project_id: int) -> Project:
    """The project as it is now, with its trial locked."""
    db.flush()
    while True:
        locked = db.connection().execute(_LOCK_TRIAL_OF, {"project": project_id}).scalar()
        project = db.get_one(Project, project_id, populate_existing=True)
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


def _connect(address: str) -> sa.Engine:
    url = sa.make_url(address)
    if url.drivername in ("postgres", "postgresql"):
        try:
            return sa.create_engine(
                url.set(drivername="postgresql+psycopg"), pool_size=10, pool_pre_ping=True, **_OPTIONS
            )
        except ImportError:
            raise InputError(missing_extra("postgres")) from None
    if url.drivername != "sqlite" or not url.database:
        raise InputError("The database must be sqlite:///FILE or postgresql://USER@HOST/NAME.")
    path = Path(url.database)
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.touch(mode=0o600)
    # With isolation_level None the driver starts no transaction of its own: `read` and `write` do.
    engine = sa.create_engine(url, connect_args={"timeout": 120, "isolation_level": None}, max_overflow=-1, **_OPTIONS)
    sa.event.listen(engine, "connect", _set_pragmas)
    return engine


def _set_pragmas(connection: sqlite3.Connection, _record: object) -> None:
    connection.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA foreign_keys=ON")
