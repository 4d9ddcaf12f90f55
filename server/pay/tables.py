"""What translators are paid."""

from sqlalchemy import JSON
from sqlmodel import Field, SQLModel

from server.store.columns import owner


class PayTerms(SQLModel, table=True):
    project_id: int = owner("project", primary_key=True)
    rate: str | None = None
    """JSON, for translators who have none of their own."""
    grid: dict[str, str] = Field(default_factory=dict, sa_type=JSON)
    engine_currency: str | None = None


class OwnRate(SQLModel, table=True):
    person_id: int = owner("person", primary_key=True)
    rate: str
    """JSON."""
