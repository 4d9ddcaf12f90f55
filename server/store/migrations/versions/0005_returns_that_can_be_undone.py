"""Downloads of packages, and what a returned file needs to be questioned and undone."""

import sqlalchemy as sa
from alembic import op

from server.store.migrations.altering import altering

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    _note_downloads()
    op.add_column("returnedfile", sa.Column("undone_at", sa.BigInteger()))
    _add("returnedfile", stamp=(sa.String(), ""), timed=(sa.Boolean(), True))
    _add("returnedfile", repeated=(sa.JSON(), []), clashes=(sa.JSON(), []))
    _add("remark", detail=(sa.String(), ""))


def _add(table: str, **columns: tuple[sa.types.TypeEngine, object]) -> None:  # type: ignore[type-arg]
    """Add required columns, each with its type and its value for the rows that there are."""
    for name, (kind, value) in columns.items():
        op.add_column(table, sa.Column(name, kind))
        op.execute(sa.table(table, sa.column(name, kind)).update().values({name: value}))
    with altering(table) as batch:
        for name in columns:
            batch.alter_column(name, nullable=False)


def _note_downloads() -> None:
    """Any package may have been fetched. If it lacked proposals, work in that copy must not count for later ones."""
    download = op.create_table(
        "download",
        sa.Column("package_id", sa.Integer(), nullable=False),
        sa.Column("stamp", sa.String(), nullable=False),
        sa.Column("versions", sa.JSON(), nullable=False),
        sa.Column("unproposed", sa.JSON(), nullable=False),
        sa.Column("fetched_at", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["package_id"], ["package.id"], op.f("fk_download_package_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("package_id", "stamp", name=op.f("pk_download")),
    )
    lacking = sa.text(
        "SELECT package.id, package.issued_at, segment.position FROM package"
        " JOIN segment ON segment.file_id = package.file_id AND segment.translator_id = package.person_id"
        ' AND segment.position BETWEEN package."first" AND package."last"'
        " WHERE segment.ineligible IS NULL AND segment.shown_draw IS NULL AND segment.version = ''"
    )
    unproposed: dict[tuple[int, int], list[int]] = {}
    for package_id, issued_at, position in op.get_bind().execute(lacking):
        unproposed.setdefault((package_id, issued_at), []).append(position)
    rows = [
        {"package_id": package_id, "stamp": "", "versions": {}, "unproposed": positions, "fetched_at": issued_at}
        for (package_id, issued_at), positions in unproposed.items()
    ]
    op.bulk_insert(download, rows)
