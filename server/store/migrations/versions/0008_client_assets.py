"""Clients' assets. Each project keeps its own memory and glossary until a manager links it to its client's."""

import sqlalchemy as sa
from alembic import op

from server.store.migrations.altering import add_reference, altering

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("client", sa.Column("local_only", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.create_table(
        "assets",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("client_id", sa.Integer(), nullable=True),
        sa.Column("source_lang", sa.String(), nullable=False),
        sa.Column("target_lang", sa.String(), nullable=False),
        sa.Column("instructions", sa.String(), nullable=False),
        sa.Column("instructed_by", sa.Integer(), nullable=True),
        sa.Column("earlier_instructions", sa.String(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["client_id"], ["client.id"], name=op.f("fk_assets_client_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_assets")),
        sa.UniqueConstraint(
            "client_id", "source_lang", "target_lang", name=op.f("uq_assets_client_id_source_lang_target_lang")
        ),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "serves",
        sa.Column("account_id", sa.Integer(), nullable=False),
        sa.Column("client_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["account_id"], ["account.id"], name=op.f("fk_serves_account_id"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["client_id"], ["client.id"], name=op.f("fk_serves_client_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("account_id", "client_id", name=op.f("pk_serves")),
    )
    # Only those who could see all of a client's text before.
    op.execute(
        "INSERT INTO serves (account_id, client_id)"
        " SELECT account_id, client_id FROM manages JOIN project AS own ON own.id = project_id"
        " GROUP BY account_id, client_id"
        " HAVING COUNT(*) = (SELECT COUNT(*) FROM project WHERE project.client_id = own.client_id)"
    )
    with altering("project", never_reuse_ids=True) as batch:
        batch.add_column(sa.Column("assets_id", sa.Integer()))
        add_reference(batch, "project", "assets")
    for table in ("memoryentry", "glossaryentry"):
        with altering(table) as batch:
            batch.alter_column("project_id", nullable=True)
            batch.add_column(sa.Column("assets_id", sa.Integer()))
            add_reference(batch, table, "assets", ondelete="CASCADE")
    op.add_column("segment", sa.Column("stated_match", sa.Integer()))
    op.add_column("segment", sa.Column("changed_at", sa.BigInteger()))
    op.create_index(op.f("ix_segment_project_id_segment_changed_at"), "segment", ["project_id", "changed_at"])
    op.execute('UPDATE segment SET stated_match = "match" WHERE "match" IS NOT NULL')
