"""Wrong keys, servers that die and the cap: no segment is lost, and the account stays true."""

import threading
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
import sqlalchemy as sa
from sqlmodel import select, update

from server.core.failures import failed_tasks
from server.core.services import Services
from server.engines import calls
from server.engines.tables import Engine, Output
from tests.broker.engines.stand_ins import Canned
from tests.harness import sentences
from tests.server.engines.asking import candidates, drawn, ids_of, look_ahead, page_of, troubles, until, use


@pytest.fixture
def project(server):
    return server.project(sentences(9), engines=(), no_mt_share=0)  # each of 36 characters


def rejects(texts):
    return Canned(400, {"error": f"Cannot do {texts[0]}"})


def works(texts):
    return None


def left_hanging(server, project, service, settings):
    """A translator and their first segment, which has reached an engine that answers only when it is stopped."""
    service.before = service.hang
    server.do("add-engine", project, spec=service.spec(settings))
    translator = server.translator(project)
    ids = ids_of(translator)[:1]
    look_ahead(translator, ids)
    until(lambda: service.calls)
    return translator, ids


@pytest.mark.both_databases
def test_a_key_that_is_refused_like_a_text_loses_no_segment(server, project, stand_in):
    service = stand_in("openai")
    server.do("add-engine", project, spec=service.spec(",concurrency=1"))
    translator = server.translator(project)
    ids = ids_of(translator)
    drawn(translator, ids[:1])
    service.before = rejects
    look_ahead(translator, ids)
    until(lambda: not server.services.fanout.busy)
    assert look_ahead(translator, ids)["wait_seconds"] == 5

    server.stop()
    service.before = works
    server.start()

    trouble = use(server, project)["trial"]["trouble"]
    assert "Check the key" in trouble and "Sentence" not in trouble
    assert {proposal["kind"] for proposal in drawn(translator, ids)} == {"mt"}
    assert troubles(server, project) == []


def test_segments_drawn_without_a_failing_engine_are_drawn_again_when_it_is_back(server, stand_in):
    project, service = server.project(sentences(9), engines=("table",), no_mt_share=0), stand_in()
    service.before = lambda texts: Canned(403)
    server.do("add-engine", project, spec=service.spec())
    translator = server.translator(project)
    ids = ids_of(translator)
    drawn(translator, ids[:8])
    assert troubles(server, project) == [("failing", "trial")]

    server.stop()
    service.before = works
    server.start()
    drawn(translator, ids[8:])

    assert [candidates(server, proposal) for proposal in drawn(translator, ids)] == [{"table", "trial"}] * 9


def test_a_manager_can_clear_failures_and_end_a_pause(server, project, stand_in):
    service = stand_in()
    service.before = lambda texts: rejects(texts) if sentences(2)[1] in texts else None
    server.do("add-engine", project, spec=service.spec())
    translator = server.translator(project)
    ids = ids_of(translator)
    assert [proposal["kind"] for proposal in drawn(translator, ids[:3])] == ["mt", "none", "mt"]
    service.before = lambda texts: Canned(403)
    assert translator.proposal(ids[3])["kind"] == "none"

    service.before = works
    assert "in 2 of" in server.do("clear-failures", project, engine="trial")["message"]

    assert {proposal["kind"] for proposal in drawn(translator, ids)} == {"mt"}


def test_a_pruned_engines_failure_is_no_longer_reported(server, stand_in):
    project, service = server.project(), stand_in()
    service.before = lambda texts: Canned(403)
    server.do("add-engine", project, spec=service.spec())
    server.call("try-engine", project, engine="trial")
    assert "trial is failing. The key" in page_of(server, project)
    server.do("prune-engine", project, engine="trial")
    assert troubles(server, project) == []


@pytest.mark.both_databases
def test_what_a_killed_server_had_asked_is_asked_again_and_what_had_left_is_billed(
    server, project, stand_in, monkeypatch
):
    monkeypatch.setattr(calls, "LEASE_MS", 0)
    service = stand_in()
    service.before = service.hang
    server.do("add-engine", project, spec=service.spec(",price=10000,concurrency=1"))
    server.do("configure", project, spending_cap="4")  # a segment costs 0.36
    translator = server.translator(project)
    ids = ids_of(translator)
    server.stop()
    with server.start_process() as process:
        try:
            look_ahead(translator, ids[:2])
            until(lambda: service.calls)
            look_ahead(translator, ids[2:])
        finally:
            process.kill()
    service.stopping.set()
    server.start()

    assert {proposal["kind"] for proposal in drawn(translator, ids)} == {"mt"}
    assert (len(service.received), use(server, project)["trial"]["cost"]) == (11, 3.96)
    assert len(server.do("sent-text", project).splitlines()) == 1 + 11
    assert troubles(server, project) == []


@pytest.mark.both_databases
def test_an_answer_that_takes_minutes_is_asked_for_once(server, project, stand_in):
    service = stand_in()
    translator, ids = left_hanging(server, project, service, ",price=10000,timeout=900")
    with server.services.store.write() as db:
        db.exec(update(Output).values(asked_at=Output.asked_at - 600_000, sent_at=Output.sent_at - 600_000))

    with Services(server.settings) as other:

        def living():
            with other.store.read() as db:
                return other.presence.living(db)

        until(living)
        calls.settle_lost_calls(other)
    assert look_ahead(translator, ids)["pending"] == ids
    service.stopping.set()

    drawn(translator, ids)
    assert (len(service.calls), use(server, project)["trial"]["cost"]) == (1, 0.36)


@pytest.mark.both_databases
@pytest.mark.parametrize("commits", [False, True])
def test_an_answer_that_comes_while_the_database_is_down_is_kept_and_billed_once(
    server, project, stand_in, monkeypatch, commits
):
    service, write, refused = stand_in(), server.services.store.write, []
    translator, ids = left_hanging(server, project, service, ",price=10000")

    @contextmanager
    def down(**options):
        with write(**options) as db:
            yield db
            if not commits:
                db.rollback()
        refused.append(threading.current_thread().name)
        raise sa.exc.OperationalError("BEGIN", None, ConnectionError())

    with monkeypatch.context() as outage:
        outage.setattr(server.services.store, "write", down)
        service.stopping.set()
        until(lambda: refused.count("engine") > 1)

    assert drawn(translator, ids)[0]["kind"] == "mt"
    assert (len(service.calls), use(server, project)["trial"]["cost"]) == (1, 0.36)


def test_after_an_outage_other_servers_have_time_to_show_that_they_live(server, project, stand_in, monkeypatch):
    server.do("add-engine", project, spec=stand_in().spec())
    clock = SimpleNamespace(monotonic=lambda: 0)
    monkeypatch.setattr("server.core.presence.time", clock)

    def awaited_after_a_look(at):
        clock.monotonic = lambda: at
        calls.settle_lost_calls(other)
        with other.store.read() as db:
            return len(db.exec(select(Output)).all())

    with Services(server.settings) as other:
        awaited_after_a_look(0)
        with other.store.write() as db:
            db.add(Output(engine_id=1, project_id=project, digest="d", asked_at=0, asker="process silent"))
        assert list(map(awaited_after_a_look, (10, 12, 14, 16))) == [1, 1, 1, 0]


def test_lost_calls_that_cannot_be_settled_hold_up_no_other_trial(server, stand_in):
    for _ in range(2):
        server.do("add-engine", server.project(engines=()), spec=stand_in().spec())
    with server.services.store.write() as db:
        broken, sound = db.exec(select(Engine).order_by(Engine.id)).all()
        for project, engine, reserved in (1, broken, "not a number"), (2, sound, "1"):
            db.add(Output(engine_id=engine.id, project_id=project, digest="d", sent_at=1, reserved=reserved))

    calls.settle_lost_calls(server.services, alone=True)

    with server.services.store.read() as db:
        assert db.exec(select(Output.engine_id)).all() == [broken.id]
        assert db.get_one(Engine, sound.id).spent == "1"
        assert [(row.task, row.trial_id) for row in failed_tasks(db)] == [("settle_lost_calls", broken.trial_id)]


def test_money_set_aside_for_tokens_delays_segments_but_does_not_reach_the_cap(server, stand_in):
    project, service = server.project(sentences(9), engines=("table",), no_mt_share=0), stand_in("openai")
    service.before = service.hang
    server.do("add-engine", project, spec=service.spec(",input_price=0,output_price=1000,deadline=600"))
    server.do("configure", project, spending_cap="5")  # a segment may cost over 2, and does cost 0.012
    translator = server.translator(project)
    ids = ids_of(translator)
    assert (look_ahead(translator, ids)["pending"], troubles(server, project)) == (ids, [])

    service.stopping.set()

    assert [candidates(server, proposal) for proposal in drawn(translator, ids)] == [{"table", "trial"}] * 9


def test_the_cap_is_reached_only_when_it_has_kept_a_segment_back(server, project, stand_in):
    server.do("add-engine", project, spec=stand_in().spec(",price=10000"))
    server.do("configure", project, spending_cap="1")
    translator = server.translator(project)
    ids = ids_of(translator)
    drawn(translator, ids[:2])
    assert troubles(server, project) == []
    assert look_ahead(translator, ids[2:])["pending"] == ids[2:]
    assert troubles(server, project) == [("cap", "")]
    server.do("configure", project, spending_cap="2")
    assert troubles(server, project) == []
