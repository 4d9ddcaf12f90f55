"""Plays the recorded post-edits of iwslt_en_de through HTTP, as jobs of one trial. The translators are scripts."""

import csv
import gzip
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from random import Random

from tests import SHARED
from tests.harness import Translator, table

SEGMENTS_AT_ONCE = 5


def recordings(engines, count, seed):
    """For each of `count` segments, its source and each engine's output and post-edit. The 600 are dealt out again
    when they run out, with a mark, so that none is a repetition."""
    with gzip.open(SHARED / "data/iwslt_en_de/segments.csv.gz", "rt", encoding="utf-8", newline="") as file:
        by_source = defaultdict(dict)
        for row in csv.DictReader(file):
            if row["engine"] in engines:
                by_source[row["source"]][row["engine"]] = row["mt"], row["target"]
    rng, dealt = Random(seed), []
    while len(dealt) < count:
        mark = f" ({len(dealt) // len(by_source)})"
        dealt += [(source + mark, by_source[source]) for source in rng.sample(sorted(by_source), len(by_source))]
    return dealt[:count]


def play(servers, trial, segments, jobs, at_once, until=None):
    """Cut the segments into jobs, each with its own client and translator, and work on several at a time.

    Each job is set up on one server and translated on the next. Work stops once `until` accepts the standing.
    Gives the projects, and how many segments were done.
    """
    size, done = len(segments) // jobs, Counter()

    def run(number):
        server, other = servers[number % len(servers)], servers[(number + 1) % len(servers)]
        own = segments[number * size : (number + 1) * size]
        project = _set_up(server, trial, number, own)
        translator = Translator(server.translator(project, f"T{number}").link, other.url)
        edits = {
            segment["id"]: dict(outputs.values())
            for segment, (_, outputs) in zip(translator.segments(), own, strict=True)
            if segment.get("in_trial", True)
        }
        ids = list(edits)
        for start in range(0, len(ids), SEGMENTS_AT_ONCE):
            if until and until(server.do("standing", project)):
                break
            proposals = translator.json("/proposals", {"segments": ids[start : start + SEGMENTS_AT_ONCE]})["proposals"]
            visits = [translator.visit(p["segment"], edits[p["segment"]][p["text"]], p["draw"]) for p in proposals]
            events = [event for visit in visits for event in visit]
            translator.send(events)
            if start == 0:  # as after a lost receipt
                Translator(translator.link, server.url).send(events)
            done[project] += len(proposals)
            if until or start == 0:
                other.advance(project)  # a script outruns the scheduler, which a translator never does
        return project

    with ThreadPoolExecutor(at_once) as pool:
        projects = list(pool.map(run, range(jobs)))
    servers[0].advance(projects[0])
    return projects, done.total()


def _set_up(server, trial, number, segments):
    sources = [source for source, _ in segments]
    settings = {"name": f"Job {number}", "client": f"Client {number}", "trial": trial, "no_mt_share": 0}
    project = server.project(sources, engines=(), **settings)
    for engine in sorted(segments[0][1]):
        outputs = table("mt.csv", ["source", "mt"], [[source, outputs[engine][0]] for source, outputs in segments])
        server.do("add-engine", project, spec=f"{engine}=file", outputs=outputs)
    return project
