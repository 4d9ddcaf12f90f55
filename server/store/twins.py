"""A second connection with the same view of the store, so that two cores can share one long read."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import sqlalchemy as sa
from sqlmodel import Session

from server.store import Store

_TWIN = "twin"
_ATTEMPTS = 20


@contextmanager
def read_with_twin(store: Store) -> Iterator[Session]:
    """As `Store.read`. On SQLite there may be no twin, if writers never pause for long enough to begin both."""
    begin_both = _on_sqlite if store.engine.dialect.name == "sqlite" else _on_postgresql
    for attempts_left in reversed(range(_ATTEMPTS)):
        with ExitStack() as reading:
            db, twin = begin_both(store, reading)
            if twin or not attempts_left:
                db.info[_TWIN] = twin
                yield db
                return


def twin_of(db: Session) -> Session | None:
    twin: Session | None = db.info.get(_TWIN)
    return twin


def _on_postgresql(store: Store, reading: ExitStack) -> tuple[Session, Session | None]:
    db, twin = (reading.enter_context(store.read()) for _ in range(2))
    snapshot = db.scalar(sa.select(sa.func.pg_export_snapshot()))
    twin.connection().exec_driver_sql(f"SET TRANSACTION SNAPSHOT '{snapshot}'")
    return db, twin


def _on_sqlite(store: Store, reading: ExitStack) -> tuple[Session, Session | None]:
    """Python cannot share a snapshot here. But two are the same if a third connection saw no commit between them."""
    with store.engine.connect() as witness:
        before = witness.exec_driver_sql("PRAGMA data_version").scalar()
        db, twin = (reading.enter_context(store.read()) for _ in range(2))
        return db, twin if witness.exec_driver_sql("PRAGMA data_version").scalar() == before else None
