"""Queries and terms from the editor, and the translator's own pages."""

import pytest
from playwright.sync_api import expect

from postedit.visits import visits
from tests.cat_plugin.agent.desk import Desk
from tests.cat_plugin.editor.driver import CHROMIUM_ONLY, Editor, events
from tests.harness import Translator, sentences
from tests.pages import LAPTOP, barriers


def ask(editor, question):
    editor.press("Control+M")
    editor.type(question)
    editor.press("Enter")


def add_term(editor, source, target):
    editor.press("Control+E")
    editor.type(source)
    editor.press("Tab")
    editor.type(target)
    editor.press("Enter")


@pytest.mark.parametrize("route", ["server", "agent"])
def test_a_query_made_offline_reaches_the_manager_and_its_answer_comes_back(server, editor, tmp_path, request, route):
    agent = Desk(server, tmp_path / "agent")
    request.addfinalizer(agent.stop)
    link, url = agent.remote.link, agent.url if route == "agent" else None
    editor.page.clock.install()
    editor.start(link, url).type("Halb ")
    server.stop()
    ask(editor, "Which <pump>?")
    editor.at(1).shows("#queries", "Not yet with your manager")
    editor.leave()
    server.start()
    editor.start(link, url).until_saved()
    [query] = server.do("list-queries", agent.project)
    assert (query["question"], query["target"][:5]) == ("Which <pump>?", "Halb ")
    assert visits(events(server, 1), 1)[0].raw_ms is not None

    server.do("answer-query", agent.project, query=query["query"], answer="The red one.")
    editor.later().shows("#notices", "Your manager has answered 1 question")
    editor.shows("#queries", "The red one.")
    editor.page.select_option("#filter-state", "queried")
    editor.shows("#filter-count", "1 of 6")
    editor.page.get_by_role("button", name="Done").click()
    editor.until(lambda: server.do("list-queries", agent.project)[0]["settled"])


@CHROMIUM_ONLY
def test_a_term_is_offered_at_once_to_the_jobs_translators_and_can_be_withdrawn(server, editor):
    project = server.project(["Battery low.", "Charge the batteries.", "Other."], no_mt_share=0)
    translator, colleague = server.translator(project), server.translator(project, "T2", first=3)
    editor.start(translator.link).row(1).locator(".source").dblclick(position={"x": 25, "y": 15})
    editor.field.fill("Akku")
    editor.press("Control+A", "Control+E")
    expect(editor.page.get_by_label("Term", exact=True)).to_have_value("Battery")
    editor.press("Enter")
    editor.at(1).press("Enter")
    editor.at(2).shows("#terms", "Suggested")
    editor.shows(".active .term", "batteries")
    editor.until_saved()
    assert [(term["target"], term["own"]) for term in colleague.json("/job")["terms"]] == [("Akku", False)]
    editor.page.click("#own-terms summary")
    editor.page.get_by_role("button", name="Withdraw").click()
    expect(editor.page.locator("#terms")).to_be_empty()
    editor.until_saved()
    assert colleague.json("/job")["terms"] == server.do("list-terms", project) == []


def test_a_dialog_that_opens_before_the_next_frame_takes_no_answer_from_the_last(server, editor):
    project = server.project(no_mt_share=0)
    editor.start(server.translator(project).link).press("Control+M")
    editor.type("Why?")
    editor.page.evaluate("""async () => {
        await document.querySelector("#question [value=send]").click();
        document.querySelector("#add-term").click();
    }""")
    editor.page.get_by_label("Term", exact=True).fill("pump")
    editor.page.get_by_role("dialog").get_by_label("Translation", exact=True).fill("Pumpe")
    editor.press("Enter")
    editor.until_saved()
    assert [query["question"] for query in server.do("list-queries", project)] == ["Why?"]
    assert [term["target"] for term in server.do("list-terms", project)] == ["Pumpe"]


def test_the_editor_and_the_own_page_have_totals_and_no_barriers(server, editor):
    project = server.project([*sentences(3), *sentences(1)], no_mt_share=0)
    translator = server.translator(project)
    for segment in translator.segments()[1:3]:
        translator.post_edit(segment["id"], seconds=90)
    editor.start(translator.link).type("9 ")
    ask(editor, "Why?")
    editor.at()
    add_term(editor, "pump", "Pumpe")
    editor.at().press("Control+H")
    editor.type("pump")
    editor.press("Tab", "x", "Control+Enter")
    editor.shows("#notices", "Replaced")
    assert barriers(editor.page, LAPTOP) == []
    editor.press("Control+E")
    assert barriers(editor.page, LAPTOP) == []
    editor.press("Escape")

    with editor.page.context.expect_page() as opened:
        editor.page.get_by_role("link", name="Your figures").click()
    Editor(opened.value).shows(".lead", "2 segments with 14 words. Your recorded active time is 3 min")
    assert barriers(opened.value) == []
    opened.value.get_by_role("link", name="Back to the editor").click()
    expect(opened.value.get_by_role("button", name="Start")).to_be_visible()


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_first_screen_shows_its_beginning_and_changes_findings_and_conflicts_have_no_barriers(
    server, editor, scheme
):
    page, translator = editor.page, server.translator(server.project(no_mt_share=0))
    for computer in translator, Translator(translator.link):
        computer.post_edit(translator.segments()[1]["id"], lambda _, run=computer.run: run)
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": LAPTOP, "height": 500})
    page.goto(translator.link)
    expect(page.get_by_role("button", name="Start")).to_be_focused()
    expect(page.locator("#welcome-title")).to_be_in_viewport()
    assert barriers(page, LAPTOP) == []

    editor.press("Enter")
    editor.at().row(2).click()
    editor.at(2).press("Control+A")
    editor.type("Satz 7 sagt sagt")
    editor.shows("#findings", "Doubled word")
    expect(page.locator("#difference ins").first).to_be_visible()
    expect(page.locator("#rivals button").first).to_be_visible()
    assert barriers(page, LAPTOP) == []
