"""How many words a project's files hold, and which of them are in the trial."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from sqlmodel import Session, col, select

from server.files.tallies import tallies_of
from server.store.tables import File, Project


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
    words = defaultdict[tuple[int, str | None], float](float)
    for tally in tallies_of(db, project):
        counts[tally.file_id].segments += tally.segments
        words[tally.file_id, tally.ineligible] += tally.words
    for (file_id, reason), total in words.items():
        counts[file_id].words[reason] = round(total)
    return list(counts.values())
