"""A trial's report adds up all of its projects, and gives each manager only their own text and names."""

import json

import pytest

from tests.harness import Visitor, download, parsed, table
from tests.server.core.test_access import readable
from tests.server.reporting.test_live import assert_counts_open_their_segments, eventually
from tests.server.trials.jobs import job, refusal, work


@pytest.fixture
def managers(server):
    """Each has a project for their own client in one trial, in which everything bears their mark."""
    links = {}
    for mark in ("ours", "theirs"):
        links[mark] = link = server.do("add-manager", name=mark)["link"]
        names = {"name": f"{mark}-name", "client": f"{mark}-client", "domain": "legal"}
        project = job(server, link, mark=f"{mark}-text ", size=16, trial="Shared", no_mt_share=0.2, **names)
        server.do("upload", project, files=[table(f"{mark}-file.csv", ["source"], [[f"{mark}-more"]])])
        tasks = table("jobs.csv", ["client", "job", "file"], [[f"{mark}-tms", f"{mark}-order", "job.csv"]])
        server.do("upload-tms-sheet", project, sheet=tasks)
        work(server, project, f"{mark}-translator")
    return links


def test_every_format_has_all_figures_and_only_the_managers_own_text(server, managers):
    for extension in ("html", "xlsx", "json", "txt", "csv", "jsonl"):
        fields = {"whole_trial": True, "extension": extension, "research": extension == "json"}
        data = readable(server.call("report", 1, link=managers["ours"], **fields).content)
        assert b"ours-translator" in data
        assert b"theirs" not in data, extension

    def pair(project, link, **filters):
        return json.loads(download(server, "report", project, link=link, whole_trial=True, **filters))["pairs"][0]

    seen, whole = pair(1, managers["ours"]), pair(2, None)
    assert (seen["randomised"], seen["segments"], seen["translators"]) == (True, 34, 2)
    for figure in ("segments", "edit_distance", "active_seconds", "speed_gain"):
        assert [arm[figure] for arm in seen["arms"]] == [arm[figure] for arm in whole["arms"]]
    assert {group["name"] for group in seen["breakdowns"]["client"]} == {"ours-tms", "Another client 1"}
    assert pair(1, managers["ours"], client="Another client 1")["segments"] == 17
    assert pair(1, managers["ours"], project_name="ours-name", domain="legal")["segments"] == 17
    assert "No segment" in refusal(server, "report", 1, link=managers["ours"], whole_trial=True, client="theirs-tms")


@pytest.mark.parametrize("large", [False, True])
def test_the_page_and_its_links_keep_each_managers_view_apart(server, managers, monkeypatch, large):
    monkeypatch.setattr("server.core.prebuilt.MANY_TEXTS", 20 if large else 1000)
    for mark, other in (("theirs", "ours"), ("ours", "theirs")):
        manager = Visitor(server.url, managers[mark])
        assert ("being built" in manager.get("/trials/1/report").text) == large
        page = eventually(manager, "/trials/1/report", "being built")
        assert "From 32 segments" in " ".join(page.text_content().split())
        everything = manager.get("/trials/1/report/segments").text
        assert f"{mark}-text" in everything
        assert f"{other}-" not in everything + page.text_content()
    assert_counts_open_their_segments(manager, page)


def test_namesakes_in_two_projects_are_not_added_up(server):
    for _ in range(2):
        work(server, job(server, trial="Shared", no_mt_share=0))
    [pair] = json.loads(download(server, "report", 1, whole_trial=True))["pairs"]
    assert {facet: [group["name"] for group in pair["breakdowns"][facet]] for facet in ("document", "translator")} == {
        "document": ["job.csv (Pumps (#1))", "job.csv (Pumps (#2))"],
        "translator": ["T1 (Pumps (#1))", "T1 (Pumps (#2))"],
    }


def test_a_jobs_own_report_says_that_the_verdict_is_the_trials(server, managers):
    [pair] = json.loads(download(server, "report", 1))["pairs"]
    assert pair["segments"] == 17
    assert "whole trial" in pair["notes"][0]
    assert parsed(Visitor(server.url, managers["ours"]), "/projects/1/report").xpath("//a[@href='/trials/1/report']")
