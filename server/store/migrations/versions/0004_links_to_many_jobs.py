"""A link opens many jobs, a linguist has a logging level, and an erased person is marked as such."""

import sqlalchemy as sa
from alembic import op

from server.store.migrations.altering import altering

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    _move_links()
    op.add_column("linguist", sa.Column("level", sa.String()))
    op.add_column("person", sa.Column("erased", sa.Boolean()))
    op.execute("UPDATE person SET erased = (name = 'Erased ' || role || ' ' || CAST(id AS VARCHAR))")
    with altering("person", never_reuse_ids=True) as batch:
        batch.alter_column("erased", nullable=False)


def _move_links() -> None:
    """Nobody noted who made these links, so each goes on opening its one job."""
    op.create_table(
        "joblink",
        sa.Column("token_hash", sa.String(), nullable=False),
        sa.Column("person_id", sa.Integer(), nullable=False),
        sa.Column("made_for", sa.Integer(), nullable=False),
        sa.Column("maker_id", sa.Integer(), nullable=True),
        sa.Column("opened_at", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["person_id"], ["person.id"], name=op.f("fk_joblink_person_id"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["maker_id"], ["account.id"], name=op.f("fk_joblink_maker_id"), ondelete="SET NULL"),
        sa.PrimaryKeyConstraint("token_hash", "person_id", name=op.f("pk_joblink")),
    )
    for column in ("person_id", "maker_id"):
        op.create_index(op.f(f"ix_joblink_{column}"), "joblink", [column])
    op.execute(
        "INSERT INTO joblink (token_hash, person_id, made_for, opened_at)"
        " SELECT token_hash, person_id, person_id, created_at FROM link WHERE person_id IS NOT NULL"
    )
    op.execute("DELETE FROM link WHERE account_id IS NULL")
    with altering("link") as batch:
        batch.drop_index(op.f("ix_link_person_id"))
        batch.drop_constraint(op.f("fk_link_person_id"), type_="foreignkey")
        batch.drop_column("person_id")
        batch.alter_column("account_id", nullable=False)
