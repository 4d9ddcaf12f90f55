"""What context adds to a segment's proposal, through the translator's protocol, with a simulated memory."""

import os
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path
from random import Random

import numpy as np

from benchmarks.assist import spliced
from benchmarks.figures import Figures
from server.files.assets import changing_assets
from server.files.tables import MemoryEntry
from server.store import append_rows
from server.store.tables import Project
from tests.broker.engines.stand_ins import KEY, StandIn
from tests.harness import Server, Translator, table

MEMORY_UNITS, TERMS, SEGMENTS, LOOK_AHEAD = 300_000, 5000, 510, 10
EVERYTHING = ",terms=yes,matches=3,neighbours=2,notes=yes"


def prepared(server: Server, sources: list[str], spec: str) -> tuple[int, Translator, list[int]]:
    project = server.project(sources, engines=(), client="Acme")
    server.do("add-engine", project, spec=spec)
    translator = server.translator(project)
    return project, translator, [segment["id"] for segment in translator.segments()]


def load_assets(server: Server, project: int) -> None:
    """The memory goes past the eligibility rules, so that segments with good matches stay in."""
    sources, targets = (spliced(language, MEMORY_UNITS, Random(0)) for language in ("en", "de"))
    words = Counter(word for source in sources[:30_000] for word in source.lower().split() if word.isalpha())
    terms = [(word, word.upper()) for word, _ in words.most_common(TERMS + 1000)[1000:]]
    server.do("set-glossary", project, glossary=table("terms.csv", ["source", "target"], terms))
    with server.services.store.write() as db:
        rows = [(project, *pair) for pair in zip(sources, targets, strict=True)]
        append_rows(db, MemoryEntry, ("project_id", "source", "target"), rows)
        changing_assets(db, db.get_one(Project, project))


def seconds_until_drawn(translator: Translator, ids: list[int]) -> float:
    start = time.perf_counter()
    while translator.json("/proposals", {"segments": ids, "now": ids[-1]})["pending"]:
        pass
    return time.perf_counter() - start


def main() -> None:
    os.environ["STAND_IN_KEY"] = KEY
    sources = list(dict.fromkeys(spliced("en", 2 * SEGMENTS, Random(1))))[:SEGMENTS]
    with Figures() as figures, tempfile.TemporaryDirectory() as folder, closing(StandIn("http")) as service:
        server = Server(Path(folder))
        try:
            _, bare, bare_ids = prepared(server, sources, service.spec())
            project, informed, ids = prepared(server, sources, service.spec(EVERYTHING))
            load_assets(server, project)
            seconds_until_drawn(bare, bare_ids[:LOOK_AHEAD])
            figures.show("Indexing the memory and glossary, once", seconds_until_drawn(informed, ids[:LOOK_AHEAD]), "s")
            windows = [slice(first, first + LOOK_AHEAD) for first in range(LOOK_AHEAD, SEGMENTS, LOOK_AHEAD)]
            seconds = [
                (seconds_until_drawn(informed, ids[at]), seconds_until_drawn(bare, bare_ids[at])) for at in windows
            ]
        finally:
            server.stop()
        with_context, without = 1000 * np.mean(seconds, axis=0) / LOOK_AHEAD
        told = [it["context"] for call in service.calls for it in call.body["segments"] if "context" in it]
        figures.show("Segments that had a match", 100 * np.mean(["matches" in context for context in told]), "%")
        figures.show("Terms in a segment", np.mean([len(context.get("terms", ())) for context in told]))
        figures.show("A segment's proposal without context, mean", without, "ms")
        figures.show("  added by context from 300,000 units and 5,000 terms", with_context - without, "ms", at_most=5)


if __name__ == "__main__":
    main()
