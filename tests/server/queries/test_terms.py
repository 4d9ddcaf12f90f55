"""A translator's term reaches the client's glossary only through a manager."""

import pytest

from tests.harness import Visitor, parsed, table
from tests.pages import send, the_form

SOURCE = "Check the batteries."


@pytest.fixture
def jobs(server):
    """Two jobs of one client. The first one's translator has confirmed its segment and suggested a term."""
    projects = [server.project([SOURCE], name=name, client="Acme", no_mt_share=0) for name in ("One", "Two")]
    first, second = (server.translator(project, name) for project, name in zip(projects, ("T1", "T2"), strict=True))
    segment = first.segments()[0]["id"]
    first.post_edit(segment, lambda _: "Zellen prüfen.")
    first.send([first.event("suggest", segment, source="battery", target="Akku", note="Rechargeable")])
    return projects[0], first, second


def offered(translator):
    return [term["targets"] for term in translator.json("/assist/help", {"source": SOURCE})["terms"]]


def problems(server, project):
    return [concern["problem"] for concern in server.do("check-delivery", project)]


@pytest.mark.both_databases
def test_a_term_binds_nobody_until_it_is_accepted_and_can_be_taken_out_again(server, jobs):
    project, author, elsewhere = jobs
    assert (offered(elsewhere), elsewhere.json("/job")["terms"], problems(server, project)) == ([], [], [])
    manager, page = Visitor(server.url, server.manager_link), f"/projects/{project}/queries"
    assert "suggested by T1" in parsed(manager, page).text_content()
    send(manager, the_form(manager, page, "accept-term"))
    server.do("accept-term", project, source="battery", target="Akku")
    assert (offered(elsewhere), problems(server, project)) == ([["Akku"]], ["missing term"])
    [term] = author.json("/job")["terms"]
    author.send([author.event("withdraw", term["segment"], withdrawn=term["id"])])
    assert [term["state"] for term in server.do("list-terms", project)] == ["accepted"]
    send(manager, the_form(manager, page, "reject-term"))
    assert (offered(elsewhere), problems(server, project), author.json("/job")["terms"][0]["state"]) == (
        [],
        [],
        "rejected",
    )


def test_an_accepted_term_outlives_its_author_and_a_new_glossary_unless_that_forbids_it(server, jobs):
    project, _, elsewhere = jobs
    server.do("accept-term", project, source="battery", target="Akku")
    server.do("erase-person", project, name="T1")
    server.do("set-glossary", project, glossary=table("g.csv", ["en", "de"], [["check", "prüfen"]]))
    assert offered(elsewhere) == [["prüfen"], ["Akku"]]
    forbidding = table("g.csv", ["en", "de", "status"], [["battery", "akku", "forbidden"]])
    server.do("set-glossary", project, glossary=forbidding)
    assert offered(elsewhere) == []
    assert "forbids" in server.call("accept-term", project, source="Battery", target="Akku").json()["error"]


def test_a_blank_term_is_refused(jobs):
    _, author, _ = jobs
    blank = author.event("suggest", author.segments()[0]["id"], source=" ", target="x")
    assert len(author.send([blank])["rejected"]) == 1


def test_erasure_takes_a_suggestion_out_of_a_colleagues_editor(server, jobs):
    project, _, _ = jobs
    colleague = server.translator(project, "T3")
    before = colleague.json("/changes", {})
    server.do("erase-person", project, name="T1")
    after = colleague.json("/changes", {"cursor": before["cursor"]})
    assert (len(before["job"]["terms"]), after["job"]["terms"]) == (1, [])
