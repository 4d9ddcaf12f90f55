"""The database: connections, transactions and migrations."""

import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from itertools import islice
from typing import Any, TypeVar, cast

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm.attributes import set_committed_value
from sqlmodel import Session, SQLModel, col
from werkzeug.exceptions import NotFound

from postedit.errors import InputError
from server.store.database import IS_LONG, LAST_CHANGES, LOOK_AGAIN_SECONDS, TAKE_TURN, Database
from server.store.holding import NO_PROJECT, Claim
from server.store.on_postgresql import Postgresql
from server.store.on_sqlite import Sqlite
from server.store.prepared import Prepared, columns_of, instance_in
from server.store.tables import Assets, Client, Project, Trial

OUTAGES = sa.exc.OperationalError, sa.exc.InterfaceError, sa.exc.TimeoutError, sqlite3.OperationalError
"""What a transaction raises while the database is down, full or overrun."""

_Item = TypeVar("_Item")
_IS_PROJECT = col(Project.id) == sa.bindparam("project")
_TRIAL_OF = Prepared(sa.select(col(Project.trial_id)).where(_IS_PROJECT))
_PROJECT = Prepared(
    sa.select(*columns_of(Project, Trial, Client, Assets))
    .join_from(Project, Trial)
    .outerjoin(Client, col(Project.client_id) == Client.id)
    .outerjoin(Assets, col(Project.assets_id) == Assets.id)
    .where(_IS_PROJECT)
)


class Store:
    def __init__(self, url: str, *, migrate: bool = True) -> None:
        try:
            self._database = _database_at(sa.make_url(url))
            self.engine = self._database.engine
            if migrate:
                self._migrate()
        except (sa.exc.ArgumentError, sa.exc.DatabaseError, sqlite3.DatabaseError, OSError) as error:
            raise InputError(f"The database cannot be opened: {getattr(error, 'orig', error)}") from None

    @contextmanager
    def read(self, *, only_trial: int | None = None) -> Iterator[Session]:
        """One consistent view, which holds up no writer. That of one trial is not slowed by long work on others."""
        with Session(self.engine, expire_on_commit=False) as db:
            self._database.begin_reading(db, only_trial)
            yield db

    @contextmanager
    def glance(self) -> Iterator[sa.Connection]:
        """As `read`, for `Prepared` queries that need no common view. A session would take longer than they do."""
        with self.engine.connect() as connection:
            self._database.begin_glancing(connection)
            yield connection

    def write(self, *, long: bool = False, durable: bool = True) -> AbstractContextManager[Session]:
        """All or nothing, and on disk when the block ends. Do not nest it or wait for the network in it.

        Lock the trial before changing anything. A `long` transaction, whose work grows with a job or a file,
        holds up only the writers of the projects that it locks, and other long ones: in their trials, or all on SQLite.
        One that is not `durable` does not wait for the disk: it outlives the process, but perhaps not a power cut.
        """
        return self._database.write(long=long, durable=durable)

    def held(self, trial_ids: Sequence[int]) -> set[int]:
        """Those of the trials of which a long transaction holds any part, for a task that must not wait for one."""
        return self._database.held(trial_ids) if trial_ids else set()

    def keep_up(self) -> None:
        self._database.keep_up()

    def scrub(self, patience_seconds: float = 2) -> None:
        """Leave no deleted text in SQLite's files, unless a reader that began earlier needs it for longer."""
        give_up_at = time.monotonic() + patience_seconds
        while not self._database.scrub() and time.monotonic() < give_up_at:
            time.sleep(LOOK_AGAIN_SECONDS)

    def close(self) -> None:
        self._database.close()

    def _migrate(self) -> None:
        from alembic import command, config, util

        settings = config.Config()
        settings.set_main_option("script_location", "server.store:migrations")
        with self.engine.connect() as connection:
            self._database.begin_migrating(connection)
            settings.attributes["connection"] = connection
            try:
                command.upgrade(settings, "head")
            except util.CommandError:
                raise InputError("A newer tryandsee wrote this database. Upgrade to open it.") from None
            connection.commit()


def is_long(segments: int) -> bool:
    """Whether work on so many segments needs a `long` transaction. Less should not wait for other long ones."""
    return segments > 1000


def project_with_id(db: Session, project_id: int) -> Project:
    """As the transaction sees it now."""
    db.flush()
    if (row := _PROJECT.first(db, project=project_id)) is None:
        raise NotFound("The project has been deleted.")
    project = cast(Project, instance_in(db, Project, values := iter(row)))
    for name, model in (("trial", Trial), ("client", Client), ("assets", Assets)):
        set_committed_value(project, name, instance_in(db, model, values))
    return project


def take_turn(db: Session, trial_id: int | None, project_id: int | None = None) -> None:
    """Lock a trial without reading it. For the work of one project, long work on the others is not in the way."""
    db.flush()
    db.info[TAKE_TURN](Claim(trial_id, project_id))


def hold_trials(db: Session, trial_ids: Iterable[int]) -> None:
    """Begin a long transaction in several trials with this: in one order, no two can wait for each other."""
    for trial_id in sorted(trial_ids):
        take_turn(db, trial_id, NO_PROJECT)


def hold_whole_trial(db: Session, trial: Trial) -> None:
    """Stop the syncs of all its projects, which a long transaction lets go on until it changes a row of the trial's.

    Call it before relying on what they write: the ledger, the numbering and the engines' outputs and costs.
    """
    if db.info.get(IS_LONG):
        take_turn(db, trial.id)


def change_at_the_end(db: Session, change: sa.Update | sa.Delete) -> None:
    """For a few rows that the writers of other projects use. A long transaction changes them as it commits.

    Any sooner, those writers would wait for it on PostgreSQL. On SQLite, its rollback would undo what they had written.
    On PostgreSQL, rows that other long work has changed are changed once that has ended.
    """
    if db.info.get(IS_LONG):
        db.info[LAST_CHANGES].append(change)
    else:
        db.exec(change)


def lock_trial(db: Session, trial_id: int, project_id: int | None = None) -> Trial | None:
    """The trial as it is now, unless it is gone. Writers take turns at it until the transaction ends."""
    take_turn(db, trial_id, project_id)
    return db.get(Trial, trial_id, populate_existing=True)


def lock_project(db: Session, project_id: int) -> Project:
    """The project as it is now, with its trial locked."""
    db.flush()
    while True:
        take_turn(db, locked := _TRIAL_OF.scalar(db, project=project_id), project_id)
        project = project_with_id(db, project_id)
        if project.trial_id == locked:  # or else it joined another trial while we waited
            return project


def insert_new(db: Session, table: type[SQLModel], rows: Iterable[Mapping[str, Any]]) -> None:
    """Insert many rows at once, leaving out those that are there already."""
    dialect = sqlite if db.get_bind().dialect.name == "sqlite" else postgresql
    for part in chunks(rows):
        db.connection().execute(dialect.insert(table).on_conflict_do_nothing(), part)


def append_rows(
    db: Session, table: type[SQLModel] | sa.Table, columns: Sequence[str], rows: Sequence[tuple[Any, ...]]
) -> None:
    """Insert by the drivers' bulk paths. The rows must be new, complete and of plain types."""
    connection, name = db.connection(), table.name if isinstance(table, sa.Table) else table.__tablename__
    target = '"{}" ("{}")'.format(name, '", "'.join(columns))
    is_sqlite = connection.dialect.name == "sqlite"
    if len(rows) == 1 or (rows and is_sqlite):
        marks = ", ".join(["?" if is_sqlite else "%s"] * len(columns))
        connection.exec_driver_sql(f"INSERT INTO {target} VALUES ({marks})", list(rows))
    elif rows:
        with connection.connection.cursor().copy(f"COPY {target} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)


def chunks(items: Iterable[_Item], size: int = 4096) -> Iterator[list[_Item]]:
    """Databases limit the length of an IN list, and `Prepared` pads one to a power of two."""
    items = iter(items)
    while chunk := list(islice(items, size)):
        yield chunk


def _database_at(url: sa.URL) -> Database:
    if url.drivername in ("postgres", "postgresql"):
        return Postgresql(url)
    if url.drivername != "sqlite" or not url.database:
        raise InputError("The database must be sqlite:///FILE or postgresql://USER@HOST/NAME.")
    return Sqlite(url)
