"""A connection to PostgreSQL that spends no round trip or planning that an editor's short calls can do without."""

import time
from typing import Any

import psycopg
import sqlalchemy as sa
from psycopg.pq import ExecStatus, TransactionStatus

_TRUSTED_SECONDS = 0.5
"""After its last use. A server takes longer to restart."""
_PREPARED_STATEMENTS = 300


class _Connection(psycopg.Connection[Any]):
    def rollback(self) -> None:
        """Psycopg's own drops every prepared statement, in case one rests on DDL that is undone. Ours never do."""
        if (
            self.pgconn.transaction_status != TransactionStatus.INTRANS
            or self.pgconn.exec_(b"ROLLBACK").status != ExecStatus.COMMAND_OK
        ):
            super().rollback()


def equip(engine: sa.Engine) -> None:
    @sa.event.listens_for(engine, "do_connect")
    def connect(_dialect: Any, _record: Any, arguments: Any, options: Any) -> _Connection:
        connection = _Connection.connect(*arguments, **options)
        connection.prepared_max = _PREPARED_STATEMENTS
        # Else what long work writes piles up in the system's cache, and every commit waits while it is flushed.
        connection.execute("SET backend_flush_after = '256kB'")
        connection.commit()
        return connection

    @sa.event.listens_for(engine, "checkin")
    def note_use(_connection: Any, record: Any) -> None:
        record.info["used_at"] = time.monotonic()

    @sa.event.listens_for(engine, "checkout")
    def ping_if_idle(connection: Any, record: Any, _proxy: Any) -> None:
        if time.monotonic() - record.info.get("used_at", time.monotonic()) > _TRUSTED_SECONDS:
            try:
                engine.dialect.do_ping(connection)
            except psycopg.OperationalError as error:
                raise sa.exc.InvalidatePoolError from error
