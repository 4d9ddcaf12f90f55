"""Answering translators' queries, and deciding on their terms."""

from typing import Annotated

from msgspec import Meta
from sqlmodel import Session

from postedit.errors import InputError
from postedit.events import Comment
from server.core.actions import Done, Number, Scope, action
from server.queries.listing import ListedQuery, queries_of
from server.segments.tables import StoredQuery
from server.store.tables import Project

QueryNumber = Annotated[Number, Meta(description="From list-queries.")]


@action(reads=True)
def list_queries(scope: Scope) -> list[ListedQuery]:
    """List what translators have asked about segments, the unanswered first."""
    with scope.reading() as (db, project):
        return queries_of(db, project)


@action()
def answer_query(scope: Scope, *, query: QueryNumber, answer: Comment) -> Done:
    """Answer a query, or change the answer. It is listed before delivery until you or its author settle it."""
    if not answer.strip():
        raise InputError("Give the answer.", field="answer")
    with scope.writing() as (db, project):
        asked = _changing(db, project, query)
        asked.answer, asked.settled = answer.strip(), False
    return Done("The translator now has your answer, in the browser editor.")


@action()
def settle_query(
    scope: Scope,
    *,
    query: QueryNumber,
    reopen: Annotated[bool, Meta(description="Undo this: list it before delivery again.")] = False,
) -> Done:
    """Take a query off the list before delivery, answered or not."""
    with scope.writing() as (db, project):
        _changing(db, project, query).settled = not reopen
    return Done("The query is open again." if reopen else "The query is settled.")


def _changing(db: Session, project: Project, number: int) -> StoredQuery:
    query = db.get(StoredQuery, number)
    if query is None or query.project_id != project.id:
        raise InputError(f"This project has no query {number}.")
    project.reloads += 1
    return query
