"""The store's segments as observations, for the reports."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any

import msgspec
import polars as pl
import sqlalchemy as sa
from sqlmodel import Session, col, select

from postedit.earnings import DAY_MS
from postedit.observations import Exclusion, Observation
from reports.inputs.columns import chances_of, completed, joined, observations_in
from server.store.reading import bytes_before, in_columns
from server.store.tables import IN_JOB, Draw, File, Person, Project, Segment
from server.tms import snapshots


class _Chances(msgspec.Struct, gc=False):
    probabilities: dict[str, float]


_read_chances = msgspec.json.Decoder(_Chances).decode
_NOTES = b',"notes":{'
"""They end a draw's record, and are most of it. What comes before is the same in many draws."""
_STORED: dict[str, tuple[Any, Any]] = {
    "segment_id": (Segment.id, pl.Int64),
    "file_id": (Segment.file_id, pl.Int64),
    "position": (Segment.position, pl.Int64),
    "person_id": (sa.func.coalesce(Segment.worker_id, Segment.translator_id), pl.Int64),
    "source": (Segment.source, pl.String),
    "target": (Segment.post_edit, pl.String),
    "source_words": (Segment.words, pl.Float64),
    "match": (Segment.match, pl.Int64),
    "edit_distance": (Segment.edit_distance, pl.Float64),
    "raw_ms": (Segment.raw_ms, pl.Int64),
    "active_ms": (Segment.active_ms, pl.Int64),
    "discarded": (sa.cast(Segment.discarded, sa.Integer), pl.Int8),
    "discard_ms": (Segment.discard_ms, pl.Int64),
    "excluded": (Segment.excluded, pl.String),
    "order": (Segment.race_order, pl.Int64),
    "began_at": (Segment.began_at, pl.Int64),
    "engine": (Draw.engine, pl.String),
    "mt": (Draw.text, pl.String),
    "condition": (Draw.condition, pl.String),
}


def observations_of(db: Session, project: Project, *conditions: Any) -> list[Observation]:
    """`observed`, one by one."""
    return observations_in(observed(db, project, *conditions))


def observed(db: Session, project: Project, *conditions: Any) -> pl.DataFrame:
    """Columns with a row for every segment, in file order, and its number from 1 as `segment`.

    Conditions narrow the `Segment`s.
    """
    passed_over = sa.case((col(Segment.excluded) == Exclusion.NOT_STARTED, Segment.race_draw))
    # By segment, as draws lie in nearly that order. To look each up by its random id takes several times as long.
    its_draw = col(Draw.segment_id) == Segment.id, col(Draw.id) + "" == sa.func.coalesce(Segment.work_draw, passed_over)
    query: Any = (
        sa.select(*(column for column, _ in _STORED.values()), bytes_before(db, Draw.record, _NOTES))
        .select_from(Segment)
        .outerjoin(Draw, sa.and_(*its_draw))
        .where(col(Segment.project_id) == project.id, IN_JOB | col(Segment.worker_id).is_not(None), *conditions)
        .order_by(col(Segment.id))
    )
    heads = defaultdict[bytes | None, int](count().__next__)
    if not (parts := [_stored(values, map(heads.__getitem__, last)) for *values, last in in_columns(db, query)]):
        return joined(parts)
    files = dict(db.exec(select(File.id, File.name).where(File.project_id == project.id)).all())
    people = dict(db.exec(select(Person.id, Person.name).where(Person.project_id == project.id)).all())
    raw_ms, active_ms, days = pl.col("raw_ms"), pl.col("active_ms"), pl.col("began_at") // DAY_MS
    stored = joined(parts)
    chances = chances_of([None if head is None else _read_chances(head + b"}").probabilities for head in heads])
    columns = stored.with_columns(
        *(chance.gather(stored["head"]) for chance in chances),
        pl.col("mt").fill_null(""),
        pl.col("order").fill_null(0),
        pl.col("condition").fill_null("postedit"),
        project=pl.lit(project.name),
        client=pl.lit(project.client_name),
        domain=pl.lit(project.domain),
        source_lang=pl.lit(project.source_lang),
        target_lang=pl.lit(project.target_lang),
        effort=pl.lit(project.effort),
        simulated=pl.lit(project.trial.simulated),
        document=pl.col("file_id").replace_strict(files, return_dtype=pl.String),
        segment=pl.col("position") + 1,
        translator=pl.col("person_id").replace_strict(people, default="", return_dtype=pl.String),
        raw_seconds=pl.when(raw_ms != 0).then(_seconds(stored["raw_ms"])),
        active_seconds=pl.when(active_ms != 0).then(_seconds(stored["active_ms"])),
        discard_seconds=_seconds(stored["discard_ms"]),
        capped=raw_ms.ne_missing(active_ms),
        date=pl.when(days.is_between(1, 99_999)).then(days),  # or else the editor's clock was absurd
    )
    return snapshots.annotated(db, project, completed(columns))


def _stored(values: Sequence[Sequence[Any]], heads: Iterable[int]) -> pl.DataFrame:
    """From the values of `_STORED`, and a number for the head of each draw's record."""
    named = (pl.Series(name, each, kind) for (name, (_, kind)), each in zip(_STORED.items(), values, strict=True))
    return pl.DataFrame([*named, pl.Series("head", list(heads), pl.UInt32)])


def _seconds(ms: pl.Series) -> pl.Series:
    """In NumPy, as polars multiplies by a thousandth instead, which makes 0.009 into 0.009000000000000001."""
    return pl.Series(ms.to_numpy() / 1000, nan_to_null=True)
