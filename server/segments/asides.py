"""Translators' queries and suggested terms. They arrive as events, and are kept in tables for the manager to act on."""

from collections.abc import Iterable
from typing import Any, cast

from sqlalchemy import Integer, bindparam
from sqlmodel import Session, col, select, update

from postedit.events import Aside, Event, Query, Suggest, Withdraw
from postedit.protocol import QueryState, TermDecision, TermState
from server.segments.tables import StoredQuery, SuggestedTerm
from server.store.tables import Person, Project, Segment

_PROJECT, _PERSON = bindparam("project", type_=Integer), bindparam("person", type_=Integer)
_QUERIES = (
    select(StoredQuery, Segment.file_id, Segment.position)
    .join(Segment)
    .where(col(StoredQuery.project_id) == _PROJECT)
    .where((col(StoredQuery.person_id) == _PERSON) | (col(Segment.translator_id) == _PERSON))
    .order_by(col(StoredQuery.id))
)
_TERMS = (
    select(SuggestedTerm)
    .where(col(SuggestedTerm.project_id) == _PROJECT)
    .where((col(SuggestedTerm.person_id) == _PERSON) | (col(SuggestedTerm.state) == "open"))
    .order_by(col(SuggestedTerm.id))
)


def keep_aside(db: Session, project: Project, person: Person, aside: Aside, own: Iterable[Event]) -> None:
    """Act on one that has just been stored. `own` is all that the person has done in its segment."""
    origin: dict[str, Any] = {"project_id": project.id, "segment_id": aside.segment, "person_id": person.id}
    withdrawn = any(isinstance(event, Withdraw) and event.withdrawn == aside.id for event in own)
    if isinstance(aside, Query):
        db.add(StoredQuery(**origin, event=aside.id, question=aside.question, settled=withdrawn))
    elif isinstance(aside, Suggest):
        term: dict[str, Any] = {"source": aside.source.strip(), "target": aside.target.strip(), "note": aside.note}
        db.add(SuggestedTerm(**origin, **term, event=aside.id, state="withdrawn" if withdrawn else "open"))
    elif isinstance(aside, Withdraw):
        db.exec(update(StoredQuery).filter_by(**origin, event=aside.withdrawn).values(settled=True))
        db.exec(
            update(SuggestedTerm).filter_by(**origin, event=aside.withdrawn, state="open").values(state="withdrawn")
        )
    project.reloads += 1


def queries_for(db: Session, person: Person) -> list[QueryState]:
    """Their own, and those about segments that have been handed over to them."""
    return [
        QueryState(
            id=query.event,
            segment=query.segment_id,
            file=file_id,
            position=position,
            question=query.question,
            answer=query.answer,
            settled=query.settled,
            own=query.person_id == person.id,
        )
        for query, file_id, position in db.exec(_QUERIES, params={"project": person.project_id, "person": person.id})
    ]


def terms_for(db: Session, person: Person) -> list[TermState]:
    """Their own, and their colleagues' that are still open."""
    return [
        TermState(
            id=term.event,
            segment=term.segment_id,
            source=term.source,
            target=term.target,
            note=term.note,
            state=cast(TermDecision, term.state),
            own=term.person_id == person.id,
        )
        for term in db.exec(_TERMS, params={"project": person.project_id, "person": person.id})
    ]
