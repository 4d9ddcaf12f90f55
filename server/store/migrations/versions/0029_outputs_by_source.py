"""An index of engines' outputs by their source."""

from alembic import op

revision = "0029"
down_revision = "0028"


def upgrade() -> None:
    op.create_index("ix_output_digest", "output", ["digest"])
