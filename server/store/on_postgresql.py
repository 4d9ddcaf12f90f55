"""Transactions on PostgreSQL. Writers take turns at a trial by its row lock.

A long one also has an advisory lock, by which the others know not to wait with a connection in hand.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import sqlalchemy as sa
from sqlmodel import Session

from cat_plugin.listening import standing_aside
from postedit.errors import InputError, missing_extra
from server.store.database import ENGINE_OPTIONS, TAKE_TURN, Database

_MIGRATION_LOCK, _TRIAL_LOCKS = 0x7A5EE, 0x7A5EF
_NOT_HELD = f"pg_try_advisory_xact_lock_shared({_TRIAL_LOCKS}, id)"
_LOCK = sa.text("SELECT id FROM trial WHERE id = :id FOR UPDATE")
_LOCK_UNLESS_HELD = sa.text(f"SELECT id FROM trial WHERE id = :id AND {_NOT_HELD} FOR UPDATE")
_HELD = sa.text(f"SELECT id FROM unnest(CAST(:ids AS integer[])) AS id WHERE NOT {_NOT_HELD}")
_HAS_WRITTEN = sa.text("SELECT txid_current_if_assigned() IS NOT NULL")


class Postgresql(Database):
    def __init__(self, url: sa.URL) -> None:
        super().__init__()
        try:
            url = url.set(drivername="postgresql+psycopg")
            self.engine = sa.create_engine(url, pool_size=10, pool_pre_ping=True, **ENGINE_OPTIONS)
        except ImportError:
            raise InputError(missing_extra("postgres")) from None

    def begin_reading(self, db: Session, only_trial: int | None) -> None:
        db.connection(execution_options={"isolation_level": "REPEATABLE READ"})

    def begin_migrating(self, connection: sa.Connection) -> None:
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))

    @contextmanager
    def write(self, *, long: bool, durable: bool) -> Iterator[Session]:
        with Session(self.engine, expire_on_commit=False) as db:
            db.info[TAKE_TURN] = partial(self._hold if long else self._lock, db)
            if not durable:
                db.connection().exec_driver_sql("SET LOCAL synchronous_commit = off")
            yield db
            db.commit()

    def held(self, trial_ids: Sequence[int]) -> set[int]:
        with self.engine.connect() as connection:
            return set(connection.scalars(_HELD, {"ids": list(trial_ids)}))

    def _hold(self, db: Session, trial_id: int | None) -> None:
        if trial_id is not None:
            run, key = db.connection().execute, (_TRIAL_LOCKS, trial_id)
            if not run(sa.select(sa.func.pg_try_advisory_xact_lock(*key))).scalar():
                with standing_aside():
                    run(sa.select(sa.func.pg_advisory_xact_lock(*key)))
            run(_LOCK, {"id": trial_id})

    def _lock(self, db: Session, trial_id: int | None) -> None:
        if trial_id is not None and not db.connection().execute(_LOCK_UNLESS_HELD, {"id": trial_id}).first():
            if not db.connection().execute(_HAS_WRITTEN).scalar():
                db.rollback()
                self.queue_for(trial_id, partial(self.held, [trial_id]))
            db.connection().execute(_LOCK, {"id": trial_id})
