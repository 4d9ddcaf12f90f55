"""Whether a translator has fetched a file. Any that was assigned before now may have been."""

import sqlalchemy as sa
from alembic import op

revision = "0028"
down_revision = "0027"


def upgrade() -> None:
    op.add_column("file", sa.Column("fetched", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.execute("UPDATE file SET fetched = TRUE WHERE id IN (SELECT file_id FROM share)")
