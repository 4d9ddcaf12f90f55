"""The archives that job files came in."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.create_table(
        "jobarchive",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("job_paths", sa.JSON(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_jobarchive")),
    )
    op.create_table(
        "archivedfile",
        sa.Column("file_id", sa.Integer(), nullable=False),
        sa.Column("jobarchive_id", sa.Integer(), nullable=False),
        sa.Column("path", sa.String(), nullable=False),
        sa.Column("suffix", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(["file_id"], ["file.id"], op.f("fk_archivedfile_file_id"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(
            ["jobarchive_id"], ["jobarchive.id"], op.f("fk_archivedfile_jobarchive_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("file_id", name=op.f("pk_archivedfile")),
    )
    op.create_index(op.f("ix_archivedfile_jobarchive_id"), "archivedfile", ["jobarchive_id"])
