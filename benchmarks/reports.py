"""How quick are reports on a million segments?"""

import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import msgspec
import numpy as np
import polars as pl
import sqlalchemy as sa

from benchmarks.figures import SHARED, Figures
from server.store import chunks
from server.store.tables import Draw, File, Person, Segment
from tests.harness import Server, Visitor

ARMS = ("", "alpha", "omega")


def simulated_table(rows: int) -> pl.DataFrame:
    """Real sentences, made distinct, with simulated translators and times."""
    rng = np.random.default_rng(0)
    real = pl.read_csv(SHARED / "data/iwslt_en_de/segments.csv.gz", columns=["source", "mt", "target"])
    row, arm = pl.int_range(pl.len()), pl.Series(rng.integers(0, len(ARMS), rows))
    words = pl.col("source").str.count_matches(" ") + 1
    return real[rng.integers(0, len(real), rows)].with_columns(
        source=pl.format("{} {}", "source", row),
        mt=pl.when(arm > 0).then("mt"),
        document=pl.format("file{}.xlf", row // 1000),
        segment=row % 1000 + 1,
        translator=pl.format("T{}", row // 1000 % 40),
        source_lang=pl.lit("en"),
        target_lang=pl.lit("de"),
        engine=pl.Series(ARMS).gather(arm),
        seconds=(words * pl.Series(rng.lognormal(1.2, 0.6, rows)) / (1 + 0.15 * arm)).round(3),
    )


def analyse_seconds(path: Path) -> float:
    began = time.perf_counter()
    subprocess.run([Path(sys.executable).with_name("tryandsee"), "analyse", path], check=True, capture_output=True)
    return time.perf_counter() - began


def analysing(figures: Figures, folder: Path, table: pl.DataFrame) -> None:
    figures.show(
        "analyse, 1,980 rows", analyse_seconds(SHARED / "data/toral2018_novel/segments.csv.gz"), "s", at_most=1.5
    )
    seconds = []
    for rows in (len(table) // 10, len(table)):
        table.head(rows).write_csv(folder / "table.csv")
        seconds.append(analyse_seconds(folder / "table.csv"))
        figures.show(f"analyse, {rows:,} rows with text", seconds[-1], "s")
    figures.show("  growth for ten times the rows", seconds[1] / seconds[0], "times", at_most=12)


def store_rows(server: Server, project: int, table: pl.DataFrame) -> None:
    """Straight into the tables, as the events of a million segments would take long to send."""
    record = msgspec.json.encode({"probabilities": dict.fromkeys(ARMS, 1 / len(ARMS))})
    with server.services.store.write() as db:
        people = {
            name: Person(project_id=project, name=name, role="translator") for name in table["translator"].unique()
        }
        files = {name: File(project_id=project, name=name, format="XLIFF") for name in table["document"].unique()}
        db.add_all([*people.values(), *files.values()])
        db.flush()
        for chunk in chunks(enumerate(table.iter_rows(named=True), 1000)):
            segments, draws = [], []
            for number, row in chunk:
                person, ms, draw = people[row["translator"]].id, round(1000 * row["seconds"]), f"{number:024}"
                segments.append({
                    "id": number, "project_id": project, "file_id": files[row["document"]].id, "key": draw,
                    "position": row["segment"] - 1, "source": row["source"], "digest": draw, "confirmed": True,
                    "words": row["source"].count(" ") + 1, "post_edit": row["target"], "worker_id": person,
                    "translator_id": person, "work_draw": draw, "raw_ms": ms, "active_ms": ms,
                    "edit_distance": number % 10 / 20 if row["engine"] else None,
                })  # fmt: skip
                draws.append({
                    "id": draw, "segment_id": number, "person_id": person, "epoch": 0, "record": record,
                    "engine": row["engine"] or None, "text": row["mt"] or "",
                })  # fmt: skip
            db.connection().execute(sa.insert(Segment), segments)
            db.connection().execute(sa.insert(Draw), draws)


def serving(figures: Figures, folder: Path, table: pl.DataFrame) -> None:
    server = Server(folder / "data")
    project = server.project()
    store_rows(server, project, table)
    manager, report = Visitor(server.url, server.manager_link), f"/projects/{project}/report"

    def opened(path: str) -> tuple[str, float]:
        began, response = time.perf_counter(), manager.get(path)
        response.raise_for_status()
        return response.text, time.perf_counter() - began

    began, waits = time.perf_counter(), []
    while "being built" in (page := opened(report))[0]:
        waits.append(page[1])
        time.sleep(1)
    figures.show(f"Building the first report on {len(table):,} stored segments", time.perf_counter() - began, "s")
    figures.show("  slowest answer of its page meanwhile", max(waits), "s", at_most=2)
    server.stop()
    server.start()
    text, seconds = opened(report)
    figures.show("The report page, after a restart", seconds, "s", at_most=2)
    behind = re.findall(r'href="([^"]+/segments\?[^"]+)"', text)
    slowest = max(opened(link.replace("&amp;", "&") + "&page=3")[1] for link in behind[:: len(behind) // 8])
    figures.show("The segments behind a figure, slowest", slowest, "s", at_most=2)
    server.stop()


if __name__ == "__main__":
    with Figures() as shown, tempfile.TemporaryDirectory() as scratch:
        parts = sys.argv[1:] or ["analyse", "server"]
        if "analyse" in parts:
            analysing(shown, Path(scratch), simulated_table(1_000_000))
        if "server" in parts:
            serving(shown, Path(scratch), simulated_table(1_000_000))
