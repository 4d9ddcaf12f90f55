"""The guessing game: a blind survey of readers."""

from sqlmodel import Field, SQLModel

from server.store.columns import owner, serial


class Survey(SQLModel, table=True):
    project_id: int = owner("project", primary_key=True)
    token_hash: str | None = Field(default=None, unique=True)
    """None while the survey is closed."""
    questions: int
    """For each reader."""


class SurveyText(SQLModel, table=True):
    """A translation as it was when the survey began. Its id never reaches a reader."""

    id: int = serial()
    project_id: int = owner("project")
    text: str
    post_edited: bool


class SurveyQuestion(SQLModel, table=True):
    """Two texts for one reader. A guess is true for "post-edited", and null until it is made."""

    reader: str = Field(primary_key=True)
    """Random, and known only to the reader's browser."""
    number: int = Field(primary_key=True)
    project_id: int = owner("project")
    left_id: int = owner("surveytext")
    right_id: int = owner("surveytext")
    left_guess: bool | None = None
    right_guess: bool | None = None
    reason: str = ""
