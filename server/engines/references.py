"""The glossary, memory and instructions that engines' context is drawn from, indexed and kept current."""

import threading
from collections import defaultdict
from dataclasses import dataclass
from typing import Any, Self

import sqlalchemy as sa
from sqlmodel import Session, col, select

from assist.context import ContextBuilder
from assist.memory import TEMPORARY_FILE, Memory, Pair
from postedit.words import ignoring_typography
from server.engines.tables import Output
from server.files.assets import Pool
from server.files.glossary import glossary_of
from server.files.memory import Pairs, confirmed_pairs, loaded_pairs
from server.files.tables import MemoryEntry
from server.store import chunks
from server.store.columns import now_ms
from server.store.tables import Draw, Project, Segment

_LOCAL_ONLY = sa.select(col(Project.id)).filter_by(assets_id=sa.bindparam("assets"), local_only=True)
_KEPT_WORDS = 1024
"""Up to 40 MB for 300,000 units."""
_LATEST_COMMIT_MS = 10_000
"""A segment is stamped before its transaction ends, so a change can show later than one that followed it."""


@dataclass(frozen=True)
class Holdings:
    """What a project's engines may draw on, as it stands."""

    pool: Pool
    version: tuple[int, ...]
    memory_version: tuple[int, ...]
    """The revision of the assets or of their memory, and the local-only projects whose part is left out."""
    instructions: str
    languages: tuple[str, str]

    @classmethod
    def of(cls, db: Session, project: Project) -> Self:
        """What a local-only job gave its client is kept from jobs whose text may leave."""
        assets, withheld = project.assets, list[int]()
        if assets is None:
            return cls(Pool(None, project.id), (), (), "", (project.source_lang, project.target_lang))
        pool = Pool(assets.id, may_leave=project.shares_assets and not project.stays_local)
        instructions = assets.instructions
        if pool.may_leave:
            withheld += sorted(db.connection().execute(_LOCAL_ONLY, {"assets": assets.id}).scalars())
            is_withheld = assets.instructed_by in withheld
            instructions = assets.earlier_open_instructions if is_withheld else assets.open_instructions
        versions = (assets.revision, *withheld), (assets.memory_revision, *withheld)
        return cls(pool, *versions, instructions, (assets.source_lang, assets.target_lang))

    @property
    def stamp(self) -> str:
        """Equal for as long as they are the same, but for what is confirmed."""
        return repr((self.pool, self.version))

    def builder(self, db: Session, memory: Memory | None) -> ContextBuilder:
        terms = glossary_of(db, self.pool)
        return ContextBuilder(terms, memory, *self.languages, instructions=self.instructions, owner=repr(self.pool))


def loaded_by_people(db: Session, pool: Pool) -> Pairs:
    """The loaded memory, without the translations that an engine made here and nobody edited."""
    machine = _MachineTranslations(db, pool.segments())
    return [pair for pair in loaded_pairs(db, pool, col(MemoryEntry.unedited).is_not(True)) if pair not in machine]


class References:
    """Hold `lock` while using `memory`. It has no translation that an engine made and nobody edited."""

    def __init__(self, db: Session, pool: Pool, *, with_memory: bool) -> None:
        self.lock, self._pool = threading.Lock(), pool
        self._confirmed: dict[int, tuple[Pair, int]] = {}
        """By segment, its pair and that pair's place in the memory."""
        self._read_at: int | None = None
        self.memory = None
        if with_memory:
            self.memory = Memory(loaded_by_people(db, pool), TEMPORARY_FILE, kept_words=_KEPT_WORDS)
        self.catch_up(db)

    def catch_up(self, db: Session) -> None:
        """Take in what has been confirmed, changed or taken back since the last time."""
        if (memory := self.memory) is None:
            return
        read_at, recent = now_ms(), col(Segment.confirmed) == sa.true()
        if self._read_at is not None:
            recent = col(Segment.changed_at) >= self._read_at - _LATEST_COMMIT_MS
        machine = _MachineTranslations(db, self._pool.segments(), recent)
        query = select(Segment.id, Segment.source, Segment.target, Segment.confirmed)
        rows = db.exec(query.where(self._pool.segments(), recent).order_by(col(Segment.id)))
        stale, fresh = [], {}
        for id_, source, target, confirmed in rows:
            pair = (source, target) if confirmed and target and (source, target) not in machine else None
            if id_ in self._confirmed and self._confirmed[id_][0] != pair:
                stale.append(self._confirmed.pop(id_)[1])
            if pair and id_ not in self._confirmed:
                fresh[id_] = pair
        memory.remove(stale)
        self._confirmed.update(zip(fresh, zip(fresh.values(), memory.add(fresh.values()), strict=True), strict=True))
        self._read_at = read_at


def mark_unedited(db: Session, project: Project) -> None:
    """Before a project's outputs go with it, mark which of the pairs that it leaves behind are among them."""
    machine = _MachineTranslations(db, Segment.project_id == project.id)
    entries = sa.update(MemoryEntry).where(Pool.of(project).entries(MemoryEntry)).values(unedited=True)
    for pairs in chunks(pair for pair in confirmed_pairs(db, project) if pair in machine):
        db.exec(entries.where(sa.tuple_(col(MemoryEntry.source), col(MemoryEntry.target)).in_(pairs)))


class _MachineTranslations:
    """What engines have made of some segments, shown or not. Draws outlast the outputs of an earlier trial."""

    def __init__(self, db: Session, *segments: Any) -> None:
        own = (col(Output.project_id) == Segment.project_id) & (col(Output.digest) == Segment.digest)
        self._texts = defaultdict[str, list[str]](list)
        for query in (
            select(Segment.source, Output.text).join(Output, own),
            select(Segment.source, Draw.text).join(Draw),
        ):
            for source, text in db.connection().execute(query.where(*segments)):
                if text:
                    self._texts[source].append(text)

    def __contains__(self, pair: Pair) -> bool:
        return any(ignoring_typography(text) == ignoring_typography(pair[1]) for text in self._texts.get(pair[0], ()))
