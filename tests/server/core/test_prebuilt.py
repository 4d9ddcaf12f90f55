"""Pages of a large job. Here every job is large, and the builds run when a test says so."""

from functools import partial

import pytest
from sqlmodel import select

from server.core import background, prebuilt
from server.core.tables import PrebuiltValue
from server.reporting import builds as report_builds
from server.reporting import tasks as schedule
from tests.harness import Visitor, download, parsed, sentences, table
from tests.server.engines.asking import until

WAITING = "There is much work to go through"


class Builds(list):
    """Those that have been started and not yet run."""

    def run(self):
        while self:
            self.pop(0)()


@pytest.fixture
def builds(monkeypatch):
    def in_this_process(store, build):
        with store.read() as db:
            return build(db)

    started, keep = Builds(), prebuilt.Prebuilt._keep
    monkeypatch.setattr(prebuilt, "in_child_process", in_this_process)
    monkeypatch.setattr(prebuilt.Prebuilt, "_start", lambda *arguments: started.append(lambda: keep(*arguments)))
    monkeypatch.setattr(prebuilt, "_REST_MS", -(10**6))
    return started


def make_large(monkeypatch, segments=5):
    monkeypatch.setattr(prebuilt, "MANY_TEXTS", segments)
    monkeypatch.setattr(prebuilt, "MANY_SUMS", segments)


@pytest.fixture
def job(server):
    """Gives a browser that holds everyone's link, and the translator."""
    project = server.project(sentences(30), no_mt_share=0.3)
    server.do("set-rate", project, amount="0.10", currency="EUR")
    ana, browser = server.translator(project, "Ana"), Visitor(server.url, server.manager_link)
    for number, segment in enumerate(ana.segments()[:12]):
        ana.post_edit(segment["id"], lambda mt: f"{mt} Satz", seconds=9 + number)
    for link in (ana.link, server.do("invite", project, name="Vera", role="vendor", engine="alpha")["link"]):
        browser.post("/enter", {"token": link})
    server.advance(project)
    return browser, ana


def text_of(browser, path, without_notices=False):
    main = parsed(browser, path).find(".//main")
    for notice in main.xpath(".//p[contains(., 'As of')]") if without_notices else ():
        notice.drop_tree()
    return " ".join(main.text_content().split())


def test_kept_pages_say_the_same_and_give_their_date_once_work_has_come_in(server, job, builds, monkeypatch):
    browser, ana = job
    tabs = "report", "report/segments", "pay", "metrics", "process", "outlook", "returns", "engines"
    paths = [*(f"/projects/1/{tab}" for tab in tabs), "/me/", "/me/segments", "/vendor/"]
    live = {path: text_of(browser, path) for path in paths}
    make_large(monkeypatch)
    assert [path for path in paths if WAITING not in text_of(browser, path)] == []
    builds.run()
    assert {path: text_of(browser, path, without_notices=True) for path in paths} == live
    server.advance(1)
    assert "As of" not in text_of(browser, "/projects/1/pay")

    ana.post_edit(ana.segments()[20]["id"])
    server.advance(1)
    assert [path for path in paths if "As of" not in text_of(browser, path)] == []
    builds.run()
    assert "13 segments" in (own := text_of(browser, "/me/"))
    assert "As of" not in own


def test_a_vendor_gets_no_kept_text_once_it_is_no_longer_shared(server, job, builds, monkeypatch):
    browser, ana = job
    for segment in ana.segments()[12:]:
        ana.post_edit(segment["id"], lambda mt: f"{mt} Satz")
    server.do("configure", 1, share_text=True)
    assert "Satz" in text_of(browser, "/vendor/")
    make_large(monkeypatch)
    browser.get("/vendor/")
    builds.run()
    assert "Satz" in text_of(browser, "/vendor/")
    server.do("configure", 1, share_text=False)
    assert "Satz" not in text_of(browser, "/vendor/")


def test_a_build_from_before_an_erasure_is_not_kept(server, job, builds, monkeypatch):
    browser, _ = job
    make_large(monkeypatch)
    in_this_process = prebuilt.in_child_process

    def overtaken(store, build):
        built = in_this_process(store, build)
        server.do("erase-person", 1, name="Ana")
        browser.get("/projects/1/pay")
        return built

    monkeypatch.setattr(prebuilt, "in_child_process", overtaken)
    browser.get("/projects/1/pay")
    builds.pop()()
    assert "Ana" not in text_of(browser, "/projects/1/pay")


@pytest.mark.both_databases
def test_the_list_before_delivery_is_never_behind(server, builds, monkeypatch):
    project = server.project([*sentences(12), "Open valve 4.", "Open valve 4."], engines=())
    ana, manager = server.translator(project, "Ana"), Visitor(server.url, server.manager_link)
    ids, path = [segment["id"] for segment in ana.segments()], f"/projects/{project}/delivery"

    def problems():
        listed = server.do("check-delivery", project)
        page = text_of(manager, path)
        assert WAITING in page or all(f"{concern['problem']}: " in page for concern in listed)
        with monkeypatch.context() as afresh:
            afresh.setattr(prebuilt.Prebuilt, "last", lambda *_: None)
            assert server.do("check-delivery", project) == listed
        return [(concern["segment"], concern["problem"]) for concern in listed if concern["problem"] != "untranslated"]

    ana.send(ana.visit(ids[0], "Satz 7 sagt, wie die Pumpe läuft.") + ana.visit(ids[12], "Ventil 4 öffnen."))
    make_large(monkeypatch)
    assert WAITING in (page := text_of(manager, path))
    assert "ready" not in page
    builds.run()
    [(number, _)] = problems()
    assert number == 1

    ana.send(ana.visit(ids[0], "Satz 1 sagt, wie die Pumpe läuft.") + ana.visit(ids[13], "Öffne Ventil 4."))
    assert WAITING not in text_of(manager, path)
    assert [number for number, _ in problems()] == [13, 14]

    server.do("upload", project, files=[table("more.csv", ["source", "target"], [["Open valve 4.", "Ventil 4 auf."]])])
    assert [number for number, _ in problems()] == [13, 14, 1]
    builds.run()
    server.do("set-glossary", project, glossary=table("terms.csv", ["source", "target"], [["pump", "Förderer"]]))
    assert WAITING in text_of(manager, path)
    assert [number for number, _ in problems()] == [1, 13, 14, 1]
    builds.run()
    server.do("remove-file", project, file="job.csv")
    assert "job.csv" not in text_of(manager, path)
    assert [problem for _, problem in problems() if "repe" in problem] == []


def test_a_scheduled_report_that_an_erasure_overtakes_names_nobody(server, job, monkeypatch):
    server.do("schedule-reports", 1, hours=24, extension="csv")
    report_file, erasures = report_builds.report_file, [partial(server.do, "erase-person", 1, name="Ana")]

    def overtaken(*arguments):
        built = report_file(*arguments)
        while erasures:
            erasures.pop()()
        return built

    monkeypatch.setattr(report_builds, "report_file", overtaken)
    schedule.write_due_reports(server.services)
    saved = download(server, "saved-report", 1)
    assert "Erased translator" in saved and "Ana" not in saved


def test_a_kept_report_has_its_date_once_another_job_has_changed_the_clients_glossary(server, builds, monkeypatch):
    first, second = (server.project(client="Initech") for _ in range(2))
    manager, path = Visitor(server.url, server.manager_link), f"/projects/{first}/report"
    make_large(monkeypatch)
    manager.get(path)
    builds.run()
    assert "As of" not in (page := text_of(manager, path))
    assert WAITING not in page
    server.do("set-glossary", second, glossary=table("terms.csv", ["source", "target"], [["pump", "Förderer"]]))
    assert "As of" in text_of(manager, path)


def test_a_build_is_taken_over_soon_after_its_server_has_died_and_not_before(server, job, builds, monkeypatch):
    browser, _ = job
    make_large(monkeypatch)
    in_this_process, clock = prebuilt.in_child_process, [prebuilt.now_ms()]
    monkeypatch.setattr(prebuilt, "now_ms", lambda: clock[0])
    monkeypatch.setattr(background, "_BEAT_SECONDS", 0.01)

    def claimed_at():
        with server.services.store.read() as db:
            return db.exec(select(PrebuiltValue.claimed_at)).one()

    def slowly(store, build):
        clock[0] += 30_000
        until(lambda: claimed_at() == clock[0])
        assert WAITING in text_of(browser, "/projects/1/delivery")
        assert not builds
        return in_this_process(store, build)

    with monkeypatch.context() as killed:
        killed.setattr(prebuilt.Prebuilt, "_start", lambda self, store, at_once, _: self._claim(store, at_once))
        browser.get("/projects/1/delivery")
    clock[0] += 30_000
    monkeypatch.setattr(prebuilt, "in_child_process", slowly)
    browser.get("/projects/1/delivery")
    builds.run()

    assert WAITING not in text_of(browser, "/projects/1/delivery")
