"""What a file demands of a translation, the findings that a translator dismissed, and forbidden terms."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.add_column("segment", sa.Column("constraints", sa.JSON(), nullable=True))
    op.add_column("segment", sa.Column("dismissed", sa.JSON(), nullable=True))
    op.add_column("glossaryentry", sa.Column("forbidden", sa.Boolean(), nullable=False, server_default=sa.false()))
