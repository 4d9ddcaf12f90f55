"""Prediction, fuzzy matches and concordance through a real server's HTTP, and the accuracy of prediction."""

import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import requests
from rapidfuzz import fuzz, process

from assist.tokens import spans
from assist.typist import Task, measure, read_tasks
from benchmarks.figures import SHARED, Figures
from postedit.files import UserFile
from postedit.protocol import PREFIX
from postedit.tables import read_table
from server.core import access, links
from server.core.settings import Settings
from server.files.tables import MemoryEntry
from server.running import running_server
from server.store import insert_new
from server.store.tables import Person, Project, Trial

MEMORY_SEGMENTS = 330_000
SEGMENT_WORDS = 60
QUERIES = 200


def milliseconds(action: Callable[[Any], object], inputs: Iterable[Any]) -> list[float]:
    times = []
    for value in inputs:
        start = time.perf_counter()
        action(value)
        times.append(1000 * (time.perf_counter() - start))
    return times


def spliced(language: str, count: int, rng: Random) -> list[str]:
    """Simulated sentences: the first half of one real sentence and the second half of another."""
    table = read_table(UserFile.open(SHARED / f"data/wmt_translationese/{language}.csv.gz"), ["text"])
    real = [line.split() for text in table.texts("text") for line in text.splitlines()]
    pairs = zip(rng.choices(real, k=count), rng.choices(real, k=count), strict=True)
    return [" ".join(one[: len(one) // 2] + other[len(other) // 2 :]) for one, other in pairs]


def long_segments(tasks: list[Task], count: int) -> list[Task]:
    """Real sentences joined to at least 60 words. The tenth engine is the nine taking turns."""
    joined: list[Task] = []
    parts: list[Task] = []
    for task in tasks:
        parts.append(task)
        if len((source := " ".join(part.source for part in parts)).split()) >= SEGMENT_WORDS:
            outputs = {engine: " ".join(part.outputs[engine] for part in parts) for engine in task.outputs}
            outputs["turns"] = " ".join([*part.outputs.values()][place % 9] for place, part in enumerate(parts))
            joined.append(Task((), source, " ".join(part.reference for part in parts), outputs))
            parts = []
    return joined[:count]


def time_calls(figures: Figures, ask: Callable[[str, object], object], tasks: list[Task], memory: list[str]) -> None:
    rng = Random(1)
    figures.show("Indexing the memory, once", milliseconds(lambda q: ask("help", q), [{"source": ""}])[0] / 1000, "s")
    opening, typing = [], []
    for task in long_segments(tasks, 12):
        question = {
            "source": task.source,
            "outputs": sorted(task.outputs.values()),
            "options": True,
            "prediction": True,
        }
        opening += milliseconds(lambda q: ask("help", q), [question])
        cuts = [cut for start, end in spans(task.reference) for cut in (start, (start + end + 1) // 2)]
        typed = ({**question, "text": task.reference[:cut], "cursor": cut} for cut in cuts)
        typing += milliseconds(lambda q: ask("hint", q), typed)
    figures.show("Prediction, 60 words and 10 engines, median", float(np.median(typing)), "ms")
    figures.show("Prediction, 60 words and 10 engines, p99", float(np.percentile(typing, 99)), "ms", at_most=20)
    figures.show("Options and matches for such a segment, slowest", max(opening), "ms")

    sources = spliced("en", QUERIES, rng)
    fuzzy = milliseconds(lambda source: ask("help", {"source": source}), sources)
    scans = milliseconds(
        lambda s: process.extract(s, memory, scorer=fuzz.ratio, score_cutoff=50, limit=3), sources[:20]
    )
    figures.show("Fuzzy match in 330,000 segments, p99", float(np.percentile(fuzzy, 99)), "ms", at_most=100)
    figures.show("  times as fast as RapidFuzz's full scan", float(np.median(scans) / np.median(fuzzy)), at_least=2)
    phrases = [" ".join(task.source.split()[1 : rng.randint(2, 5)]) for task in tasks[:QUERIES]]
    searches = milliseconds(lambda phrase: ask("concordance", {"query": phrase}), phrases)
    figures.show("Concordance in 330,000 segments, p99", float(np.percentile(searches, 99)), "ms", at_most=100)


def main() -> None:
    tasks = read_tasks(UserFile.open(SHARED / "data/iwslt_en_de/segments.csv.gz"))
    sources, targets = (spliced(language, MEMORY_SEGMENTS, Random(0)) for language in ("en", "de"))
    with (
        Figures() as figures,
        tempfile.TemporaryDirectory() as folder,
        running_server(Settings(data=Path(folder), port=0)) as services,
        requests.Session() as session,
    ):
        result = measure(tasks)
        gain = 100 * (result.word_accuracy - result.best_engine_word_accuracy)
        figures.show("Next-word accuracy above the best engine", gain, "points", at_least=6)
        with services.store.write() as db:
            pair = {"source_lang": "en", "target_lang": "de"}
            db.add(project := Project(name="Benchmark", trial=Trial(**pair), **pair))
            db.flush()
            db.add(person := Person(project_id=project.id, name="Typist", role="translator"))
            session.headers["Authorization"] = f"Bearer {links.new_token(db, person, access.first_administrator(db))}"
            pairs = zip(sources, targets, strict=True)
            insert_new(db, MemoryEntry, [{"project_id": project.id, "source": s, "target": t} for s, t in pairs])
        session.trust_env = False
        url = f"{services.settings.base_url}{PREFIX}/assist"
        time_calls(
            figures, lambda call, body: session.post(f"{url}/{call}", json=body).raise_for_status(), tasks, sources
        )


if __name__ == "__main__":
    main()
