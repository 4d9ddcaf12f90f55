"""Transactions on PostgreSQL. Writers take turns at a trial by its row lock.

A long one holds advisory locks on what it claims. Others try for those first, so as not to wait with a connection.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import sqlalchemy as sa
from sqlmodel import Session

from cat_plugin.listening import standing_aside
from postedit.errors import InputError, missing_extra
from server.store.database import ENGINE_OPTIONS, TAKE_TURN, Database, commit_long, long_transaction
from server.store.holding import NO_PROJECT, Claim

_MIGRATION_LOCK, _ANY_OF_TRIAL, _ALL_OF_TRIAL, _PROJECT = range(0x7A5EE, 0x7A5F2)
_SHARE = sa.func.pg_try_advisory_xact_lock_shared
# NO KEY, or a long transaction that has added a row which refers to the trial would keep everyone from it.
_LOCK_IF_FREE = sa.text("""
    SELECT id FROM trial WHERE id = :id
    AND pg_try_advisory_xact_lock_shared(:first_kind, :first) AND pg_try_advisory_xact_lock_shared(:last_kind, :last)
    FOR NO KEY UPDATE
""")
_HELD = sa.text(f"""
    SELECT id FROM unnest(CAST(:ids AS integer[])) AS id WHERE NOT pg_try_advisory_xact_lock_shared({_ANY_OF_TRIAL}, id)
""")
_HAS_WRITTEN = sa.text("SELECT txid_current_if_assigned() IS NOT NULL")


class Postgresql(Database):
    def __init__(self, url: sa.URL) -> None:
        super().__init__()
        try:
            url = url.set(drivername="postgresql+psycopg")
            self.engine = sa.create_engine(url, pool_size=16, pool_use_lifo=True, pool_pre_ping=True, **ENGINE_OPTIONS)
        except ImportError:
            raise InputError(missing_extra("postgres")) from None

    def begin_reading(self, db: Session, only_trial: int | None) -> None:
        db.connection(execution_options={"isolation_level": "REPEATABLE READ"})

    def begin_migrating(self, connection: sa.Connection) -> None:
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))

    @contextmanager
    def write(self, *, long: bool, durable: bool) -> Iterator[Session]:
        with Session(self.engine, expire_on_commit=False) as db:
            if not durable:
                db.connection().exec_driver_sql("SET LOCAL synchronous_commit = off")
            if long:
                with long_transaction(db, partial(_hold, db)):
                    yield db
                commit_long(db)
            else:
                db.info[TAKE_TURN] = partial(self._lock, db)
                yield db
                db.commit()

    def held(self, trial_ids: Sequence[int]) -> set[int]:
        with self.engine.connect() as connection:
            return set(connection.scalars(_HELD, {"ids": list(trial_ids)}))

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


def _keys_to_share(claim: Claim) -> list[tuple[int, int | None]]:
    if claim.project_id is None:
        return [(_ANY_OF_TRIAL, claim.trial_id)]
    return [(_PROJECT, claim.project_id), (_ALL_OF_TRIAL, claim.trial_id)]


def _locks(connection: sa.Connection, claim: Claim) -> bool:
    """Lock the trial's row, unless it is gone or long work stands in the way."""
    keys = _keys_to_share(claim)
    (first_kind, first), (last_kind, last) = keys[0], keys[-1]
    names = {"id": claim.trial_id, "first_kind": first_kind, "first": first, "last_kind": last_kind, "last": last}
    return connection.execute(_LOCK_IF_FREE, names).first() is not None


def _hold(db: Session, claim: Claim) -> None:
    run = db.connection().execute
    keys = [(_ANY_OF_TRIAL, claim.trial_id)]
    if claim.project_id != NO_PROJECT:
        keys.append((_ALL_OF_TRIAL, claim.trial_id) if claim.project_id is None else (_PROJECT, claim.project_id))
    for key in keys:
        if not run(sa.select(sa.func.pg_try_advisory_xact_lock(*key))).scalar():
            with standing_aside():
                run(sa.select(sa.func.pg_advisory_xact_lock(*key)))
