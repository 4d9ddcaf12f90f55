"""Each person's earnings, and rates over time. The rates and bands that were set hold from the start."""

import json
import time

import sqlalchemy as sa
from alembic import op

from server.store.migrations.altering import altering

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    _create_tables()
    _date_terms()
    op.drop_table("ownrate")
    with altering("payterms") as batch:
        batch.drop_column("rate")
        batch.drop_column("grid")
    op.execute("INSERT INTO earningsdue (project_id) SELECT id FROM project")


def _owner(table: str, other: str, nullable: bool = False) -> sa.Column[int]:
    key = sa.ForeignKey(f"{other}.id", name=op.f(f"fk_{table}_{other}_id"), ondelete="CASCADE")
    return sa.Column(f"{other}_id", sa.Integer(), key, nullable=nullable)


def _create_tables() -> None:
    op.create_table(
        "earning",
        _owner("earning", "segment"),
        _owner("earning", "person"),
        sa.Column("band", sa.String(), nullable=False),
        sa.Column("words", sa.Float(), nullable=False),
        sa.Column("state", sa.String(), nullable=False),
        sa.Column("untimed", sa.Boolean(), nullable=False),
        sa.Column("confirmed_at", sa.BigInteger(), nullable=True),
        sa.Column("first_at", sa.BigInteger(), nullable=False),
        sa.Column("last_at", sa.BigInteger(), nullable=False),
        sa.Column("active_ms", sa.BigInteger(), nullable=False),
        sa.Column("stretches", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("segment_id", "person_id", name=op.f("pk_earning")),
    )
    op.create_index(op.f("ix_earning_person_id"), "earning", ["person_id"])
    op.create_table(
        "earningsdue",
        _owner("earningsdue", "project"),
        sa.PrimaryKeyConstraint("project_id", name=op.f("pk_earningsdue")),
    )
    op.create_table(
        "closedstatement",
        _owner("closedstatement", "person"),
        sa.Column("lines", sa.String(), nullable=False),
        sa.Column("unaided", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("person_id", name=op.f("pk_closedstatement")),
    )
    own_columns = {
        "termchange": [sa.Column("term", sa.String(), nullable=False), sa.Column("value", sa.String(), nullable=True)],
        "tmsrate": [sa.Column("rate", sa.String(), nullable=True)],
    }
    for table, columns in own_columns.items():
        op.create_table(
            table,
            sa.Column("id", sa.Integer(), nullable=False),
            _owner(table, "project"),
            _owner(table, "person", nullable=True),
            sa.Column("since", sa.BigInteger(), nullable=False),
            *columns,
            sa.PrimaryKeyConstraint("id", name=op.f(f"pk_{table}")),
        )
        for column in ("project_id", "person_id"):
            op.create_index(op.f(f"ix_{table}_{column}"), table, [column])


def _date_terms() -> None:
    insert = "INSERT INTO termchange (project_id, person_id, term, since, value)"
    op.execute(f"{insert} SELECT project_id, NULL, 'rate', 0, rate FROM payterms WHERE rate IS NOT NULL")
    op.execute(f"{insert} SELECT project_id, id, 'rate', 0, rate FROM ownrate JOIN person ON id = person_id")
    run = op.get_bind().execute
    grids = run(sa.text("SELECT project_id, CAST(grid AS TEXT) FROM payterms"))
    shares = [(project, band, 0, share) for project, grid in grids for band, share in json.loads(grid).items()]
    # Segments that came translated had no band, and were paid in full. Work done before the upgrade still is.
    worked = "SELECT DISTINCT project_id FROM segment WHERE original_confirmed AND version != ''"
    now = time.time_ns() // 1_000_000
    for project in run(sa.text(f"{worked} AND ineligible = 'already_translated'")).scalars():
        shares += [(project, "already translated", 0, "100"), (project, "already translated", now, "30")]
    for project, band, since, share in shares:
        values = {"project": project, "band": band, "since": since, "share": share}
        run(sa.text(f"{insert} VALUES (:project, NULL, :band, :since, :share)"), values)
