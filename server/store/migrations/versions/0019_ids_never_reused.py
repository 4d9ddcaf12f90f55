"""No table gives an id out twice, and deleting a person looks through no large table."""

import sqlalchemy as sa
from alembic import op

from server.store.migrations.altering import reuses_ids

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    inspector = sa.inspect(op.get_bind())
    for table in inspector.get_table_names():
        numbered = any(c["name"] == "id" and isinstance(c["type"], sa.Integer) for c in inspector.get_columns(table))
        if numbered and reuses_ids(table):
            with op.batch_alter_table(table, recreate="always", table_kwargs={"sqlite_autoincrement": True}):
                pass
    op.create_index(op.f("ix_event_person_id_event_segment_id"), "event", ["person_id", "segment_id"])
    op.create_index(op.f("ix_segment_worker_id"), "segment", ["worker_id"])
