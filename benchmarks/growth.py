"""Commands and pages at a usual size and at ten times that: `python -m benchmarks.growth`."""

import csv
import gzip
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from sqlmodel import select

from benchmarks.figures import SHARED, Figures
from benchmarks.load import served
from server.core.tables import PrebuiltValue
from tests.cat_plugin.agent.desk import until
from tests.harness import Server, Visitor, bearer, sentences, table

USUAL_SEGMENTS = 2000
MOST_GROWTH = 12  # tenfold, with room for noise


def seconds_of(task: Callable[[], object], runs: int = 1) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        task()
        times.append(time.perf_counter() - start)
    return min(times)


def command_seconds(*words: object, runs: int = 1) -> float:
    command = [Path(sys.executable).with_name("tryandsee"), *map(str, words)]
    return seconds_of(lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL), runs)


def study(name: str, rows: int, folder: Path) -> Path:
    """A real study, cut or repeated to size. Repeats are marked so that no cache can serve them."""
    with gzip.open(SHARED / "data" / name / "segments.csv.gz", "rt", encoding="utf-8", newline="") as file:
        real = sorted(csv.DictReader(file), key=lambda row: (row["document"], row["segment"]))
    with (path := folder / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, real[0])
        writer.writeheader()
        for number in range(rows):
            row, copy = real[number % len(real)], number // len(real)
            writer.writerow(
                row | {key: row[key] and f"{row[key]} {copy}" for key in ("document", "source", "mt", "target")}
            )
    return path


def table_commands(size: int, folder: Path) -> Iterator[tuple[str, float]]:
    timed, full = study("zouhar2021", size, folder), study("iwslt_en_de", size, folder)
    yield "analyse", command_seconds("analyse", timed)
    yield "analyse --report .html", command_seconds("analyse", timed, "--report", folder / "r.html")
    yield "analyse --report .xlsx", command_seconds("analyse", timed, "--report", folder / "r.xlsx")
    yield "score", command_seconds("score", timed)
    yield "vendor", command_seconds("vendor", timed, "--engine", "m08")
    yield "simulate --runs 10", command_seconds("simulate", full, "--runs", 10)
    yield "predict", command_seconds("predict", full)
    yield "replay", command_seconds("replay", full)


def is_building(server: Server) -> bool:
    """A large project's figures are built in the background, and then kept."""
    with server.services.store.read() as db:
        return any(db.exec(select(PrebuiltValue.claimed_at)))


def project_work(size: int, folder: Path) -> Iterator[tuple[str, float]]:
    """A project in which nine segments in ten are done."""
    server, data = Server(folder / "data"), ("--data", folder / "data")
    sources = sentences(size)
    (job := folder / "job.csv").write_bytes(table("job.csv", ["source"], zip(sources)).data)
    languages = "--source-lang", "en", "--target-lang", "de"
    yield (
        "manage create-project",
        command_seconds("manage", "create-project", "--name", "A", "--files", job, *languages, *data),
    )
    project = server.project(sources)
    translator = server.translator(project)
    ids = [segment["id"] for segment in translator.segments()][: size * 9 // 10]
    for start in range(0, len(ids), 50):
        proposals = translator.json("/proposals", {"segments": ids[start : start + 50]})["proposals"]
        visits = (
            translator.visit(p["segment"], f"{p['text'][:30]} gut.", p["draw"], 5 + p["segment"] % 20)
            for p in proposals
        )
        translator.send([event for visit in visits for event in visit])
    server.advance(project)
    server.do("sample-for-review", project)
    for action in (["download", "--file", "job.csv"], ["check-delivery"], ["export-memory"], ["report"]):
        yield f"manage {action[0]}", command_seconds("manage", *action, "--project", project, *data)
    yield "database backup", command_seconds("database", "backup", folder / "backup.db", *data)

    links = [
        server.do("invite", project, name="P", role=role, engine="alpha")["link"] for role in ("reviewer", "vendor")
    ]
    file_path = f"/api/v1/files/{translator.file_id}"
    with served(server):
        visitor = Visitor(server.url, server.manager_link)
        for link in (translator.link, *links):
            visitor.post("/enter", {"token": link})
        tabs = ("", "/report", "/race", "/engines", "/quality", "/delivery", "/pay", "/settings")
        for path in (*(f"/projects/{project}{tab}" for tab in tabs), "/me/", "/review/", "/vendor/", file_path):
            load = partial(visitor.get, path, headers=bearer(translator.link))
            load().raise_for_status()
            until(lambda: not is_building(server))
            yield f"GET {path}", seconds_of(load, runs=3)


def main() -> None:
    with Figures() as figures:
        figures.show("tryandsee --help", command_seconds("--help", runs=5), "s", at_most=0.3)
        for work in (table_commands, project_work):
            with tempfile.TemporaryDirectory() as usual, tempfile.TemporaryDirectory() as large:
                small = dict(work(USUAL_SEGMENTS, Path(usual)))
                for name, seconds in work(10 * USUAL_SEGMENTS, Path(large)):
                    label = f"{name}: {small[name]:.3f} s, then {seconds:.3f} s"
                    figures.show(label, seconds / small[name], "times", at_most=MOST_GROWTH)


if __name__ == "__main__":
    main()
