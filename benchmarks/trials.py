"""Standing trials: `python -m benchmarks.trials [jobs|scale]`.

`jobs` plays recorded post-edits through HTTP as twenty small jobs and as one long one. `scale` times a server with
2,000 projects in 50 trials against one with a single project.
"""

import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from statistics import mean, median
from typing import Any

from sqlmodel import col, update

from benchmarks.figures import Figures
from benchmarks.growth import seconds_of
from benchmarks.load import served
from server.core.actions import Scope
from server.people.actions import staff
from server.projects.actions import create_project
from server.store.tables import Segment
from tests.harness import Server, Translator, Visitor, sentences, table
from tests.postgres import cluster
from tests.server.trials.jobs import work
from tests.server.trials.small_jobs import play, recordings

ENGINES = ["16.uedin", "16.kit", "16.ufal", "16.fbk"]
RIGHT = ENGINES[:2]
"""These two lie 0.003 apart in edit distance, well within the margin, and 0.05 ahead of the others."""
JOBS, JOB_SEGMENTS, AT_ONCE, RUNS = 20, 150, 5, 6
PROJECTS, TRIALS = 2000, 50
LANGUAGES = "de", "fr", "es", "it", "nl", "pl", "pt", "sv", "ja", "ko"
DOMAINS = "legal", "manuals", "marketing"


@contextmanager
def servers(count: int = 1, database: str | None = None) -> Iterator[list[Server]]:
    with ExitStack() as stack:
        started = [Server(Path(stack.enter_context(tempfile.TemporaryDirectory())), database) for _ in range(count)]
        for server in started:
            stack.callback(server.stop)
        yield started


def first_verdict(seed: int, jobs: int) -> dict[str, Any]:
    """The standing at which work stopped."""
    decided = []

    def stops(standing: dict[str, Any]) -> bool:
        if standing["verdict"] != "not_enough_data":
            decided.append(standing)
        return bool(decided)

    with servers() as started:
        projects, _ = play(started, "Talks", recordings(ENGINES, JOBS * JOB_SEGMENTS, seed), jobs, AT_ONCE, stops)
        return decided[0] if decided else started[0].do("standing", projects[0])


def small_jobs(figures: Figures) -> None:
    needed = {}
    for jobs, name in ((1, "one long job"), (JOBS, "twenty jobs")):
        standings = [first_verdict(seed, jobs) for seed in range(RUNS)]
        right = sum(found["verdict"] != "not_enough_data" and found["recommended"] in RIGHT for found in standings)
        segments = sorted(found["segments"] for found in standings)
        needed[jobs] = mean(segments)
        figures.show(f"{name}: runs with a right verdict", right, f"of {RUNS}", at_least=RUNS)
        figures.show(f"{name}: mean to a verdict, {segments[0]} to {segments[-1]}", needed[jobs], "segments")
    figures.show("twenty jobs against one", needed[JOBS] / needed[1], "times", at_most=1.3)
    with cluster() as new_database, servers(2, new_database()) as both:
        projects, done = play(both, "Talks", recordings(ENGINES, JOBS * JOB_SEGMENTS, 0), JOBS, AT_ONCE)
        standing = both[0].do("standing", projects[0])
    miscounted = abs(standing["segments"] - done)
    figures.show(f"two servers on PostgreSQL, {done:,} done: counted twice or not at all", miscounted, at_most=0)
    figures.show(f"two servers on PostgreSQL: {standing['verdict']}, {standing['recommended']}", done, "segments")


def fill(server: Server) -> None:
    """Each trial gets one job with scripted work. The others are staffed, and half their segments marked as done."""
    job = table("job.csv", ["source"], zip(sentences(JOB_SEGMENTS)))

    def of_trial(number: int) -> dict[str, Any]:
        trial = number % TRIALS
        return {"trial": f"Programme {trial // len(LANGUAGES)}", "target_lang": LANGUAGES[trial % len(LANGUAGES)]}

    with Scope.of_administrator(server.services) as (scope, db):
        for number in range(PROJECTS - TRIALS):
            names = {"name": f"Job {number}", "client": f"Client {number % 70}", "domain": DOMAINS[number % 3]}
            create_project(scope, files=[job], source_lang="en", **names, **of_trial(number))
            staff(scope, name=f"T{number}")
            db.expunge_all()
        db.exec(update(Segment).where(col(Segment.position) < JOB_SEGMENTS // 2).values(excluded=None))
    for number in range(TRIALS):
        work(server, server.project(sentences(50), **of_trial(number)), rewritten="MT1")


def timed_work(translator: Translator) -> Iterator[tuple[float, float]]:
    """The seconds of each proposal, and of the sync that follows."""
    for segment in translator.segments():
        found: list[dict[str, Any]] = []
        asking = seconds_of(lambda segment=segment, found=found: found.append(translator.proposal(segment["id"])))  # type: ignore[misc]
        yield asking, seconds_of(partial(translator.send, translator.visit(segment["id"], "Gut.", found[0]["draw"])))


def scale(figures: Figures) -> None:
    with servers(2) as (small, large):
        fill(large)
        desks = [server.translator(server.project(sentences(300), trial="Programme 0")) for server in (small, large)]
        with served(small), served(large):
            manager = Visitor(large.url, large.manager_link)
            for path in ("/", "/?q=client+7+german", "/trials", "/trials/1", "/do/portfolio"):
                times = [seconds_of(lambda path=path: manager.get(path).raise_for_status()) for _ in range(9)]  # type: ignore[misc]
                figures.show(f"GET {path}, {PROJECTS:,} projects", median(times), "s", at_most=0.3)
            # In turns, so that whatever else the machine does slows both alike.
            turns = list(zip(*map(timed_work, desks), strict=True))
    for place, name in enumerate(("a proposal", "a sync")):
        one, many = (median(turn[side][place] for turn in turns) for side in (0, 1))
        figures.show(
            f"{name}: {1000 * one:.1f} ms with one project, then {1000 * many:.1f} ms", many / one, "times", at_most=1.2
        )


def main() -> None:
    parts: dict[str, Callable[[Figures], None]] = {"jobs": small_jobs, "scale": scale}
    with Figures() as figures:
        for name in sys.argv[1:] or parts:
            parts[name](figures)


if __name__ == "__main__":
    main()
