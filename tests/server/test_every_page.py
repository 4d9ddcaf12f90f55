"""Every page that the server has passes axe-core, works by keyboard and fits a phone. The editor has its own tests."""

import re

import pytest

from postedit.protocol import PREFIX
from tests.harness import Visitor, sentences, table
from tests.pages import PHONE, barriers

QUERIES = {
    "engines.setup": "?kind=openai",
    "process.segment": "?file=job.csv&segment=1",
    "segments.history": "?file=job.csv&segment=1",
}
"""For the pages that show nothing without."""
NOT_OPENED = {
    "forms.submit", "review.show", "round_trips.download", "tools.installer", "tools.wheel", "vendor.post_edits",
    "vendor.report",
}  # fmt: skip
"""Downloads, and the page that `review.next_segment` leads to."""
JARGON = re.compile(r"\b[a-z]{2}>[a-z]{2}\b|\b[a-z]+(?:_[a-z]+)+\b|\{'")
"""Language pairs, names and data as a program writes them."""
PROSE = """() => {
  const main = document.querySelector("main, body").cloneNode(true);
  for (const code of main.querySelectorAll("code, pre, style")) code.remove();
  return main.textContent;
}"""
LONG_NAME = "Bedienungsanleitung_Hochdruckkreiselpumpe_Baureihe_4711_final_v2.csv"


def empty(server):
    """A project with nothing in it but people. Gives the links to open, and the values for the routes."""
    project = server.do("create-project", name="Pumps", source_lang="en", target_lang="de")["project"]
    links = [server.do("invite", project, name=role, role=role)["link"] for role in ("translator", "reviewer")]
    return links, {"project_id": project, "trial_id": 1}


def in_use(server):
    """A job half done, with something on each of its tabs."""
    project = server.project(
        sentences(30), client="Acme", domain="manuals", trial="Manuals", no_mt_share=0.4, level="keystrokes"
    )
    server.do("upload", project, files=[table(LONG_NAME, ["source"], [["Open the valve."], ["Open the valve."]])])
    server.do("set-rate", project, amount="0.10", currency="EUR")
    server.do("set-glossary", project, glossary=table("terms.csv", ["source", "target"], [["pump", "Pumpe"]]))
    server.do(
        "upload-tms-sheet", project, sheet=table("jobs.csv", ["client", "job", "file"], [["Acme", "May", "job.csv"]])
    )
    server.do("add-manager", name="mia")
    server.do("configure", project, share_text=True)
    ana = server.translator(project, "Ana")
    for number, segment in enumerate(ana.segments()[:26]):
        ana.post_edit(
            segment["id"],
            lambda mt, number=number: f"{mt} Satz {number + 1} sagt, wie sie läuft.",
            seconds=9 + number % 7,
        )
    asked = ana.event("query", segment["id"], question="Which pump?")
    ana.send([asked, ana.event("suggest", segment["id"], source="valve", target="Ventil")])
    server.advance(project)
    server.do("sample-for-review", project)
    links = [
        ana.link,
        server.do("invite", project, name="Rita", role="reviewer")["link"],
        server.do("invite", project, name="Vera", role="vendor", engine="alpha")["link"],
        server.do("open-survey", project, questions=1)["link"],
    ]
    reader = Visitor(server.url)
    reader.post("/survey/enter", {"token": links[-1]})
    assert reader.post("/survey/", {"number": 1, "left": "pe", "right": "ht"}).ok
    return links, {"project_id": project, "trial_id": 1}


def pages_of(server, page, scene):
    """Opens each page in turn, as one who holds every link. Yields its endpoint and its status."""
    links, values = scene(server)
    for link in (*links, server.manager_link):
        enter(page, link)
    for rule in server.routes():
        if "GET" in rule.methods and not rule.rule.startswith((PREFIX, "/gateways/", "/editor/")):
            if rule.arguments - values.keys():
                assert rule.endpoint.endswith("static") or rule.endpoint in NOT_OPENED, rule.endpoint
                continue
            address = server.url + rule.build(values, append_unknown=False)[1] + QUERIES.get(rule.endpoint, "")
            if "text/html" in page.request.get(address).headers["content-type"]:
                yield rule.endpoint, page.goto(address).status


def enter(page, link):
    address, _, token = link.partition("#")
    csrf = page.request.get(address).text().split('name="csrf_token" value="')[1].split('"')[0]
    page.request.post(address, form={"token": token, "csrf_token": csrf}, max_redirects=0)


@pytest.mark.parametrize("scene", [empty, in_use])
def test_anyone_can_use_every_page(server, page, scene, no_tagger):
    found, statuses = {}, {}
    page.set_viewport_size({"width": PHONE, "height": 800})
    for endpoint, statuses[endpoint] in pages_of(server, page, scene):
        page.evaluate("for (const fold of document.querySelectorAll('details')) fold.open = true")
        if problems := barriers(page) + JARGON.findall(page.evaluate(PROSE)):
            found[endpoint] = problems

    assert found == {}
    assert len(statuses) > 35
    assert [endpoint for endpoint, status in statuses.items() if status >= (400 if scene is in_use else 500)] == []


def test_anyone_can_use_a_refused_form_and_a_question(server, page):
    project = server.project()
    page.goto(server.manager_link)
    page.get_by_role("link", name="Pumps", exact=True).wait_for()
    page.goto(f"{server.url}/projects/{project}/settings")
    page.get_by_label("Spending cap").fill("lots")
    page.keyboard.press("Enter")
    page.get_by_role("alert").wait_for()

    assert barriers(page) == []
    assert page.evaluate("[document.activeElement.name, location.pathname]") == [
        "spending_cap",
        f"/projects/{project}/settings",
    ]
    page.get_by_role("button", name="End the trial").click()
    page.get_by_role("link", name="Cancel").wait_for()
    assert barriers(page) == []


def test_a_printed_report_has_no_controls(server, page):
    enter(page, server.manager_link)
    page.goto(f"{server.url}/projects/{server.project()}/report")
    page.emulate_media(media="print")

    assert page.locator("input, select, button, .button").filter(visible=True).count() == 0


def test_a_long_file_name_leaves_room_for_the_text(server, page):
    project = server.project(engines=(), files=[table(LONG_NAME, ["source"], zip(sentences(2)))])
    enter(page, server.manager_link)
    page.goto(f"{server.url}/projects/{project}/report/segments")

    name, source = (cell.bounding_box()["width"] for cell in page.locator(".segments td").all()[:2])
    assert name < source


def test_the_check_finds_a_field_without_a_label_a_page_that_is_too_wide_and_a_control_for_the_mouse(page):
    body = '<input style="width: 500px"><p onclick="">Click</p>'
    page.set_content(f'<html lang="en"><title>Wide</title><body style="margin: 0">{body}')

    found = [problem.split(":")[0] for problem in barriers(page)]
    assert found == ["label", "it is 500 px wide", "out of the order of Tab"]
