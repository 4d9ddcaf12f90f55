"""An engine can be taken out, and the record of what it did stays true."""

import pytest

from tests.harness import Visitor, download, sentences

pytestmark = pytest.mark.both_databases


def arms(server, project):
    return {arm["engine"]: arm["pruned"] for arm in server.do("standing", project)["arms"]}


def test_before_work_an_engine_goes_without_a_trace_and_its_vendor_is_shut_out(server):
    project = server.project(engines=("alpha", "beta", "omega"), no_mt_share=0)
    vendor = server.do("invite", project, name="V", role="vendor", engine="beta")["link"]

    server.do("remove-engine", project, engine="beta")

    assert list(arms(server, project)) == [use["engine"] for use in server.do("engines", project)] == ["alpha", "omega"]
    assert Visitor(server.url, vendor).landed.status_code == 403
    translator = server.translator(project)
    assert {translator.post_edit(segment["id"])["text"][-3:] for segment in translator.segments()} == {"MT0", "MT2"}
    server.advance(project)
    assert server.do("standing", project)["segments"] == 20


def test_the_only_engine_can_go_and_what_it_was_sent_and_cost_stays_on_record(server, stand_in):
    project, wrong, right = server.project(sentences(3), engines=(), no_mt_share=0), stand_in(), stand_in()
    server.do("add-engine", project, spec=wrong.spec(",price=1000,hosted=yes"))
    server.do("try-engine", project, engine="trial")

    server.do("remove-engine", project, engine="trial")

    assert arms(server, project) == {}
    server.do("configure", project, local_only=True)
    server.do("add-engine", project, spec=right.spec())
    server.do("join-trial", project, trial="Manuals")
    translator = server.translator(project)
    translator.post_edit(translator.segments()[1]["id"])
    assert (wrong.received, arms(server, project)) == (sentences(1), {"trial": False})
    assert [use["cost"] for use in server.do("engines", project)] == [0.036, None]
    assert wrong.url.removeprefix("http://") in download(server, "sent-text", project)


def test_after_work_an_engine_gets_no_more_but_keeps_its_figures_and_can_come_back(server, trial):
    project, ana, _ = trial
    before = {arm["engine"]: arm["segments"] for arm in server.do("standing", project)["arms"]}

    server.do("remove-engine", project, engine="omega")

    assert {arm["engine"]: arm["segments"] for arm in server.do("standing", project)["arms"]} == before
    assert not [s for s in ana.segments()[20:] if ana.proposal(s["id"])["text"].endswith("MT1")]
    assert "last engine" in server.call("remove-engine", project, engine="alpha").text
    assert server.call("end-trial", project, engine="omega").status_code == 400
    server.do("restore-engine", project, engine="omega")
    assert arms(server, project) == {"alpha": False, "omega": False}
    server.do("end-trial", project, engine="omega")
    assert "goes on with omega" in server.call("remove-engine", project, engine="omega").text


def test_a_hosted_engine_that_is_out_does_not_bar_local_only(server, stand_in):
    project, hosted = server.project(), stand_in()
    server.do("add-engine", project, spec=hosted.spec(",hosted=yes"))
    assert server.call("configure", project, local_only=True).status_code == 400

    server.do("prune-engine", project, engine="trial")
    server.do("configure", project, local_only=True)

    server.do("restore-engine", project, engine="trial")
    translator = server.translator(project)
    translator.post_edit(translator.segments()[0]["id"])
    assert hosted.received == []


def test_a_script_that_adds_a_removed_engine_again_is_told(server, stand_in):
    project, engine = server.project(trial="Manuals"), stand_in()
    server.do("add-engine", project, spec=engine.spec())
    translator = server.translator(project)
    translator.post_edit(translator.segments()[0]["id"])
    server.do("remove-engine", project, engine="trial")

    later = server.project(engines=(), trial="Manuals")

    assert "was removed" in server.do("add-engine", later, spec=engine.spec())["warning"]
