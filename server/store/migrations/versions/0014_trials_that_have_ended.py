"""A trial keeps its own end, so that one job's leaving or deletion does not decide it."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    op.add_column("trial", sa.Column("ended", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("trial", sa.Column("final_engine", sa.String(), nullable=True))
    own = "FROM project WHERE project.trial_id = trial.id"
    op.execute(
        f"UPDATE trial SET ended = TRUE, final_engine = (SELECT project.final_engine {own}"
        " ORDER BY project.ended_at DESC, project.id DESC LIMIT 1)"
        f" WHERE EXISTS (SELECT 1 {own}) AND NOT EXISTS (SELECT 1 {own} AND project.ended_at IS NULL)"
    )
