"""Shortlists, and what engines answered for them."""

import sqlalchemy as sa
from alembic import op

revision = "0026"
down_revision = "0025"


def _of_project(table: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint(["project_id"], ["project.id"], op.f(f"fk_{table}_project_id"), ondelete="CASCADE")


def upgrade() -> None:
    op.create_table(
        "shortlistrun",
        *(sa.Column(name, sa.Integer(), nullable=False) for name in ("project_id", "plan", "turn")),
        sa.Column("state", sa.String(), nullable=False),
        sa.Column("alive_at", sa.BigInteger(), nullable=False),
        sa.Column("memory", sa.String(), nullable=False),
        sa.Column("specs", sa.JSON(), nullable=False),
        sa.Column("trouble", sa.String(), nullable=True),
        *(sa.Column(name, sa.Integer(), nullable=False) for name in ("asked", "answered")),
        *(sa.Column(name, sa.LargeBinary(), nullable=True) for name in ("sample", "costs", "result")),
        _of_project("shortlistrun"),
        sa.PrimaryKeyConstraint("project_id", name=op.f("pk_shortlistrun")),
    )
    op.create_table(
        "shortlistanswer",
        *(sa.Column(name, sa.Integer(), nullable=False) for name in ("id", "project_id")),
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        *(sa.Column(name, sa.String(), nullable=False) for name in ("engine", "destination", "source", "context")),
        sa.Column("answer", sa.LargeBinary(), nullable=True),
        _of_project("shortlistanswer"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_shortlistanswer")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_shortlistanswer_project_id"), "shortlistanswer", ["project_id"])
    op.create_index(op.f("ix_shortlistanswer_key"), "shortlistanswer", ["key"])
