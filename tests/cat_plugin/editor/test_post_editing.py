import json
import re

import pytest
from playwright.sync_api import expect

from postedit.events import Close, Discard, Edit, Open, Pause
from postedit.files import UserFile
from postedit.formats.tmx import write_tmx
from postedit.tags import labelled
from tests.cat_plugin.editor.driver import events, observations, xliff
from tests.harness import sentences, table

MANUAL = [
    'Read <g id="1">all instructions</g> before you start.',
    'Wait <x id="2"/> minutes.',
    "The water is cold.",
    'Close the <g id="3">red</g> door.',
    "Check the oil every week.",
    "The machine is ready.",
]


def test_a_tagged_file_is_post_edited_against_apertium_through_an_outage(server, editor, program, downloads):
    program("apertium")
    project = server.do("create-project", name="Manual", files=[xliff(MANUAL)], no_mt_share=0)["project"]
    server.do("add-engine", project, spec="rules=apertium")
    translator = server.translator(project, file="manual.xlf")
    for segment in translator.segments():
        translator.proposal(segment["id"])  # Apertium may be slow to start; the editor would go on without it
    with editor.page.expect_response(lambda r: r.url.endswith("/proposals") and len(r.json()["proposals"]) >= 5):
        editor.start(translator.link)
    assert "⟦1⟧todas las instrucciones⟦/1⟧" in editor.text
    assert "agua" not in editor.page.content()
    proposals, finals = [], []
    for number in range(1, 7):
        if number == 3:
            editor.saved()
            server.stop()
        if number == 6:
            editor.shows("#status", "Offline: 3 changes kept here")
            server.start()
        proposals.append(editor.at(number).text)
        if number == 4:
            editor.press("F2")
            editor.type("Cierre la puerta ")
            editor.press("F8")
            editor.type("roja")
            editor.press("F8")
        editor.press("Control+End")
        editor.type(f" <{number}> & más")
        finals.append(editor.text)
        editor.press("Enter")
    expect(editor.page.locator("#finish-file")).to_be_focused()
    editor.press("Enter")
    editor.page.get_by_role("button", name="Finish", exact=True).click()
    editor.shows("#notices", "You have finished this file.")

    editor.page.click("#download")
    delivered = server.do("download", project, file="manual.xlf")
    partial = ".part", ".crdownload"
    editor.until(lambda: delivered in (path.read_bytes() for path in downloads.iterdir() if path.suffix not in partial))
    targets = re.findall("<target[^>]*>(.*?)</target>", delivered.decode())
    assert targets[3] == 'Cierre la puerta <g id="3">roja</g> &lt;4&gt; &amp; más'
    assert '<x id="2"/>' in targets[1]
    assert [target[-20:] for target in targets] == [f" &lt;{n}&gt; &amp; más"[-20:] for n in range(1, 7)]
    work = observations(server, project)
    assert [(labelled(o.mt), labelled(o.target)) for o in work] == list(zip(proposals, finals, strict=True))
    assert [o.discarded for o in work] == [number == 4 for number in range(1, 7)]
    [pair] = json.loads(server.do("report", project))["pairs"]
    [arm] = [arm for arm in pair["arms"] if arm["segments"]]
    assert (arm["engine"], arm["segments"], round(6 * arm["discard_rate"])) == ("rules", 6, 1)
    assert arm["active_seconds"] > 0


def test_passing_through_saves_nothing_and_confirming_untouched_counts(server, editor):
    project = server.project(no_mt_share=0)
    first = editor.start(server.translator(project).link).text
    editor.press("Alt+ArrowDown")
    second = editor.at(2).text
    assert first not in editor.page.locator("#rows").inner_text()
    editor.press("Enter")
    editor.at(3).saved()
    assert [(type(event), getattr(event, "text", None)) for event in events(server, 1)] == [(Open, None), (Close, None)]
    passed, confirmed = observations(server, project)[:2]
    assert (passed.target, confirmed.target, confirmed.edit_distance, confirmed.excluded) == ("", second, 0, None)
    editor.page.click(".row .target >> nth=0")
    assert editor.at(1).text == first


def test_a_late_proposal_never_overwrites_typing(server, editor):
    project, held = server.project(no_mt_share=0), []
    editor.page.route("**/proposals", lambda route: held.append(route), times=1)
    editor.page.goto(server.translator(project).link)
    editor.page.get_by_role("button", name="Start").click()
    editor.shows(".active #origin", "Fetching")
    editor.until(lambda: held)
    editor.type("Mein Text")
    editor.shows("#origin", "MT could not be fetched")
    with editor.page.expect_response("**/proposals"):
        held[0].continue_()
    editor.press("Enter")
    assert "MT" in editor.at(2).text
    editor.saved()
    first = observations(server, project)[0]
    assert (first.target, first.excluded, events(server, 1)[0].draw) == ("Mein Text", "outage", None)


def test_no_mt_is_labelled_deliberate_and_announced(server, editor):
    link = server.translator(server.project(sentences(40), no_mt_share=0.5)).link
    editor.start(link).shows("#welcome-share", "About 50% of segments come without MT")
    editor.shows("#welcome-share", "a few segments still get another engine's proposal or none")
    for number in range(2, 41):
        if not editor.text:
            break
        editor.press("Alt+ArrowDown")
        editor.at(number)
    editor.shows("#origin", "on purpose")


def test_unopened_proposals_follow_a_change_of_arms(server, editor):
    project = server.project(no_mt_share=0)
    with editor.page.expect_response(lambda r: r.url.endswith("/proposals") and not r.json()["pending"]):
        opened = editor.start(server.translator(project).link).text
    with editor.page.expect_response(lambda r: r.url.endswith("/proposals") and r.text().count("MT1") >= 9):
        server.do("end-trial", project, engine="omega")
        editor.press("Alt+ArrowDown")
    editor.answered().at(2).press("Alt+ArrowUp")
    assert editor.at(1).text == opened
    editor.press("Enter")
    for number in range(3, 9):
        editor.at(number - 1).press("Enter")
        assert editor.at(number).text.endswith("MT1")


def test_a_change_of_assignment_is_announced(server, editor):
    project = server.project(no_mt_share=0)
    editor.start(server.translator(project).link)
    server.translator(project, "T2", first=11)
    editor.press("Enter")
    editor.shows("#notices", "Your manager has changed your work.")


def test_the_level_decides_what_leaves_the_browser(server, editor):
    project = server.project(level="keystrokes", no_mt_share=0)
    editor.start(server.translator(project).link)
    for number, level in enumerate(["Timing", "Text", "Keystrokes"], 1):
        editor.press("F2")
        editor.type("ab")
        editor.press("Backspace")
        editor.page.click("#level")
        editor.page.locator(f"[value={level.lower()}]").check()
        editor.answered().press("Escape")
        editor.at(number).press("Enter")
        editor.at(number + 1)
    editor.type("x")
    editor.page.click("#pause")
    editor.press("y", "Enter")
    editor.saved()
    typed = [[(e.inserted, e.deleted) for e in events(server, n) if isinstance(e, Edit)][-3:] for n in (1, 2, 3, 4)]
    assert typed == [[("a", ""), ("b", ""), ("", "b")], [("", "")] * 3, [], [("x", "")]]
    assert [(type(event), event.ms) for event in events(server, 3)] == [(Open, None), (Discard, None), (Close, None)]
    assert any(isinstance(event, Pause) for event in events(server, 4))
    assert [o.raw_seconds is not None for o in observations(server, project)[:4]] == [True, False, False, False]


def test_tags_are_whole_checked_and_apart_from_text_that_looks_like_them(server, editor):
    job = xliff(['A <g id="1">b</g>&#13; c'])
    project = server.do("create-project", name="Tags", files=[job], level="keystrokes")["project"]
    server.do("end-trial", project)
    editor.start(server.translator(project, file="manual.xlf").link).shows("#tag-check", "⟦/1⟧")
    editor.press("Shift+F8")
    assert editor.text == "A ⟦1⟧b⟦/1⟧␍ c"
    expect(editor.page.locator("#tag-check")).to_be_empty()
    editor.press("Home", "Control+Delete", "Control+Z", "Home", "ArrowRight", "ArrowRight", "Delete")
    assert editor.text == "A b⟦/1⟧␍ c"
    editor.press("End", *["Backspace"] * 4)
    assert editor.text == "A b"
    editor.press("Control+Z")
    assert editor.text == "A b⟦/1⟧␍ c"
    editor.press("End", "F8")
    editor.shows("#tag-check", "Closed before it opens")
    editor.page.keyboard.insert_text("⟦1⟧😀")
    editor.page.evaluate("document.execCommand('insertText', false, '\\ud83d')")
    editor.press("Enter")
    editor.saved()
    assert observations(server, project)[0].target == "A b\U0010d001\r c\U0010d000⟦1⟧😀\ufffd"
    expect(editor.page.locator(".row")).to_have_attribute("data-state", "fault")


@pytest.mark.parametrize(
    "language, letters, on, back", [("es", "ae\u0301i", "Right", "Left"), ("he", "אבּג", "Left", "Right")]
)
def test_arrows_stop_on_both_sides_of_every_tag(server, editor, language, letters, on, back):
    first, marked, last = letters[0], letters[1:3], letters[3]
    job = xliff([f'{first}<g id="1">{marked}</g>{last}'], language)
    project = server.do("create-project", name="Tags", files=[job])["project"]
    server.do("end-trial", project)
    editor.start(server.translator(project, file="manual.xlf").link).press("Shift+F8", "Control+Home")
    for _ in range(5):
        editor.press(f"Arrow{on}")
        editor.type("_")
    assert editor.text == f"{first}_⟦1⟧_{marked}_⟦/1⟧_{last}_"
    editor.press(*[f"Arrow{back}"] * 3, *[f"Shift+Arrow{back}"] * 3, f"Shift+Arrow{on}", "Delete")
    assert editor.text == f"{first}_⟦1⟧_{marked}_{last}_"


def test_everyday_aids_work_by_keyboard_and_are_logged(server, editor):
    sources = ["Open the red valve now.", "Stop.", "Open the red valve now.", "Open the red valve later."]
    memory = UserFile("m.tmx", write_tmx([("Open the blue door now.", "Öffne jetzt die <blaue> Tür.")], "en", "de"))
    project = server.project(sources, memory=memory, no_mt_share=0, level="keystrokes")
    server.do("set-glossary", project, glossary=table("g.csv", ["en", "de"], [["valve", "Ventil"]]))
    editor.start(server.translator(project).link).shows("#matches", "60%")
    expect(editor.page.locator("#matches ins")).to_have_text(["red", "valve"])
    editor.shows(".active .term", "valve")
    editor.press("F9")
    editor.shows("#difference ins >> nth=0", "Öffne")
    editor.shows("#term-check", "Ventil")
    editor.press("Shift+F9")
    expect(editor.page.locator("#term-check")).to_be_empty()
    editor.press("F3")
    editor.type("BLAUE")
    editor.press("Enter")
    editor.shows("#hits .found", "blaue")
    editor.press("Escape", "Enter")
    editor.at(2).press("Enter")
    assert editor.at(3).text == "Öffne jetzt die <blaue> Tür. Ventil"
    editor.shows("#matches", "100%")
    editor.saved()
    used = [[(e.name, e.query) for e in events(server, n) if hasattr(e, "query")] for n in (1, 3)]
    assert used == [[("memory", ""), ("glossary", ""), ("concordance", "BLAUE")], [("propagation", "")]]
    editor.page.click("#larger")
    expect(editor.field).to_have_css("font-size", "17px")


def test_finishing_lists_what_is_unconfirmed_and_locks(server, editor):
    project = server.project(sentences(3), no_mt_share=0)
    editor.start(server.translator(project).link).press("Enter")
    editor.at(2).page.click("#finish-file")
    editor.shows("#question", "You have not confirmed 2 segments (2, 3).")
    editor.page.get_by_role("button", name="Finish anyway").click()
    editor.shows("#notices", "You have finished this file.")
    editor.page.click(".row .target >> nth=1")
    expect(editor.field).to_be_hidden()
    editor.page.get_by_role("button", name="Unlock").click()
    editor.at(2).press("Enter")
    editor.at(3).press("Enter")
    editor.page.click("#finish-project")
    editor.page.get_by_role("button", name="Finish", exact=True).click()
    editor.shows("#notices", "Only the manager can unlock it.")
