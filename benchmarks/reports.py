"""Reports and pages at a million segments: `python -m benchmarks.reports [PART...] [--database URL]`.

The parts are study, analyse, sqlite and postgresql. A database that is named is the only part, and keeps its job for
the next run. `--only PATTERN` narrows the pages.
"""

import argparse
import re
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import polars as pl
from sqlmodel import delete, select

from benchmarks.figures import SHARED, Figures
from benchmarks.large_job import large_job, simulated_table
from postedit.protocol import PREFIX
from server.core.tables import PrebuiltValue
from server.store.tables import Project
from tests.harness import Server, Translator, Visitor
from tests.postgres import cluster

SEGMENTS = 1_000_000
WAITING = "There is much work to go through"
_QUERIES = {
    "engines.setup": "?kind=openai",
    "process.segment": "?file=file7.csv&segment=1",
    "segments.history": "?file=file7.csv&segment=1",
}
_DOWNLOAD = re.compile(r"\.\w+$")


def analysed(path: Path) -> tuple[float, float]:
    """Seconds, and megabytes at the peak."""
    began, command = time.perf_counter(), [Path(sys.executable).with_name("tryandsee"), "analyse", path]
    # The peak of a process that is forked straight from this one would be at least this one's.
    measure = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], check=True, stdout=s.DEVNULL); "
    measure += "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    kilobytes = subprocess.run([sys.executable, "-S", "-c", measure, *command], check=True, capture_output=True).stdout
    return time.perf_counter() - began, int(kilobytes) / 1024


def repeated_study(figures: Figures, folder: Path) -> None:
    """Equal texts are held and compared once, so it is also run with the texts of each copy made different."""
    real = pl.read_csv(SHARED / "data/zouhar2021/segments.csv.gz", infer_schema=False)
    for name, marked in (("documents", []), ("documents and texts", ["source", "mt", "target", "reviewed"])):
        copies = (real.with_columns(pl.col("document", *marked) + f" {copy}") for copy in range(100))
        pl.concat(copies).write_csv(folder / "study.csv")
        seconds, megabytes = analysed(folder / "study.csv")
        figures.show(f"analyse, zouhar2021 100 times as different {name}", seconds, "s", at_most=None if marked else 4)
        figures.show("  memory", megabytes, "MB", at_most=None if marked else 600)


def analysing(figures: Figures, folder: Path) -> None:
    novel = SHARED / "data/toral2018_novel/segments.csv.gz"
    figures.show("analyse, 1,980 rows", analysed(novel)[0], "s", at_most=1.5)
    seconds = []
    for rows in (SEGMENTS // 10, SEGMENTS):
        simulated_table(rows).write_csv(folder / "table.csv")
        seconds.append(analysed(folder / "table.csv")[0])
        figures.show(f"analyse, {rows:,} rows with text", seconds[-1], "s")
    figures.show("  growth for ten times the rows", seconds[1] / seconds[0], "times", at_most=12)


def serving(figures: Figures, folder: Path, database: str | None, only: str) -> None:
    """Opens every page as one who holds every link, and goes on opening it until its figures are there."""
    server = Server(folder / "data", database)
    try:
        with server.services.store.write() as db:
            project = db.exec(select(Project.id)).first()
            db.exec(delete(PrebuiltValue))
        project = project or _new_job(server)
        visitor = Visitor(server.url, server.manager_link)
        for name, role in (("R", "reviewer"), ("V", "vendor"), ("T1", "translator")):
            link = server.do("invite", project, name=name, role=role, engine="alpha")["link"]
            visitor.post("/enter", {"token": link}, allow_redirects=False)  # which would start a build
        server.advance(project)
        report = f"/projects/{project}/report"
        for path in dict.fromkeys([report, *filter(re.compile(only).search, _pages(server, project))]):
            slowest, waited = _opened(visitor, path)
            figures.show(path, slowest, "s", at_most=1)
            if waited:
                figures.show("  built in the background", waited, "s", at_most=8 if path == report else None)
        behind = re.findall(r'href="([^"]+/segments\?[^"]+)"', visitor.get(report).text)
        paths = (link.replace("&amp;", "&") + "&page=3" for link in behind[:: len(behind) // 8])
        slowest = max(_opened(visitor, path)[0] for path in paths)
        figures.show("The segments behind a figure, slowest", slowest, "s", at_most=1)
        if re.search(only, delivery := f"/projects/{project}/delivery"):
            revise_a_file(Translator(link))
            figures.show("Delivery, after 1,000 segments have changed", _opened(visitor, delivery)[0], "s", at_most=1)
    finally:
        server.stop()


def revise_a_file(translator: Translator) -> None:
    segments = translator.segments()
    translator.versions = {segment["id"]: segment["version"] for segment in segments}
    translator.send([event for one in segments for event in translator.visit(one["id"], f"{one['target']} gut")])


def _new_job(server: Server) -> int:
    project = large_job(server, SEGMENTS)
    if server.services.store.engine.dialect.name == "postgresql":  # as autovacuum would have done long since
        with server.services.store.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.exec_driver_sql("VACUUM ANALYZE")
    return project


def _pages(server: Server, project: int) -> list[str]:
    values = {"project_id": project, "trial_id": 1}
    return [
        rule.build(values, append_unknown=False)[1] + _QUERIES.get(rule.endpoint, "")
        for rule in server.routes()
        if "GET" in rule.methods and rule.arguments <= values.keys()
        if not rule.rule.startswith((PREFIX, "/gateways/")) and not _DOWNLOAD.search(rule.rule)
    ]


def _opened(visitor: Visitor, path: str) -> tuple[float, float]:
    """The slower of the first answer and the one with the figures, and how long it took until those were built."""

    def answer() -> tuple[float, bool]:
        start, response = time.perf_counter(), visitor.get(path)
        if response.status_code >= 500:
            response.raise_for_status()
        return time.perf_counter() - start, WAITING in response.text

    began, (first, waiting) = time.perf_counter(), answer()
    while _is_building():
        time.sleep(0.1)
    waited, (second, still_waiting) = time.perf_counter() - began, answer()
    if still_waiting:
        raise RuntimeError(f"{path} was not built.")
    return max(first, second), waited if waiting else 0


def _is_building() -> bool:
    return any(thread.name == "prebuilt" for thread in threading.enumerate())


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", default=["study", "analyse", "sqlite", "postgresql"])
    parser.add_argument("--database")
    parser.add_argument("--only", default="")
    asked = parser.parse_args()
    with Figures() as figures, tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if asked.database:
            serving(figures, folder, asked.database, asked.only)
            return
        if "study" in asked.parts:
            repeated_study(figures, folder)
        if "analyse" in asked.parts:
            analysing(figures, folder)
        if "sqlite" in asked.parts:
            serving(figures, folder, None, asked.only)
        if "postgresql" in asked.parts:
            with cluster() as new_database:
                serving(figures, folder, new_database(), asked.only)


if __name__ == "__main__":
    main()
