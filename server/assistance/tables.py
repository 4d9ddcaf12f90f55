"""Glossaries, and studies of assistance with their closing questionnaire."""

from sqlalchemy import JSON
from sqlmodel import Field, SQLModel

from server.store.columns import moment, owner, serial


class GlossaryEntry(SQLModel, table=True):
    """It belongs to the project that loaded it and, once that is deleted, to the client's assets."""

    id: int = serial()
    project_id: int | None = owner("project", default=None)
    assets_id: int | None = owner("assets", default=None)
    source: str
    target: str
    note: str = ""
    forbidden: bool = False
    added_at: int = moment()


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
