"""Transactions on PostgreSQL. Writers take turns at a trial by its row lock.

A long one holds advisory locks on what it claims. Others try for those first, so as not to wait with a connection.
"""

import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial

import sqlalchemy as sa
from sqlmodel import Session, SQLModel, col
from werkzeug.exceptions import ServiceUnavailable

from cat_plugin.turns import renew_head_start, standing_aside
from postedit.errors import InputError, missing_extra
from server.store.database import ENGINE_OPTIONS, TAKE_TURN, Database, long_transaction
from server.store.holding import NO_PROJECT, Claim
from server.store.prepared import Prepared
from server.store.tables import Trial

_Key = tuple[int, int | None]
_MIGRATION_LOCK, _ANY_OF_TRIAL, _ALL_OF_TRIAL, _PROJECT = range(0x7A5EE, 0x7A5F2)
_SHARE = sa.func.pg_try_advisory_xact_lock_shared
# NO KEY, or a long transaction that has added a row which refers to the trial would keep everyone from it.
_LOCK_IF_FREE = Prepared(
    sa.select(col(Trial.id))
    .where(col(Trial.id) == sa.bindparam("id"))
    .where(*(_SHARE(sa.bindparam(f"{end}_kind"), sa.bindparam(end)) for end in ("first", "last")))
    .with_for_update(key_share=True)
)
_NOT_DURABLE = Prepared(sa.select(sa.func.set_config("synchronous_commit", "off", True)))
_HELD = sa.text(f"""
    SELECT id FROM unnest(CAST(:ids AS integer[])) AS id WHERE NOT pg_try_advisory_xact_lock_shared({_ANY_OF_TRIAL}, id)
""")
_OUTGROWN = sa.text("""
    SELECT oid::regclass::text FROM pg_class WHERE relkind = 'r' AND relname = ANY(:tables) AND pg_table_is_visible(oid)
    AND pg_has_role(relowner, 'USAGE') AND pg_stat_get_mod_since_analyze(oid) > least(greatest(reltuples, 500), 50000)
""")
_HAS_WRITTEN = sa.text("SELECT txid_current_if_assigned() IS NOT NULL")
_DEADLOCK, _LOCK_NOT_AVAILABLE = "40P01", "55P03"
_RETRY_SECONDS = 0.5


class Postgresql(Database):
    def __init__(self, url: sa.URL) -> None:
        super().__init__()
        try:
            from server.store.psycopg_connection import equip
        except ImportError:
            raise InputError(missing_extra("postgres")) from None
        url = url.set(drivername="postgresql+psycopg")
        self.engine = sa.create_engine(url, pool_size=16, pool_use_lifo=True, **ENGINE_OPTIONS)
        equip(self.engine)

    def begin_reading(self, db: Session, only_trial: int | None) -> None:
        db.connection(execution_options={"isolation_level": "REPEATABLE READ"})

    def begin_glancing(self, connection: sa.Connection) -> None:
        connection.execution_options(isolation_level="AUTOCOMMIT")

    def begin_migrating(self, connection: sa.Connection) -> None:
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))

    def write(self, *, long: bool, durable: bool) -> AbstractContextManager[Session]:
        return self._write_long() if long else self._write_short(durable)

    def held(self, trial_ids: Sequence[int]) -> set[int]:
        with self.engine.connect() as connection:
            return set(connection.scalars(_HELD, {"ids": list(trial_ids)}))

    def keep_up(self) -> None:
        """Autovacuum comes once a minute, and only after a tenth of a table has changed. Plans go bad sooner."""
        with self.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            for table in connection.scalars(_OUTGROWN, {"tables": list(SQLModel.metadata.tables)}).all():
                with standing_aside():
                    connection.exec_driver_sql(f"ANALYZE (SKIP_LOCKED) {table}")

    @contextmanager
    def _write_short(self, durable: bool) -> Iterator[Session]:
        with Session(self.engine, expire_on_commit=False) as db:
            if not durable:
                _NOT_DURABLE.first(db)
            db.info[TAKE_TURN] = partial(self._lock, db)
            yield db
            db.commit()

    @contextmanager
    def _write_long(self) -> Iterator[Session]:
        """A last change whose rows other long work has is made after the commit: that work may be waiting for this."""
        try:
            with Session(self.engine, expire_on_commit=False) as db:
                with long_transaction(db, partial(self._hold, db, [])) as last_changes:
                    yield db
                put_off = [change for change in last_changes if not _changes_if_free(db.connection(), change)]
                db.commit()
        except sa.exc.OperationalError as error:
            if _state_of(error) != _DEADLOCK:
                raise
            raise ServiceUnavailable("Another manager's action was in the way. Try again.") from error
        for change in put_off:
            with standing_aside():
                while not self._changes_by_itself(change):
                    time.sleep(_RETRY_SECONDS)

    def _changes_by_itself(self, change: sa.Executable) -> bool:
        with self.engine.begin() as connection:
            return _changes_if_free(connection, change)

    def _hold(self, db: Session, held: list[_Key], claim: Claim) -> None:
        """While it has nothing to lose, it gives its connection back for the wait."""
        whole = Claim(claim.trial_id, None)
        for key in (key for key in _keys_to_hold(claim) if key not in held):
            while not db.connection().execute(sa.select(sa.func.pg_try_advisory_xact_lock(*key))).scalar():
                if held or db.new or db.dirty or db.deleted or db.connection().execute(_HAS_WRITTEN).scalar():
                    with standing_aside():
                        db.connection().execute(sa.select(sa.func.pg_advisory_xact_lock(*key)))
                    break
                db.rollback()
                self.queue_for(whole, partial(self._is_held, whole))
            held.append(key)

    def _lock(self, db: Session, claim: Claim) -> None:
        if claim.trial_id is None or _locks(db.connection(), claim):
            return
        if not db.connection().execute(_HAS_WRITTEN).scalar():
            db.rollback()
            self.queue_for(claim, partial(self._is_held, claim))
        for key in _keys_to_share(claim):
            db.connection().execute(sa.select(sa.func.pg_advisory_xact_lock_shared(*key)))
        _locks(db.connection(), claim)

    def _is_held(self, claim: Claim) -> bool:
        with self.engine.connect() as connection:
            return not all(connection.execute(sa.select(*(_SHARE(*key) for key in _keys_to_share(claim)))).one())


def _keys_to_share(claim: Claim) -> list[_Key]:
    if claim.project_id is None:
        return [(_ANY_OF_TRIAL, claim.trial_id)]
    return [(_PROJECT, claim.project_id), (_ALL_OF_TRIAL, claim.trial_id)]


def _locks(connection: sa.Connection, claim: Claim) -> bool:
    """Lock the trial's row, unless it is gone or long work stands in the way."""
    keys = _keys_to_share(claim)
    (first_kind, first), (last_kind, last) = keys[0], keys[-1]
    names = {"id": claim.trial_id, "first_kind": first_kind, "first": first, "last_kind": last_kind, "last": last}
    if locked := _LOCK_IF_FREE.first(connection, **names) is not None:
        renew_head_start()
    return locked


def _keys_to_hold(claim: Claim) -> list[_Key]:
    keys = [(_ANY_OF_TRIAL, claim.trial_id)]
    if claim.project_id != NO_PROJECT:
        keys.append((_ALL_OF_TRIAL, claim.trial_id) if claim.project_id is None else (_PROJECT, claim.project_id))
    return keys


def _changes_if_free(connection: sa.Connection, change: sa.Executable) -> bool:
    """It waits for a sync, but no longer."""
    try:
        with connection.begin_nested():
            connection.exec_driver_sql("SET LOCAL lock_timeout = '50ms'")
            connection.execute(change)
    except sa.exc.OperationalError as error:
        if _state_of(error) != _LOCK_NOT_AVAILABLE:
            raise
        return False
    return True


def _state_of(error: sa.exc.DBAPIError) -> str | None:
    return getattr(error.orig, "sqlstate", None)
