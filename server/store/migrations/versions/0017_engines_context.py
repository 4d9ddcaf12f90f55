"""Engines' context. The outputs stored so far had none, and stay those of the bare source."""

import sqlalchemy as sa
from alembic import op

from server.store.migrations.altering import altering

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    op.add_column("call", sa.Column("contexts", sa.JSON(), nullable=True))
    op.add_column("output", sa.Column("context", sa.String(), nullable=False, server_default=""))
    with altering("output") as batch:
        batch.drop_constraint(op.f("pk_output"), type_="primary")
        batch.create_primary_key(op.f("pk_output"), ["engine_id", "project_id", "digest", "context"])
    op.create_table(
        "fixedcontext",
        sa.Column("segment_id", sa.Integer(), nullable=False),
        sa.Column("stamp", sa.String(), nullable=False),
        sa.Column("body", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["segment_id"], ["segment.id"], name=op.f("fk_fixedcontext_segment_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("segment_id", name=op.f("pk_fixedcontext")),
    )
    op.create_table(
        "sentcontext",
        sa.Column("project_id", sa.Integer(), nullable=False),
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("body", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["project_id"], ["project.id"], name=op.f("fk_sentcontext_project_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("project_id", "key", name=op.f("pk_sentcontext")),
    )
