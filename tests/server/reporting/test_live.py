"""Reports and the translator's page on a running server."""

import csv
import io
import json
import re
import time

import pytest

from server.reporting import tasks as schedule
from server.store import chunks
from tests.harness import Visitor, download, parsed, sentences, table
from tests.server.round_trips.test_pages import enter, press


def eventually(visitor, path, unwanted):
    for _ in range(300):
        if unwanted not in (page := parsed(visitor, path)).text_content():
            return page
        time.sleep(0.1)
    raise AssertionError(f"{path} still says {unwanted}")


def assert_counts_open_their_segments(manager, page):
    links = page.xpath("//table[.//th[normalize-space()='Segments']]/tbody/tr/td[@class='num'][1]/a")
    assert len(links) > 4
    for link in links:
        assert len(parsed(manager, link.get("href")).xpath("//table/tbody/tr")) == int(link.text)


def test_the_report_accounts_for_every_segment_and_opens_them(server, trial):
    project, _, with_mt = trial
    [pair] = json.loads(download(server, "report", project))["pairs"]
    assert (pair["randomised"], pair["excluded"]) == (True, {"not_started": 4})
    assert sum(arm["segments"] for arm in pair["arms"] if arm["engine"]) == with_mt
    assert sum(arm["active_seconds"] or 0 for arm in pair["arms"]) == 400 - 10 * with_mt
    segments = list(csv.DictReader(io.StringIO(download(server, "report", project, extension="csv"))))
    assert [bool(segment["probability"]) for segment in segments] == [True] * 20 + [False] * 4
    manager = Visitor(server.url, server.manager_link)
    assert_counts_open_their_segments(manager, parsed(manager, f"/projects/{project}/report"))


@pytest.mark.both_databases
def test_a_large_projects_report_is_kept_and_says_when_it_is_behind(server, trial, monkeypatch):
    project, ana, _ = trial
    monkeypatch.setattr("server.core.prebuilt.MANY_TEXTS", 10)
    manager, path = Visitor(server.url, server.manager_link), f"/projects/{project}/report"
    assert "being built" in manager.get(path).text
    assert_counts_open_their_segments(manager, eventually(manager, path, "being built"))
    ana.post_edit(ana.segments()[20]["id"])
    server.advance(project)
    behind = parsed(manager, path).text_content()
    assert "As of" in behind
    assert "From 20 segments" in behind
    monkeypatch.setattr("server.core.prebuilt._REST_MS", -(10**6))
    assert "From 21 segments" in eventually(manager, path, "As of").text_content()
    assert "whole trial" in eventually(manager, f"{path}?translator=Ana", "being built").text_content()


def test_a_live_report_is_filtered_by_the_tms_client(server):
    project = server.project(sentences(4))
    server.do("upload", project, files=[table("more.csv", ["source"], [["Another text."]])])
    jobs = table("jobs.csv", ["client", "job", "file"], [["Acme", "J1", "job.csv"], ["Zeta", "J2", "more.csv"]])
    server.do("upload-tms-sheet", project, sheet=jobs)
    assert json.loads(download(server, "report", project, client="Zeta"))["pairs"][0]["segments"] == 1
    assert server.call("report", project, client="Nobody").status_code == 400


def test_a_live_report_is_filtered_by_date(server, trial):
    project, _, _ = trial
    segments = list(csv.DictReader(io.StringIO(download(server, "report", project, extension="csv"))))
    day = segments[0]["date"]
    assert json.loads(download(server, "report", project, since=day[:4]))["pairs"][0]["segments"] == 20
    assert server.call("report", project, until="1999").status_code == 400
    manager = Visitor(server.url, server.manager_link)
    assert_counts_open_their_segments(manager, parsed(manager, f"/projects/{project}/report?since={day}&until="))
    assert "no segments" in manager.get(f"/projects/{project}/report?until=1999-12-31").text
    assert manager.get(f"/projects/{project}/report/segments?since=soon").status_code == 400


def test_a_translator_sees_only_their_own_work_and_no_engine_until_the_end(server, trial):
    project, ana, with_mt = trial
    own = Visitor(server.url, ana.link)
    for path in ("/me/", "/me/segments", "/me/data.json"):
        assert not any(word in own.get(path).text for word in ("alpha", "omega", "probabilit"))
    for guess in ("alpha", "omega", "nothing"):
        assert len(parsed(own, f"/me/segments?arm={guess}").xpath("//tbody/tr")) == with_mt
    assert "2,520" in own.get("/me/").text
    stored = own.get("/me/data.json").json()
    assert (len(stored["segments"]), len(stored["events"])) == (20, 40)
    assert own.get(f"/projects/{project}/report", allow_redirects=False).status_code == 302

    ben = Visitor(server.url, server.translator(project, "Ben", first=21).link)
    assert "0 segments" in ben.get("/me/").text
    assert ben.get("/me/data.json").json()["segments"] == []

    server.do("end-trial", project)
    assert {segment["engine"] for segment in own.get("/me/data.json").json()["segments"]} & {"alpha", "omega"}


def test_reports_are_written_on_schedule_and_old_ones_go(server, monkeypatch):
    project = server.project()
    assert server.call("saved-report", project).status_code == 400
    server.do("schedule-reports", project, hours=24, extension="json")
    monkeypatch.setattr(schedule, "KEPT_REPORTS", 2)
    manager, began, kept = Visitor(server.url, server.manager_link), schedule.now_ms(), []
    for hours in (0, 1, 25, 49):
        monkeypatch.setattr(schedule, "now_ms", lambda hours=hours: began + hours * 3_600_000)
        schedule.write_due_reports(server.services)
        kept.append(manager.get(f"/projects/{project}/report").text.count("saved-report"))
    assert kept == [1, 1, 2, 2]
    assert json.loads(download(server, "saved-report", project))["pairs"][0]["excluded"] == {"not_started": 20}


def test_the_summary_downloads_for_the_stated_volume_with_no_text_or_name(server, page):
    project = server.project(sentences(120), engines=["alpha"], no_mt_share=0.5, client="Initech")
    server.do("set-rate", project, amount="36", unit="hour", currency="EUR")
    translator = server.translator(project, name="Tamara")
    for batch in chunks(translator.segments(), 20):
        for segment in batch:
            mt = translator.proposal(segment["id"])["text"]
            translator.post_edit(segment["id"], seconds=7 if mt else 28)
        server.advance(project)
    enter(page, server.manager_link, f"/projects/{project}/report")
    page.get_by_label("Words a year").fill("500000")
    press(page, "Filter")
    assert page.inner_text(".advice") == "Use alpha." and "500,000 words a year" in page.inner_text(".summary")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download this summary").click()
    summary = download.value.path().read_text()
    assert page.inner_text(".summary .figures b") in summary and "<h1>Pumps</h1>" in summary
    assert not re.search("Tamara|Sentence|Von Hand|job.csv", summary)


def test_a_translators_count_opens_as_many_and_their_filter_offers_the_others(server):
    project = server.project(sentences(12), no_mt_share=0)
    for name, first in (("Ana", 1), ("Ben", 7)):
        translator = server.translator(project, name, first=first, last=first + 5)
        *done, draft, _ = translator.segments()[first - 1 : first + 5]
        for segment in done:
            translator.post_edit(segment["id"])
        translator.post_edit(draft["id"], confirmed=False)
    manager, path = Visitor(server.url, server.manager_link), f"/projects/{project}/report"

    page = parsed(manager, path)

    assert page.xpath("//td/a[contains(@href, 'translator=Ana')]/text()")[0] == "4"
    assert_counts_open_their_segments(manager, page)
    offered = parsed(manager, f"{path}?translator=Ana").xpath("//select[@name='translator']/option/@value")
    assert offered == ["", "Ana", "Ben"]
