import json

import pytest

from tests.harness import Visitor, sentences
from tests.pages import barriers
from tests.reports.process.logs import rows


def append(translator, segment, text, addition, draw=None, level="keystrokes", wait_ms=4000):
    """One visit that types at the end of the text. Gives the new text."""
    base = translator.versions.get(segment, "")
    events = [translator.event("open", segment, draw=draw, level=level)]
    for place, char in enumerate(addition, len(text)):
        typed = {"position": place, "inserted": char} if level == "keystrokes" else {}
        events.append(
            translator.event("edit", segment, wait_ms if len(events) == 1 else 200, length=place + 1, **typed)
        )
    events.append(translator.event("close", segment, 2000, text=text + addition, confirmed=True, base=base))
    translator.versions[segment] = f"{translator.run}:{translator.seq}"
    assert not translator.send(events)["rejected"]
    return text + addition


@pytest.fixture
def job(server):
    """Segment 1 has a long break and a second visit, 2 is only timed, and 3 has only its total."""
    project = server.project(sentences(6), level="keystrokes")
    translator = server.translator(project)
    first, second, third, *_ = (segment["id"] for segment in translator.segments())
    proposal = translator.proposal(first)
    text = append(translator, first, proposal["text"], " <b>😀", proposal["draw"], wait_ms=900_000)
    text = append(translator, first, text, " gut", proposal["draw"])
    timed = translator.proposal(second)
    append(translator, second, timed["text"], " so", timed["draw"], level="timing")
    translator.post_edit(third, lambda proposal: "Anders.")
    return project, proposal["text"], text


@pytest.mark.parametrize("database", ["sqlite", "postgres"], indirect=True)
def test_tables_add_up_to_the_reports_active_time(server, job):
    segments = rows(server.do("process-table", job[0], table="sg").decode())
    assert [(row["Dur"], row["Nedit"], row["Ins"], row["Rebuilt"]) for row in segments] == [
        ("129400", "2", "9", "true"),
        ("6400", "1", "", ""),
        ("10000", "", "", ""),
    ]
    (pair,) = json.loads(server.do("report", job[0]))["pairs"]
    assert sum(arm["active_seconds"] for arm in pair["arms"] if arm["segments"]) == pytest.approx(145.8)


@pytest.fixture
def database(request):
    return request.getfixturevalue("postgres")() if getattr(request, "param", "") == "postgres" else None


def test_pages_say_what_is_missing(server, job):
    manager, empty = Visitor(server.url, server.manager_link), server.project(name="Empty")
    assert "No edits have been timed" in manager.get(f"/projects/{empty}/process").text
    assert "has been timed yet" in server.call("process-table", empty, table="pu").text
    page = manager.get(f"/projects/{job[0]}/process?effects=1").text
    assert "Too few words" in page and "measures by word are rough." in page
    segment = f"/projects/{job[0]}/process/segment?file=job.csv&segment="
    timed = manager.get(segment + "2").text
    assert "There is no replay" in timed and "Activity graph" in timed
    assert {manager.get(segment + number).status_code for number in ("6", "x", "9" * 30)} == {404}
    translator = Visitor(server.url, server.do("invite", job[0], name="T2")["link"])
    assert "data-frames" not in translator.get(segment + "1").text


def test_a_manager_replays_a_segment(server, job, page):
    project, proposal, final = job
    page.goto(server.manager_link)
    page.wait_for_url(lambda url: "/enter" not in url)
    page.goto(f"{server.url}/projects/{project}/report")
    page.get_by_role("link", name="Where the time goes").click()
    page.get_by_role("link", name="job.csv 1").wait_for()
    assert barriers(page) == []
    page.get_by_role("link", name="job.csv 1").click()
    page.wait_for_selector("#clock:has-text('0.0 of 129.4 s')")
    assert page.text_content("#field") == proposal and barriers(page) == []
    page.fill("#time", "121000")
    assert page.text_content("#field") == f"{proposal} <b>😀"
    page.select_option("#speed", "16")
    page.click("#play")
    page.wait_for_selector("#clock:has-text('129.4 of')")
    assert page.text_content("#field") == final
