"""Cost and confidentiality, through a running server."""

import csv
import io
from concurrent.futures import ThreadPoolExecutor

import pytest

from broker.engines import adapter
from postedit.files import UserFile
from postedit.tables import read_table
from tests.broker.engines.stand_ins import KEY, Canned
from tests.harness import sentences, table
from tests.server.engines.asking import drawn, ids_of, look_ahead, page_of, use


@pytest.fixture
def project(server):
    return server.project(sentences(9), engines=(), no_mt_share=0)  # each of 36 characters


def test_unused_look_ahead_is_counted_recorded_and_never_fetched_twice(server, project, stand_in):
    service, elsewhere = stand_in(), stand_in()
    server.do("add-engine", project, spec=service.spec(",price=1000"))
    server.do("add-engine", server.project(engines=()), spec=elsewhere.spec())
    translator = server.translator(project)
    ids = ids_of(translator)
    drawn(translator, ids[:5])
    translator.post_edit(ids[0])
    server.stop()
    server.start()
    drawn(translator, ids[:5])
    assert (service.received, elsewhere.received) == (sentences(5), [])
    found = use(server, project)["trial"]
    assert (found["outputs"], found["shown"], found["characters"], found["cost"]) == (5, 1, 180, 0.18)
    record = list(csv.DictReader(io.StringIO(server.do("sent-text", project).decode("utf-8-sig"))))
    assert [(row["engine"], row["destination"], row["segment"], row["source"]) for row in record] == [
        ("trial", service.url.removeprefix("http://"), str(number), source)
        for number, source in enumerate(sentences(5), 1)
    ]


def test_the_cap_holds_under_a_burst_while_free_engines_carry_on(server, project, stand_in):
    first, second, free = stand_in(), stand_in("deepl"), stand_in()
    first.before, second.before = first.hang, second.hang  # no cost is known while the requests come in
    server.do("add-engine", project, spec=first.spec(",price=10000", "first"))
    server.do("add-engine", project, spec=second.spec(",price=20000", "second"))
    server.do("add-engine", project, spec=free.spec("", "free"))
    server.do("configure", project, spending_cap="4")  # a segment costs 0.36 + 0.72
    translator = server.translator(project)
    ids = ids_of(translator)
    with ThreadPoolExecutor(len(ids)) as pool:
        list(pool.map(lambda id_: look_ahead(translator, [id_]), ids))
    first.stopping.set()
    second.stopping.set()
    assert {proposal["kind"] for proposal in drawn(translator, ids)} == {"mt"}
    assert (len(first.received), sorted(first.received), len(free.received)) == (3, sorted(second.received), 9)
    assert [engine["cost"] for engine in use(server, project).values()] == [1.08, 2.16, None]
    assert "The spending cap of 4 is reached" in page_of(server, project)

    server.do("configure", project, spending_cap="100")
    assert "became “SENTENCE" in server.do("try-engine", project, engine="second")["message"]
    assert "is reached" not in page_of(server, project)


def test_a_failed_call_frees_what_was_set_aside_for_it(server, project, stand_in):
    service = stand_in()
    service.script = [Canned(400)]
    server.do("add-engine", project, spec=service.spec(",price=10000"))
    server.do("configure", project, spending_cap="0.40")
    assert "rejected" in server.call("try-engine", project, engine="trial").text
    assert "SENTENCE 2" in server.do("try-engine", project, engine="trial")["message"]
    assert "leaves no room" in server.call("try-engine", project, engine="trial").text


def test_a_cap_and_a_hosted_engine_without_a_price_exclude_each_other(server, project, stand_in):
    spec = stand_in("deepl").spec()
    server.do("configure", project, spending_cap="5")
    assert "needs a price" in server.call("add-engine", project, spec=spec).text
    server.do("configure", project, spending_cap="none")
    server.do("add-engine", project, spec=spec)
    assert "needs a price" in server.call("configure", project, spending_cap="5").text
    server.do("change-engine", project, engine="trial", settings="price=20")
    server.do("configure", project, spending_cap="5")


def test_a_local_only_project_refuses_hosted_engines(server, project, stand_in):
    hosted, local = stand_in("deepl"), stand_in()
    server.do("configure", project, local_only=True)
    assert "local-only" in server.call("add-engine", project, spec=hosted.spec()).text
    server.do("add-engine", project, spec=local.spec())
    assert "local-only" in server.call("change-engine", project, engine="trial", settings="hosted=yes").text
    server.do("configure", project, local_only=False)
    server.do("add-engine", project, spec=hosted.spec(name="hosted"))
    assert "local-only" in server.call("configure", project, local_only=True).text


def test_only_an_administrator_sets_an_address(server, project, stand_in):
    service = stand_in()
    link = server.do("add-manager", name="Manager")["link"]
    server.do("share-project", project, manager="Manager")
    server.do("allow-spending", name="Manager")
    assert server.call("add-engine", project, link=link, spec=service.spec()).status_code == 403
    server.do("add-engine", project, spec=service.spec())
    for settings, status in ((f"url={stand_in().url}", 403), ("key_env=HOME", 403), ("price=3", 200)):
        assert server.call("change-engine", project, link=link, engine="trial", settings=settings).status_code == status


def test_a_wrong_address_can_be_corrected_but_a_working_engine_cannot_be_altered(server, project, stand_in):
    service = stand_in()
    server.do("add-engine", project, spec=service.spec().replace(service.url, service.url + "/typo"))
    assert "Check the address" in server.call("try-engine", project, engine="trial").text
    server.do("change-engine", project, engine="trial", settings=f"url={service.url}")
    assert "SENTENCE 1" in server.do("try-engine", project, engine="trial")["message"]
    assert "new name" in server.call("change-engine", project, engine="trial", settings="model=other").text


def test_an_engine_that_an_upgrade_changed_is_not_mixed_with_its_old_outputs(server, project, stand_in, monkeypatch):
    service = stand_in()
    server.do("add-engine", project, spec=service.spec())
    monkeypatch.setattr(adapter("http"), "version", 99)
    translator = server.translator(project)
    assert (translator.proposal(ids_of(translator)[0])["kind"], service.calls) == ("none", [])
    assert "An upgrade changed how trial translates" in page_of(server, project)


def test_failures_reach_the_manager_but_no_translator_and_no_key_is_kept(server, project, stand_in, caplog):
    refusing, echoing, working = stand_in("deepl"), stand_in("openai"), stand_in()
    refusing.before = lambda texts: Canned(456, {"message": f"Quota exceeded for {KEY}"})
    echoing.before = lambda texts: Canned(400, {"error": {"message": f"<b>Bad</b> header Bearer {KEY}"}})
    for name, service in (("refusing", refusing), ("echoing", echoing), ("working", working)):
        server.do("add-engine", project, spec=service.spec(name=name))
    misplaced = server.call("add-engine", project, spec=f"mine=deepl,key={KEY}")
    overlong = server.call("add-engine", project, spec=f"mine=deepl,key={KEY}" + "x" * 5000)
    translator = server.translator(project)
    proposals = drawn(translator, ids_of(translator))
    assert [proposal["text"] for proposal in proposals] == [source.upper() for source in sentences(9)]
    page = page_of(server, project)
    assert "quota or credit is used up" in page and "&lt;b&gt;Bad&lt;/b&gt; header Bearer [key]" in page
    assert sum(failure["segments"] for failure in use(server, project)["echoing"]["failures"]) == 9
    stored = [file.read_bytes() for file in server.settings.data.rglob("*") if file.is_file()]
    said = [page, misplaced.text, overlong.text, caplog.text, str(use(server, project))]
    assert stored and not [text for text in [*stored, server.do("sent-text", project)] if KEY.encode() in text]
    assert not [text for text in said if KEY in text]


def test_sources_go_out_as_a_sheet_and_come_back_as_an_engine(server):
    sources = ["=Sum  of parts", "Café's\u00a0open", "Left out"]
    project = server.project(sources, engines=(), no_mt_share=0)
    sheet = read_table(UserFile("sources.xlsx", server.do("sources-to-translate", project)), ["source", "mt"])
    assert sheet.texts("source") == sources
    filled = table("mt.csv", ["source", "mt"], [["=Sum of parts ", " Summe"], ["Cafe\u0301’s open", "Offen"]])
    assert "no output for 1 of the 3" in server.do("add-engine", project, spec="vendor=file", outputs=filled)["warning"]
    translator = server.translator(project)
    assert [proposal["text"] for proposal in drawn(translator, ids_of(translator))] == ["Summe", "Offen", ""]
