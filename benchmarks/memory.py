"""The server's memory for a translator's, reviewer's or vendor's request: `python -m benchmarks.memory`. Linux only.

The uploads are generated, each just within a limit or far beyond it.
"""

import gzip
import re
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

import click
import requests

from benchmarks.figures import Figures
from benchmarks.load import served
from benchmarks.long_work import DATABASES, WORKED, stores, texts
from benchmarks.long_work import xliff as job_of
from server.core import uploads
from tests.harness import Server, Translator, Visitor, table
from tests.server.core.test_limits import MB, workbook, xliff, zipped

MOST_MB = 500
_Request = tuple[str, Callable[[], requests.Response]]


def units(count: int, text: str = "a") -> bytes:
    return xliff("".join(f'<trans-unit id="{n}"><source>{text}{n}</source></trans-unit>' for n in range(count)))


def returns(visitor: Visitor) -> Iterator[_Request]:
    def returning(name: str, *files: tuple[str, bytes]) -> _Request:
        return name, partial(visitor.post, "/tools/files/return", files=[("files", file) for file in files])

    markup, text = uploads.GUEST_MARKUP - 100, uploads.GUEST_TEXT_BYTES - MB
    unit = uploads.GUEST_UNIT_BYTES - 100
    one_unit = '<body><trans-unit id="1"><source>{}</source></trans-unit></body>'.format
    yield returning("twelve gzips of 500 MB", *12 * [("a.xlf.gz", 50 * gzip.compress(10 * MB * b"<"))])
    yield returning("19 million tags", ("a.xlf.gz", gzip.compress(xliff(19_000_000 * "<a/>"), 1)))
    yield returning("the most tags, in one unit", ("a.xlf", xliff(one_unit(unit // 5 * "<x/>a"))))
    yield returning("the most tags, outside the units", ("a.xlf", xliff(markup * "<x/>a" + one_unit("a"))))
    yield returning("the most units", ("a.xlf", units(markup // 5)))
    yield returning("the most text, with emoji", ("a.xlf", units(text // 10_100, "🙂" + 2000 * "word ")))
    yield returning("the most text, in one unit", ("a.xlf", xliff(one_unit("🙂" + unit // 5 * "word "))))
    entries = (f'msgid "a{n}"\nmsgstr "b"\n' for n in range(uploads.GUEST_LINES // 2))
    yield returning("the longest PO file", ("a.po", "".join(entries).encode()))
    embedded = f"<header><internal-file>{(uploads.GUEST_BYTES - 2 * MB) * 'Q'}</internal-file></header>"
    yield returning("the largest embedded document", zipped("a.zip", {"a.xlf": xliff(embedded + one_unit("a"))}))


def tables(visitor: Visitor, segments: int) -> Iterator[_Request]:
    def sending(name: str, file: tuple[str, bytes]) -> _Request:
        return name, partial(visitor.post, "/vendor/", files={"outputs": file})

    head = {(0, 0): "source", (0, 1): "mt", (1, 0): "a", (1, 1): "b"}
    yield sending("a stray cell", workbook(head | {(1_048_575, 51): "x"}))
    yield sending("the widest span", workbook(head | {(n, n): "x" for n in range(2, 1400)}))
    yield sending("100 MB of CSV", ("a.csv.gz", gzip.compress(b"source,mt" + 24 * MB * b"\na,b", 1)))
    rows = ([f"🙂 {n} {35 * 'a'}", f"🙂 {n} {35 * 'b'}"] for n in range(uploads.GUEST_LINES - 1))
    yield sending("the longest CSV", table("a.csv", ["source", "mt"], rows))
    yield sending(
        "a new model for the whole job", table("a.csv", ["source", "mt"], zip(*2 * [texts(segments, 0)], strict=True))
    )


def requests_of(server: Server, segments: int) -> Iterator[_Request]:
    server.do("configure", WORKED, share_text=True)
    server.do("sample-for-review", WORKED)
    links = {
        role: server.do("invite", WORKED, name="Ana", role=role, engine="alpha")["link"]
        for role in ("translator", "reviewer", "vendor")
    }
    ana, (browser, reviewer, vendor) = Translator(links["translator"]), (Visitor(server.url, k) for k in links.values())
    yield from returns(browser)
    yield from tables(vendor, segments)
    segment, longest = 1, "🙂" + 19_999 * "word "
    yield (
        "the largest sync",
        partial(ana.call, "/events", {"events": [ana.event("close", segment + n, text=longest) for n in range(300)]}),
    )
    drafts = {"source_lang": "en", "target_lang": "de", "segments": 150 * [{"source": longest, "target": longest}]}
    yield "the largest check", partial(ana.call, "/assist/checks", drafts)
    for path in ("/files/1", "/files/1/original", "/files/1/translation", "/assist/news/0", "/assist/reference"):
        yield f"GET {path}", partial(ana.call, path)
    yield "matches", partial(ana.call, "/assist/help", {"source": "A pump."})
    for visitor, paths in (
        (browser, ("/me/", "/me/data.json", "/me/segments", "/tools/omegat.zip", "/tools/files/memory.tmx")),
        (reviewer, ("/review/",)),
        (vendor, ("/vendor/", "/vendor/report.xlsx", "/vendor/post-edits.xlsx", "/vendor/sources.xlsx")),
    ):
        yield from ((f"GET {path}", partial(visitor.get, path)) for path in paths)
    done = job_of("job.xlf", texts(segments, 0), translated=True)
    yield "the whole job, returned", partial(browser.post, "/tools/files/return", files={"files": done})
    yield "a question on all of it, answered", partial(browser.post, "/tools/files/returned/1/returned")
    yield "that return, undone", partial(browser.post, "/tools/files/returned/1/undo")

    new = server.project(engines=(), files=[job_of("new.xlf", texts(segments, 1))])
    beginner = Visitor(server.url, server.translator(new, "Ben", "new.xlf").link)

    def package() -> requests.Response:
        return beginner.get(re.findall(r"/tools/files/\d+", beginner.post("/tools/files/next").text)[0])

    yield "the first package of a new job", package


def peak_mb(pid: int) -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024


def measure(figures: Figures, folder: Path, database: str | None, segments: int, only: str) -> None:
    server = Server(folder, database)
    for name, request in [named for named in requests_of(server, segments) if re.search(only, named[0])]:
        with served(server) as running:  # a new process each time, so that none uses what another has freed
            idle, start = peak_mb(running.process.pid), time.perf_counter()
            status = request().status_code
            assert status < 400, name
            label = f"  {name}: {status} in {time.perf_counter() - start:.1f} s"
            figures.show(label, peak_mb(running.process.pid) - idle, "MB", at_most=MOST_MB)


@click.command()
@click.argument("databases", nargs=-1, type=click.Choice(DATABASES))
@click.option("--segments", default=100_000)
@click.option("--store", type=click.Path(path_type=Path), help="As for benchmarks.long_work.")
@click.option("--only", default="", help="A pattern for the requests' names. Some need earlier ones.")
def main(databases: tuple[str, ...], segments: int, store: Path | None, only: str) -> None:
    with Figures() as figures, closing(stores(databases, segments, store)) as copies:
        for name, folder, url in copies:
            print(f"Peak memory above that of an idle server, in a job of {segments:,} segments on {name}")
            measure(figures, folder, url, segments, only)


if __name__ == "__main__":
    main()
