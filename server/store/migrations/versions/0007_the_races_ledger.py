"""A ledger of the segments that each race counts, and its standing kept ready."""

import msgspec
import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

_UNDONE = "not_started", "unconfirmed"
_BATCH = 5000


def upgrade() -> None:
    entries = op.create_table(
        "raceentry",
        sa.Column("trial_id", sa.Integer(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("segment_id", sa.Integer(), nullable=True),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("status", sa.String(), nullable=False),
        sa.Column("distance", sa.Float(), nullable=True),
        sa.Column("active_seconds", sa.Float(), nullable=True),
        sa.Column("discarded", sa.Boolean(), nullable=True),
        sa.Column("counted", sa.LargeBinary(), nullable=True),
        sa.Column("detached", sa.LargeBinary(), nullable=True),
        sa.ForeignKeyConstraint(["trial_id"], ["trial.id"], name=op.f("fk_raceentry_trial_id"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(
            ["segment_id"], ["segment.id"], name=op.f("fk_raceentry_segment_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("trial_id", "number", name=op.f("pk_raceentry")),
    )
    op.create_index(op.f("ix_raceentry_segment_id"), "raceentry", ["segment_id"])
    for column in ("revision", "status"):
        op.create_index(op.f(f"ix_raceentry_trial_id_raceentry_{column}"), "raceentry", ["trial_id", column])
    _enter_segments(entries)
    op.add_column("racestate", sa.Column("standing", sa.LargeBinary()))
    op.execute("UPDATE racestate SET revision = -1")  # so that each race is brought up to date


def _enter_segments(entries: sa.Table) -> None:
    """Each with the outcome that the release gave its race."""
    numbered = sa.text(
        "SELECT segment.id, trial_id, race_order, excluded, work_draw, race_draw, edit_distance, active_ms, discarded"
        " FROM segment JOIN project ON project.id = project_id"
        " WHERE race_order IS NOT NULL AND segment.id > :after ORDER BY segment.id LIMIT :most"
    )
    connection, after = op.get_bind(), -1
    while segments := connection.execute(numbered, {"after": after, "most": _BATCH}).all():
        rows = []
        for segment in segments:
            outcome: dict[str, object] = {
                "distance": None,
                "active_seconds": None,
                "discarded": None,
                "status": "confirmed",
            }
            if segment.excluded in _UNDONE:
                outcome["status"] = "unconfirmed"
            elif not segment.excluded and segment.work_draw == segment.race_draw:
                outcome |= {
                    "distance": segment.edit_distance,
                    "active_seconds": None if segment.active_ms is None else segment.active_ms / 1000,
                    "discarded": None if segment.discarded is None else bool(segment.discarded),
                }
            place = {"trial_id": segment.trial_id, "number": segment.race_order, "segment_id": segment.id}
            rows.append({**place, **outcome, "revision": 0, "counted": msgspec.json.encode(outcome)})
        connection.execute(entries.insert(), rows)
        after = segments[-1].id
