from contextlib import suppress

import pytest
from playwright.sync_api import Error, expect

from postedit.events import Close
from tests.cat_plugin.agent.desk import until
from tests.cat_plugin.editor.driver import CHROMIUM_ONLY, Editor, events, observations


@pytest.fixture
def job(server):
    project = server.project(no_mt_share=0)
    return project, server.translator(project)


@pytest.mark.parametrize("end", ["close", pytest.param("crash", marks=CHROMIUM_ONLY)])
def test_queue_and_draft_outlive_a_tab_that_was_offline(server, editor, job, end):
    editor.start(job[1].link).press("F2")
    editor.type("Eins")
    server.stop()
    editor.press("Enter")
    editor.at(2).press("Control+A")
    editor.type("Zwei, halb")
    assert [draft["text"] for draft in editor.stored("draft")] == ["Zwei, halb"]
    context = editor.page.context
    if end == "crash":
        with editor.page.expect_event("crash"), suppress(Error):
            editor.page.goto("chrome://crash")
    editor.page.close()
    server.start()
    assert Editor(context.new_page()).start(job[1].link).at(2).text == "Zwei, halb"
    first, second = job[1].segments()[:2]
    assert (first["target"], first["confirmed"], second["target"]) == ("Eins", True, "Zwei, halb")
    assert not second.get("conflicts")


def test_a_closed_tab_sends_its_draft_and_it_counts_once(server, editor, job):
    editor.start(job[1].link).type("Neu: ")
    editor.leave()
    target = until(lambda: job[1].segments()[0].get("target"))
    assert target.startswith("Neu: ")
    assert editor.start(job[1].link).text == target
    assert [event.text for event in events(server, 1) if isinstance(event, Close)] == [target]


@CHROMIUM_ONLY
def test_a_second_tab_takes_over_also_on_a_plain_http_origin(server, job, browser):
    with browser.new_context() as context:
        # No name is looked up: the route hands the made-up origin's requests to the test's own server.
        origin = "http://translate.test"
        context.route("**/*", lambda r: r.fulfill(response=r.fetch(url=r.request.url.replace(origin, server.url))))
        first = Editor(context.new_page()).start(job[1].link, origin)
        assert first.page.evaluate("isSecureContext") is False
        first.type("Erst ")
        second = Editor(context.new_page()).start(job[1].link, origin)
        first.shows("#halt", "open in another tab")
        assert second.text.startswith("Erst ")
        second.press("Enter")
        second.saved()
        context.unroute_all(behavior="ignoreErrors")
    assert observations(server, job[0])[0].target.startswith("Erst ")
    assert not job[1].segments()[0].get("conflicts")


def test_a_conflict_is_shown_and_settled(server, editor, job):
    editor.start(job[1].link).press("F2")
    editor.type("Von hier")
    segment = job[1].segments()[0]["id"]
    job[1].post_edit(segment, lambda _: "Von dort")
    editor.press("Enter")
    expect(editor.page.locator(".row").first).to_have_attribute("data-state", "conflict")
    editor.page.click("#finish-file")
    editor.shows("#question", "Settle the conflicting versions of 1 segment (1)")
    editor.press("Enter")
    editor.at(1).page.locator("#rivals").get_by_role("button", name="Von dort").click()
    editor.press("Enter")
    editor.saved()
    settled = job[1].segments()[0]
    assert (settled["target"], settled.get("conflicts")) == ("Von dort", None)


@CHROMIUM_ONLY
def test_a_refused_event_blocks_nothing_and_its_text_can_be_saved(server, editor, job):
    def spoil(route):
        route.continue_(post_data=route.request.post_data.replace('"text":"Schlecht"', '"text":5'))

    editor.page.route("**/events", spoil)
    editor.start(job[1].link)
    for number, text in enumerate(["Schlecht", "Gut"], 1):
        editor.at(number).press("F2")
        editor.type(text)
        editor.press("Enter")
    editor.saved()
    assert [o.target for o in observations(server, job[0])[:2]] == ["", "Gut"]
    editor.page.reload()
    editor.page.get_by_role("button", name="Start").click()
    editor.shows("#notices", "The server refused 1 translation")
    with editor.page.expect_download() as download:
        editor.page.get_by_role("button", name="Save a copy").click()
    assert download.value.path().read_text() == "Schlecht\n"


def test_work_done_under_a_replaced_link_arrives_with_the_new_one(server, editor, job):
    editor.start(job[1].link).press("F2")
    link = server.do("invite", job[0], name="T1")["link"]
    editor.type("Trotzdem")
    editor.press("Enter")
    editor.shows("#notices", "Your work is kept in this browser")
    editor.leave()
    editor.start(link).at(2)
    assert observations(server, job[0])[0].target == "Trotzdem"
