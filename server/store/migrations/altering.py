"""What migrations share."""

from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sa
from alembic import op
from alembic.operations import BatchOperations


@contextmanager
def altering(table: str, *, never_reuse_ids: bool = False) -> Iterator[BatchOperations]:
    """Alter a table. SQLite copies it, and would forget both that its ids are never reused and the highest so far."""
    run, never_reuse_ids = op.get_bind().execute, never_reuse_ids or not reuses_ids(table)
    counted = never_reuse_ids and op.get_bind().dialect.name == "sqlite"
    highest = (
        run(sa.text("SELECT seq FROM sqlite_sequence WHERE name = :t"), {"t": table}).scalar() if counted else None
    )
    with op.batch_alter_table(table, table_kwargs={"sqlite_autoincrement": never_reuse_ids}) as batch:
        yield batch
    if highest:
        run(sa.text("DELETE FROM sqlite_sequence WHERE name = :t"), {"t": table})
        run(sa.text("INSERT INTO sqlite_sequence VALUES (:t, :highest)"), {"t": table, "highest": highest})


def reuses_ids(table: str) -> bool:
    """Whether the id of the table's last row would go to the next, once that row is deleted."""
    if op.get_bind().dialect.name != "sqlite":
        return False
    definition = op.get_bind().execute(sa.text("SELECT sql FROM sqlite_master WHERE name = :t"), {"t": table})
    return "AUTOINCREMENT" not in definition.scalar_one()


def add_reference(
    batch: BatchOperations, table: str, other: str, *, ondelete: str | None = None, index: bool = True
) -> None:
    """Make the column OTHER_id a foreign key."""
    column = f"{other}_id"
    batch.create_foreign_key(op.f(f"fk_{table}_{column}"), other, [column], ["id"], ondelete=ondelete)
    if index:
        batch.create_index(op.f(f"ix_{table}_{column}"), [column])


def count_on(table: str) -> None:
    """After rows were inserted with their ids, have PostgreSQL number new ones from there."""
    if op.get_bind().dialect.name == "postgresql":
        op.execute(f"SELECT setval(pg_get_serial_sequence('{table}', 'id'), MAX(id)) FROM {table}")
