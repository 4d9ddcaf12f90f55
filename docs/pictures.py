"""Makes the pictures in the README and manager.md from the demo's sample files: `python -m docs.pictures`.

Needs Playwright, Chromium, and Apertium with English to Spanish. No text leaves the computer.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from playwright.sync_api import Browser, Locator, Page, sync_playwright

from server.core import access
from server.core.services import Services
from server.core.settings import Settings
from server.demo.programme import start_demo
from server.running import running_server

FOLDER = Path(__file__).parent
WIDTH = 860


def set_a_job_up(page: Page) -> None:
    page.get_by_label("Job files").set_input_files(sorted(Path(str(files("server.demo.sample"))).glob("[1-4]-*.xlf")))
    page.get_by_label("Name").fill("Printer manual (simulated job)")
    page.get_by_label("Target languages").fill("Spanish")
    page.get_by_role("button", name="Create project").click()
    page.get_by_role("link", name="Choose engines").wait_for()
    page.reload()
    save(page, "images/files", page.locator("h1"), page.locator("table"))

    page.get_by_role("link", name="Choose engines").click()
    page.get_by_role("link", name="Apertium on this server").click()
    page.get_by_label("Price", exact=True).fill("0")
    page.get_by_role("button", name="Try it").click()
    page.get_by_role("status").wait_for()
    save(page, "images/engine", page.locator("form.card"), page.locator("form.card"))

    page.get_by_role("button", name="Add engine").click()
    page.get_by_text("Add another engine").click()
    page.get_by_role("link", name="DeepL").click()
    page.get_by_label("Price", exact=True).fill("20")
    page.get_by_role("button", name="Add engine").click()
    page.get_by_role("link", name="See cost and reach").click()
    save(page, "images/outlook", page.locator(".card").first, page.locator("table").last)


def open_the_report(page: Page) -> None:
    page.get_by_role("row").filter(has_text="English to French").get_by_role("link").first.click()
    page.get_by_role("link", name="Report", exact=True).click()
    save(page, "report", page.locator("h1"), page.locator(".summary"))


def save(page: Page, name: str, first: Locator, last: Locator) -> None:
    """The page's whole width, from one element down to another."""
    top = first.evaluate("element => element.getBoundingClientRect().top + scrollY") - 12
    bottom = last.evaluate("element => element.getBoundingClientRect().bottom + scrollY") + 12
    page.screenshot(
        path=FOLDER / f"{name}.png", full_page=True, clip={"x": 0, "y": top, "width": WIDTH, "height": bottom - top}
    )


@contextmanager
def new_server() -> Iterator[Services]:
    with TemporaryDirectory() as data, running_server(Settings(data=Path(data), port=0)) as services:
        yield services


def visit(browser: Browser, link: str) -> Page:
    page = browser.new_page(viewport={"width": WIDTH, "height": 800})
    page.goto(link)
    return page


def main() -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        with new_server() as services:
            services.rng = np.random.default_rng(0)  # as in `tryandsee demo`
            open_the_report(visit(browser, start_demo(services, to_the_end=False).links["manager"]))
        with new_server() as services:
            with services.store.write() as db:
                link = access.new_link(db, access.first_administrator(db), services.settings)
            set_a_job_up(visit(browser, link))


if __name__ == "__main__":
    main()
