"""The translation memory: loading it, matching against it and exporting it."""

from collections.abc import Iterable, Mapping, Sequence

from sqlmodel import Session, col, select

from assist.memory import Memory
from postedit.files import UserFile
from postedit.formats.tmx import read_tmx, write_tmx
from postedit.observations import Exclusion
from server.files.tables import MemoryEntry
from server.store import append_rows
from server.store.tables import Draw, Project, Segment


def confirmed_pairs(db: Session, project: Project) -> list[tuple[str, str]]:
    query = select(Segment.source, Segment.target).where(Segment.project_id == project.id, Segment.confirmed)
    return [(source, target) for source, target in db.exec(query.order_by(col(Segment.id))) if target]


def memory_file(name: str, project: Project, pairs: Iterable[tuple[str, str]]) -> UserFile:
    return UserFile(name, write_tmx(dict.fromkeys(pairs), project.source_lang, project.target_lang))


Matches = Mapping[str, int]
"""Per cent, by source."""


def read_memory(upload: UserFile, project: Project) -> list[tuple[str, str]]:
    return read_tmx(upload, project.source_lang, project.target_lang)


def best_matches(pairs: Iterable[tuple[str, str]], sources: Iterable[str]) -> Matches:
    """This too is slow, and is done before the transaction, so that it holds up no translator."""
    memory = Memory(pairs)
    return {source: match for source in set(sources) if (match := memory.best_match(source)) is not None}


def add_memory(db: Session, project: Project, pairs: Sequence[tuple[str, str]], matches: Matches) -> int:
    """Store the pairs and apply their matches. Returns how many segments leave the trial.

    Those drawn for already stay: eligibility comes before the draw.
    """
    known = set(memory_pairs(db, project))
    rows = [(project.id, *pair) for pair in dict.fromkeys(pairs) if pair not in known]
    append_rows(db, MemoryEntry, ("project_id", "source", "target"), rows)
    left = 0
    opened = col(Segment.shown_draw).is_not(None) | col(Segment.worker_id).is_not(None)
    drawn = set(db.exec(select(Draw.segment_id).join(Segment).where(Segment.project_id == project.id)))
    for segment in db.exec(select(Segment).where(Segment.project_id == project.id, ~opened)):
        if (match := matches.get(segment.source, 0)) > (segment.match or 0):
            segment.match = match
            if match < project.match_threshold or segment.id in drawn:
                continue
            if segment.ineligible is None:
                left += 1
            # A repeated match is a match, as it would be had the memory come with the files.
            if segment.ineligible in (None, Exclusion.REPETITION):
                segment.ineligible = segment.excluded = Exclusion.MATCH
    return left


def memory_pairs(db: Session, project: Project) -> list[tuple[str, str]]:
    query = select(MemoryEntry.source, MemoryEntry.target).where(MemoryEntry.project_id == project.id)
    return [(source, target) for source, target in db.exec(query.order_by(col(MemoryEntry.id)))]
