"""How long others' syncs wait for a manager's actions on 100,000 segments: `python -m benchmarks.long_work`."""

import os
import random
import re
import shutil
import tempfile
import threading
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import click

from benchmarks.figures import Figures
from benchmarks.growth import command_seconds
from benchmarks.load import served
from postedit.files import UserFile
from postedit.formats.tmx import write_tmx
from server.backup import restore
from server.core.services import Services
from server.people.tasks import expire_keystrokes
from server.race.tables import RaceState
from server.store import Store
from server.store.tables import Project
from tests.cat_plugin.agent.desk import until
from tests.harness import Server, Translator, table
from tests.postgres import cluster

MOST_SECONDS = 0.3
DATABASES = "sqlite", "postgresql"
WORKED = 1
"""The id of the project that `build_store` makes."""

_Step = tuple[str, Callable[[], object]]


def texts(count: int, seed: int) -> list[str]:
    rng = random.Random(seed)
    words = ["".join(rng.choices("abcdefghiklmnoprstuw", k=rng.randint(2, 9))) for _ in range(20_000)]
    return [" ".join(rng.choices(words, k=10)).capitalize() + "." for _ in range(count)]


def xliff(name: str, sources: list[str], translated: bool = False) -> UserFile:
    target = '<target state="translated">{2}</target>' if translated else ""
    unit = f'<trans-unit id="{{0}}"><source>{{1}}</source>{target}</trans-unit>'
    units = "".join(unit.format(number, source, source.upper()) for number, source in enumerate(sources))
    file = f'<file original="job" source-language="en" target-language="de"><body>{units}</body></file>'
    return UserFile(name, f'<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">{file}</xliff>'.encode())


def build_store(folder: Path, segments: int) -> None:
    """A project in which a simulated translator has post-edited every segment, with keystrokes."""
    server, sources = Server(folder), texts(segments, 0)
    job = xliff("job.xlf", sources)
    ana = server.translator(server.project(sources, files=[job], trial="Manuals", level="keystrokes"), "Ana", job.name)
    ids = [segment["id"] for segment in ana.segments()]
    for start in range(0, len(ids), 50):
        events = []
        for proposal in ana.json("/proposals", {"segments": ids[start : start + 50]})["proposals"]:
            segment = proposal["segment"]
            opened, closed = ana.visit(segment, f"{proposal['text'][:50]} gut.", proposal["draw"], 5 + segment % 20)
            typed = ana.event("edit", segment, length=55, position=50, inserted=" gut.")
            events += [opened, typed | {"seq": closed["seq"]}, closed | {"seq": typed["seq"]}]
        ana.send(events)
    server.advance(WORKED)
    server.stop()


class Syncing(threading.Thread):
    """A translator who syncs a visit 20 times a second, and notes the longest wait."""

    def __init__(self, translator: Translator) -> None:
        super().__init__(daemon=True)
        self.translator, self.ids = translator, [segment["id"] for segment in translator.segments()]
        self.turn, self.stopped, self.longest = threading.Lock(), threading.Event(), 0.0

    def run(self) -> None:
        while not self.stopped.wait(0.05):
            with self.turn:
                start = time.perf_counter()
                self.translator.send(self.translator.visit(random.choice(self.ids), "Fertig."))
                self.longest = max(self.longest, time.perf_counter() - start)

    def longest_since_asked(self) -> float:
        assert self.is_alive()
        with self.turn:
            longest, self.longest = self.longest, 0.0
        return longest


def steps(server: Server, store: Store, size: int, folder: Path) -> Iterator[_Step]:
    """Each is named, and is run before the next is made."""

    def action(name: str, project: int | None, note: str = "", /, **fields: Any) -> _Step:
        return f"{name} {note}".strip(), partial(server.do, name, project, **fields)

    def tmx(sources: list[str]) -> UserFile:
        return UserFile("memory.tmx", write_tmx([(source, source.upper()) for source in sources], "en", "de"))

    def races_are_abreast() -> bool:
        with store.read() as db:
            trial = db.get_one(Project, WORKED).trial
            return trial.revision - db.get_one(RaceState, trial.id).revision < 100

    sources, pair = texts(size, 1), {"source_lang": "en", "target_lang": "de"}
    job = xliff("new.xlf", sources)
    yield action("create-project", None, name="New", files=[job], trial="Manuals", **pair)
    new = next((project["id"] for project in server.do("projects") if project["name"] == "New"), None)
    outputs = table("mt.csv", ["source", "mt"], [[source, source[::-1]] for source in sources])
    yield action("add-engine", new, "with a table", spec="alpha=file", outputs=outputs)
    yield action("add-engine", new, "that is new, with a table", spec="gamma=file", outputs=outputs)
    yield action("remove-engine", new, engine="gamma")
    yield action("leave-trial", new)
    yield action("add-engine", new, "in its own trial", spec="alpha=file", outputs=outputs)
    yield action("join-trial", new, trial="Manuals")
    yield action("add-memory", new, tmx=tmx([*sources[: size // 50], *(f"Part {number}" for number in range(size))]))
    yield action("add-memory", new, "of one unit", tmx=tmx(["One more."]))
    yield action("remove-memory", new)
    yield action("set-glossary", new, glossary=table("terms.csv", ["en", "de"], [[s[:20], s[20:40]] for s in sources]))
    yield action("configure", new, "with a client", client="Acme")
    yield action("link-client", new, linked=False)
    yield action("staff", new, name="Ben")
    yield action("invite", new, name="Cem")
    yield action("assign", new, file=job.name, translator="Cem")
    yield action("package", new, translator="Cem")
    yield action("import-files", new, files=[xliff(job.name, sources, translated=True)], name="Cem", step="translation")
    yield action("undo-return", new, number=1)
    yield action("erase-person", new, "who did no work", name="Ben")
    yield action("upload", new, files=[xliff("more.xlf", texts(size, 2))])
    yield action("remove-file", new, file="more.xlf")
    yield action("delete-project", new, "with a glossary", name="New")

    yield action("invite", WORKED, "to a finished job", name="Cem")
    yield action("assign", WORKED, "a finished job", file="job.xlf", translator="Cem")
    yield action("review-copy", WORKED, file="job.xlf", reviewer="Rita")
    yield action("sample-for-review", WORKED)
    yield action("set-rate", WORKED, amount="0.1", currency="EUR")
    for name in ("statement", "check-delivery", "export-memory", "sources-to-translate", "report"):
        yield action(name, WORKED)
    yield action("download", WORKED, file="job.xlf")
    yield action("export-person", WORKED, name="Ana")
    yield action("configure", WORKED, "the idle limit", idle_seconds=10)
    yield "the race catches up", partial(until, races_are_abreast, seconds=300)
    backup = "database", "backup", folder / "backup.db", "--database", server.settings.database_url
    yield "database backup", partial(command_seconds, *backup)
    yield "keystrokes expire, in another process", partial(expire_all, server)
    yield action("erase-person", WORKED, "who did it all", name="Ana")
    yield "the race catches up again", partial(until, races_are_abreast, seconds=300)
    yield action("configure", WORKED, "with a client", client="Acme")
    yield action("end-trial", WORKED, only_this_project=True)
    yield action("delete-project", WORKED, "that is finished", name="Pumps", keep_memory=True)
    yield action("delete-client", None, client="Acme")


def expire_all(server: Server) -> None:
    with patch("server.people.tasks.now_ms", lambda: 2**50), Services(server.settings) as services:
        expire_keystrokes(services)


def measure(figures: Figures, folder: Path, database: str | None, size: int, only: str) -> None:
    server = Server(folder, database)
    sources = texts(2000, 3)
    others = [Syncing(server.translator(server.project(sources, (), **where))) for where in ({}, {"trial": "Manuals"})]
    with served(server), closing(Store(server.settings.database_url)) as store:
        for other in others:
            other.start()
        for name, step in steps(server, store, size, folder):
            if not re.search(only, name):
                continue
            for other in others:
                other.longest_since_asked()
            start = time.perf_counter()
            step()
            seconds = time.perf_counter() - start
            elsewhere, beside = (other.longest_since_asked() for other in others)
            label = f"  {name}: {seconds:.1f} s; in the same trial {beside:.2f} s"
            figures.show(label, elsewhere, "s", at_most=MOST_SECONDS)
        for other in others:
            other.stopped.set()
            other.join()


def stores(
    databases: Sequence[str], segments: int, kept: Path | None
) -> Generator[tuple[str, Path, str | None], None, None]:
    """Each database's name, with a folder and a URL for a copy of what `build_store` makes."""
    with tempfile.TemporaryDirectory() as temporary, ExitStack() as running:
        if not (built := kept or Path(temporary, "built")).exists():
            build_store(built, segments)
        for name in databases or DATABASES:
            folder, url = Path(shutil.copytree(built, Path(temporary, name))), None
            if name == "postgresql":
                with closing(Store(url := running.enter_context(cluster(durable=True))())) as target:
                    restore(folder / "tryandsee.db", target)
            os.sync()  # or flushing the copy would count against some step
            yield name, folder, url


@click.command()
@click.argument("databases", nargs=-1, type=click.Choice(DATABASES))
@click.option("--segments", default=100_000)
@click.option("--store", type=click.Path(path_type=Path), help="A folder that keeps the finished project.")
@click.option("--only", default="", help="A pattern for the steps' names. Some need earlier ones.")
def main(databases: tuple[str, ...], segments: int, store: Path | None, only: str) -> None:
    with Figures() as figures, closing(stores(databases, segments, store)) as copies:
        for name, folder, url in copies:
            print(f"The longest wait of a sync in another trial, on {name}")
            measure(figures, folder, url, segments, only)


if __name__ == "__main__":
    main()
