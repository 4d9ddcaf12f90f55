"""A job of any size, with real sentences and simulated work, for the benchmarks of reports and pages."""

import json
import secrets
from typing import Any

import msgspec
import numpy as np
import polars as pl
import sqlalchemy as sa
from sqlmodel import Session, SQLModel, select

from benchmarks.figures import SHARED
from broker.race import Context, Outcome
from postedit.distance import edit_distance
from postedit.observations import Exclusion
from reports.pay.rates import MT_BAND, NO_MT_BAND, REPETITION_BAND
from server.engines.tables import Call, Engine, Output
from server.files.intake import digest
from server.race import ledger
from server.race.state import race_of
from server.segments.tables import StoredEarning
from server.store import append_rows
from server.store.columns import now_ms
from server.store.tables import Draw, File, Original, Person, Project, Segment, Share, StoredEvent
from tests.harness import Server

ARMS = ("", "alpha", "omega")
TRANSLATORS, FILE_SEGMENTS = 40, 1000
_RACED = 5000
"""The race holds only sums, so it is given just enough for a verdict."""
_FIRST_ID = 1000
_WORK_MS = 180 * 86_400_000


def simulated_table(rows: int) -> pl.DataFrame:
    """Real sentences, made distinct, with simulated translators and times."""
    rng = np.random.default_rng(0)
    real = pl.read_csv(SHARED / "data/iwslt_en_de/segments.csv.gz", columns=["source", "mt", "target"])
    row, arm = pl.int_range(pl.len()), pl.Series(rng.integers(0, len(ARMS), rows))
    words = pl.col("source").str.count_matches(" ") + 1
    return real[rng.integers(0, len(real), rows)].with_columns(
        source=pl.format("{} {}", "source", row),
        mt=pl.when(arm > 0).then(pl.format("{} {}", "mt", row)),
        target=pl.format("{} {}", "target", row),
        document=pl.format("file{}.csv", row // FILE_SEGMENTS),
        segment=row % FILE_SEGMENTS + 1,
        translator=pl.format("T{}", row // FILE_SEGMENTS % TRANSLATORS),
        source_lang=pl.lit("en"),
        target_lang=pl.lit("de"),
        engine=pl.Series(ARMS).gather(arm),
        seconds=(words * pl.Series(rng.lognormal(1.2, 0.6, rows)) / (1 + 0.15 * arm)).round(3),
    )


def large_job(server: Server, size: int) -> int:
    """Make a project in which every 20th segment is a repetition and all are confirmed, and return its id.

    Rows go straight into the tables, as the events of a million segments would take long to send.
    """
    project_id = server.project()
    for number in range(TRANSLATORS):
        server.do("invite", project_id, name=f"T{number}")
    server.do("set-rate", project_id, amount="0.10", currency="EUR")
    with server.services.store.write() as db:
        project = db.get_one(Project, project_id)
        project.trial.simulated = project.share_text = True
        work = _with_draws(db, project, _in_files(db, project, simulated_table(size)))
        _store_segments(db, work)
        _store_engines_work(db, project, work.filter(~pl.col("repeated")))
        raced = work.head(_RACED).drop_nulls("draw").select("segment_id", "edit_distance", "seconds").rows()
        outcomes = {id_: Outcome(distance, seconds) for id_, distance, seconds in raced}
        project.trial.revision += 1
        ledger.write(db, project.trial, outcomes, {id_: number for number, id_ in enumerate(outcomes)})
        project.trial.opened = work["draw"].count()
    server.advance(project_id)
    return project_id


def _in_files(db: Session, project: Project, table: pl.DataFrame) -> pl.DataFrame:
    row = pl.int_range(pl.len())
    repeated, began = row % 20 == 19, now_ms() - _WORK_MS + row * (_WORK_MS // len(table))
    table = table.with_columns(
        pl.when(repeated).then(pl.col(text).shift(7)).otherwise(text).alias(text) for text in ("source", "target")
    )
    people = dict(db.exec(select(Person.name, Person.id).where(Person.project_id == project.id)).all())
    files = {}
    for (name,), rows in table.group_by("document", maintain_order=True):
        db.add(file := File(project_id=project.id, name=name, format="CSV"))
        db.flush()
        files[name] = file.id
        db.add(Original(file_id=file.id, data=rows.select("source").write_csv().encode()))
        db.add(Share(person_id=people[rows["translator"][0]], file_id=file.id))
    db.flush()
    return table.with_columns(
        project_id=project.id,
        segment_id=row + _FIRST_ID,
        file_id=pl.col("document").replace_strict(files),
        person_id=pl.col("translator").replace_strict(people),
        repeated=repeated,
        digest=pl.Series(map(digest, table["source"])),
        words=(pl.col("source").str.count_matches(" ") + 1).cast(pl.Float64),
        ms=(1000 * pl.col("seconds")).round().cast(pl.Int64),
        began=began,
    )


def _with_draws(db: Session, project: Project, work: pl.DataFrame) -> pl.DataFrame:
    """The records are the race's own, with chances that go on changing."""
    race, rng = race_of(db, project.trial), np.random.default_rng(0)
    made = [race.draw(Context("1", "1", "A pump.", 2), {"alpha": "a", "omega": "o"}, rng) for _ in range(100)]
    by_arm, draws = {draw.arm: draw for draw in made}, []
    for row, (arm, mt, target, repeated) in enumerate(work.select("engine", "mt", "target", "repeated").iter_rows()):
        tilt = row // 20 % 997 / 99_700
        chances = {"alpha": 1 / 3 + tilt, "omega": 1 / 3 - tilt, "": 1 / 3}
        record = msgspec.json.encode(msgspec.structs.replace(by_arm[arm], probabilities=chances))
        draws.append((None,) * 3 if repeated else (secrets.token_hex(12), record, mt and edit_distance(mt, target)))
    schema = {"draw": pl.String, "record": pl.Binary, "edit_distance": pl.Float64}
    return work.hstack(pl.DataFrame(draws, schema, orient="row"))


def _store_segments(db: Session, work: pl.DataFrame) -> None:
    ineligible = pl.when("repeated").then(pl.lit(Exclusion.REPETITION.value))
    drawn, ended = pl.col("draw").is_not_null(), pl.col("began") + pl.col("ms")
    run = pl.format("run{}", "file_id")
    _append(
        db, Segment, work, "project_id", "file_id", "source", "digest", "words", "target", "edit_distance",
        id="segment_id", position=pl.col("segment") - 1, key=pl.col("segment").cast(pl.String), ineligible=ineligible,
        excluded=ineligible, translator_id="person_id", worker_id="person_id", shown_draw="draw", race_draw="draw",
        work_draw="draw", race_order=pl.when(drawn).then(drawn.cum_sum() - 1), revision=pl.lit(1), changed_at=ended,
        version=pl.format("{}:{}", run, 2 * pl.col("segment") + 1), confirmed=pl.lit(True), began_at="began",
        post_edit="target", raw_ms="ms", active_ms="ms", discarded=pl.when(drawn, pl.col("engine") != "").then(False),
    )  # fmt: skip
    _append(
        db, Draw, work.filter(drawn), "segment_id", "person_id", "record", id="draw", epoch=pl.lit(0),
        engine=pl.col("engine").replace("", None), text=pl.col("mt").fill_null(""), created_at="began",
    )  # fmt: skip
    band = pl.when(pl.col("engine") == "").then(pl.lit(NO_MT_BAND)).otherwise(pl.lit(MT_BAND))
    _append(
        db, StoredEarning, work, "segment_id", "person_id", "words", state=pl.lit("confirmed"), untimed=pl.lit(False),
        band=pl.when("repeated").then(pl.lit(REPETITION_BAND)).otherwise(band), confirmed_at=ended, first_at="began",
        last_at=ended, active_ms="ms", stretches=pl.format("[[{},{}]]", "began", "ms"),
    )  # fmt: skip
    opening = {"kind": pl.lit("open"), "at": pl.col("began"), "draw": "draw"}
    closing = {"kind": pl.lit("close"), "at": ended, "text": "target", "confirmed": pl.lit(True), "base": pl.lit("")}
    for step, fields in enumerate((opening, closing)):
        seq = 2 * pl.col("segment") + step
        header = {"device": pl.lit("desk"), "run": run, "seq": seq, "segment": "segment_id"}
        body = pl.struct(**header, **fields, ms=fields["at"] % 10**9).struct.json_encode().cast(pl.Binary)
        _append(db, StoredEvent, work, "segment_id", "person_id", run=run, seq=seq, body=body, received_at=ended)


def _store_engines_work(db: Session, project: Project, work: pl.DataFrame) -> None:
    """Each engine has answered for every source, ten to a call."""
    calls = work.group_by(pl.col("segment_id") // 10, maintain_order=True).agg(
        pl.col("project_id", "began", "ms").first(), digests=pl.col("digest").str.join('","')
    )
    for engine_id in db.exec(select(Engine.id).where(Engine.trial_id == project.trial_id)).all():
        engine = pl.lit(engine_id)
        text = pl.coalesce("mt", "target")
        _append(db, Output, work, "project_id", "digest", engine_id=engine, answered_at="began", text=text)
        _append(
            db, Call, calls, "project_id", engine_id=engine, at="began", destination=pl.lit("simulated"),
            digests=pl.format('["{}"]', "digests"), characters=pl.lit(1000), tokens=pl.lit(0),
            latency_ms=pl.col("ms") // 100, cost=pl.lit("0"),
        )  # fmt: skip


def _append(db: Session, table: Any, work: pl.DataFrame, *same: str, **derived: pl.Expr | str) -> None:
    """Insert a row for each of the work's. Columns that are not named get their defaults."""
    rows, blank = work.select(*same, **derived), table()
    for column in SQLModel.metadata.tables[table.__tablename__].columns:
        if column.name not in rows and (value := getattr(blank, column.name, None)) is not None:
            value = json.dumps(value) if isinstance(column.type, sa.JSON) else value
            rows = rows.with_columns(pl.lit(value).alias(column.name))
    for part in rows.iter_slices(50_000):
        append_rows(db, table, rows.columns, part.rows())
