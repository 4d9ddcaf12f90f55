"""Statements in a large job with simulated work: `python -m benchmarks.pay [SEGMENTS]`."""

import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.figures import Figures
from benchmarks.growth import seconds_of
from server.store import chunks
from tests.harness import Server, sentences

TRANSLATORS = 4


def main(size: int) -> None:
    """Every seventh segment is a repetition, all are confirmed, and the rate changes after each translator."""
    sources = sentences(size)
    sources[6::7] = sources[: len(sources[6::7])]
    with tempfile.TemporaryDirectory() as folder, Figures() as figures:
        server = Server(Path(folder))
        project, share = server.project(sources, engines=()), size // TRANSLATORS
        for place in range(TRANSLATORS):
            server.do("set-rate", project, amount=f"0.1{place}", currency="EUR")
            translator = server.translator(project, f"T{place}", first=place * share + 1, last=(place + 1) * share)
            for ids in chunks(
                (segment["id"] for segment in translator.segments() if segment.get("editable", True)), 500
            ):
                translator.send([event for id_ in ids for event in translator.visit(id_, "Gut.")])
        tasks = {
            "everyone's statement": partial(server.do, "statement", project),
            "one translator's statement": partial(server.do, "statement", project, translator="T1"),
        }
        for name, task in tasks.items():
            figures.show(f"{name}, {size:,} segments", seconds_of(task, runs=3), "s", at_most=size / 100_000)
        server.stop()


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100_000)
