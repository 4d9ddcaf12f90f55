"""Any large page's figures can be kept, and the others have indexes that spare them reading every segment."""

import sqlalchemy as sa
from alembic import op

revision = "0025"
down_revision = "0024"


def upgrade() -> None:
    op.drop_table("builtreport")  # they are built again when asked for
    op.create_table(
        "prebuiltvalue",
        sa.Column("project_id", sa.Integer(), nullable=False),
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("wide", sa.Boolean(), nullable=False),
        sa.Column("claimed_at", sa.BigInteger(), nullable=True),
        sa.Column("built_at", sa.BigInteger(), nullable=False),
        sa.Column("took_ms", sa.Integer(), nullable=False),
        sa.Column("stamp", sa.String(), nullable=False),
        sa.Column("body", sa.LargeBinary(), nullable=True),
        sa.ForeignKeyConstraint(
            ["project_id"], ["project.id"], op.f("fk_prebuiltvalue_project_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("project_id", "key", name=op.f("pk_prebuiltvalue")),
    )
    op.drop_index(op.f("ix_segment_project_id_segment_excluded_segment_words"), "segment")
    op.create_index("ix_segment_work_left", "segment", ["project_id", "excluded", "file_id", "words"])
    op.create_index("ix_segment_copies", "segment", ["project_id", "digest"])
    states = ["confirmed", "locked", "translator_id", "file_id", "conflicted", "ineligible"]
    op.create_index("ix_segment_progress", "segment", ["project_id", *states, "position", "words"])
