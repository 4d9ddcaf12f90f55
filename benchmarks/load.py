"""The server under load, with the generator on loopback: `python -m benchmarks.load [MINUTES]`."""

import heapq
import http.client
import json
import random
import sys
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import psutil

from benchmarks.figures import Figures
from postedit.protocol import FOLLOW_SECONDS, PREFIX
from tests.harness import Server, Translator, Visitor, sentences, table
from tests.postgres import cluster

EDITS_A_VISIT = 38
SECONDS_A_SEGMENT = 30  # about 1,000 words an hour on the eight-word sample sentences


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


class Desk:
    """A simulated translator with one open connection."""

    def __init__(self, translator: Translator) -> None:
        self.translator = translator
        self.segments = [segment["id"] for segment in translator.segments() if segment.get("editable", True)]
        self.connection = http.client.HTTPConnection(translator.url.split("/")[2], timeout=60)
        self.turn, self.cursor, self.mark = threading.Lock(), "", ""
        self.follow_seconds = FOLLOW_SECONDS
        self.headers = {"Authorization": f"Bearer {translator.link.partition('#')[2]}"}

    def post(self, path: str, body: bytes) -> Any:
        self.connection.request("POST", PREFIX + path, body, self.headers)
        response = self.connection.getresponse()
        reply = json.loads(response.read())
        if response.status != 200 or reply.get("rejected"):
            raise RuntimeError(reply)
        return reply

    def visit(self, proposal: dict[str, Any]) -> list[dict[str, Any]]:
        event, segment = self.translator.event, proposal["segment"]
        return [
            event("open", segment, draw=proposal["draw"]),
            *(event("edit", segment, random.randint(100, 900), length=40 + n) for n in range(EDITS_A_VISIT)),
            event("close", segment, 900, text=proposal["text"][: random.randint(25, 45)] + " gut.", confirmed=True),
        ]


def team(setup: Server, size: int, segments_each: int) -> tuple[int, list[Desk]]:
    """Ten translators share a file."""
    sources = sentences(size * segments_each)
    files = [sources[start : start + 10 * segments_each] for start in range(0, len(sources), 10 * segments_each)]
    uploads = [table(f"{number}.csv", ["source"], zip(file)) for number, file in enumerate(files)]
    project = setup.project(sources, ("a", "b", "c"), files=uploads)
    ranges = [(f"{n // 10}.csv", n % 10 * segments_each) for n in range(size)]
    return project, [
        Desk(setup.translator(project, f"T{n}", file, first=start + 1, last=start + segments_each))
        for n, (file, start) in enumerate(ranges)
    ]


def events_a_second(folder: Path, database: str | None) -> float:
    """Four agents empty their outboxes, 1,000 events a batch, as they do after an outage."""
    setup = Server(folder, database)
    _, desks = team(setup, 4, 1250)
    outboxes = []
    for desk in desks:
        asked = [json.dumps({"segments": desk.segments[at : at + 25]}).encode() for at in range(0, 1250, 25)]
        batches = [desk.post("/proposals", body)["proposals"] for body in asked]
        outboxes.append(
            [json.dumps({"events": [e for p in batch for e in desk.visit(p)]}).encode() for batch in batches]
        )
        desk.connection.close()
    with served(setup), ThreadPoolExecutor(4) as pool:
        start = time.perf_counter()
        list(pool.map(lambda desk, outbox: [desk.post("/events", body) for body in outbox], desks, outboxes))
        return 4 * 1250 * (EDITS_A_VISIT + 2) / (time.perf_counter() - start)


def working_day(figures: Figures, folder: Path, minutes: float) -> None:
    setup = Server(folder)
    project, desks = team(setup, 500, 60)
    seconds, memory, errors = defaultdict[str, list[float]](list), [], []
    end = time.monotonic() + 60 * minutes

    def timed(name: str, due: float, desk: Desk, body: object) -> Any:
        with desk.turn:
            reply = desk.post(name, json.dumps(body).encode())
        seconds[name].append(time.monotonic() - due)  # from when it was due, so that queueing counts
        return reply

    def do_segment(due: float, desk: Desk) -> None:
        try:
            proposals = timed("/proposals", due, desk, {"segments": desk.segments[:10]})["proposals"]
            desk.segments.pop(0)
            batch = {"events": desk.visit(proposals[0]), "mark": desk.mark}
            desk.mark = timed("/events", time.monotonic(), desk, batch)["mark"]
        except Exception as error:
            errors.append(error)

    def follow(due: float, desk: Desk) -> None:
        try:
            changes = timed("/changes", due, desk, {"cursor": desk.cursor, "mark": desk.mark})
            desk.cursor, desk.follow_seconds = changes["cursor"], changes["wait_seconds"]
        except Exception as error:
            errors.append(error)

    def reload_report(server: Served) -> None:
        manager = Visitor(setup.url, setup.manager_link)
        while time.monotonic() < end:
            start = time.monotonic()
            if not manager.get(f"/projects/{project}/report").ok:
                errors.append(RuntimeError("report"))
            seconds["report"].append(time.monotonic() - start)
            memory.append(server.process.memory_info().rss / 2**20)
            time.sleep(5)

    with served(setup) as server, ThreadPoolExecutor(32) as pool:
        watcher = threading.Thread(target=reload_report, args=[server])
        watcher.start()
        habits = [(desk, action) for desk in desks for action in (do_segment, follow)]
        # Editors open over the first half minute.
        queue = sorted((time.monotonic() + random.uniform(0, SECONDS_A_SEGMENT), n) for n in range(len(habits)))
        while (next_up := heapq.heappop(queue))[0] < end:
            due, n = next_up
            desk, action = habits[n]
            every_seconds = desk.follow_seconds if action is follow else SECONDS_A_SEGMENT
            time.sleep(max(0, due - time.monotonic()))
            pool.submit(action, due, desk)
            heapq.heappush(queue, (due + every_seconds * random.uniform(0.5, 1.5), n))
        watcher.join()
        busy_seconds = sum(server.process.cpu_times()[:2])
    print(f"500 simulated translators, {minutes:g} minutes, {len(seconds['/events']):,} segments")
    for name, label in (("/proposals", "proposals"), ("/events", "sync"), ("/changes", "following")):
        figures.show(f"  {label}, median", 1000 * float(np.median(seconds[name])), "ms")
        figures.show(f"  {label}, p99", 1000 * float(np.percentile(seconds[name], 99)), "ms", at_most=100)
    figures.show("  report page, slowest", max(seconds["report"]), "s")
    figures.show("  the server process, share of one core", 100 * busy_seconds / (60 * minutes), "%")
    figures.show("  errors", len(errors), at_most=0)
    quarter = len(memory) // 4
    early, late = float(np.mean(memory[quarter : 2 * quarter])), float(np.mean(memory[-quarter:]))
    figures.show("  the server process, second quarter", early, "MB")
    figures.show("  the server process, last quarter", late, "MB", at_most=round(1.1 * early))


def main(minutes: float) -> None:
    random.seed(0)
    with Figures() as figures, tempfile.TemporaryDirectory() as folder:
        with cluster(durable=True) as new_database:
            for name, database in (("SQLite", None), ("PostgreSQL", new_database())):
                rate = events_a_second(Path(folder, name), database)
                figures.show(f"Events stored through HTTP, {name}", rate, "a second", at_least=20_000)
        if minutes:
            working_day(figures, Path(folder, "day"), minutes)


if __name__ == "__main__":
    main(float(sys.argv[1]) if sys.argv[1:] else 10)
