"""Engines that a manager has removed, and that are kept for the record."""

import sqlalchemy as sa
from alembic import op

revision = "0023"
down_revision = "0022"


def upgrade() -> None:
    op.add_column("engine", sa.Column("removed", sa.Boolean(), nullable=False, server_default=sa.false()))
