"""The agent and the OmegaT plugin, as real processes: `python -m benchmarks.agent`. Needs Linux and OmegaT."""

import json
import random
import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from multiprocessing import get_context
from pathlib import Path

from benchmarks.assist import spliced
from benchmarks.figures import Figures
from cat_plugin.agent.process import troubles
from postedit.protocol import PREFIX
from server.files.tables import MemoryEntry
from server.store import insert_new
from tests.broker.engines.stand_ins import StandIn
from tests.cat_plugin.agent.desk import AgentProcess, Desk, joined, stored_segments, until
from tests.cat_plugin.omegat.desktop import Desktop, unpack_package
from tests.cat_plugin.omegat.imitation import OmegaT
from tests.harness import Server, Translator, bearer, sentences, table

ENGINE_SECONDS = 5
MEMORY_UNITS = 100_000
TYPED = "Die Pumpe wird vor jeder Wartung abgeschaltet und gesichert. " * 5


def timed_calls(url, link, calls, gap_seconds):
    """Milliseconds for each path and body. It runs in a process of its own, as this one holds the server."""
    connection, times = HTTPConnection(url.removeprefix("http://")), []
    pace = random.Random(1)
    for path, body in calls:
        if path == "/events":
            time.sleep(pace.uniform(*gap_seconds))
        data, began = json.dumps(body).encode(), time.perf_counter()
        connection.request("POST", PREFIX + path, data, bearer(link))
        reply = json.loads(connection.getresponse().read())
        times.append(1000 * (time.perf_counter() - began))
        assert not reply.get("pending") and "error" not in reply, reply
    return times


def visit_times(editor, url, segments, wanted, gap_seconds):
    """Alternately for sending a visit and for getting proposals."""
    visits = [{"events": editor.visit(segment, "Fertig.")} for segment in segments]
    calls = [call for visit in visits for call in (("/events", visit), ("/proposals", wanted))]
    with ProcessPoolExecutor(1, get_context("spawn")) as client:
        return client.submit(timed_calls, url, editor.link, calls, gap_seconds).result()


def p99(values):
    return statistics.quantiles(values, n=100)[-1]


def measure_agent(figures, folder, engine_url, size):
    server, label = Server(folder / "server"), f"{size:,} segments"
    project = server.project(sentences(size), engines=(), no_mt_share=0)
    server.do("add-engine", project, spec=f"slow=libretranslate,url={engine_url}")
    link = server.translator(project).link
    with closing(AgentProcess(joined(link, folder / "agent").folder)) as agent:
        starts = []
        for _ in range(5):
            agent.close()
            began = time.perf_counter()
            url = agent.run()
            until(lambda: troubles(agent.home) is not None)
            starts.append(time.perf_counter() - began)
        figures.show(f"Agent start, {label} (median of 5)", statistics.median(starts), "s", at_most=0.5)

        editor = Translator(link, url)
        ids = [segment["id"] for segment in editor.segments()]
        upcoming = {"segments": ids[1:4], "now": ids[0]}
        until(lambda: not editor.json("/proposals", upcoming)["pending"])
        # Visits keep the outbox, the look-ahead and the engine at work, and a request follows each, as in an editor.
        paced = visit_times(editor, url, ids[10:210], upcoming, gap_seconds=(0.15, 0.25))
        figures.show(f"Cached proposal, engine takes 5 s, {label} (p99)", p99(paced[1::2]), "ms", at_most=5)
        figures.show("  median", statistics.median(paced[1::2]), "ms")
        rushed = visit_times(editor, url, ids[210:410], upcoming, gap_seconds=(0, 0.1))
        figures.show(
            "  with visits under 0.1 s apart, which overlap the last one's sync (p99)",
            p99(rushed[1::2]),
            "ms",
            at_most=5,
        )
        figures.show(f"A visit flushed to disk and acknowledged, {label} (p99)", p99(paced[::2]), "ms")
        until(lambda: editor.send([])["unsent"] == 0)
        figures.show(f"Agent's peak memory, {label}", peak_mb(agent), "MB", at_most=80)
        OmegaT(agent, sentences(size)).connect().enter()
        figures.show("  after an OmegaT project is loaded too", peak_mb(agent), "MB", at_most=80)
    server.stop()


def measure_aids(figures, folder):
    """The browser editor's calls, on simulated sentences that are spliced from real ones."""
    server, rng = Server(folder / "server"), random.Random(0)
    sources, drafts = spliced("en", 10_000, rng), spliced("de", 200, rng)
    project = server.project(sources, no_mt_share=0)
    with server.services.store.write() as db:
        pairs = zip(spliced("en", MEMORY_UNITS, rng), spliced("de", MEMORY_UNITS, rng), strict=True)
        insert_new(db, MemoryEntry, [{"project_id": project, "source": s, "target": t} for s, t in pairs])
    terms = [[word, f"{word}ung"] for word in sorted(set(filter(str.isalpha, " ".join(sources).split())))[::10][:500]]
    server.do("set-glossary", project, glossary=table("terms.csv", ["source", "target"], terms))
    link = server.translator(project).link
    with closing(AgentProcess(joined(link, folder / "agent").folder)) as agent:
        began = time.perf_counter()
        editor = Translator(link, url := agent.run())
        segments = editor.segments()
        until(lambda: editor.json("/assist/concordance", {"query": "the"}), "the memory", seconds=200)
        figures.show(f"The agent fetches and indexes {MEMORY_UNITS:,} units, once", time.perf_counter() - began, "s")
        figures.show("  its peak memory by then, with 10,000 segments", peak_mb(agent), "MB", at_most=80)

        def work(first, **aids):
            times = {"help": [], "hint": [], "checks": [], "concordance": []}
            for segment, draft in zip(segments[first : first + 100], drafts, strict=False):
                question = {"source": segment["source"], "outputs": [draft], "text": draft[:20], "cursor": 20, **aids}
                subject = {"source": segment["source"], "target": draft}
                checked = {"source_lang": "en", "target_lang": "de", "segments": [subject]}
                phrase = {"query": " ".join(draft.split()[-3:][::-1])[:100]}  # seldom there, so all is searched
                for name, body in zip(times, (question, question, checked, phrase), strict=True):
                    began = time.perf_counter()
                    editor.json(f"/assist/{name}", body)
                    times[name].append(1000 * (time.perf_counter() - began))
                editor.send(editor.visit(segment["id"], draft))
            return times

        times = work(0)
        figures.show("  a fuzzy match (p99)", p99(times["help"]), "ms", at_most=100)
        figures.show("  a concordance search (p99)", p99(times["concordance"]), "ms", at_most=100)
        ids = [segment["id"] for segment in segments]
        upcoming = {"segments": ids[301:304], "now": ids[300]}
        until(lambda: not editor.json("/proposals", upcoming)["pending"])
        # Fewer visits than the agent caches proposals, or their look-ahead would push these out.
        paced = visit_times(editor, url, ids[150:300], upcoming, gap_seconds=(0.05, 0.15))
        figures.show("  a cached proposal (p99)", p99(paced[1::2]), "ms", at_most=5)
        editor.segments()
        figures.show("  peak memory with matches, terms, concordance and checks", peak_mb(agent), "MB", at_most=80)
        work(400, prediction=True, options=True)
        figures.show("  with a study's prediction and options too", peak_mb(agent), "MB", at_most=80)
    server.stop()


def peak_mb(agent):
    status = Path(f"/proc/{agent.process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def measure_plugin(figures, folder):
    server = Server(folder / "server")
    desk = Desk(server, folder / "agent", sentences(2000), level="keystrokes")
    with Desktop(folder) as desktop:
        desktop.install_plugin(desk.folder)
        desktop.open(unpack_package(server, desk.remote.link, folder), java_options=())
        desktop.answer()
        desktop.wait_for_window("OmegaT")
        until(lambda: stored_segments(server)[0].shown_draw)
        time.sleep(2)
        before = desk.agent.omegat.busy_ns
        desktop.type(TYPED, delay_ms=60)
        time.sleep(2)
        per_key_ms = (desk.agent.omegat.busy_ns - before) / len(TYPED) / 1e6
        desktop.press("Return")
        assert TYPED in until(lambda: desk.rows()[0].target)
    desk.stop()
    server.stop()
    figures.show("Plugin's time on the editor's thread, per keystroke (mean)", per_key_ms, "ms", at_most=1)


def main():
    engine = StandIn("libretranslate")
    engine.before = lambda texts: time.sleep(ENGINE_SECONDS)
    with closing(engine), Figures() as figures, tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        for size in (1000, 10_000):
            measure_agent(figures, Path(folder, str(size)), engine.url, size)
        measure_aids(figures, Path(folder, "aids"))
        measure_plugin(figures, Path(folder))


if __name__ == "__main__":
    main()
