"""A TMS connected to a running server."""

import re

import pytest
from sqlmodel import select
from werkzeug import Response

from postedit.files import UserFile
from server.observations import observations_of
from server.store.tables import Project
from server.tms.refreshing import refresh
from server.tms.tables import TmsConnection
from server.tms.tasks import refresh_tms_snapshots
from tests.harness import Visitor, table
from tests.pages import send, the_form
from tests.reports.tms.stand_ins import Phrase, Weblate, as_json
from tests.server.cat_tools.test_server_gateways import ask_libretranslate

PO = r"""
msgid ""
msgstr "Content-Type: text/plain; charset=UTF-8\nPlural-Forms: nplurals=2; plural=n != 1;\n"

msgid "Open the valve"
msgstr ""

msgctxt "pump"
msgid "Start"
msgstr ""

msgctxt "race"
msgid "Start"
msgstr ""

msgid "One pipe"
msgid_plural "Many pipes"
msgstr[0] ""
msgstr[1] ""
"""
SOURCES = ["Open the valve", "Start", "One pipe", "Many pipes"]


def observations(server, project):
    with server.services.store.read() as db:
        return observations_of(db, db.get_one(Project, project))


def facts(server, project):
    return {(seen.client, seen.job, seen.reviewer) for seen in observations(server, project)}


def states(server, project, kind):
    return {match["name"]: match["state"] for match in server.do("tms-status", project)[kind]}


@pytest.fixture
def phrase(start_tms):
    phrase = start_tms(Phrase)
    phrase.files = ["job.csv"]
    return phrase


def test_a_failure_on_page_three_leaves_the_last_good_data_and_a_notice(server, phrase):
    project, manager = server.project(), Visitor(server.url, server.manager_link)
    server.do("connect-tms", project, spec=phrase.spec)
    phrase.files = [f"{number}.docx" for number in range(120)]
    phrase.trouble = lambda request: request.args.get("pageNumber") == "2" and Response("", 500)
    refresh_tms_snapshots(server.services)
    assert facts(server, project) == {("Acme", "Manuals", "Rob Roy")}
    page = manager.get(f"/projects/{project}/tms").text
    assert "last good data" in page and "HTTP 500" in page and "0.11 EUR per word" in page
    phrase.trouble = lambda _: None
    refresh_tms_snapshots(server.services)
    assert "last good data" not in manager.get(f"/projects/{project}/tms").text
    assert (states(server, project, "files"), facts(server, project)) == ({"job.csv": "unmatched"}, {("", "", "")})


def test_no_credential_is_stored(server, phrase):
    server.do("connect-tms", server.project(), spec=phrase.spec)
    stored = b"".join(path.read_bytes() for path in server.settings.data.glob("*.db*"))
    assert phrase.url.encode() in stored and b"s3cret" not in stored and b"session1" not in stored


def test_only_an_administrator_says_where_the_credentials_go(server, phrase):
    project, link = server.project(), server.do("add-manager", name="pat")["link"]
    server.do("share-project", project, manager="pat")
    assert server.call("connect-tms", project, link=link, spec=phrase.spec).status_code == 403
    assert "Upload the sheet" in server.call("connect-tms", project, spec="sheet,file=jobs.csv").text
    assert phrase.requests == []


def test_removing_the_connection_disturbs_no_job_even_in_mid_refresh(server, phrase):
    project = server.project()
    translator = server.translator(project)
    before = translator.segments()
    translator.post_edit(before[0]["id"])
    proposal, measured = translator.proposal(before[1]["id"]), observations(server, project)
    server.do("connect-tms", project, spec=phrase.spec)
    phrase.trouble = lambda request: request.path.endswith("/users") and not server.do("remove-tms", project)
    refresh(server.services, project)
    assert "has no TMS" in server.call("tms-status", project).text
    assert (translator.proposal(before[1]["id"]), observations(server, project)) == (proposal, measured)


def test_the_manager_links_what_is_ambiguous(server, page):
    project = server.project()
    server.translator(project, name="A. Berg")
    rows = [["Acme", "Spring", "job.csv", "Anna Berg", "Rob"], ["<b>Bolt</b>", "Summer", "job.csv", "Anna Berg", ""]]
    sheet = table("jobs.csv", ["client", "job", "file", "translator", "reviewer"], rows)
    page.goto(server.manager_link)
    page.get_by_role("link", name="Pumps").click()
    page.get_by_role("link", name="TMS").click()
    page.get_by_label("CSV or xlsx").set_input_files({"name": sheet.name, "mimeType": "text/csv", "buffer": sheet.data})
    page.get_by_role("button", name="Upload").click()
    page.get_by_text("ambiguous").wait_for()
    assert (states(server, project, "people"), facts(server, project)) == ({"A. Berg": "unmatched"}, {("", "", "")})
    for row, label in ("#file-1", "<b>Bolt</b> › Summer › job.csv"), ("#person-1", "Anna Berg"):
        page.locator(row).get_by_role("link", name="Link").click()
        page.get_by_label("Link to").select_option(label=label)
        page.get_by_role("button", name="Save").click()
        page.locator(row).get_by_text("linked").wait_for()
    server.do("upload-tms-sheet", project, sheet=sheet)
    assert facts(server, project) == {("<b>Bolt</b>", "Summer", "")}
    for choice, state in ("none", "left out"), ("auto", "ambiguous"):
        server.do("link-tms-file", project, name="job.csv", to=choice)
        assert states(server, project, "files") == {"job.csv": state}


@pytest.fixture
def weblate_job(server, start_tms):
    """Weblate, the project and its translator, who has been offered every proposal."""
    weblate = start_tms(Weblate)
    weblate.changes = []
    project = server.project(SOURCES, engines=["alpha"], no_mt_share=0, files=[UserFile("guide.po", PO.encode())])
    translator = server.translator(project, name="Anna Berg", file="guide.po")
    assert ask_libretranslate(server, translator.link, SOURCES) == [f"{source} MT0" for source in SOURCES]
    server.do("connect-tms", project, spec=weblate.spec)
    return weblate, project, translator


def test_weblates_edits_are_joined_to_the_draws_once(server, weblate_job):
    weblate, project, translator = weblate_job
    weblate.save("mt:libretranslate", "Open the valve", "", "Open the valve MT0", action=6, state=10)
    weblate.save("anna", "Open the valve", "Open the valve MT0", "Ventil", action=37, state=10)
    server.do("refresh-tms", project)
    assert observations(server, project)[0].excluded == "unconfirmed"
    weblate.save("anna", "Open the valve", "Ventil", "Open the valve MT9")
    weblate.save("anna", "Start", "From the TM", "Einschalten", context="pump")
    weblate.save("anna", "Start", "", "Los", context="race")
    weblate.save(
        "anna", "One pipe\x1e\x1eMany pipes", "One pipe MT0.\x1e\x1eMany pipes MT0", "Rohr\x1e\x1eMany pipes MT0"
    )
    weblate.save("anna", "Added later", "", "Später")
    for _ in range(2):
        server.do("refresh-tms", project)
        valve, pump, race, one, many = observations(server, project)
        assert (valve.engine, valve.edit_distance, valve.raw_seconds, valve.excluded) == ("alpha", 1 / 18, None, None)
        assert (pump.excluded, one.excluded, many.edit_distance) == ("other_origin", None, 0)
        assert race.excluded and race.engine is None  # Weblate asks for one source only once
        targets = [segment["target"] for segment in translator.segments()]
        assert targets == ["Open the valve MT9", "Einschalten", "Los", "Rohr", "Many pipes MT0"]
        assert not any(segment.get("conflicts") for segment in translator.segments())
        assert server.do("tms-status", project)["notes"] == [
            "Edits left out because they fit no single segment of guide.po: 1."
        ]


def test_a_reviewers_edit_waits_for_a_link_and_is_delivered_but_not_measured(server, weblate_job):
    weblate, project, translator = weblate_job
    weblate.save("anna", "Open the valve", "Open the valve MT0", "Ventil auf")
    weblate.save("rob", "Open the valve", "Ventil auf", "Ventil öffnen", action=36, state=30)
    server.do("refresh-tms", project)
    assert "Rob Roy, is linked to no" in server.do("tms-status", project)["notes"][0]
    assert translator.segments()[0]["target"] == "Ventil auf"
    server.do("invite", project, name="R", role="reviewer")
    server.do("link-tms-person", project, name="R", to="rob")
    server.do("refresh-tms", project)
    seen = observations(server, project)[0]
    assert (seen.target, seen.reviewer, translator.segments()[0]["target"]) == (
        "Ventil auf",
        "Rob Roy",
        "Ventil öffnen",
    )


def test_an_edit_here_and_one_in_weblate_are_a_conflict(server, weblate_job):
    weblate, project, translator = weblate_job
    translator.post_edit(translator.segments()[0]["id"], lambda _: "Hier")
    weblate.save("anna", "Open the valve", "Open the valve MT0", "Dort")
    server.do("refresh-tms", project)
    segment = translator.segments()[0]
    assert {segment["target"], segment["conflicts"][0]["text"]} == {"Hier", "Dort"}


def test_work_done_before_the_proposal_was_made_is_in_no_arm(server, weblate_job):
    weblate, project, _ = weblate_job
    weblate.save("anna", "Open the valve", "", "Ventil auf", at="2020-01-01T10:00:00+01:00")
    server.do("refresh-tms", project)
    assert observations(server, project)[0].excluded == "outage"


def another_client(phrase):
    """Adds a project of Initech's to the account, with a file and a translator of its own."""

    def answer(request):
        path, first = request.path.removeprefix("/web/api2/"), request.args.get("pageNumber") == "0"
        provider = {"type": "USER", "id": "9", "uid": "U9"}
        more = {
            "v1/projects": {
                "uid": "Q",
                "name": "Merger",
                "sourceLang": "en",
                "targetLangs": ["de"],
                "client": {"name": "Initech"},
            },
            "v2/projects/Q/jobs": {
                "uid": "K",
                "innerId": "1",
                "filename": "layoffs.docx",
                "status": "NEW",
                "targetLang": "de",
                "providers": [provider],
            },
            "v1/users": {"uid": "U9", "userName": "zed", "firstName": "Zed", "lastName": "Quist"},
        }
        if path not in more or not first:
            return None
        known = phrase.answer(request).json or {"content": []}
        return as_json({"content": [*known["content"], more[path]], "totalPages": 0})

    phrase.trouble = answer


def test_a_manager_sees_only_this_jobs_part_of_the_tms(server, phrase):
    phrase.files = ["job.csv", "annex.docx"]
    another_client(phrase)
    project, link = server.project(), server.do("add-manager", name="pat")["link"]
    server.do("share-project", project, manager="pat")
    server.translator(project)
    server.do("connect-tms", project, spec=phrase.spec)

    def seen(link):
        visitor, path = Visitor(server.url, link), f"/projects/{project}/tms"
        pages = visitor.get(f"{path}?kind=file&name=job.csv").text + visitor.get(f"{path}?kind=person&name=T1").text
        words = "annex.docx", "Anna Berg", "Initech", "Merger", "layoffs", "Quist"
        return {word for word in words if word in pages + server.call("tms-status", project, link=link).text}

    assert seen(link) == {"annex.docx", "Anna Berg"}
    assert len(seen(server.manager_link)) == 6
    assert server.call("link-tms-file", project, link=link, name="job.csv", to="K").status_code == 400
    assert server.call("link-tms-person", project, link=link, name="T1", to="U9").status_code == 400
    server.do("link-tms-file", project, name="job.csv", to="K")
    assert seen(link) == {"Initech", "Merger", "layoffs", "Quist"}


def copies_of_the_tms(server):
    with server.services.store.read() as db:
        return {row.project_id: repr(row.model_dump()).lower() for row in db.exec(select(TmsConnection))}


def test_an_erased_name_leaves_the_copy_of_the_tms_and_stays_out_until_they_are_invited_again(server, phrase):
    project = server.project()
    unrelated = server.project(name="Other", files=[table("other.csv", ["source"], [["Hello."]])], engines=())
    server.translator(project, name="Annie")
    for one in project, unrelated:
        server.do("connect-tms", one, spec=phrase.spec)
    server.do("link-tms-person", project, name="Annie", to="U1")
    server.do("erase-person", project, name="Annie")
    assert not re.search("ann|berg", copies_of_the_tms(server)[project])
    refresh_tms_snapshots(server.services)
    assert not re.search("ann|berg", " ".join(copies_of_the_tms(server).values()))
    assert facts(server, project) == {("Acme", "Manuals", "Rob Roy")}
    server.translator(project, name="Anna Berg")
    server.do("refresh-tms", project)
    assert states(server, project, "people")["Anna Berg"] == "linked"


def test_an_erased_name_leaves_a_sheet_also_when_it_is_uploaded_again(server):
    project = server.project()
    server.do("invite", project, name="Rob Roy", role="reviewer")
    sheet = table("jobs.csv", ["file", "reviewer", "hourly_rate", "currency"], [["job.csv", "Rob Roy", "40", "EUR"]])
    server.do("upload-tms-sheet", project, sheet=sheet)
    server.do("erase-person", project, name="Rob Roy", role="reviewer")
    assert "roy" not in copies_of_the_tms(server)[project]
    server.do("upload-tms-sheet", project, sheet=sheet)
    assert "roy" not in copies_of_the_tms(server)[project]
    assert facts(server, project) == {("", "", "Erased person")}


def test_a_tms_is_connected_by_its_kind_and_address(server, phrase):
    project, manager = server.project(), Visitor(server.url, server.manager_link)
    form = the_form(manager, f"/projects/{project}/tms", "tms")

    refused = send(manager, form, kind="weblate")
    send(manager, form, kind="phrase", url=f" {phrase.url} ", project="Manuals", more="review=QA")

    assert re.search(r'<input name="url"[^>]*aria-invalid', refused.text)
    assert "url=" not in refused.text
    assert server.do("tms-status", project)["spec"] == f"{phrase.spec},project=Manuals,review=QA"
