"""Code as a unit, and the checks while translating and at Finish File."""

from playwright.sync_api import expect

from tests.cat_plugin.editor.driver import xliff
from tests.harness import sentences, table

SOURCES = ["Add 12.5 ml to the valve.", "Hello %1$s, see &lt;b&gt;{name}&lt;/b&gt;.", "Wait."]


def project_of(server):
    project = server.do("create-project", name="App", files=[xliff(SOURCES)])["project"]
    server.do("end-trial", project)
    terms = [["valve", "válvula", ""], ["valve", "grifo", "forbidden"]]
    server.do("set-glossary", project, glossary=table("g.csv", ["en", "es", "status"], terms))
    return project


def test_code_is_inserted_passed_and_deleted_whole(server, editor):
    editor.start(server.translator(project_of(server), file="manual.xlf").link).press("Alt+ArrowDown")
    expect(editor.at(2).row(2).locator(".source .code")).to_have_text(["%1$s", "<b>", "{name}", "</b>"])
    editor.type("Hola ")
    editor.press("F8", "F8", "F8", "F8", "Backspace")
    assert editor.text == "Hola %1$s<b>{name}"
    editor.shows("#findings", "Tags differ: Missing: </b>.")
    editor.press("ArrowLeft")
    editor.until(lambda: editor.field.evaluate("field => field.selectionStart") == len("Hola %1$s<b>"))
    editor.press("Delete")
    assert editor.text == "Hola %1$s<b>"


def test_findings_show_while_typing_in_the_rows_and_at_finish_until_dismissed(server, editor):
    project = project_of(server)
    editor.start(server.translator(project, file="manual.xlf").link).write("Añada 125 ml al grifo.")
    found = "Numbers differ · Forbidden term · Missing term"
    expect(editor.row(1).locator(".target")).to_have_attribute("data-findings", found)
    editor.at(2).write("Hola %1$s, vea <b>{name}</b>.")
    editor.at(3).write("Wait.")
    editor.page.click("#finish-file")
    editor.shows("#question", "Numbers differ: 1 segment (1).")
    editor.shows("#question", "Same as source: 1 segment (3).")
    editor.press("Enter")
    editor.at(1).shows("#findings", "Missing: 12.5. Not in the source: 125.")
    editor.press("F7")
    editor.shows("#findings .quiet", "Numbers differ")
    editor.press("Alt+ArrowDown")
    editor.saved()
    problems = [concern["problem"] for concern in server.do("check-delivery", project)]
    assert problems == ["dismissed by the translator", "forbidden term", "missing term", "same as source"]
    editor.press("Alt+ArrowUp")
    editor.at(1).write("Añada 126 ml a las válvulas.")
    expect(editor.row(1).locator(".target")).to_have_attribute("data-findings", "Numbers differ")


def test_a_long_file_is_checked_in_parts_to_its_end(server, editor):
    rows = [[source, f"Satz {number} stimmt."] for number, source in enumerate(sentences(511), 1)]
    rows[0][1], rows[-1][1] = "", "Satz 7 stimmt nicht."
    project = server.project(engines=(), files=[table("job.csv", ["source", "target"], rows)])
    editor.start(server.translator(project).link)
    expect(editor.row(511).locator(".target")).to_have_attribute("data-findings", "Numbers differ")


def test_a_slow_server_is_asked_about_the_field_once_at_a_time_and_then_for_the_newest_text(server, editor):
    editor.start(server.translator(project_of(server), file="manual.xlf").link)
    held = []
    editor.page.route("**/assist/checks", lambda route: held.append(route), times=1)
    editor.type("Añada 1")
    editor.until(lambda: held)
    asked = []
    editor.page.on("request", lambda request: asked.append(request.url))
    editor.type("25 ml")
    editor.page.wait_for_timeout(600)  # a pause in typing
    assert not [url for url in asked if url.endswith("/assist/checks")]
    held[0].continue_()
    editor.shows("#findings", "Not in the source: 125.")
