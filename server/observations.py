"""The store's segments as observations, for the reports."""

import datetime
from functools import lru_cache
from typing import Any

import msgspec
import sqlalchemy as sa
from sqlmodel import Session, col, select

from postedit.earnings import DAY_MS
from postedit.observations import Exclusion, Observation
from server.store.tables import Draw, File, Person, Project, Segment, Trial
from server.tms import snapshots


class _Chances(msgspec.Struct):
    probabilities: dict[str, float]


_read_chances = msgspec.json.Decoder(_Chances).decode


def observations_of(db: Session, project: Project, *conditions: Any) -> list[Observation]:
    """One for every segment, in file order, with its number from 1 as `segment`. Conditions narrow the `Segment`s."""
    worker = sa.func.coalesce(Segment.worker_id, Segment.translator_id)
    passed_over = sa.case((col(Segment.excluded) == Exclusion.NOT_STARTED, Segment.race_draw))
    columns: tuple[Any, ...] = (
        File.name, Segment.position, Person.name, Segment.source, Segment.words, Segment.match, Segment.post_edit,
        Segment.edit_distance, Segment.raw_ms, Segment.active_ms, Segment.discarded, Segment.discard_ms,
        Segment.excluded, Segment.race_order, Draw.engine, Draw.text, Draw.record, Draw.condition, Segment.began_at,
        Segment.id,
    )  # fmt: skip
    query: sa.Select[*tuple[Any, ...]] = (
        sa.select(*map(col, columns))
        .select_from(Segment)
        .join(File)
        .outerjoin(Person, col(Person.id) == worker)
        .outerjoin(Draw, col(Draw.id) == sa.func.coalesce(Segment.work_draw, passed_over))
        .where(col(Segment.project_id) == project.id, *conditions)
        .order_by(col(Segment.id))
    )
    name, client, domain, effort, pair = (
        project.name,
        project.client_name,
        project.domain,
        project.effort,
        (project.source_lang, project.target_lang),
    )
    observations = [
        Observation(
            name,
            document,
            str(position + 1),
            translator or "",
            *pair,
            engine=engine,
            source=source,
            mt=mt or "",
            target=post_edit,
            source_words=words,
            edit_distance=distance,
            raw_seconds=_seconds(raw_ms or None),
            active_seconds=_seconds(active_ms or None),
            capped=raw_ms != active_ms,
            discarded=discarded,
            discard_seconds=_seconds(discard_ms),
            excluded=excluded and Exclusion(excluded),
            probabilities=record and _read_chances(record).probabilities,
            order=order or 0,
            match=match,
            effort=effort,
            client=client,
            domain=domain,
            date=_date(began_at // DAY_MS) if began_at else None,
            condition=condition or "postedit",
            segment_id=segment_id,
        )
        for (
            document, position, translator, source, words, match, post_edit, distance, raw_ms, active_ms,
            discarded, discard_ms, excluded, order, engine, mt, record, condition, began_at, segment_id,
        ) in db.connection().execute(query)
    ]  # fmt: skip
    return snapshots.annotated(db, project, observations)


@lru_cache(maxsize=4096)
def _date(days: int) -> datetime.date | None:
    """The day in UTC that lies so many days after 1970 began. None if the editor's clock was absurd."""
    return datetime.date(1970, 1, 1) + datetime.timedelta(days) if 0 < days < 100_000 else None


def _seconds(ms: int | None) -> float | None:
    return None if ms is None else ms / 1000


LARGE_SEGMENTS = 3000
"""Up to here, a report takes less time to build than a page may take to open."""


def is_large(db: Session, work: Project | Trial) -> bool:
    projects = select(Project.id).where(Project.trial_id == work.id) if isinstance(work, Trial) else [work.id]
    beyond = select(Segment.id).where(col(Segment.project_id).in_(projects)).offset(LARGE_SEGMENTS).limit(1)
    return db.exec(beyond).first() is not None
