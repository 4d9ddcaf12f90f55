"""Files that a manager has removed, and that are kept for the work done in them."""

import sqlalchemy as sa
from alembic import op

revision = "0021"
down_revision = "0020"


def upgrade() -> None:
    op.add_column("file", sa.Column("removed", sa.Boolean(), nullable=False, server_default=sa.false()))
