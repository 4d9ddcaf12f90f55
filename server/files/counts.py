"""How many words a project's files hold, and which of them are in the trial."""

from collections import Counter
from dataclasses import dataclass, field

from sqlmodel import Session, col, func, select

from server.store.tables import File, Project, Segment


@dataclass
class FileCount:
    file: File
    segments: int = 0
    words: Counter[str | None] = field(default_factory=Counter)
    """By the `Exclusion` that keeps them out of the trial. Those in it stand under None."""


def counts_of(db: Session, project: Project) -> list[FileCount]:
    """Oldest first, and with the files that were removed."""
    files = db.exec(select(File).where(File.project_id == project.id).order_by(col(File.id)))
    counts = {file.id: FileCount(file) for file in files}
    query = select(Segment.file_id, Segment.ineligible, func.count(), func.sum(Segment.words))
    query = query.where(Segment.project_id == project.id).group_by(col(Segment.file_id), col(Segment.ineligible))
    for file_id, reason, segments, words in db.exec(query):
        counts[file_id].segments += segments
        counts[file_id].words[reason] = round(words)
    return list(counts.values())
