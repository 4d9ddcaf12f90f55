"""Fixes each segment's context once, before any engine that wants it is asked, so that all are told the same."""

from collections.abc import Collection, Iterable, Sequence
from typing import cast

import msgspec
import sqlalchemy as sa
from sqlmodel import Session, col, delete, or_, select

from assist.context import ContextBuilder
from broker.spec import EngineSpec
from postedit.context import NO_CONTEXT, Ingredients, Match, Passage, SegmentContext
from postedit.segments import Constraints
from server.core.services import Services
from server.engines.references import Holdings, References
from server.engines.tables import SentContext
from server.files.tables import FixedContext
from server.store import insert_new
from server.store.prepared import Prepared
from server.store.tables import Project, Segment

_decoded = msgspec.json.Decoder(SegmentContext).decode
_FIXED = Prepared(
    sa.select(col(FixedContext.segment_id), col(FixedContext.body)).where(
        col(FixedContext.segment_id).in_(sa.bindparam("segments", expanding=True)),
        col(FixedContext.stamp) == sa.bindparam("stamp"),
    )
)
_EARLIER = sa.select(col(FixedContext.segment_id), col(FixedContext.stamp), col(FixedContext.body)).where(
    col(FixedContext.segment_id).in_(sa.bindparam("segments", expanding=True))
)


class Contexts:
    """A project's contexts, each with enough for all of these engines. Only a change to either makes new ones."""

    def __init__(self, db: Session, project: Project, specs: Iterable[EngineSpec]) -> None:
        self._wanted = Ingredients.for_all(spec.ingredients for spec in specs)
        self._holdings = Holdings.of(db, project) if any(self._wanted) else None
        held = self._holdings
        self._memory_stamp = repr(held and (self._wanted.matches, held.pool, held.memory_version))
        self._stamp = self._memory_stamp + msgspec.json.encode([self._wanted, held and held.stamp]).decode()

    def fixed(self, db: Session, segments: Collection[Segment]) -> dict[int, SegmentContext]:
        """By segment, for those that have one."""
        ids = [segment.id for segment in segments]
        if self._holdings is None:
            return dict.fromkeys(ids, NO_CONTEXT)
        rows = _FIXED.rows(db, segments=ids, stamp=self._stamp)
        return {id_: _decoded(body) for id_, body in rows}

    def gathered(
        self, services: Services, segments: Sequence[Segment], seconds: float | None
    ) -> dict[int, SegmentContext]:
        """New ones, not yet fixed. There are none if the memory takes longer than so many seconds to index."""
        if (holdings := self._holdings) is None or not segments:
            return {}
        if (built := _built(services, holdings, self._wanted.matches > 0, seconds)) is None:
            return {}
        references, builder = built
        with references.lock, services.store.read() as db:
            references.catch_up(db)
            sources, near = self._surroundings(db, segments), self._wanted.neighbours

            def at(segment: Segment, offsets: range) -> list[str]:
                return [sources.get((segment.file_id, segment.position + offset), "") for offset in offsets]

            new = {
                segment.id: builder.context(
                    segment.source,
                    self._wanted,
                    before=at(segment, range(-near, 0)),
                    after=at(segment, range(1, near + 1)),
                    note=segment.note,
                    constraints=msgspec.convert(segment.constraints, Constraints | None),
                    translation=segment.replaced_target,
                )
                for segment in segments
            }
            return new | {id_: msgspec.structs.replace(new[id_], matches=it) for id_, it in self._matches(db, new)}

    def fix(self, db: Session, gathered: dict[int, SegmentContext]) -> None:
        """Under the trial's lock. Where another request was first, its context stays."""
        if gathered:
            outdated = col(FixedContext.segment_id).in_(list(gathered)), col(FixedContext.stamp) != self._stamp
            db.exec(delete(FixedContext).where(*outdated))
            ids = db.exec(select(Segment.id).where(col(Segment.id).in_(list(gathered))))  # a file may be gone by now
            rows = [
                {"segment_id": id_, "stamp": self._stamp, "body": msgspec.json.encode(gathered[id_])} for id_ in ids
            ]
            insert_new(db, FixedContext, rows)

    def _matches(self, db: Session, ids: Collection[int]) -> list[tuple[int, tuple[Match, ...]]]:
        """Those fixed from the same loaded memory. Looked up anew, they would make a new term cost a second call."""
        if not self._wanted.matches:
            return []
        rows = db.connection().execute(_EARLIER, {"segments": list(ids)})
        return [(id_, _decoded(body).matches) for id_, stamp, body in rows if stamp.startswith(self._memory_stamp)]

    def _surroundings(self, db: Session, segments: Sequence[Segment]) -> dict[tuple[int, int], str]:
        """The neighbours' sources, by file and position."""
        if not (near := self._wanted.neighbours):
            return {}
        places: dict[int, set[int]] = {}
        for segment in segments:
            places.setdefault(segment.file_id, set()).update(
                range(segment.position - near, segment.position + near + 1)
            )
        around = ((col(Segment.file_id) == file) & col(Segment.position).in_(at) for file, at in places.items())
        rows = db.exec(select(Segment.file_id, Segment.position, Segment.source).where(or_(*around)))
        return {(file, position): source for file, position, source in rows}


def _built(
    services: Services, holdings: Holdings, with_memory: bool, seconds: float | None
) -> tuple[References, ContextBuilder] | None:
    """The memory is kept apart, so that a new term or instruction does not have it indexed again."""
    name = holdings.pool, with_memory

    def index() -> References:
        with services.store.read() as db:
            return References(db, holdings.pool, with_memory=with_memory)

    def build() -> tuple[References, ContextBuilder]:
        references = cast(References, services.kept.get((References, *name), holdings.memory_version, index, None))
        with services.store.read() as db:
            return references, holdings.builder(db, references.memory)

    return services.kept.get(name, holdings.version, build, seconds)


def last_fixed(db: Session, segment: Segment) -> dict[int, SegmentContext]:
    """As `Contexts.fixed`, even if it is outdated."""
    row = db.get(FixedContext, segment.id)
    return {segment.id: _decoded(row.body)} if row else {}


def record_sent(db: Session, project_id: int, passages: Iterable[Passage]) -> None:
    told = {context.key: context.said for _, context in passages if context}
    rows = [{"project_id": project_id, "key": key, "body": msgspec.json.encode(it)} for key, it in told.items()]
    insert_new(db, SentContext, rows)
