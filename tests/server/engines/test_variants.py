"""Variants of an engine through a live trial, from one click to the report."""

import json

import pytest

from tests.harness import Visitor, sentences, table
from tests.pages import send, the_form
from tests.server.engines.asking import drawn, ids_of


@pytest.mark.both_databases
def test_the_report_says_what_the_terms_buy(server, stand_in):
    service, project = stand_in("azure"), server.project(sentences(24), engines=(), no_mt_share=0, margin=0.001)
    service.translate = lambda text, _: "Die Pumpe läuft." if "Pumpe" in text else "Das Ding läuft."
    server.do("add-engine", project, spec=service.spec(",price=1000", name="mt"))
    manager = Visitor(server.url, server.manager_link)
    page = send(manager, the_form(manager, f"/projects/{project}/engines", "add-variants")).text
    assert ("Added mt (terms)." in page, "no glossary yet" in page) == (True, True)
    assert "already" in server.do("add-variants", project, engine="mt (terms)")["message"]
    server.do("set-glossary", project, glossary=table("terms.csv", ["en", "de"], [["pump", "Pumpe"]]))
    translator = server.translator(project)
    for segment in ids_of(translator):
        drawn(translator, [segment])  # an open segment would not wait for the slower variant
        translator.post_edit(segment, lambda _: "Die Pumpe läuft.")

    [pair] = json.loads(server.do("report", project))["pairs"]
    arms = {arm["engine"]: (arm["term_hits"]["rate"]["estimate"], arm["untouched"]["estimate"]) for arm in pair["arms"]}
    assert arms == {"mt": (0, 0), "mt (terms)": (1, 1)}
    bare, with_terms = pair["variants"]
    assert bare["cost"] == pytest.approx(sum(map(len, sentences(24))) / (24 * 7))
    assert with_terms["extra_cost"] == pytest.approx(with_terms["cost"] - bare["cost"])
    assert with_terms["extra_cost"] > 0
    [bare_distance] = (arm["edit_distance"] for arm in pair["arms"] if arm["engine"] == "mt")
    assert with_terms["edits_saved"]["estimate"] == pytest.approx(1000 * bare_distance, rel=0.05)
    assert "What each ingredient buys" in manager.get(f"/projects/{project}/report").text
