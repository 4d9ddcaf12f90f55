"""Finding, replacing, filtering and going to a segment."""

from random import Random

import pytest
from playwright.sync_api import expect

from postedit.tags import TAG, coded, labelled
from tests.cat_plugin.agent.desk import Desk, stored_segments
from tests.cat_plugin.editor.driver import events, observations, xliff
from tests.harness import Translator, download, sentences

TEXTS = ["Die Pumpe läuft.", "PUMPE an, Pumpe aus.", "Die Pumpen stehen."]


def targets(server):
    return [labelled(row.target) for row in stored_segments(server)]


def translated(translator, texts):
    for segment, text in zip(translator.segments(), texts, strict=False):
        translator.post_edit(segment["id"], lambda _, text=text: coded(text))
    return translator


def fill_in(editor, find, replacement):
    editor.press("Control+H")
    editor.type(find)
    editor.press("Tab", "Control+A", "Delete")
    editor.type(replacement)


def shown(editor):
    return editor.page.locator(".row:visible .number").all_text_contents()


@pytest.fixture
def job(server, editor):
    project = server.project(sentences(6), no_mt_share=0)
    translator = translated(server.translator(project), TEXTS)
    editor.page.clock.install()
    editor.start(translator.link).at(4)
    return project, translator


def test_replacing_all_edits_each_segment_without_a_visit_and_can_be_undone_after_a_reload(server, editor, job):
    project, translator = job
    server.do("set-rate", project, amount="0.1", currency="EUR", unit="word")
    before, pay = observations(server, project)[:3], download(server, "statement", project)
    fill_in(editor, "pumpe", "anlage")
    editor.page.get_by_label("Whole words").check()
    editor.later(100).page.click("#replace-all")
    editor.shows("#notices", "3 times in 2 segments.")
    editor.press("Escape")
    editor.at(4).write("Vier.")
    editor.until_saved()
    assert targets(server)[:3] == ["Die Anlage läuft.", "ANLAGE an, Anlage aus.", TEXTS[2]]
    after = observations(server, project)
    assert [(o.raw_seconds, o.engine, o.excluded) for o in after[:3]] == [(10, o.engine, None) for o in before]
    assert after[0].target == "Die Anlage läuft." and all(row.confirmed for row in stored_segments(server)[:3])
    assert after[3].raw_seconds < 100
    assert download(server, "statement", project) == pay.replace(",3,21", ",4,28").replace("2.10", "2.80")

    editor.row(2).click()
    editor.at(2).write("Von Hand.")
    editor.until_saved().leave()
    editor.start(translator.link).press("Control+H")
    editor.page.click("#replace-undo")
    editor.shows("#notices", "Undone in 1 segment: Replaced")
    editor.shows("#notices", "Left as it was in segment 2")
    editor.until_saved()
    assert targets(server)[:2] == [TEXTS[0], "Von Hand."]
    assert observations(server, project)[0] == before[0]


@pytest.mark.parametrize("proposal", ["arrives meanwhile", "arrives afterwards", "never comes"])
def test_the_replace_bar_takes_no_time_from_a_segment_that_awaits_its_proposal(server, editor, proposal):
    project, held = server.project(sentences(2), no_mt_share=0), []
    editor.page.clock.install()
    editor.page.route("**/proposals", lambda route: held.append(route), times=1)
    editor.page.goto(server.translator(project).link)
    editor.page.get_by_role("button", name="Start").wait_for()
    editor.page.clock.pause_at(editor.page.evaluate("Date.now() / 1000") + 10)  # so that its patience lasts
    editor.press("Enter")
    editor.shows(".active #origin", "Fetching")
    editor.until(lambda: held)
    editor.press("Control+H")
    if proposal == "arrives afterwards":
        editor.later(3).press("Escape")
    if proposal != "never comes":
        held[0].continue_()
        editor.shows("#origin", "Machine translation")
    if proposal != "arrives afterwards":
        editor.later(100).press("Escape")
    editor.at(1).later(2).write("Eins.")
    editor.page.clock.resume()
    editor.saved()
    first = observations(server, project)[0]
    assert (first.raw_seconds, first.excluded) == (2, "outage" if proposal == "never comes" else None)


def test_the_clock_runs_again_when_replacing_gives_way_to_finding(server, editor, job):
    editor.press("Control+H")
    editor.later(100).press("Control+F")
    editor.later(20).press("Escape")
    editor.at(4).write("Vier.")
    editor.saved()
    assert 20 <= observations(server, job[0])[3].raw_seconds < 100


def test_the_count_of_a_right_to_left_replacement_stands_outside_its_quotes(server, editor):
    editor.start(translated(server.translator(server.project(sentences(2))), ["المضخة باردة"]).link)
    fill_in(editor, "مضخة", "وحدة")
    editor.press("Control+Enter")
    editor.shows("#notices", "“\u2068وحدة\u2069” 1 time")


def test_no_search_reads_a_proposal_that_is_not_open(server, editor, job):
    editor.press("Control+Shift+F")
    editor.type("MT")
    editor.shows("#filter-count", "1 of 6")
    editor.page.click("#filter-clear")
    fill_in(editor, "tells", "says")
    editor.shows("#find-count", "1 of 1")
    editor.press("Control+Enter")
    editor.until_saved()
    assert ["says" in target for target in targets(server)] == [False, False, False, True, False, False]
    editor.press("Control+F")
    editor.type("pump works")
    editor.press("Enter", "Enter", "Enter")
    editor.shows(".row:has(.current) .number", "6")
    editor.press("Escape", "Enter")
    editor.at(5).saved()
    assert (events(server, 6), observations(server, job[0])[3].excluded) == ([], None)


def test_one_match_is_replaced_at_a_time(server, editor, job):
    fill_in(editor, "Pumpe", "Pumpe 2")
    editor.shows("#find-count", "1 of 4")
    editor.press("Enter")
    editor.page.click("#find-next")
    editor.shows("#find-count", "3 of 4")
    editor.page.click("#replace-one")
    editor.shows("#find-count", "4 of 4")
    editor.until_saved()
    assert targets(server)[:3] == ["Die Pumpe 2 läuft.", "PUMPE an, Pumpe 2 aus.", TEXTS[2]]


def test_a_replacement_spares_tags_code_conflicts_and_a_colleagues_segments(server, editor):
    sources = ['A <g id="1">b</g>', 'C <g id="1">d</g>', "Hello {name}", "E", "F", "G", "H"]
    project = server.do("create-project", name="Tags", files=[xliff(sources)])["project"]
    server.do("end-trial", project)
    translator = server.translator(project, file="manual.xlf")
    ids = [segment["id"] for segment in translator.segments()]
    texts = ["⟦1⟧name⟦/1⟧ $1", "na⟦1⟧me⟦/1⟧", "name {name}", "x name", "y name", "z name", "name\u0301"]
    translator.send([event for pair in zip(ids, map(coded, texts), strict=True) for event in translator.visit(*pair)])
    rival = Translator(translator.link)
    rival.send(rival.visit(ids[3], "x name too", seconds=1))
    server.translator(project, "T2", file="manual.xlf", first=5, last=5)
    editor.start(translator.link)
    fill_in(editor, "name", "$&")
    editor.press("Control+Enter")
    editor.shows("#notices", "segments 4, 5: locked, finished or in conflict. Left as it was in segments 2, 3: a tag")
    editor.until_saved()
    assert targets(server) == ["⟦1⟧$&⟦/1⟧ $1", texts[1], "$& {name}", texts[3], texts[4], "z $&", texts[6]]


def test_a_replacement_adds_no_wrong_capitals_and_leaves_no_segment_without_text(server, page):
    cases = [
        ("A pump, a valve.", "a ", "the ", "The pump, the valve."),
        ("L'unité", "l'", "cette ", "Cette unité"),
        ("E\u0301 bom", "é", "está", "Está bom"),
        ("Ebay, EBAY, ebay", "ebay", "eBay", "eBay, eBay, eBay"),
        ("ÖL, Öl", "öl", "fett", "FETT, Fett"),
        (coded("⟦1⟧Achtung⟦/1⟧"), "achtung", "", coded("⟦1⟧Achtung⟦/1⟧")),
        ("a/b", "/", "\\1$1", "a\\1$1b"),
    ]
    replace_all = """async (cases) => {
        const { patternFor, replaced } = await import("./search.js");
        return cases.map(([text, typed, replacement]) =>
            replaced(text, [], { pattern: patternFor(typed), typed, replacement, locale: "de" }).text);
    }"""
    page.goto(f"{server.url}/editor/")
    assert page.evaluate(replace_all, [list(case) for case in cases]) == [case[-1] for case in cases]


def test_turkish_words_are_found_and_replaced_whatever_their_capitals(server, editor):
    project = server.project(["It runs.", "Limit.", "Nerve.", "Go."], engines=(), target_lang="tr")
    server.do("end-trial", project)
    editor.start(translated(server.translator(project), ["İşlem, İŞLEM, işlem", "SINIR", "Sinir"]).link).at(4)
    for typed, rows in ("sınır", ["2", "4"]), ("it r", ["1", "4"]):
        editor.page.fill("#filter-text", typed)
        assert shown(editor) == rows
    editor.page.click("#filter-clear")
    for find in "işlem", "sinir":
        fill_in(editor, find, "iş")
        editor.press("Control+Enter")
    editor.until_saved()
    assert targets(server)[:3] == ["İş, İŞ, iş", "SINIR", "İş"]


def test_no_replacement_changes_the_tags_or_code_of_any_text(server, page):
    random, pieces = Random(0), ["a", "A", "e\u0301", "é", " ", "😀", ".", "$&", "{a}", *coded("⟦1⟧⟦/1⟧⟦2/⟧")]
    cases = [["".join(random.choices(pieces, k=random.randint(1, most))) for most in (12, 2)] for _ in range(2000)]
    replace_all = """async (cases) => {
        const { patternFor, replaced } = await import("./search.js");
        return cases.map(([text, typed]) => {
            const pattern = patternFor(typed);
            return pattern ? replaced(text, ["{a}"], { pattern, typed, replacement: "x", locale: "de" }).text : text;
        });
    }"""
    page.goto(f"{server.url}/editor/")
    pairs = list(zip((text for text, *_ in cases), page.evaluate(replace_all, cases), strict=True))
    assert sum(before != after for before, after in pairs) > 200
    for before, after in pairs:
        assert (TAG.findall(after), after.count("{a}")) == (TAG.findall(before), before.count("{a}"))
        assert "x\u0301" not in after.lower()


@pytest.mark.parametrize("route", ["server", "agent"])
def test_a_replacement_made_offline_outlives_the_tab(server, editor, tmp_path, request, route):
    agent = Desk(server, tmp_path / "agent")
    request.addfinalizer(agent.stop)
    link, url = translated(agent.editor, TEXTS).link, agent.url if route == "agent" else None
    agent.relay.drain()
    editor.start(link, url)
    server.stop()
    fill_in(editor, "Die", "Eine")
    editor.press("Control+Enter")
    editor.shows("#status", "Saved on this computer" if url else "Offline: 2 changes kept here")
    editor.leave()
    server.start()
    editor.start(link, url).until_saved()
    assert targets(server)[:3] == ["Eine Pumpe läuft.", TEXTS[1], "Eine Pumpen stehen."]
    assert [o.raw_seconds for o in observations(server, agent.project)[:3]] == [10] * 3


def test_filters_narrow_the_rows_and_the_keys_stay_within_them(server, editor):
    translator = server.translator(server.project(sentences(6), no_mt_share=0))
    translated(translator, ["Satz 1 der Pumpe.", "Satz 22 der Anlage.", "Satz 3 der Pumpe."])
    editor.start(translator.link).at(4)
    expect(editor.row(2).locator(".target")).to_have_attribute("data-findings", "Numbers differ")
    for state, rows in ("flagged", ["2", "4"]), ("unconfirmed", ["4", "5", "6"]), ("all", list("123456")):
        editor.page.select_option("#filter-state", state)
        assert shown(editor) == rows
    editor.press("Control+Shift+F")
    editor.type("der pumpe")
    editor.press("Enter")
    editor.at(1).press("Enter")
    editor.at(3).press("Alt+ArrowUp")
    editor.at(1).press("Control+G")
    editor.type("7")
    editor.press("Enter")
    expect(editor.page.locator("#go-number:invalid")).to_be_focused()
    editor.press("Backspace", "6", "Enter")
    editor.at(6)
    assert (shown(editor), editor.page.input_value("#filter-text")) == (list("123456"), "")


def test_the_arrows_stop_at_the_edges_and_find_a_row_when_none_is_open(server, editor):
    editor.start(translated(server.translator(server.project(sentences(4), no_mt_share=0)), TEXTS).link)
    editor.at(4).press("Alt+ArrowDown")
    editor.at(4).write("Vier.")
    editor.press("Control+Shift+F")
    editor.type("Die Pumpe")
    for key, number in ("Up", 3), ("Down", 3), ("Up", 1), ("Up", 1):
        editor.press(f"Alt+Arrow{key}")
        editor.at(number)
    assert shown(editor) == ["1", "3"]


def test_work_resumes_where_it_was_left(server, editor):
    translator = server.translator(server.project(sentences(300), no_mt_share=0))
    ids = [segment["id"] for segment in translator.segments()]
    translator.post_edit(ids[99])
    editor.start(translator.link).at(101).press("Control+G")
    editor.type("261")
    editor.press("Enter")
    editor.at(261).leave()
    expect(editor.start(translator.link).at(261).field).to_be_in_viewport()
    editor.leave()
    for segment in ids[260:262]:
        translator.post_edit(segment)
    editor.start(translator.link).at(263)
