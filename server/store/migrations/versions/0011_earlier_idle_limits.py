"""The idle limits that a project had before, by which the hours of that time are still paid."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.add_column("project", sa.Column("earlier_idle_seconds", sa.JSON(), nullable=False, server_default="[]"))
