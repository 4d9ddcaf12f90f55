"""The home page and its workbook."""

import io

import openpyxl

from server.trials.content_reversals import refresh
from tests.harness import Translator, Visitor, parsed, sentences
from tests.server.trials.jobs import job, post_edit, proposals, work


def sheet(server, link=None):
    page = openpyxl.load_workbook(io.BytesIO(server.do("portfolio", link=link)))["Portfolio"]
    columns, *rows = page.iter_rows(values_only=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]


def projects_on(page):
    return [link.text_content() for link in page.xpath("//td/a[starts-with(@href, '/projects/')]")]


def test_a_row_for_each_pair_and_content_type(server):
    other = server.do("add-manager", name="other")["link"]
    work(server, job(server, trial="=Main", domain="Legal", size=50, no_mt_share=0))
    work(server, job(server, other, trial="=Main", domain="legal", size=30))
    work(server, job(server, trial="=Main", domain="manuals", size=20))
    work(server, job(server, name="Apart", domain="legal", engines=["beta"], no_mt_share=0))
    job(server, target_lang="fr", engines=())

    french, legal, manuals = sheet(server)

    assert [(row["Languages"], row["Content type"]) for row in (french, legal, manuals)] == [
        ("English to French", None),
        ("English to German", "Legal"),
        ("English to German", "manuals"),
    ]
    assert (legal["Engine to use"], legal["Trial"], legal["Jobs"], legal["Words so far"]) == ("alpha", "=Main", 3, 630)
    assert manuals["Words so far"] == 140
    assert manuals["How sure"].startswith(("Winner", "As good as any"))
    assert "all its content types" in manuals["How sure"]
    assert (french["Engine to use"], french["How sure"]) == (None, "No evidence yet")
    assert french["Needs attention"] == "1 job without an engine; 1 job with files that nobody has"
    assert [(row["Content type"], row["Jobs"], row["Words so far"]) for row in sheet(server, other)] == [
        ("Legal", 1, 560)
    ]


def test_a_content_type_gets_the_engine_that_is_shown_to_be_better_for_it(server):
    teams = []
    for number, (domain, rewritten) in enumerate([("legal", " a")] * 2 + [("manuals", " o")] * 6):
        project = job(server, trial="Main", domain=domain, mark=f"{number} ", size=50, no_mt_share=0)
        teams.append((server.translator(project), rewritten))
    # All are drawn before any work comes in, so that both engines get half of each job.
    drawn = [proposals(translator) for translator, _ in teams]
    for (translator, rewritten), own in zip(teams, drawn, strict=True):
        post_edit(translator, own, rewritten)
    server.advance(project)
    assert [row["Engine to use"] for row in sheet(server)] == ["alpha", "alpha"]

    refresh(server.services.store)

    legal, manuals = sheet(server)
    assert (legal["Engine to use"], legal["How sure"]) == ("omega", "Shown better here than alpha")
    assert manuals["Engine to use"] == "alpha"
    for path in ("/", "/trials/1"):
        assert "omega</bdi>" in Visitor(server.url, server.manager_link).get(path).text.partition("legal")[2]


def test_spend_the_cap_and_conflicts_show_and_lead_to_their_jobs(server, stand_in):
    project = server.project(sentences(2), engines=(), trial="Main", no_mt_share=0, domain="legal")
    server.do("add-engine", project, spec=f"paid=http,url={stand_in().url},key_env=STAND_IN_KEY,price=100000")
    server.translator(server.project(sentences(2), engines=(), trial="Main", name="Calm", domain="manuals"))
    translator = server.translator(project)
    for computer, text in ((translator, "Eins."), (Translator(translator.link), "Zwei.")):
        computer.post_edit(computer.segments()[0]["id"], lambda _, text=text: text)
    server.do("configure", project, spending_cap="4")

    legal, manuals = sheet(server)
    assert (legal["Spend"], manuals["Spend"]) == (server.do("engines", project)[0]["cost"], 0)
    assert legal["Needs attention"] == "“Main” has spent 3.60 of its cap of 4.00; 1 job with conflicts"
    manager = Visitor(server.url, server.manager_link)
    [link] = parsed(manager, "/").xpath("//a[.='1 job with conflicts']/@href")
    assert projects_on(parsed(manager, link)) == ["Pumps"]


def test_projects_are_found_and_paged(server, monkeypatch):
    monkeypatch.setattr("server.trials.project_search.PAGE_PROJECTS", 2)
    for number, client in enumerate(["Äpfel AG", "Birnen", "Äpfel AG", "Äpfel AG"]):
        server.do("create-project", name=f"Job {number}", client=client, source_lang="en", target_lang="de")
    manager = Visitor(server.url, server.manager_link)

    first = parsed(manager, "/?q=äpfel+german")
    assert projects_on(first) == ["Job 3", "Job 2"]
    assert projects_on(parsed(manager, first.xpath("//a[.='Older']/@href")[0])) == ["Job 0"]
    assert projects_on(parsed(manager, "/?page=99")) == ["Job 1", "Job 0"]
    assert projects_on(parsed(manager, "/?q=%25")) == []
