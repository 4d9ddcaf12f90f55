"""A project's queries and suggested terms, as its manager sees them."""

from msgspec import Struct
from sqlmodel import Session, col, select

from postedit.tags import labelled
from server.files.export import delivered
from server.segments.tables import StoredQuery
from server.store.tables import File, Person, Project, Segment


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


def queries_of(db: Session, project: Project) -> list[ListedQuery]:
    """The unanswered first and the settled last, and otherwise oldest first."""
    found = select(StoredQuery, Segment, File.name, Person.name).select_from(StoredQuery).join(Segment).join(File)
    found = found.join(Person, col(Person.id) == StoredQuery.person_id).where(StoredQuery.project_id == project.id)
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
