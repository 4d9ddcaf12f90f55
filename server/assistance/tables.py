"""Studies of assistance with their closing questionnaire."""

from sqlalchemy import JSON
from sqlmodel import Field, SQLModel

from server.store.columns import owner


class Study(SQLModel, table=True):
    """The project's latest comparison of conditions. It covers the draws of its epochs."""

    project_id: int = owner("project", primary_key=True)
    conditions: list[str] = Field(sa_type=JSON)
    design: str
    first_epoch: int
    last_epoch: int | None = None


class Questionnaire(SQLModel, table=True):
    person_id: int = owner("person", primary_key=True)
    answers: bytes
    """`assist.messages.Answers` as JSON."""
