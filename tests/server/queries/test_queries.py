"""A translator's query, from the editor's event to the manager's answer."""

import pytest

from tests.harness import Visitor, parsed, sentences
from tests.pages import send, the_form

QUESTION = "Is <b>pump</b> a noun here?"


@pytest.fixture
def job(server):
    project = server.project(sentences(3), no_mt_share=0)
    translator = server.translator(project)
    ids = [segment["id"] for segment in translator.segments()]
    return project, translator, ids


def asked(server, project):
    return [(c["segment"], c["problem"]) for c in server.do("check-delivery", project) if "query" in c["problem"]]


@pytest.mark.both_databases
def test_a_query_is_listed_before_delivery_until_it_is_settled(server, job):
    project, translator, ids = job
    query = translator.event("query", ids[1], question=QUESTION)
    translator.send([query, query])
    cursor = translator.json("/changes", {})["cursor"]
    assert asked(server, project) == [(2, "open query")]

    manager, page = Visitor(server.url, server.manager_link), f"/projects/{project}/queries"
    assert QUESTION in parsed(manager, page).text_content()
    assert parsed(manager, f"/projects/{project}/delivery").xpath(f"//td/a[@href='{page}']")
    send(manager, the_form(manager, page, "answer-query"), answer="Yes.")
    [answered] = translator.json("/changes", {"cursor": cursor})["job"]["queries"]
    assert (answered["position"], answered["answer"], asked(server, project)) == (1, "Yes.", [(2, "answered query")])

    done = translator.event("withdraw", ids[1], withdrawn=answered["id"])
    translator.send([done])
    assert asked(server, project) == []
    send(manager, the_form(manager, page, "settle-query", having="reopen"))
    translator.send([query, done])
    assert asked(server, project) == [(2, "answered query")]
    send(manager, the_form(manager, page, "settle-query"))
    assert asked(server, project) == []


def test_a_withdrawal_may_arrive_first(server, job):
    project, translator, ids = job
    query = translator.event("query", ids[0], question=QUESTION)
    translator.send([translator.event("withdraw", ids[0], withdrawn=f"{query['run']}:{query['seq']}"), query])
    assert [query["settled"] for query in server.do("list-queries", project)] == [True]


def test_a_query_goes_with_its_segment_and_to_nobody_else(server, job):
    project, translator, ids = job
    translator.send([translator.event("query", segment, question=QUESTION) for segment in ids[1:]])
    colleague = server.translator(project, "T2", first=3)
    [seen] = colleague.json("/job")["queries"]
    assert (seen["segment"], seen["own"]) == (ids[2], False)
    colleague.send([colleague.event("withdraw", ids[2], withdrawn=seen["id"])])
    assert asked(server, project) == [(2, "open query"), (3, "open query")]
    number = server.do("list-queries", project)[0]["query"]
    refusal = server.call("answer-query", server.project(name="Other"), query=number, answer="No.")
    assert refusal.json() == {"error": f"This project has no query {number}."}


def test_a_query_is_sent_at_any_level_is_exported_and_is_erased(server, job):
    project, translator, ids = job
    translator.json("/level", {"level": "text"})
    term = translator.event("suggest", ids[0], source="pump", target="Geheimpumpe")
    translator.send([translator.event("query", ids[0], question="Secret?"), term])
    stored = Visitor(server.url, translator.link).get("/me/data.json").json()
    assert (stored["query"][0]["question"], stored["suggestedterm"][0]["target"]) == ("Secret?", "Geheimpumpe")
    server.do("erase-person", project, name="T1")
    assert server.do("list-queries", project) == []
    with server.services.store.read() as db:
        for table in ("event", "suggestedterm"):
            assert not db.connection().exec_driver_sql(f"SELECT * FROM {table}").all()
