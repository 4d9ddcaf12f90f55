"""Going back, pausing and changing one's mind in the editor."""

import pytest
from playwright.sync_api import expect

from postedit.events import Close
from postedit.visits import visits
from tests.cat_plugin.editor.driver import events, observations, xliff
from tests.harness import sentences


@pytest.fixture
def job(server, editor):
    project = server.project(["Stop.", "Go on.", "Stop."], no_mt_share=0)
    server.do("set-rate", project, amount="40", currency="EUR", unit="hour")
    translator = server.translator(project)
    editor.page.clock.install()
    editor.start(translator.link)
    return project, translator


def test_nothing_typed_is_beyond_recall(server, editor, job):
    proposal = editor.text
    editor.write("Halt.")
    editor.at(2).press("Alt+ArrowUp", "F2")
    editor.type("Nie gespeichert")
    editor.press("F2", "Alt+ArrowDown")
    expect(editor.row(1)).to_have_attribute("data-state", "confirmed")
    editor.at(2).press("Alt+ArrowUp")
    assert editor.at(1).text == "Halt."
    editor.press("Control+Z", "Control+Z")
    assert editor.text == "Nie gespeichert"
    editor.press("Shift+F2")
    assert editor.text == proposal
    editor.press("Enter")
    editor.until_saved().leave()
    editor.start(job[1].link).row(1).click()
    editor.at(1).page.click("#earlier summary")
    editor.page.locator("#earlier").get_by_role("button", name="Halt.").click()
    assert editor.text == "Halt."


def test_editing_a_filled_in_repetition_is_timed(server, editor, job):
    editor.write("Halt.")
    editor.at(2).press("Enter")
    editor.at(3).later(8).write("Stopp.")
    editor.until_saved()
    filled_in, edited = visits(events(server, 3), 1)
    assert (filled_in.raw_ms, edited.raw_ms >= 8000) == (0, True)
    assert observations(server, job[0])[2].raw_seconds == edited.raw_ms / 1000


def test_time_before_a_pause_is_kept_and_resumes_in_the_open_segment(server, editor, job):
    editor.later(10).type("a")
    editor.page.click("#pause")
    editor.shows("#notices", "your time is not recorded or paid until you resume")
    editor.later(3600).page.click("#pause")
    expect(editor.page.locator("#notice-unpaid")).to_have_count(0)
    editor.later(20).press("b", "Enter")
    editor.until_saved()
    first = observations(server, job[0])[0]
    assert first.target.startswith("ab")
    assert 30 <= first.raw_seconds < 3600


def test_after_the_last_segment_one_can_go_back_and_is_asked_before_finishing(server, editor):
    translator = server.translator(server.project(sentences(1), no_mt_share=0))
    editor.start(translator.link)
    for back in "Alt+ArrowUp", "Escape":
        editor.press("Enter", back)
        editor.at(1)
    editor.press("Enter", "Enter")
    editor.shows("#question", "read-only")
    editor.press("Enter")
    expect(editor.page.locator("#question")).to_be_hidden()
    assert not translator.json("/job")["files"][0]["finished"]
    editor.saved()
    closes = [(event.text is None, event.confirmed) for event in events(server, 1) if isinstance(event, Close)]
    assert closes[:2] == [(False, True), (True, True)]


def test_pairs_of_tags_that_cross_are_flagged(server, editor):
    job = xliff(['<g id="1">a</g> <g id="2">b</g>'])
    project = server.do("create-project", name="Tags", files=[job])["project"]
    server.do("end-trial", project)
    editor.start(server.translator(project, file="manual.xlf").link)

    def label(tag):
        return f"\u2066⟦{tag}⟧\u2069"

    for order, state in (("1", "2", "/2", "/1"), "confirmed"), (("1", "2", "/1", "/2"), "fault"):
        editor.press("Escape", "Control+A")
        editor.page.keyboard.insert_text("x".join(map(label, order)))
        editor.press("Enter")
        expect(editor.row(1)).to_have_attribute("data-state", state)
    editor.press("Escape")
    editor.shows("#tag-check", "Closed inside another pair")


def test_the_first_outbox_opens_whole(server, editor):
    translator = server.translator(server.project(no_mt_share=0))
    ids = [segment["id"] for segment in translator.segments()]
    queued = translator.visit(ids[0], "In der Schlange.")
    opened, draft = translator.visit(ids[1], "Halb", confirmed=False)
    refused = {"event": translator.event("close", 999_999, text="Abgelehnt."), "reason": "Not yours."}
    write = """async ([name, events, draft, refused]) => {
        const opening = indexedDB.open(name, 1);
        opening.onupgradeneeded = () => {
            const stores = ["events", "draft", "refused"].map((store) => opening.result.createObjectStore(store));
            for (const event of events) stores[0].put(event, [event.run, event.seq]);
            stores[1].put(draft, 0);
            stores[2].put(refused, [refused.event.run, refused.event.seq]);
        };
        await new Promise((resolve) => (opening.onsuccess = resolve));
        opening.result.close();
    }"""
    editor.page.goto(f"{server.url}/editor/")
    editor.page.evaluate(write, [f"tryandsee.{translator.json('/job')['id']}", [*queued, opened], draft, refused])
    editor.page.goto("about:blank")
    assert editor.start(translator.link).at(2).text == "Halb"
    editor.shows("#notices", "The server refused 1 translation")
    assert [state["target"] for state in translator.segments()[:2]] == ["In der Schlange.", "Halb"]
