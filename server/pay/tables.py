"""What translators are paid."""

from sqlmodel import SQLModel

from server.store.columns import moment, owner, serial

RATE = "rate"


class PayTerms(SQLModel, table=True):
    project_id: int = owner("project", primary_key=True)
    engine_currency: str | None = None


class TermChange(SQLModel, table=True):
    """A rate or a band's share that the manager set. It holds until the next for the same term and person."""

    id: int = serial()
    project_id: int = owner("project")
    person_id: int | None = owner("person", default=None)
    """None for everyone."""
    term: str
    """`RATE`, or a band."""
    since: int = moment()
    value: str | None = None
    """A rate as JSON, or per cent. None takes a rate away."""


class ClosedStatement(SQLModel, table=True):
    """What an erased person was owed. It can no longer be derived, since their times and dates are gone."""

    person_id: int = owner("person", primary_key=True)
    lines: str
    """JSON."""
    unaided: str
    """JSON: others' repetitions, by segment and person, that they confirmed before any copy of this person's."""
