"""The sample that reviewers see, and what they made of it."""

from sqlalchemy import JSON
from sqlmodel import Field, SQLModel

from server.store.columns import moment, owner


class SampledSegment(SQLModel, table=True):
    segment_id: int = owner("segment", primary_key=True)
    project_id: int = owner("project")
    shuffle: int
    """Random. Each reviewer's order follows from it."""
    reviews_wanted: int
    correct: bool
    tag_errors: bool


class StoredReview(SQLModel, table=True):
    """What the reviewer was not asked for is null."""

    __tablename__ = "review"

    segment_id: int = owner("segment", primary_key=True)
    person_id: int = owner("person", primary_key=True)
    judged: str
    """The translator's text, as the reviewer saw it."""
    acceptable: bool
    corrected: str | None = None
    errors: list[tuple[str, str]] | None = Field(default=None, sa_type=JSON)
    revision: str = ""
    """The version that the correction made, if it made one."""
    at: int = moment()
