"""A project's queries and suggested terms, as its manager sees them."""

from collections import defaultdict

from msgspec import Struct
from sqlmodel import Session, col, func, select

from assist.tokens import fold
from postedit.tags import labelled
from server.files.assets import Pool
from server.files.export import delivered
from server.files.glossary import glossary_of, single_terms
from server.segments.tables import StoredQuery, SuggestedTerm
from server.store.tables import IN_JOB, File, Person, Project, Segment


class ListedQuery(Struct):
    query: int
    file: str
    segment: int
    translator: str
    source: str
    target: str
    question: str
    answer: str
    settled: bool


class ListedTerm(Struct):
    source: str
    target: str
    note: str
    state: str
    """`open`, `rejected`, or `accepted` if it is in the glossary."""
    translator: str | None = None
    """Who suggested it, until it is accepted."""
    in_glossary: list[str] = []
    """What the glossary says of the same source."""


def waiting(db: Session, project: Project) -> tuple[int, int]:
    """How many queries have no answer, and how many terms no decision."""
    queries = select(func.count()).select_from(StoredQuery).filter_by(project_id=project.id, settled=False, answer="")
    queries = queries.join(Segment).where(IN_JOB)
    terms = select(func.count()).select_from(SuggestedTerm).filter_by(project_id=project.id, state="open")
    return db.exec(queries).one(), db.exec(terms).one()


def terms_of(db: Session, project: Project) -> list[ListedTerm]:
    """The job's open suggestions, the terms added to its glossary in any job, and the job's rejected ones."""
    pool, known = Pool.of(project), defaultdict[str, list[str]](list)
    for term in glossary_of(db, pool):
        known[fold(term.source)].append(f"{term.target} (forbidden)" if term.forbidden else term.target)

    def suggested(state: str) -> list[ListedTerm]:
        found = select(SuggestedTerm, Person.name).join(Person)
        found = found.where(SuggestedTerm.project_id == project.id, SuggestedTerm.state == state)
        return [
            ListedTerm(term.source, term.target, term.note, state, translator, known[fold(term.source)])
            for term, translator in db.exec(found.order_by(col(SuggestedTerm.id)))
        ]

    accepted = [ListedTerm(term.source, term.target, term.note, "accepted") for term in single_terms(db, pool)]
    return suggested("open") + accepted + suggested("rejected")


def queries_of(db: Session, project: Project) -> list[ListedQuery]:
    """The unanswered first and the settled last, and otherwise oldest first."""
    found = select(StoredQuery, Segment, File.name, Person.name).select_from(StoredQuery).join(Segment).join(File)
    found = found.join(Person, col(Person.id) == StoredQuery.person_id).where(StoredQuery.project_id == project.id)
    found = found.where(~col(File.removed))
    order = col(StoredQuery.settled), col(StoredQuery.answer) != "", col(StoredQuery.id)
    return [
        ListedQuery(
            query=query.id,
            file=file,
            segment=segment.position + 1,
            translator=translator,
            source=labelled(segment.source),
            target=labelled(delivered(segment).text),
            question=query.question,
            answer=query.answer,
            settled=query.settled,
        )
        for query, segment, file, translator in db.exec(found.order_by(*order))
    ]
