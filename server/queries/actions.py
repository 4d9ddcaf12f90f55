"""Answering translators' queries, and deciding on their terms."""

from typing import Annotated

from msgspec import Meta
from sqlmodel import Session, col, update

from assist.messages import Term
from postedit.errors import InputError
from postedit.events import Comment, Phrase
from postedit.protocol import TermDecision
from server.core.actions import Done, Number, Scope, action
from server.files.glossary import add_single_term, remove_single_term
from server.queries.listing import ListedQuery, ListedTerm, queries_of, terms_of
from server.segments.tables import StoredQuery, SuggestedTerm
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


@action(reads=True)
def list_terms(scope: Scope) -> list[ListedTerm]:
    """List the terms that translators have suggested, and those that were accepted into the glossary."""
    with scope.reading() as (db, project):
        return terms_of(db, project)


@action()
def accept_term(scope: Scope, *, source: Phrase, target: Phrase, note: Comment = "") -> Done:
    """Add a term to the glossary, for the checks and engines of all the client's jobs in this pair."""
    term = Term(source.strip(), target.strip(), note)
    with scope.writing() as (db, project):
        add_single_term(db, project, term)
        _decide(db, project, term, "accepted")
    whose = f" of {project.client_name}, for all its jobs in this pair" if project.shares_assets else ""
    return Done(f"“{term.source}” → “{term.target}” is now in the glossary{whose}.")


@action()
def reject_term(scope: Scope, *, source: Phrase, target: Phrase) -> Done:
    """Turn down a suggested term, or take an accepted one out of the glossary again."""
    term = Term(source.strip(), target.strip())
    with scope.writing() as (db, project):
        removed = remove_single_term(db, project, term)
        if not (_decide(db, project, term, "rejected") or removed):
            raise InputError(f"“{term.source}” → “{term.target}” was neither suggested nor accepted.")
    return Done(f"“{term.source}” → “{term.target}” is no longer offered to translators.")


def _decide(db: Session, project: Project, term: Term, state: TermDecision) -> bool:
    """For everyone who suggested it. Says whether anyone did."""
    project.reloads += 1
    alike = update(SuggestedTerm).filter_by(project_id=project.id, source=term.source, target=term.target)
    return db.exec(alike.where(col(SuggestedTerm.state) != "withdrawn").values(state=state)).rowcount > 0


def _changing(db: Session, project: Project, number: int) -> StoredQuery:
    query = db.get(StoredQuery, number)
    if query is None or query.project_id != project.id:
        raise InputError(f"This project has no query {number}.")
    project.reloads += 1
    return query
