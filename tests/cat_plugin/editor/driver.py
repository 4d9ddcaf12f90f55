"""The editor's page as a translator uses it, and what the server made of it."""

import re

import pytest
from playwright.sync_api import expect
from sqlmodel import select

from postedit.files import UserFile
from server.observations import observations_of
from server.segments import versioning
from server.store.tables import Project, Segment
from tests.cat_plugin.agent.desk import until

expect.set_options(timeout=30_000)
CHROMIUM_ONLY = pytest.mark.skipif("config.option.firefox", reason="Playwright cannot make Firefox do this")
_COUNT_CALLS = """{
    window.callsUnderWay = 0;
    const counted = (call) => function (...given) {
        callsUnderWay++;
        return call.apply(this, given).finally(() => callsUnderWay--);
    };
    [window.fetch, Response.prototype.json] = [window.fetch, Response.prototype.json].map(counted);
}"""
# A read comes after all earlier writes.
_READ_STORE = """async (store) => {
    const [{ name }] = await indexedDB.databases();
    const done = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
    return done((await done(indexedDB.open(name))).transaction(store).objectStore(store).getAll());
}"""


class Editor:
    def __init__(self, page):
        self.page, self.field = page, page.locator("#target")
        page.add_init_script(_COUNT_CALLS)

    def start(self, link, url=None):
        """Through the invitation, or at another origin that serves the editor."""
        self.page.goto(f"{url}/editor/#{link.partition('#')[2]}" if url else link)
        expect(self.page.get_by_role("button", name="Start")).to_be_focused()
        self.press("Enter")
        return self.at()

    def at(self, number=None):
        """Waits until a segment is open and its proposal has come, or is known not to."""
        if number:
            expect(self.page.locator(".active .number")).to_have_text(str(number))
        expect(self.page.locator(".active #origin:not([data-kind=waiting])")).to_be_attached()
        expect(self.field).to_be_focused()
        return self

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def type(self, text):
        self.page.keyboard.type(text)

    def write(self, text):
        """Replaces the open segment's text, and confirms it."""
        self.press("Control+A")
        self.page.keyboard.insert_text(text)
        self.press("Enter")

    def row(self, number):
        return self.page.locator(".row").nth(number - 1)

    def later(self, seconds=3):
        """Needs `page.clock.install()`."""
        self.page.clock.fast_forward(round(1000 * seconds))
        return self

    def until(self, condition):
        until(lambda: condition() or self.page.wait_for_timeout(20), seconds=30)

    def until_saved(self):
        expect(self.page.locator("#status")).to_have_text("Saved")
        return self

    def compose(self, *stages):
        """An input method's stages before the text is chosen. Gives the function that chooses it."""
        session = self.page.context.new_cdp_session(self.page)
        for text in stages:
            session.send(
                "Input.imeSetComposition", {"text": text, "selectionStart": len(text), "selectionEnd": len(text)}
            )
        return lambda text: session.send("Input.insertText", {"text": text})

    @property
    def text(self):
        return re.sub("[\u2066\u2069]", "", self.field.input_value())

    def shows(self, selector, text):
        expect(self.page.locator(selector)).to_contain_text(text)

    def answered(self):
        """Waits until the page has acted on every reply. Playwright hears of a reply before the page does."""
        self.until(lambda: self.page.evaluate("callsUnderWay") == 0)
        return self

    def stored(self, store):
        return self.page.evaluate(_READ_STORE, store)

    def saved(self):
        """Waits until this browser has nothing left to send."""
        self.until(lambda: not any(isinstance(one, str) or one["kind"] == "close" for one in self.stored("events")))

    def leave(self):
        """Leaves the page once its writes are stored, which takes less time than a person would."""
        self.stored("events")
        self.page.goto("about:blank")


def xliff(sources, target_lang="es"):
    units = "".join(f'<trans-unit id="{n}"><source>{source}</source></trans-unit>' for n, source in enumerate(sources))
    head = f'<file original="manual" datatype="html" source-language="en" target-language="{target_lang}">'
    root = '<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">'
    return UserFile("manual.xlf", f"{root}{head}<body>{units}</body></file></xliff>".encode())


def observations(server, project):
    with server.services.store.read() as db:
        return observations_of(db, db.get(Project, project))


def events(server, number):
    """Of the segment with this number, in their order."""
    with server.services.store.read() as db:
        segment = db.exec(select(Segment.id).where(Segment.position == number - 1)).one()
        return sorted(versioning.logs_of(db, [segment])[segment].events.values(), key=lambda e: (e.run, e.seq))
