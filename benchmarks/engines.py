"""The fan-out's own time, against stand-ins in another process, and Apertium's speed against its command."""

import multiprocessing
import os
import queue
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import requests

from benchmarks.figures import SHARED, Figures
from broker.fanout import FanOut, Reply
from broker.spec import EngineSpec
from postedit.files import UserFile
from postedit.tables import read_table
from tests.broker.engines.stand_ins import KEY, StandIn

ENGINES, ENGINE_SECONDS, LOOK_AHEAD = 10, 0.2, 10


def serve(specs: "multiprocessing.Queue[list[str]]") -> None:
    services = [StandIn("http") for _ in range(ENGINES + 1)]
    for service in services[:ENGINES]:
        service.before = lambda texts: time.sleep(ENGINE_SECONDS)
    specs.put([service.spec(name=f"e{number}") for number, service in enumerate(services)])
    services[0].stopping.wait()


def median_ms(run: Callable[[], object], times: int) -> float:
    run()
    seconds = []
    for _ in range(times):
        start = time.perf_counter()
        run()
        seconds.append(time.perf_counter() - start)
    return 1000 * statistics.median(seconds)


def fan(fan_out: FanOut, specs: list[EngineSpec], sources: list[str], pair: tuple[str, str] = ("en", "de")) -> None:
    replies, waiting = queue.SimpleQueue[Reply](), len(specs) * len(sources)
    for spec in specs:
        fan_out.submit(spec, sources, *pair, replies.put)
    while waiting:
        outputs = replies.get().outputs
        if failure := next((output.failure for output in outputs if output.failure), None):
            raise RuntimeError(failure)
        waiting -= len(outputs)


def plain_threads(specs: list[EngineSpec], sources: list[str]) -> None:
    """What one would write without the broker: a thread and a `requests.post` for each engine."""
    body = {"format": "text", "segments": [{"id": str(n), "text": text} for n, text in enumerate(sources, 1)]}
    headers = {"Authorization": f"Bearer {KEY}"}
    with ThreadPoolExecutor(len(specs)) as pool:
        list(pool.map(lambda spec: requests.post(spec.settings["url"], json=body, headers=headers).json(), specs))


def main() -> None:
    os.environ["STAND_IN_KEY"] = KEY
    table = read_table(UserFile.open(SHARED / "data/iwslt_en_de/segments.csv.gz"), ["source"])
    sources = list(dict.fromkeys(table.texts("source")))
    few, many = sources[:LOOK_AHEAD], [f"{source} {number}" for number in range(20) for source in sources]
    started: multiprocessing.Queue[list[str]] = multiprocessing.Queue()
    multiprocessing.Process(target=serve, args=[started], daemon=True).start()
    *slow, instant = map(EngineSpec.parse, started.get())

    with Figures() as figures, closing(FanOut()) as fan_out:
        added_ms = median_ms(lambda: fan(fan_out, slow, few), 20) - 1000 * ENGINE_SECONDS
        figures.show("Fan-out to 10 stand-ins of 200 ms: time added, median", added_ms, "ms", at_most=20)
        plain_ms = median_ms(lambda: plain_threads(slow, few), 20) - 1000 * ENGINE_SECONDS
        figures.show("  the same with a thread and requests.post each", plain_ms, "ms")
        rate = 1000 * len(many) / median_ms(lambda: fan(fan_out, [instant], many), 3)
        figures.show(f"{len(many):,} segments through one stand-in that takes no time", rate, "segments/s")
        if not shutil.which("apertium"):
            return
        for batch in (few, sources):
            ours_ms = median_ms(
                lambda batch=batch: fan(fan_out, [EngineSpec.parse("apertium")], batch, ("en", "es")), 3
            )
            text, command = "\n\n".join(batch).encode(), ["apertium", "-u", "eng-spa"]
            theirs_ms = median_ms(lambda text=text, command=command: subprocess.check_output(command, input=text), 3)
            figures.show(f"Apertium, {len(batch)} segments", ours_ms, "ms")
            least = 2 if batch is few else None
            figures.show("  speed against one call of its command", theirs_ms / ours_ms, "times", at_least=least)


if __name__ == "__main__":
    main()
