"""The translation memory: loading it, matching against it and exporting it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import sqlalchemy as sa
from sqlmodel import Session, col, select

from assist.memory import Memory
from postedit import segments
from postedit.eligibility import Eligibility, repetition_key
from postedit.files import UserFile
from postedit.formats.tmx import read_tmx, write_tmx
from postedit.observations import Exclusion
from server.core.actions import Scope
from server.files.assets import Pool, changing_assets
from server.files.tables import MemoryEntry
from server.store import append_rows, chunks
from server.store.prepared import Prepared
from server.store.tables import IN_JOB, REPEATABLE, Assets, Draw, File, Project, Segment

Pairs = list[tuple[str, str]]
Matches = Mapping[str, int]
"""Per cent, by source."""
_TO_SETTLE = sa.select(
    *map(col, (Segment.id, Segment.key, Segment.source, Segment.digest, Segment.note, Segment.locked)),
    *map(col, (Segment.stated_match, Segment.match, Segment.original_target, Segment.ineligible)),
    *map(col, (Segment.shown_draw, Segment.worker_id, File.format)),
).join_from(Segment, File)


def read_memory(upload: UserFile, project: Project) -> Pairs:
    return read_tmx(upload, project.source_lang, project.target_lang)


def memory_file(name: str, pair: Project | Assets, pairs: Iterable[tuple[str, str]]) -> UserFile:
    return UserFile(name, write_tmx(dict.fromkeys(pairs), pair.source_lang, pair.target_lang))


def memory_pairs(db: Session, project: Project) -> Pairs:
    """What was loaded, and what the client's other jobs have confirmed."""
    return pooled_pairs(db, Pool.of(project))


def pooled_pairs(db: Session, pool: Pool, *conditions: Any) -> Pairs:
    """Oldest first, and without the work of the pool's own project. Conditions narrow the `Segment`s."""
    others = pool.segments(), col(Segment.project_id) != pool.project_id
    return loaded_pairs(db, pool) + _confirmed(db, *others, *conditions)


def confirmed_pairs(db: Session, project: Project) -> Pairs:
    return _confirmed(db, Segment.project_id == project.id)


def add_memory(db: Session, project: Project, pairs: Sequence[tuple[str, str]]) -> None:
    if pairs:
        known = set(loaded_pairs(db, Pool.of(project)))
        rows = [(project.id, *pair) for pair in dict.fromkeys(pairs) if pair not in known]
        append_rows(db, MemoryEntry, ("project_id", "source", "target"), rows)
        changing_assets(db, project)


def best_matches(pairs: Sequence[tuple[str, str]], sources: Iterable[str]) -> Matches:
    """Each source's best match. This is slow, so do it before the transaction, where it holds up no translator."""
    if not pairs:
        return {}
    memory = Memory(pairs)
    return {source: match for source in set(sources) if (match := memory.best_match(source)) is not None}


def current_matches(scope: Scope, added: Sequence[tuple[str, str]] = ()) -> Matches:
    """For the project's segments, in its memory as it stands and these pairs."""
    with scope.reading() as (db, project):
        pairs = memory_pairs(db, project)
        sources = db.exec(select(Segment.source).where(Segment.project_id == project.id)).all()
    return best_matches([*pairs, *added], sources)


def apply_matches(db: Session, project: Project, matches: Matches) -> int:
    """Settle the match of each unopened segment afresh, and give how many more than before are out of the trial.

    One that has been drawn for stays in: eligibility comes before the draw.
    """
    drawn = set(db.exec(select(Draw.segment_id).join(Segment).where(Segment.project_id == project.id)))
    stored = _TO_SETTLE.where(col(Segment.project_id) == project.id, IN_JOB | REPEATABLE)
    eligibility, left, changes = Eligibility(project.match_threshold), 0, list[dict[str, Any]]()
    for row in Prepared(stored.order_by(col(Segment.id))).rows(db):
        match = max(row.stated_match or 0, matches.get(row.source, 0)) or row.stated_match
        reason = eligibility.settle(
            segments.Segment(row.key, row.source, locked=row.locked, match=match),
            repetition_key(row.digest, row.note, row.format),
            translated=bool(row.original_target.strip()),
        )
        if row.shown_draw or row.worker_id:
            continue
        if match != row.match:
            changes.append({"id": row.id, "match": match})
        if row.id in drawn or reason == row.ineligible or Exclusion.MATCH not in (reason, row.ineligible):
            continue
        if row.ineligible is None:
            left += 1
        elif reason is None:
            left -= 1
        changes.append({"id": row.id, "ineligible": reason, "excluded": reason or Exclusion.NOT_STARTED})
    for part in chunks(sorted(changes, key=len)):  # like changes go in one statement
        db.execute(sa.update(Segment), part)
    project.reloads += 1
    return left


def rematch(scope: Scope) -> None:
    """After the project's memory has changed."""
    matches = current_matches(scope)
    with scope.writing() as (db, project):
        apply_matches(db, project, matches)


def loaded_pairs(db: Session, pool: Pool, *conditions: Any) -> Pairs:
    query = sa.select(col(MemoryEntry.source), col(MemoryEntry.target)).where(pool.entries(MemoryEntry), *conditions)
    return [(source, target) for source, target in db.connection().execute(query.order_by(col(MemoryEntry.id)))]


def _confirmed(db: Session, *conditions: Any) -> Pairs:
    query = sa.select(col(Segment.source), col(Segment.target)).where(col(Segment.confirmed), *conditions)
    return [(source, target) for source, target in db.connection().execute(query.order_by(col(Segment.id))) if target]
