"""Who started a trial, which projects came from one upload, and what each project has spent."""

from collections import defaultdict
from decimal import Decimal

import sqlalchemy as sa
from alembic import op

from server.store.migrations.altering import altering

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    with altering("trial", never_reuse_ids=True) as batch:
        batch.add_column(sa.Column("starter_id", sa.Integer()))
        batch.create_foreign_key(op.f("fk_trial_starter_id"), "account", ["starter_id"], ["id"], ondelete="SET NULL")
    op.add_column("project", sa.Column("batch", sa.Integer()))
    op.add_column("project", sa.Column("spent", sa.String()))
    op.execute("UPDATE project SET spent = '0'")
    _add_up_calls()
    with altering("project", never_reuse_ids=True) as batch:
        batch.alter_column("spent", nullable=False)
    op.create_index(
        op.f("ix_segment_project_id_segment_excluded_segment_words"), "segment", ["project_id", "excluded", "words"]
    )
    op.create_index(
        "ix_segment_conflicted",
        "segment",
        ["project_id"],
        sqlite_where=sa.text("conflicted = 1"),
        postgresql_where=sa.text("conflicted"),
    )
    op.execute("DELETE FROM builtreport")  # they are built again, with their segments' ids


def _add_up_calls() -> None:
    run, spent = op.get_bind().execute, defaultdict[int, Decimal](Decimal)
    for project_id, cost in run(sa.text('SELECT project_id, cost FROM "call"')):
        spent[project_id] += Decimal(cost)
    for project_id, amount in spent.items():
        run(sa.text("UPDATE project SET spent = :spent WHERE id = :id"), {"spent": str(amount), "id": project_id})
