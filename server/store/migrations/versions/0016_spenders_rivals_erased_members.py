"""Who may spend, whether vendors see rivals, and who is kept out of a TMS's copy."""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    op.add_column("account", sa.Column("spender", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("project", sa.Column("show_rivals", sa.String(), nullable=False, server_default="several"))
    op.create_table(
        "erasedmember",
        sa.Column("digest", sa.String(), primary_key=True),
        sa.Column("project_id", sa.Integer(), primary_key=True),
    )
