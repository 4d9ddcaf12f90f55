"""What a deleted job leaves to its client remembers whether engines may be sent it."""

import sqlalchemy as sa
from alembic import op

revision = "0024"
down_revision = "0023"


def upgrade() -> None:
    op.add_column("memoryentry", sa.Column("local_only", sa.Boolean(), nullable=True))
    op.add_column("memoryentry", sa.Column("unedited", sa.Boolean(), nullable=True))
    op.add_column("glossaryentry", sa.Column("local_only", sa.Boolean(), nullable=True))
