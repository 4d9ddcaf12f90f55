"""The browser editor on a file of 10,000 segments, in headless Chromium against a real server."""

import shutil
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright

from benchmarks.figures import Figures
from tests.harness import Server, sentences, table

SEGMENTS = 10_000
# From the key's event until its result is laid out.
_TIME_KEYS = """() => {
    window.times = [];
    let start;
    addEventListener("keydown", () => (start = performance.now()), true);
    const stop = () => times.push((document.body.offsetHeight, performance.now() - start));
    addEventListener("input", stop);
    addEventListener("keydown", (event) => event.key === "Enter" && stop());
}"""
# The same for any input or click. Rows that are out of sight are drawn afterwards.
_TIME_TOOLS = """() => {
    window.times = [];
    let start;
    for (const name of ["input", "click"]) {
        addEventListener(name, () => (start = performance.now()), true);
        addEventListener(name, () => times.push((document.body.offsetHeight, performance.now() - start)));
    }
}"""
_ROUNDS = 3


def _filter_and_replace(figures: Figures, server: Server, page: Page) -> None:
    """In a translated file. Every target has "Pumpe", and one in ten has "Ventil"."""
    rows = [
        [source, f"Satz {number} erklärt, wie die Pumpe {'ohne Druck' if number % 10 else 'am Ventil'} arbeitet."]
        for number, source in enumerate(sentences(SEGMENTS), 1)
    ]
    job = table("job.csv", ["source", "target"], rows)
    project = server.do("create-project", name="Translated", source_lang="en", target_lang="de", files=[job])["project"]
    page.goto("about:blank")
    with page.expect_response("**/assist/checks"):
        page.goto(server.translator(project).link)
    page.get_by_role("button", name="Start").click()
    page.evaluate(_TIME_TOOLS)

    def slowest(name: str, act: Callable[[], object], reset: Callable[[], object] = lambda: None) -> None:
        rounds = []
        for _ in range(_ROUNDS):
            page.evaluate("times.length = 0")
            act()
            rounds.append(max(page.evaluate("times")))
            reset()
        figures.show(name, statistics.median(rounds), "ms", at_most=100)

    def filter_by_text() -> None:
        page.locator("#filter-text").press_sequentially("ventil", delay=150)
        page.click("#filter-clear")

    def filter_by_state() -> None:
        for state in "flagged", "all", "unconfirmed", "all":
            page.select_option("#filter-state", state)

    def undo() -> None:
        page.click("#replace-undo")
        expect(page.locator("#notices")).to_contain_text("Undone")
        expect(page.locator("#status")).to_have_text("Saved", timeout=120_000)

    slowest("Filtering by text and showing all again, slowest key", filter_by_text)
    slowest("Filtering by state, slowest choice", filter_by_state)
    page.click("#replace-open")
    find = page.locator("#find-text")
    slowest("Finding, slowest key", lambda: find.press_sequentially("pumpe", delay=150), find.clear)
    page.fill("#replace-text", "Anlage")
    for word, segments in ("Ventil", SEGMENTS // 10), ("Pumpe", SEGMENTS):
        find.fill(word)
        slowest(f"Replacing all, in {segments:,} segments", lambda: page.click("#replace-all"), undo)


def main() -> None:
    with Figures() as figures, tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        server = Server(Path(folder))
        try:
            link = server.translator(server.project(sentences(SEGMENTS))).link
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            start = time.perf_counter()
            page.goto(link)
            page.get_by_role("button", name="Start").click()
            page.wait_for_selector(".active #origin:not([data-kind=waiting])")
            figures.show(
                "From the link to the first proposal, 10,000 segments", time.perf_counter() - start, "s", at_most=3
            )
            page.evaluate(_TIME_KEYS)
            typing, confirming = [], []
            for _ in range(20):
                page.keyboard.type("Nun also ", delay=50)
                page.keyboard.press("Enter")
                *keys, enter = page.evaluate("times.splice(0)")
                typing += keys
                confirming.append(enter)
            figures.show("A typed character, median", statistics.median(typing), "ms", at_most=8)
            figures.show(
                "Confirming and opening the next segment, median", statistics.median(confirming), "ms", at_most=33
            )
            _filter_and_replace(figures, server, page)
        finally:
            server.stop()


if __name__ == "__main__":
    main()
