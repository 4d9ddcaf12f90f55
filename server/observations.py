"""The store's segments as observations, for the reports."""

from typing import Any

import msgspec
import polars as pl
import sqlalchemy as sa
from sqlmodel import Session, col, select

from postedit.earnings import DAY_MS
from postedit.observations import Exclusion, Observation
from reports.inputs.columns import chances_of, completed, joined, observations_in
from server.store.frames import in_part, segment_frame, text_before, unindexed
from server.store.tables import IN_JOB, Draw, File, Person, Project, Segment
from server.tms import snapshots


class _Chances(msgspec.Struct, gc=False):
    probabilities: dict[str, float]


_read_chances = msgspec.json.Decoder(_Chances).decode
_NOTES = b',"notes":{'
"""They end a draw's record, and are most of it. What comes before is the same in many draws."""
_STORED: dict[str, tuple[Any, Any]] = {
    "file_id": (Segment.file_id, pl.Int64),
    "position": (Segment.position, pl.Int64),
    "person_id": (sa.func.coalesce(Segment.worker_id, Segment.translator_id), pl.Int64),
    "source": (Segment.source, pl.String),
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
    "condition": (Draw.condition, pl.String),
}
_TRANSLATIONS = {"mt": (Draw.text, pl.String), "target": (Segment.post_edit, pl.String)}
_STAND_INS = {"mt": (sa.case((col(Draw.text) != "", sa.text("'*'"))), pl.String)}


def observations_of(db: Session, project: Project, *conditions: Any) -> list[Observation]:
    """`observed`, one by one."""
    return observations_in(observed(db, project, *conditions))


def observed(db: Session, project: Project, *conditions: Any, translations: bool = True) -> pl.DataFrame:
    """Columns with a row for every segment, in file order, and its number from 1 as `segment`.

    Conditions narrow the `Segment`s. Without `translations` it is quicker: `target` is empty, and `mt` tells only
    whether there was a proposal.
    """
    passed_over = sa.case((col(Segment.excluded) == Exclusion.NOT_STARTED, Segment.race_draw))
    # By segment, as draws lie in nearly that order. To look each up by its random id takes several times as long.
    its_draw = (
        col(Draw.segment_id) == Segment.id,
        unindexed(db, Draw.id) == sa.func.coalesce(Segment.work_draw, passed_over),
    )
    source = (
        sa.select()
        .outerjoin_from(Segment, Draw, sa.and_(*its_draw, in_part(Draw.segment_id)))
        .where(IN_JOB | col(Segment.worker_id).is_not(None))
    )
    head = text_before(db, Draw.record, _NOTES), pl.Categorical(pl.Categories.random())
    wanted = _STORED | (_TRANSLATIONS if translations else _STAND_INS) | {"head": head}
    stored = segment_frame(db, wanted, source, Segment.project_id == project.id, *conditions)
    if stored.is_empty():
        return joined([])
    files = dict(db.exec(select(File.id, File.name).where(File.project_id == project.id)).all())
    people = dict(db.exec(select(Person.id, Person.name).where(Person.project_id == project.id)).all())
    raw_ms, active_ms, days = pl.col("raw_ms"), pl.col("active_ms"), pl.col("began_at") // DAY_MS
    columns = stored.with_columns(
        *_chances(stored["head"]),
        pl.col("engine", "excluded").replace("", None),
        pl.col("order").fill_null(0),
        pl.col("condition").replace("", "postedit"),
        target=pl.col("target") if translations else pl.lit(""),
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


def _chances(heads: pl.Series) -> list[pl.Series]:
    """From the head of each draw's record."""
    distinct = heads.unique()
    chances = chances_of([_read_chances(f"{head}}}").probabilities if head else None for head in distinct])
    places = heads.to_physical().replace_strict(distinct.to_physical(), pl.int_range(len(distinct), eager=True))
    return [chance.gather(places) for chance in chances]


def _seconds(ms: pl.Series) -> pl.Series:
    """In NumPy, as polars multiplies by a thousandth instead, which makes 0.009 into 0.009000000000000001."""
    return pl.Series(ms.to_numpy() / 1000, nan_to_null=True)
