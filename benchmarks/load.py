"""The server under load, with the generator on loopback: `python -m benchmarks.load [MINUTES [DATABASE]]`."""

import asyncio
import gc
import json
import os
import random
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil
from sqlmodel import select

from benchmarks.editors import EDITS_A_VISIT, SECONDS_A_SEGMENT, Connections, Editor, Tally, visit
from benchmarks.figures import Figures
from server.store import Store
from server.store.tables import Draw
from tests.broker.engines.stand_ins import KEY, StandIn
from tests.harness import Server, Translator, Visitor, sentences, table
from tests.postgres import cluster

ENGINE_SECONDS = {"0.1 s": 0.1, "2 s": 2.0, "8 s": 8.0}
_SLOWEST_SETTINGS = ",concurrency=16"
"""The default, 4 calls of 25 segments, is 12.5 segments a second at 8 s. The team does 16.7."""
_OPENING_SECONDS = 45
"""Editors open over the first half minute, and by now the last has its first proposal."""
_CALLS = {
    "/events": ("sync", 50),
    "/proposals": ("proposals ahead", 50),
    "/changes": ("following", None),
    "/assist/help": ("matches and terms", None),
    "/assist/checks": ("checks", None),
    "now": ("a call for the open segment", None),
    "waiting": ("the wait in a segment that has no proposal yet", None),
}


class Served(NamedTuple):
    port: int
    process: psutil.Process


@contextmanager
def served(setup: Server) -> Iterator[Served]:
    """The same database and port, served by `tryandsee serve` in a process of its own."""
    setup.stop()
    with setup.start_process() as process:
        try:
            yield Served(setup.settings.port, psutil.Process(process.pid))
        finally:
            process.terminate()


def team(setup: Server, size: int, segments_each: int, tables: tuple[str, ...] = ()) -> tuple[int, list[Translator]]:
    """Ten translators share a file."""
    sources = sentences(size * segments_each)
    files = [sources[start : start + 10 * segments_each] for start in range(0, len(sources), 10 * segments_each)]
    uploads = [table(f"{number}.csv", ["source"], zip(file)) for number, file in enumerate(files)]
    project = setup.project(sources, tables, files=uploads)
    ranges = [(f"{n // 10}.csv", n % 10 * segments_each) for n in range(size)]
    return project, [
        setup.translator(project, f"T{n}", file, first=start + 1, last=start + segments_each)
        for n, (file, start) in enumerate(ranges)
    ]


def events_a_second(folder: Path, database: str | None) -> float:
    """Four agents empty their outboxes, 1,000 events a batch, as they do after an outage."""
    setup = Server(folder, database)
    outboxes: dict[Translator, list[bytes]] = {
        translator: [] for translator in team(setup, 4, 1250, ("a", "b", "c"))[1]
    }
    for translator, outbox in outboxes.items():
        ids = [segment["id"] for segment in translator.segments() if segment.get("editable", True)]
        for first in range(0, 1250, 25):
            proposals = translator.json("/proposals", {"segments": ids[first : first + 25]})["proposals"]
            outbox.append(json.dumps({"events": [e for p in proposals for e in visit(translator, p)]}).encode())

    async def empty(translator: Translator) -> None:
        with closing(Connections(translator)) as connections:
            for batch in outboxes[translator]:
                await connections.call("/events", batch)

    async def empty_all() -> None:
        await asyncio.gather(*map(empty, outboxes))

    with served(setup):
        start = time.perf_counter()
        asyncio.run(empty_all())
        return 4 * 1250 * (EDITS_A_VISIT + 2) / (time.perf_counter() - start)


@contextmanager
def slow_engines(setup: Server, project: int) -> Iterator[None]:
    """Priced services of the kind `http`, under a cap that they do not reach."""
    os.environ["STAND_IN_KEY"] = KEY

    def start(name: str, seconds: float) -> StandIn:
        engine = StandIn("http")
        engine.before, engine.translate = lambda _: time.sleep(seconds), lambda text, _: f"{name[0]} {text}"
        setup.do("add-engine", project, spec=engine.spec(f",price=20{_SLOWEST_SETTINGS if seconds > 2 else ''}", name))
        return engine

    setup.do("configure", project, spending_cap="1000")
    with ExitStack() as stack:
        for name, seconds in ENGINE_SECONDS.items():
            stack.enter_context(closing(start(name, seconds)))
        yield


def working_day(figures: Figures, folder: Path, database: str | None, minutes: float) -> None:
    setup, tally, memory, opening = Server(folder, database), Tally(), [], dict[str, int]()
    project, translators = team(setup, 500, 60)

    async def reload_report(server: Served) -> None:
        manager = await asyncio.to_thread(Visitor, setup.url, setup.manager_link)
        while True:
            start = time.monotonic()
            if not (await asyncio.to_thread(manager.get, f"/projects/{project}/report")).ok:
                tally.errors.append(RuntimeError("report"))
            tally.seconds["report"].append(time.monotonic() - start)
            memory.append(server.process.memory_info().rss / 2**20)
            await asyncio.sleep(5)

    def note_opening() -> None:
        opening.update({name: len(seconds) for name, seconds in tally.seconds.items()})

    async def day(server: Served) -> None:
        asyncio.get_running_loop().call_later(_OPENING_SECONDS, note_opening)
        work = [Editor(translator, tally).work(random.uniform(0, SECONDS_A_SEGMENT)) for translator in translators]
        await asyncio.wait(map(asyncio.create_task, [*work, reload_report(server)]), timeout=60 * minutes)

    with slow_engines(setup, project), served(setup) as server:
        gc.disable()  # the generator's own pauses would count as the server's
        idle_seconds = sum(server.process.cpu_times()[:2])
        asyncio.run(day(server))
        busy_seconds = sum(server.process.cpu_times()[:2]) - idle_seconds
        gc.enable()
    calls = sum(len(seconds) for name, seconds in tally.seconds.items() if name != "waiting")
    print(
        f"500 simulated translators, {minutes:g} minutes, {len(tally.seconds['/events']):,} segments, {calls:,} calls"
    )
    for name, (label, target) in _CALLS.items():
        median, p99 = 1000 * np.percentile(tally.seconds[name] or [np.nan], [50, 99])
        figures.show(f"  {label}, median of {len(tally.seconds[name]):,}", median, "ms")
        figures.show(f"  {label}, p99", p99, "ms", at_most=target)
        if target and (later := tally.seconds[name][opening.get(name, sys.maxsize) :]):
            figures.show(f"  {label}, p99 once all editors are open", 1000 * float(np.percentile(later, 99)), "ms")
    figures.show("  segments that got no proposal in time", tally.without_proposal)
    _show_shares(figures, setup.settings.database_url)
    figures.show("  report page, slowest", max(tally.seconds["report"]), "s")
    figures.show("  the server process, share of one core", 100 * busy_seconds / (60 * minutes), "%")
    figures.show("  errors", len(tally.errors), at_most=0)
    quarter = len(memory) // 4
    early, late = float(np.mean(memory[quarter : 2 * quarter])), float(np.mean(memory[-quarter:]))
    figures.show("  the server process, second quarter", early, "MB")
    figures.show("  the server process, last quarter", late, "MB", at_most=round(1.1 * early))


def _show_shares(figures: Figures, database: str) -> None:
    """An engine is allotted what its chance would have been if all engines had answered."""
    with closing(Store(database)) as store, store.read() as db:
        draws = [json.loads(record) for record in db.exec(select(Draw.record)) if record]
    for place, name in enumerate(ENGINE_SECONDS):
        allotted = 100 * np.mean([d["notes"]["shares"][place] * (1 - d["notes"]["no_mt_share"]) for d in draws])
        drawn = 100 * sum(draw["arm"] == name for draw in draws) / len(draws)
        label = f"  the {name} engine: {drawn:.1f}% of {len(draws):,} draws, off its {allotted:.1f}% by"
        figures.show(label, abs(drawn - float(allotted)), "points", at_most=2 if name == "2 s" else None)


def main(minutes: float, only: str) -> None:
    random.seed(0)
    with Figures() as figures, tempfile.TemporaryDirectory() as folder, cluster(durable=True) as postgresql:
        for name, new_database in (("SQLite", lambda: None), ("PostgreSQL", postgresql)):
            if only.casefold() in ("", name.casefold()):
                rate = events_a_second(Path(folder, name), new_database())
                figures.show(f"Events stored through HTTP, {name}", rate, "a second", at_least=20_000)
                if minutes:
                    working_day(figures, Path(folder, f"{name} day"), new_database(), minutes)


if __name__ == "__main__":
    main(float(sys.argv[1]) if sys.argv[1:] else 10, "".join(sys.argv[2:3]))
