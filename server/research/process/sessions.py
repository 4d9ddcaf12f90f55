"""The store's events as sessions, for the analysis of the translation process."""

from collections import defaultdict
from typing import Any

from sqlmodel import Session, col, select

from reports.process import logs
from reports.process.readers.events import passage_of
from server.observations import observations_of
from server.segments.versioning import logs_of
from server.store import chunks
from server.store.tables import Project, Segment

TIMED = col(Segment.active_ms).is_not(None)
TIMED_IN_ARM = TIMED & col(Segment.excluded).is_(None)
_SEGMENTS_AT_ONCE = 500


def sessions_of(db: Session, project: Project, *conditions: Any) -> list[logs.Session]:
    """One for each translator and file. Conditions narrow the `Segment`s, which must be timed."""
    query = select(Segment.id, Segment.worker_id).where(Segment.project_id == project.id, *conditions)
    workers = db.exec(query.order_by(col(Segment.id))).all()
    observations = {work.segment_id: work for work in observations_of(db, project, *conditions)}
    passages = defaultdict[tuple[str, str], list[logs.Passage]](list)
    for some in chunks(workers, _SEGMENTS_AT_ONCE):
        found = logs_of(db, [segment_id for segment_id, _ in some])
        for segment_id, worker_id in some:
            work, log = observations[segment_id], found[segment_id]
            passage = passage_of(work, log.by_person()[worker_id or 0], log.events)
            passages[work.translator, work.document].append(passage)
    return [
        logs.Session(
            name=f"{translator}_{document}",
            translator=translator,
            text=document,
            passages=own,
            study=project.name,
            source_lang=project.source_lang,
            target_lang=project.target_lang,
        )
        for (translator, document), own in passages.items()
    ]
