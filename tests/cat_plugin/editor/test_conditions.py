import pytest
from playwright.sync_api import expect

from cat_plugin.agent import running_agent
from postedit.events import Edit
from postedit.visits import visits
from reports.assistance.origins import character_origins
from tests.cat_plugin.editor.driver import CHROMIUM_ONLY, events, observations
from tests.harness import Translator, table

SOURCES = ["Open valve 7 slowly.", "Close valve 8 quickly.", "Check tank 9 daily."]
GERMAN = [
    ["Öffne Ventil 7 langsam.", "Öffne Ventil 7 langsam.", "Öffne Ventil 7 behutsam."],
    ["Schließe Ventil 8 schnell."] * 3,
    ["Prüfe Tank 9 täglich."] * 3,
]
ARABIC = [["افتح الصمام 7 ببطء."] * 3, ["أغلق الصمام 8 بسرعة."] * 3, ["افحص الخزان 9 يوميا."] * 3]
JAPANESE = [["バルブ7をゆっくり開く。"] * 3, ["バルブ8を閉じる。"] * 3, ["タンク9を点検する。"] * 3]


def study(server, conditions, outputs=GERMAN, language="de", design="random"):
    project = server.project(SOURCES, engines=(), target_lang=language, level="keystrokes", no_mt_share=0)
    for place in range(3):
        rows = [[source, texts[place]] for source, texts in zip(SOURCES, outputs, strict=True)]
        server.do("add-engine", project, spec=f"e{place}=file", outputs=table("mt.csv", ["source", "mt"], rows))
    server.do("set-conditions", project, conditions=conditions, design=design)
    return project, server.translator(project).link


def accept(editor, begins):
    expect(editor.page.locator("#ghost")).to_contain_text(begins)
    editor.press("Tab")


@pytest.mark.parametrize("condition", ["unassisted", "postedit", "marked", "options", "prediction", "both"])
def test_each_condition_has_its_own_aids_by_keyboard_and_no_others(server, editor, condition):
    (project, link), replies = study(server, [condition]), []
    editor.page.on("requestfinished", lambda request: replies.append(request))
    # The first call only has the memory indexed.
    editor.start(link).until(lambda: sum(request.url.endswith("/help") for request in replies) >= 2)
    options, prediction = condition in ("options", "both"), condition in ("prediction", "both")
    assert bool(editor.text) == (condition in ("postedit", "marked"))
    if not editor.text:
        editor.type("Öffne Ve")
        accept(editor, "ntil") if prediction else editor.type("ntil")
    if options:
        editor.press("Control+A")
        editor.type("Öffne Ventil 7")
        editor.shows(".active .source .here", "slowly")
        editor.press("Control+2")
        assert editor.text == "Öffne Ventil 7 behutsam"
        editor.press("Home")
        editor.shows(".active .source .here", "Open")
        editor.press("F4", "ArrowRight", "Enter")
        assert editor.text == "Ventil Öffne Ventil 7 behutsam"
    expect(editor.page.locator("#options .column")).to_have_count(4 * options)
    if not prediction:
        expect(editor.page.locator("#ghost")).to_be_empty()
    text = editor.text
    assert text.startswith("Öffne Ventil") or options
    editor.press("Enter")
    editor.at(2).saved()
    work = observations(server, project)[0]
    assert (work.condition, work.target) == (condition, text)
    assert work.excluded == (None if condition == "postedit" else "assistance_study")
    seen = " ".join(request.response().text() for request in replies[:] if request.url.endswith("/proposals"))
    wordings = sum(word in seen for word in ("langsam", "behutsam"))
    assert wordings == {"unassisted": 0, "postedit": 1}.get(condition, 2)


def test_disagreements_are_marked_until_edited(server, editor):
    outputs = [[f"Öffne Ventil 7 {word}." for word in ("langsam", "sacht", "behutsam")], *GERMAN[1:]]
    editor.start(study(server, ["marked"], outputs)[1])
    word = editor.text.split()[-1][:-1]
    expect(editor.page.locator(".doubt")).to_have_text(word)
    editor.type("Nun ")
    expect(editor.page.locator(".doubt")).to_have_text(word)
    editor.press("End", "Backspace", "Backspace")
    expect(editor.page.locator(".doubt")).to_have_count(0)


def test_the_origins_of_a_scripted_edit_are_exact(server, editor):
    project, link = study(server, ["both"])
    editor.start(link).type("Öffne 😀 Vee")
    editor.press("Backspace")
    accept(editor, "ntil")
    accept(editor, " 7")
    editor.press("Control+A", "Delete", "Control+Z", "End", *["Backspace"] * (len(editor.text) - 16))
    editor.page.get_by_role("button", name="behutsam").click()
    editor.type("!")
    assert editor.text == "Öffne 😀 Ventil 7 behutsam!"
    editor.press("Enter")
    editor.saved()
    assert character_origins("", visits(events(server, 1), 4)) == ["key"] * 10 + ["tab"] * 6 + ["click"] * 9 + ["key"]
    everyone = server.do("assistance-findings", project)["origin_of_characters"][0]
    assert [everyone[name] for name in ("key", "tab", "click", "mt")] == [11 / 26, 6 / 26, 9 / 26, 0]


def test_right_to_left_text_is_predicted_and_post_edited(server, editor):
    project, link = study(server, ["both"], ARABIC, "ar")
    editor.start(link).type("افتح الص")
    expect(editor.field).to_have_css("direction", "rtl")
    expect(editor.page.locator("#ghost")).to_contain_text("مام")
    # In one step, as each hint draws the prediction anew.
    ghost, field = editor.page.evaluate("[ghost, target].map((node) => node.getBoundingClientRect().toJSON())")
    assert ghost["x"] > field["x"] + field["width"] / 2
    editor.press("Tab", "Enter")
    editor.at(2).shows(".active .source .here", "Close")
    editor.press("Control+1", "Enter")
    editor.saved()
    first, second = observations(server, project)[:2]
    assert first.target.startswith("افتح الصمام")
    assert second.target == "أغلق"


@CHROMIUM_ONLY
@pytest.mark.parametrize("condition", ["postedit", "both"])
def test_no_shortcut_or_prediction_fires_while_an_input_method_composes(server, editor, condition):
    project, link = study(server, [condition], JAPANESE, "ja")
    before = editor.start(link).text
    if condition == "both":
        editor.shows("#ghost", "バ")
    choose = editor.compose("ば", "ばるぶ")
    for key in ("Enter", "Tab", "F2", "Escape"):
        editor.field.dispatch_event("keydown", {"key": key, "isComposing": True, "bubbles": True})
    expect(editor.page.locator("#ghost")).to_be_empty()
    choose("バルブ")
    editor.field.dispatch_event("keydown", {"key": "Enter", "keyCode": 229, "bubbles": True})
    assert editor.at(1).text == "バルブ" + before
    if condition == "both":
        accept(editor, "7")
    editor.press("Enter")
    editor.saved()
    target = observations(server, project)[0].target
    assert [event.inserted for event in events(server, 1) if isinstance(event, Edit)][:3] == ["ば", "るぶ", "バルブ"]
    rest = ["mt" if before else "tab"] * (len(target) - 3)
    assert character_origins(before, visits(events(server, 1), 4)) == ["key"] * 3 + rest


def test_the_aids_work_and_learn_through_the_agent_with_the_server_down(server, editor, tmp_path):
    project, link = study(server, ["both"])
    server.do("set-glossary", project, glossary=table("g.csv", ["en", "de"], [["tank", "Behälter"]]))
    with running_agent(link, tmp_path / "agent") as agent:
        with editor.page.expect_response(lambda r: r.url.endswith("/proposals") and not r.json()["pending"]):
            editor.start(link, agent.url)
        editor.until(lambda: Translator(link, agent.url).json("/assist/reference").get("glossary"))
        server.stop()
        editor.type("Öffne Schieber 7 lang")
        accept(editor, "sam")
        editor.press("Enter")
        editor.at(2).type("Schließe ")
        accept(editor, "Schieber")
        editor.press("Enter")
        editor.at(3).type("Prüfe")
        editor.shows(".active .source .here", "tank")
        editor.press("Control+1", "Enter")
        editor.shows("#status", "Saved on this computer")
        editor.saved()
        server.start()
        agent.drain()
    assert [o.target.split()[1] for o in observations(server, project)] == ["Schieber", "Schieber", "Behälter"]


def test_the_questionnaire_closes_a_study(server, editor):
    project, link = study(server, ["unassisted", "prediction"])
    editor.start(link).page.click("#finish-project")
    for name in ("Finish", "Finish anyway"):
        editor.page.get_by_role("button", name=name, exact=True).click()
    editor.page.locator("[name=enjoyed][value=prediction]").check()
    editor.page.locator("select[name=prediction]").select_option("4")
    editor.page.fill("#remarks", "<b>Larger</b> type")
    with editor.page.expect_response("**/answers"):
        editor.page.get_by_role("button", name="Send").click()
    found = server.do("assistance-findings", project)
    assert found["questionnaire"][1] == {
        "condition": "Prediction",
        "enjoyed_most": 1,
        "felt_most_accurate": 0,
        "helpful": 4,
    }
    assert found["remarks"] == [{"remark": "<b>Larger</b> type"}]
