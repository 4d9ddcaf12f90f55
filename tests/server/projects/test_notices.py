"""A failing engine and a spending cap, as the project's pages tell of them."""

import pytest

from tests.broker.engines.stand_ins import Canned
from tests.harness import Visitor, parsed, sentences
from tests.server.engines.asking import until


@pytest.mark.parametrize(
    "answer", [Canned(400), Canned(500), Canned(200), None], ids=["400", "500", "nothing", "never"]
)
def test_the_pages_say_that_an_engine_fails_until_it_answers_again(server, stand_in, answer):
    project, service = server.project(sentences(9), engines=()), stand_in()
    service.before = (lambda texts: answer) if answer else service.hang
    server.do("add-engine", project, spec=service.spec("" if answer else ",timeout=0.2"))
    translator, manager = server.translator(project), Visitor(server.url, server.manager_link)

    def tab(name):
        return parsed(manager, f"/projects/{project}{name}")

    def is_told(name):
        return "trial is failing" in tab(name).text_content()

    translator.json("/proposals", {"segments": [segment["id"] for segment in translator.segments()]})
    until(lambda: is_told(""))
    server.stop()
    server.start()

    assert all(map(is_told, ("", "/engines", "/race")))
    assert "%" not in tab("/race").xpath("string(//tr[td/bdi='trial'])")
    service.before = lambda texts: None
    until(lambda: server.call("try-engine", project, engine="trial").ok)  # a busy machine can miss the short timeout
    assert not any(map(is_told, ("", "/engines", "/race")))


def test_the_cap_is_said_to_be_reached_only_once_it_keeps_a_segment_back(server, stand_in):
    project = server.project([*sentences(4), "Long. " * 30], engines=(), no_mt_share=0)
    server.do("add-engine", project, spec=stand_in().spec(",price=25000"))  # 0.90 for a short segment
    server.do("configure", project, spending_cap="5")
    translator, manager = server.translator(project), Visitor(server.url, server.manager_link)
    *short, long = (segment["id"] for segment in translator.segments())

    assert all(translator.post_edit(segment)["text"] for segment in short)
    assert "is reached" not in manager.get(f"/projects/{project}").text

    assert not translator.post_edit(long)["text"]
    assert "cap of 5 is reached" in manager.get(f"/projects/{project}").text
