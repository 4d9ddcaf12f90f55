"""What the portfolio keeps from trials' reports."""

from sqlalchemy import JSON
from sqlmodel import Field, SQLModel

from server.store.columns import moment, owner


class ContentReversals(SQLModel, table=True):
    """The content types that a trial's verdict does not hold for. It follows from the segments."""

    trial_id: int = owner("trial", primary_key=True)
    revision: int = moment(default=0)
    """The trial's revision that was searched."""
    leader: str | None = None
    """The engine that was recommended then."""
    better: dict[str, str] = Field(default_factory=dict, sa_type=JSON)
    """By content type, the engine that is shown to be better there."""

    def against(self, engine: str) -> dict[str, str]:
        """`better`, unless the trial has come to recommend something else since."""
        return self.better if engine == self.leader else {}
