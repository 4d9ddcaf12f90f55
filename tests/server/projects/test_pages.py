"""A new manager's first job, in a real browser."""

import re
from pathlib import Path

from playwright.sync_api import expect

from tests.harness import Translator, Visitor, parsed, sentences, table
from tests.pages import chosen


def press(page, role, name):
    """By keyboard alone."""
    wanted = page.get_by_role(role, name=name, exact=True).first
    wanted.wait_for()
    for _ in range(80):
        if wanted.evaluate("element => element === document.activeElement"):
            return page.keyboard.press("Enter")
        page.keyboard.press("Tab")
    raise AssertionError(f"the keyboard does not reach {name}")


def test_a_manager_runs_a_job_from_the_pages(server, page, stand_in):
    requested, service = [], stand_in()
    page.on("request", lambda request: requested.append(request.url))
    page.goto(server.manager_link)

    page.get_by_label("Name").fill("Pumps")
    page.get_by_label("Source language").fill("English")
    page.get_by_label("Target language").fill("DE_de")
    page.get_by_label("Job files").set_input_files(chosen(table("unreadable.csv", ["text"], zip(sentences(3)))))
    press(page, "button", "Create project")
    expect(page.get_by_label("Job files")).to_have_accessible_description(re.compile("unreadable.csv"))
    wrong, job = table("wrong.csv", ["source"], [["Not this."]]), table("job.csv", ["source"], zip(sentences(3)))
    page.get_by_label("Job files").set_input_files([chosen(wrong), chosen(job)])
    press(page, "button", "Create project")
    expect(page.get_by_text("23 words, English to German")).to_be_visible()
    press(page, "button", "Remove")
    expect(page.get_by_role("heading")).to_have_text("Remove wrong.csv?")
    press(page, "button", "Remove")
    expect(page.get_by_text("21 words, English to German")).to_be_visible()

    press(page, "link", "Choose engines")
    press(page, "link", "A vendor's own engine")
    page.get_by_label("Address").fill("localhost")
    page.get_by_label("Price", exact=True).fill("20000")
    press(page, "button", "Try it")
    expect(page.get_by_label("Address")).to_have_accessible_description(re.compile("an address such as"))
    page.get_by_label("Address").fill(service.url)
    page.get_by_text("More settings").click()
    page.get_by_label("environment variable").fill("STAND_IN_KEY")
    press(page, "button", "Try it")
    expect(page.get_by_role("status")).to_contain_text("PRESS THE GREEN BUTTON")
    assert (server.do("engines", 1), len(service.received)) == ([], 1)
    press(page, "button", "Add engine")

    press(page, "link", "See cost and reach")
    expect(page.get_by_role("row", name="vendor")).to_contain_text("2.16")  # 108 characters
    expect(page.get_by_role("row", name="Does MT save time?")).to_contain_text("needs more work")
    press(page, "link", "Invite translators")
    page.get_by_label("New translator").fill("T1")
    page.keyboard.press("Enter")
    link = page.get_by_label("Link").input_value()
    expect(page.locator(".next")).to_contain_text("Wait for the translators")

    for text, seconds in (("Erste Fassung.", 5), ("Zweite Fassung.", 9)):
        computer = Translator(link)
        computer.post_edit(computer.segments()[0]["id"], lambda _, text=text: text, seconds=seconds)
    page.reload()
    page.get_by_role("link", name="1 in conflict").click()
    page.get_by_role("link", name="job.csv, 1").click()
    page.get_by_role("row").filter(has_text="conflict").get_by_role("button", name="Use this").click()
    page.get_by_role("link", name="Delivery").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="job.csv", exact=True).click()

    assert "Erste Fassung." in Path(download.value.path()).read_text()
    assert all(url.startswith(server.url) and link[-20:] not in url for url in requested)


def test_every_tab_says_what_to_do_next(server):
    project = server.do("create-project", name="Pumps", source_lang="en", target_lang="de")["project"]
    manager = Visitor(server.url, server.manager_link)

    def advice(*tabs):
        [sentence] = {parsed(manager, tab).xpath("string(//*[@class='next screen']/span)") for tab in tabs}
        return sentence

    tabs = parsed(manager, f"/projects/{project}").xpath("//nav[@class='tabs']/a/@href")
    assert "Add the files" in advice(*tabs)
    assert "Every segment is confirmed" not in manager.get(f"/projects/{project}/delivery").text
    server.do("upload", project, files=[table("job.csv", ["source"], zip(sentences(2)))])
    assert "Choose the engines" in advice(tabs[0])
    server.do(
        "add-engine",
        project,
        spec="a=file",
        outputs=table("mt.csv", ["source", "mt"], zip(sentences(2), "xy", strict=True)),
    )
    assert "Give the work" in advice(tabs[0])
    ana = server.translator(project, "Ana", last=1)
    assert "no translator" in advice(tabs[0])
    server.do("staff", project, name="Ana")
    server.do("revoke", project, name="Ana")
    assert "no link" in advice(tabs[0])
    ana = Translator(server.do("invite", project, name="Ana")["link"])
    for segment in ana.segments():
        ana.post_edit(segment["id"])
    assert "deliver" in advice(*tabs)


def test_an_ended_trial_asks_for_no_more_words_and_takes_no_engine_unawares(server, trial):
    project, manager = trial[0], Visitor(server.url, server.manager_link)
    assert "more words" in manager.get(f"/projects/{project}").text

    server.do("end-trial", project, engine="alpha")

    for tab in ("", "/race", "/report", "/outlook"):
        assert "more words" not in manager.get(f"/projects/{project}{tab}").text.replace("more words an hour", ""), tab
    assert server.do("standing", project)["sentence"].startswith("The trial ended without a verdict.")
    assert server.do("plan", project)["engine_words"] is None
    late = {"spec": "late=file", "outputs": table("mt.csv", ["source", "mt"], [[sentences(1)[0], "x"]])}
    assert "would get no text" in server.call("add-engine", project, **late).text
    server.do("add-engine", project, after_end=True, **late)
    assert "goes on with late" in server.do("end-trial", project, engine="late")["message"]
