"""Engines keep their health, and an unanswered request says who awaits it and whether it has left."""

from decimal import Decimal

import sqlalchemy as sa
from alembic import op

revision = "0022"
down_revision = "0021"


def upgrade() -> None:
    for name in ("answered_at", "failing_since", "recovered_at", "slow_since", "capped_since"):
        op.add_column("engine", sa.Column(name, sa.BigInteger(), nullable=True))
    op.add_column("engine", sa.Column("latency_ms", sa.Integer(), nullable=True))
    op.add_column("engine", sa.Column("missed", sa.Float(), nullable=False, server_default="0"))
    for table, name in (("engine", "failure"), ("engine", "withheld"), ("output", "asker"), ("output", "reserved")):
        op.add_column(table, sa.Column(name, sa.String(), nullable=True))
    for name in ("wanted_at", "sent_at"):
        op.add_column("output", sa.Column(name, sa.BigInteger(), nullable=True))
    unanswered = sa.text("answered_at IS NULL")
    op.create_index(
        "ix_output_asker_output_engine_id",
        "output",
        ["asker", "engine_id"],
        sqlite_where=unanswered,
        postgresql_where=unanswered,
    )

    # What was under way when the old server stopped may have been billed, and already counted against the cap.
    op.execute("UPDATE output SET sent_at = asked_at WHERE answered_at IS NULL")
    run = op.get_bind().execute
    for id_, spent, reserved in run(sa.text("SELECT id, spent, reserved FROM engine")).all():
        if Decimal(reserved) > 0:
            total = str(Decimal(spent) + Decimal(reserved))
            run(sa.text("UPDATE engine SET spent = :total, reserved = '0' WHERE id = :id"), {"total": total, "id": id_})
