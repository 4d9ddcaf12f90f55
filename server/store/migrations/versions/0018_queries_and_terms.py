"""Translators' queries and suggested terms, and terms that are added to a glossary one by one."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0018"
down_revision = "0017"

_OWNERS = "project", "segment", "person"


def upgrade() -> None:
    _create("query", ("question", "answer"), sa.Column("settled", sa.Boolean(), nullable=False))
    _create("suggestedterm", ("source", "target", "note", "state"))
    op.add_column("glossaryentry", sa.Column("single", sa.Boolean(), nullable=False, server_default=sa.false()))


def _create(table: str, texts: tuple[str, ...], *others: sa.Column[Any]) -> None:
    op.create_table(
        table,
        sa.Column("id", sa.Integer(), nullable=False),
        *(sa.Column(f"{owner}_id", sa.Integer(), nullable=False) for owner in _OWNERS),
        *(sa.Column(name, sa.String(), nullable=False) for name in ("event", *texts)),
        *others,
        *(
            sa.ForeignKeyConstraint(
                [f"{owner}_id"], [f"{owner}.id"], name=op.f(f"fk_{table}_{owner}_id"), ondelete="CASCADE"
            )
            for owner in _OWNERS
        ),
        sa.PrimaryKeyConstraint("id", name=op.f(f"pk_{table}")),
        sqlite_autoincrement=True,
    )
    for owner in _OWNERS:
        op.create_index(op.f(f"ix_{table}_{owner}_id"), table, [f"{owner}_id"])
