"""Trials, clients and linguists. Each project gets a trial, and each person a linguist, with the same id."""

import sqlalchemy as sa
from alembic import op

from server.store.migrations.altering import add_reference, altering, count_on

revision = "0002"
down_revision = "0001"

_FROM_PROJECT = "spending_cap", "simulated", "revision", "opened"


def upgrade() -> None:
    _create_tables()
    _split_projects()
    _link_people()
    _give_outputs_their_project()
    _give_trials_engines_and_races()


def _create_tables() -> None:
    op.create_table(
        "trial",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.String(), nullable=True),
        sa.Column("source_lang", sa.String(), nullable=False),
        sa.Column("target_lang", sa.String(), nullable=False),
        sa.Column("effort", sa.String(), nullable=False),
        sa.Column("spending_cap", sa.String(), nullable=True),
        sa.Column("simulated", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("epoch", sa.Integer(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("opened", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_trial")),
        sa.UniqueConstraint(
            "name", "source_lang", "target_lang", "effort", name=op.f("uq_trial_name_source_lang_target_lang_effort")
        ),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "client",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_client")),
        sa.UniqueConstraint("name", name=op.f("uq_client_name")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "linguist",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_linguist")),
        sqlite_autoincrement=True,
    )


def _split_projects() -> None:
    """The project keeps its epoch, which its draws and its editors know."""
    copied = ", ".join(("id", "source_lang", "target_lang", "effort", "created_at", *_FROM_PROJECT))
    op.execute(f"INSERT INTO trial ({copied}, epoch) SELECT {copied}, 0 FROM project")
    count_on("trial")
    op.execute("INSERT INTO client (name) SELECT DISTINCT client FROM project WHERE client != '' ORDER BY client")
    op.add_column("project", sa.Column("trial_id", sa.Integer()))
    op.add_column("project", sa.Column("client_id", sa.Integer()))
    op.add_column("project", sa.Column("domain", sa.String()))
    op.add_column("project", sa.Column("reloads", sa.Integer()))
    op.execute(
        "UPDATE project SET trial_id = id, domain = '', reloads = 0,"
        " client_id = (SELECT client.id FROM client WHERE client.name = project.client)"
    )
    with altering("project", never_reuse_ids=True) as batch:
        for column in ("trial_id", "domain", "reloads"):
            batch.alter_column(column, nullable=False)
        for column in ("client", *_FROM_PROJECT):
            batch.drop_column(column)
        add_reference(batch, "project", "trial")
        add_reference(batch, "project", "client")


def _link_people() -> None:
    """Stored races know a translator by the person's id, which the linguist takes over. Namesakes stay apart."""
    linguists = "role IN ('translator', 'reviewer')"
    op.execute(f"INSERT INTO linguist (id, name) SELECT id, name FROM person WHERE {linguists}")
    count_on("linguist")
    with altering("person", never_reuse_ids=True) as batch:
        batch.add_column(sa.Column("linguist_id", sa.Integer()))
        add_reference(batch, "person", "linguist")
    op.execute(f"UPDATE person SET linguist_id = id WHERE {linguists}")


def _give_outputs_their_project() -> None:
    for table in ("output", "call"):
        op.add_column(table, sa.Column("project_id", sa.Integer()))
        op.execute(f'UPDATE "{table}" SET project_id = (SELECT project_id FROM engine WHERE engine.id = engine_id)')
        with altering(table) as batch:
            batch.alter_column("project_id", nullable=False)
            add_reference(batch, table, "project", ondelete="CASCADE")
            if table == "output":
                batch.drop_constraint(op.f("pk_output"), type_="primary")
                batch.create_primary_key(op.f("pk_output"), ["engine_id", "project_id", "digest"])


def _give_trials_engines_and_races() -> None:
    with altering("engine", never_reuse_ids=True) as batch:
        batch.drop_index(op.f("ix_engine_project_id"))
        batch.drop_constraint(op.f("uq_engine_project_id_name"), type_="unique")
        batch.drop_constraint(op.f("fk_engine_project_id"), type_="foreignkey")
    with altering("racestate") as batch:
        batch.drop_constraint(op.f("fk_racestate_project_id"), type_="foreignkey")
    for table in ("engine", "racestate"):
        op.execute(f"ALTER TABLE {table} RENAME COLUMN project_id TO trial_id")
    with altering("engine", never_reuse_ids=True) as batch:
        batch.create_unique_constraint(op.f("uq_engine_trial_id_name"), ["trial_id", "name"])
        add_reference(batch, "engine", "trial", ondelete="CASCADE")
    with altering("racestate") as batch:
        add_reference(batch, "racestate", "trial", ondelete="CASCADE", index=False)
