"""Matches and repetitions, which get no MT, and the concordance."""

from playwright.sync_api import expect

from postedit.files import UserFile
from postedit.formats.tmx import write_tmx
from postedit.tags import coded
from tests.cat_plugin.agent.desk import stored_segments
from tests.cat_plugin.editor.driver import CHROMIUM_ONLY, observations, xliff
from tests.harness import download, table


def memory(*pairs, target_lang="de"):
    return UserFile("m.tmx", write_tmx([tuple(map(coded, pair)) for pair in pairs], "en", target_lang))


@CHROMIUM_ONLY
def test_a_match_opens_filled_and_labelled_also_offline_and_is_no_work_until_confirmed(server, editor):
    sources = ["Open the red valve now.", "Close the green door very slowly.", "Something quite new."]
    pairs = (sources[0], "Rotes Ventil öffnen."), ("Close the blue door very slowly.", "Blaue Tür schließen.")
    project = server.project(sources, memory=memory(*pairs), no_mt_share=0)
    server.do("set-rate", project, amount="0.1", currency="EUR", unit="word")
    with editor.page.expect_response(lambda r: r.url.endswith("/help") and "green" in r.request.post_data):
        editor.start(server.translator(project).link).shows("#origin", "100% match, from the translation memory")
    assert editor.answered().text == "Rotes Ventil öffnen."
    expect(editor.row(2).locator(".number")).to_have_attribute("data-kind", "83%")
    server.stop()
    editor.press("Alt+ArrowDown")
    editor.at(2).shows("#origin", "83% match")
    assert editor.text == "Blaue Tür schließen."
    editor.press("Enter")
    server.start()
    editor.at(3).until_saved()
    assert [(row.target, row.confirmed) for row in stored_segments(server)[:2]] == [("", False), (pairs[1][1], True)]
    statement = download(server, "statement", project)
    assert "75–84%" in statement and ",100%," not in statement


def test_a_match_that_is_being_read_is_not_exchanged_for_a_better_one(server, editor):
    sources = ["Something quite new.", "Close the green door very slowly.", "Close the green door very slowly now."]
    pair = "Close the blue door very slowly.", "Blaue Tür schließen."
    translator = server.translator(server.project(sources, memory=memory(pair), no_mt_share=0))
    with editor.page.expect_response(lambda r: r.url.endswith("/help") and "green" in r.request.post_data):
        editor.start(translator.link)
    editor.answered()
    translator.send(translator.visit(translator.segments()[2]["id"], "Jetzt die grüne Tür schließen."))
    editor.press("Alt+ArrowDown")
    editor.at(2).shows("#matches", "Jetzt")
    assert editor.text == pair[1]


def test_updating_a_repetition_whose_field_was_emptied_keeps_it_confirmed_and_can_be_undone(server, editor):
    translator = server.translator(server.project(["Stop.", "Stop.", "Go on."], no_mt_share=0))
    for segment in translator.segments()[:2]:
        translator.send(translator.visit(segment["id"], "Halt."))
    editor.start(translator.link).row(1).click()
    editor.at(1).write("Stopp.")
    editor.at(3).press("Alt+ArrowUp")
    editor.at(2).press("Control+A", "Delete", "Control+U")
    editor.shows("#notices", "Updated 1 repetition")
    editor.page.locator("#notices").get_by_role("button", name="Undo").click()
    editor.shows("#notices", "Undone in 1 segment")
    editor.until_saved()
    second = stored_segments(server)[1]
    assert (second.target, second.confirmed) == ("Halt.", True)


def test_a_match_brings_no_tag_that_the_source_lacks(server, editor):
    tagged = "Press ⟦1⟧Start⟦/1⟧ and⟦2/⟧wait.", "Pulse ⟦1⟧Inicio⟦/1⟧ y⟦2/⟧espere."
    job = xliff(["Press Start and then just wait."])
    project = server.do("create-project", name="Tags", files=[job], memory=memory(tagged, target_lang="es"))["project"]
    server.do("end-trial", project)
    editor.start(server.translator(project, file="manual.xlf").link).shows("#matches", "66%")
    editor.press("F9")
    assert editor.text == "Pulse Inicio y espere."


def test_a_repetition_in_another_file_is_filled_and_follows_a_correction_if_asked(server, editor):
    project = server.project(["Stop.", "Go on.", "Stop."], no_mt_share=0)
    server.do("upload", project, files=[table("more.csv", ["source"], [["Stop."], ["Go on."]])])
    translator = server.translator(project)
    server.do("assign", project, file="more.csv", translator="T1")
    editor.start(translator.link).write("Halt.")
    editor.at(2).press("Alt+ArrowDown")
    editor.at(3).press("Enter")
    editor.until_saved().leave()
    editor.start(translator.link).page.select_option("#file", label="more.csv")
    editor.at(1).shows("#origin", "Repetition of segment 1 of job.csv")
    editor.press("Enter")
    editor.at(2).shows("#origin", "Repetition, so no MT.")
    editor.until_saved().leave()
    times = [o.raw_seconds for o in observations(server, project)]

    editor.start(translator.link).row(1).click()
    editor.at(1).write("Stopp.")
    editor.shows("#notices", "Segment 1 is repeated with another translation in segments 1, 3 of job.csv.")
    editor.at(2).press("Control+U")
    editor.until_saved()
    repeated = [stored_segments(server)[place] for place in (0, 2, 3)]
    assert [(row.target, row.confirmed) for row in repeated] == [("Stopp.", True)] * 3
    assert [o.raw_seconds for o in observations(server, project)][0:3:2] == times[0:3:2]
    editor.page.locator("#notices").get_by_role("button", name="Undo").click()
    editor.shows("#notices", "Undone in 2 segments of job.csv: Updated 2 repetitions of segment 1.")
    editor.until_saved()
    assert [stored_segments(server)[place].target for place in (0, 2, 3)] == ["Halt.", "Halt.", "Stopp."]


@CHROMIUM_ONLY
def test_the_concordance_finds_a_selection_that_holds_a_tag(server, editor):
    job = xliff(['Close the <g id="1">red</g> door'])
    pair = "Never close the red ⟦1⟧door⟦/1⟧ of an oven that is hot.", "Nunca."
    project = server.do("create-project", name="Tags", files=[job], memory=memory(pair, target_lang="es"))["project"]
    server.do("end-trial", project)
    editor.start(server.translator(project, file="manual.xlf").link).row(1).locator(".source").click(click_count=3)
    editor.press("F3")
    editor.shows("#hits .found", "close the red door")
