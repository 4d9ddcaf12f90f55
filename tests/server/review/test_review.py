import html
import json
import re

import pytest

from postedit.files import UserFile
from tests.harness import Visitor, download, sentences, table
from tests.server.people import TAGGED, invited, translated
from tests.server.round_trips.test_pages import enter, press, says


def review(reviewer, edit=str, page=None, **fields):
    """Sends the form of the next segment, or of `page`."""
    page = page or reviewer.get("/review/")
    version = re.search(r'name="version" value="([^"]*)"', page.text)[1]
    text = html.unescape(re.search(r"<textarea.*?>\n(.*?)</textarea>", page.text, re.S)[1])
    form = {"version": version, "text": edit(text), "verdict": "right", **fields}
    return reviewer.post(page.url.removeprefix(reviewer.url), data=form)


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.optin)])
def database(request):
    return request.getfixturevalue("postgres")() if request.param == "postgres" else None


@pytest.fixture
def one_segment(server):
    project = server.project(["The pump works.\nIt is loud."])
    translated(server, project)
    server.do("sample-for-review", project, twice_percent=100)
    return project


def history(server, project, file="job.csv"):
    return server.do("history", project, file=file, segment=1)["changes"]


def test_a_blind_sample_is_reviewed_and_reported(server, tryandsee, tmp_path):
    project = server.project()
    translated(server, project)
    server.do("sample-for-review", project, per_arm=3, twice_percent=100)
    for name in "Rita", "Rob":
        reviewer, done = invited(server, project, name, "reviewer"), 0
        while "Nothing is waiting" not in (page := reviewer.get("/review/")).text:
            assert not re.search("alpha|omega|Tamara", page.text)
            assert page.text.count("Sentence") >= 8  # the segment and at least three neighbours, on both sides
            assert review(reviewer, page=page, verdict="wrong", category="style", severity="major").ok
            done += 1
    [quality] = server.do("quality", project)
    assert sum(arm["segments"] for arm in quality["arms"]) == done >= 4
    assert all(arm["segments"] <= 3 and arm["wrong_rate"]["estimate"] == 1 for arm in quality["arms"])
    assert {(row["segments"], row["same_answer"]) for row in quality["agreement"]} == {(done, 1)}
    manager = Visitor(server.url, server.manager_link)
    assert f"{2 * done} of {2 * done} reviews done" in manager.get(f"/projects/{project}/quality").text
    assert manager.get(f"/projects/{project}/metrics").ok

    (tmp_path / "reviews.xlsx").write_bytes(server.do("export-reviews", project))
    [again] = json.loads(tryandsee("analyse", tmp_path / "reviews.xlsx", "--format", "json").stdout)["quality"]
    assert (again["arms"], again["errors"]) == (quality["arms"], quality["errors"])


def test_a_correction_is_delivered_but_is_not_the_post_edit(server, one_segment):
    rita = invited(server, one_segment, "Rita", "reviewer")
    page = rita.get("/review/")
    for _ in range(2):  # the form is sent twice
        assert review(rita, lambda text: "Korrigiert.", page).ok
    assert [(change["who"], change["state"]) for change in history(server, one_segment)] == [
        ("Rita", "current"),
        ("Tamara", "earlier"),
    ]
    assert review(rita, lambda text: "Besser.", page).ok
    assert [change["state"] for change in history(server, one_segment)] == ["current", "earlier", "earlier"]

    rob = invited(server, one_segment, "Rob", "reviewer")
    assert "Pumpe works" in rob.get("/review/").text and "Besser" not in rob.get("/review/").text
    assert review(rob, lambda text: "Anders.").ok
    states = {change["text"]: change["state"] for change in history(server, one_segment)}
    assert (states["Anders."], states["Besser."]) == ("current", "conflict")


def test_a_browsers_line_ends_are_no_correction(server, one_segment):
    assert review(invited(server, one_segment, "Rita", "reviewer"), lambda text: text.replace("\n", "\r\n")).ok
    assert len(history(server, one_segment)) == 1
    assert server.do("quality", one_segment)[0]["arms"][0]["changed_rate"]["estimate"] == 0


def test_a_refused_review_keeps_what_was_typed(server, page):
    project = server.project(files=[UserFile("job.xlf", TAGGED)], engines=())
    outputs = table("mt.csv", ["source", "mt"], [["Press ⟦1⟧Stop⟦/1⟧ <b>now"] * 2])
    server.do("add-engine", project, spec="alpha=file", outputs=outputs)
    translated(server, project, file="job.xlf")
    server.do("sample-for-review", project)
    page.goto(server.do("invite", project, name="Rita", role="reviewer")["link"])
    field = page.get_by_label("Translation, to correct")
    field.wait_for()
    page.wait_for_load_state()
    assert field.input_value() == "Press ⟦1⟧Stop⟦/1⟧ <b>now"
    field.fill("Jetzt ⟦1⟧Stopp")
    page.get_by_label("Wrong").check()
    assert not page.get_by_label("Error 2").is_visible()
    page.get_by_label("Error 1").first.select_option("accuracy")
    assert page.get_by_label("Error 2").is_visible()
    page.get_by_label("Severity").first.select_option("minor")
    page.get_by_role("button", name="Save").click()
    page.wait_for_load_state()
    assert "Keep each of the source's tags" in page.get_by_role("alert").inner_text()
    field.fill(field.input_value() + "⟦/1⟧ drücken")
    page.get_by_role("button", name="Save").click()
    page.get_by_text("Nothing is waiting").wait_for()
    assert history(server, project, "job.xlf")[0]["text"] == "Jetzt ⟦1⟧Stopp⟦/1⟧ drücken"
    assert server.do("quality", project)[0]["errors"][0]["severities"]["minor"] == 1


def test_reviewers_get_neither_their_own_work_nor_another_projects(server, one_segment):
    path = invited(server, one_segment, "Rita", "reviewer").get("/review/").url.removeprefix(server.url)
    for visitor in (
        invited(server, one_segment, "tamara", "reviewer"),
        invited(server, server.project(), "Rob", "reviewer"),
    ):
        assert "Nothing is waiting" in visitor.landed.text
        assert visitor.get(path).status_code == visitor.post(path, data={"verdict": "right"}).status_code == 404
    assert server.call("sample-for-review", one_segment).status_code == 400


def test_text_that_is_not_fit_to_deliver_is_listed_until_it_changes(server, one_segment):
    rita = invited(server, one_segment, "Rita", "reviewer")
    page = rita.get("/review/")
    review(rita, page=page, verdict="wrong")
    assert [concern["problem"] for concern in server.do("check-delivery", one_segment)] == ["marked not fit to deliver"]
    review(rita, lambda text: "Korrigiert.\nLaut.", page, verdict="wrong")
    assert server.do("check-delivery", one_segment) == []


def test_putting_the_translators_text_back_displaces_no_colleagues_correction(server, one_segment, page):
    review(invited(server, one_segment, "Rita", "reviewer"), lambda text: "Korrigiert.\nLaut.")
    enter(page, server.do("invite", one_segment, name="Rob", role="reviewer")["link"], "/review/")
    address, field = page.url, page.get_by_label("Translation, to correct")
    for text in "Anders.", "Noch anders.", field.input_value():
        page.goto(address)
        field.fill(text)
        page.get_by_label("Right: fit to deliver").check()
        press(page, "Save and go on")
        says(page, "Nothing is waiting")
    assert b"Korrigiert." in server.do("download", one_segment, file="job.csv")
    assert server.do("check-delivery", one_segment) == []


def test_a_tag_that_the_source_lacks_is_refused(server, one_segment, page):
    enter(page, server.do("invite", one_segment, name="Rita", role="reviewer")["link"], "/review/")
    page.get_by_label("Translation, to correct").fill("Die ⟦1⟧Pumpe⟦/1⟧.")
    page.get_by_label("Right: fit to deliver").check()
    page.get_by_role("button", name="Save and go on").click()
    says(page, "The source has no tag ⟦1⟧")
    assert len(history(server, one_segment)) == 1


def test_a_failed_review_stands_beside_the_verdict_everywhere(server):
    project = server.project(sentences(120), engines=["alpha"], no_mt_share=0.5)
    translator = server.translator(project)
    ids = [segment["id"] for segment in translator.segments()]
    for start in range(0, len(ids), 10):
        events = []
        for proposal in translator.json("/proposals", {"segments": ids[start : start + 10]})["proposals"]:
            text, seconds = (proposal["text"], 5) if proposal["text"] else ("Von Hand.", 30)
            events += translator.visit(proposal["segment"], text, proposal["draw"], seconds)
        translator.send(events)
        server.advance(project)
    [trial] = server.do("trials")
    assert (trial["recommended"], trial["failed_review"]) == ("alpha", None)

    server.do("sample-for-review", project, per_arm=20, twice_percent=0)
    reviewer = invited(server, project, "Rita", "reviewer")
    while "Nothing is waiting" not in (page := reviewer.get("/review/")).text:
        with_mt = "MT0" in re.search(r"<textarea.*?</textarea>", page.text, re.S)[0]
        review(reviewer, page=page, verdict="wrong" if with_mt else "right")

    manager, failure = Visitor(server.url, server.manager_link), "alpha failed its review"
    for path in ("", "/race", "/report"):
        assert failure in manager.get(f"/projects/{project}{path}").text
        assert "badge good" not in manager.get(f"/projects/{project}{path}").text
    assert failure in manager.get(f"/trials/{trial['id']}").text
    assert "failed review" in manager.get("/trials").text
    assert failure in server.do("trials")[0]["failed_review"]
    assert server.do("standing", project)["sentence"].startswith(failure)
    [pair] = json.loads(download(server, "report", project))["pairs"]
    assert pair["sentence"].count(failure) == 1
    assert "100% of segments wrong, against 0%" in pair["failed_review"]


def test_a_replacement_in_a_corrected_text_does_not_make_the_correction_the_translators(server):
    project = server.project(["The pump works."], no_mt_share=0)
    translator = server.translator(project)
    [segment] = translator.segments()
    translator.post_edit(segment["id"], lambda _: "Die Pumpe geht.")
    server.do("sample-for-review", project, twice_percent=100)
    review(invited(server, project, "Rita", "reviewer"), lambda _: "Die Pumpe läuft.")
    save = {"text": "Die Anlage läuft.", "confirmed": True, "base": translator.segments()[0]["version"], "bulk": True}
    translator.send([translator.event("close", segment["id"], **save)])
    assert translator.segments()[0]["target"] == "Die Anlage läuft."
    assert "Die Pumpe geht." in invited(server, project, "Rob", "reviewer").get("/review/").text


def test_a_review_too_many_is_not_counted_as_progress(server):
    project = server.project(["The pump works."])
    translated(server, project)
    server.do("sample-for-review", project, twice_percent=0)
    reviewers = [invited(server, project, name, "reviewer") for name in ("Rita", "Rob")]

    for reviewer, page in [(reviewer, reviewer.get("/review/")) for reviewer in reviewers]:
        assert review(reviewer, page=page).ok

    assert "1 of 1 reviews done" in Visitor(server.url, server.manager_link).get(f"/projects/{project}/quality").text
