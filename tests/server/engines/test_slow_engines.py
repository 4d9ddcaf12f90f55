"""A slow engine keeps its share of the draws, and holds nobody else up."""

import threading
from concurrent.futures import ThreadPoolExecutor, wait
from types import SimpleNamespace

import pytest
import requests
from sqlmodel import func, select, update

from broker.spec import EngineSpec
from postedit.context import Passage
from server.core.services import THREADS
from server.core.signals import Listener
from server.engines import tasks
from server.engines.tables import Engine, Output
from server.engines.waiting import Awaited
from server.store import lock_project
from server.store.columns import now_ms
from tests.harness import sentences
from tests.server.engines.asking import candidates, drawn, ids_of, look_ahead, page_of, troubles, until


@pytest.fixture
def project(server):
    return server.project(sentences(30), engines=("quick",), no_mt_share=0)


@pytest.fixture
def slow(server, project, stand_in):
    """It answers once `stopping` is set."""
    service = stand_in()
    service.before = service.hang
    server.do("add-engine", project, spec=service.spec(",concurrency=1,deadline=600", "slow"))
    return service


def usually_takes(server, ms):
    with server.services.store.write() as db:
        db.exec(update(Engine).values(latency_ms=ms))


def open_segment(translator, segment):
    return translator.json("/proposals", {"segments": [], "now": segment})


@pytest.mark.both_databases
def test_the_open_segment_waits_for_an_engine_that_can_be_in_time(server, project, slow, monkeypatch):
    monkeypatch.setattr("server.engines.waiting.SHORTEST_WAIT_MS", 0)
    monkeypatch.setattr("server.engines.waiting.LONGEST_WAIT_MS", 400_000)
    monkeypatch.setattr("server.editing.proposals.PATIENCE_SECONDS", 0.05)
    usually_takes(server, 200_000)
    translator = server.translator(project)
    first = ids_of(translator)[0]

    assert [open_segment(translator, first)["pending"] for _ in range(2)] == [[first], [first]]
    slow.stopping.set()

    assert candidates(server, until(lambda: open_segment(translator, first)["proposals"])[0]) == {"quick", "slow"}


@pytest.mark.parametrize(("usual_ms", "waits_for_both"), [(200_000, True), (500_000, False)])
def test_a_wait_ends_with_the_last_reply_that_can_be_in_time_or_else_with_the_first(
    server, stand_in, monkeypatch, usual_ms, waits_for_both
):
    monkeypatch.setattr("server.engines.waiting.LONGEST_WAIT_MS", 400_000)
    monkeypatch.setattr("server.editing.proposals.PATIENCE_SECONDS", 60)
    project, engines = server.project(engines=(), no_mt_share=0), {"one": stand_in(), "two": stand_in()}
    for name, service in engines.items():
        service.before = service.hang
        server.do("add-engine", project, spec=service.spec(",deadline=600", name))
    usually_takes(server, usual_ms)
    translator = server.translator(project)

    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(open_segment, translator, ids_of(translator)[0])
        until(lambda: all(service.calls for service in engines.values()))
        engines["two"].stopping.set()
        if waits_for_both:
            assert not wait([waiting], timeout=0.3).done
            engines["one"].stopping.set()
        (proposal,) = waiting.result(timeout=20)["proposals"]
    assert candidates(server, proposal) == ({"one", "two"} if waits_for_both else {"two"})


def test_a_wait_that_ends_late_does_not_say_that_there_is_no_proposal(server, stand_in, monkeypatch):
    """The slow engine's deadline passes while a busy server keeps the request from going on."""
    project, quick, slow = server.project(engines=(), no_mt_share=0), stand_in(), stand_in()
    slow.before = slow.hang
    for name, service in ("quick", quick), ("slow", slow):
        server.do("add-engine", project, spec=service.spec(",deadline=600", name))
    usually_takes(server, 3000)
    translator, clock = server.translator(project), SimpleNamespace(ahead_ms=0)

    def time_out(*_):
        clock.ahead_ms = 700_000
        return False

    monkeypatch.setattr("server.editing.proposals.PATIENCE_SECONDS", 0.5)
    monkeypatch.setattr("server.editing.proposals.now_ms", lambda: now_ms() + clock.ahead_ms)
    monkeypatch.setattr(Listener, "wait_for", time_out)
    first = ids_of(translator)[0]
    assert open_segment(translator, first)["pending"] == [first]


def test_an_engine_that_misses_the_draws_is_reported_until_it_keeps_up(server, project, slow):
    usually_takes(server, 8000)
    translator = server.translator(project)
    ids = ids_of(translator)
    for segment in ids[:8]:
        assert candidates(server, open_segment(translator, segment)["proposals"][0]) == {"quick"}
    assert "slow is too slow to be compared" in page_of(server, project)

    slow.stopping.set()
    drawn(translator, ids[8:])
    assert troubles(server, project) == []


def test_a_backlog_shares_calls_within_a_project_and_the_open_segment_leads(server, project, slow):
    other = server.project(["Another client's text."], engines=())
    server.do("add-engine", other, spec=slow.spec(",concurrency=1,deadline=600", "slow"))
    ana, stranger = server.translator(project), server.translator(other)
    ids = ids_of(ana)
    look_ahead(ana, ids[:1])
    until(lambda: slow.calls)
    look_ahead(stranger, ids_of(stranger))
    for segment in ids[1:6]:
        look_ahead(ana, [segment])
    open_segment(ana, ids[5])

    slow.stopping.set()
    drawn(stranger, ids_of(stranger))

    first, *others, opened = sentences(6)
    calls = [[first], [opened, *others], ["Another client's text."]]
    assert [slow.service.texts(call) for call in slow.calls] == calls


def test_editors_are_told_when_the_engine_should_be_done_and_not_all_the_same(server, project, slow):
    usually_takes(server, 600_000)
    translator = server.translator(project)
    waits = {look_ahead(translator, ids_of(translator)[:3])["wait_seconds"] for _ in range(8)}
    assert 12 <= min(waits) < max(waits) <= 15


@pytest.mark.parametrize(
    ("usual_ms", "answered_at", "sent_at", "deadline", "waits_until"),
    [
        (None, None, None, 10_000, 50_900),  # long overdue
        (2000, 49_000, None, 59_000, 52_000),  # it is working through its queue, and must begin within 2 s
        (2000, 49_000, 50_000, 60_000, 54_000),
        (100, 49_000, 49_000, 59_000, 50_900),  # usually quick, so it probably hangs
        (8000, 49_000, 50_000, 60_000, 0),
        (8000, 49_000, 45_000, 55_000, 54_000),
    ],
)
def test_how_long_a_segment_waits_that_was_asked_for_at_0_and_opened_at_50_s(
    usual_ms, answered_at, sent_at, deadline, waits_until
):
    engine = Engine(latency_ms=usual_ms, answered_at=answered_at)
    awaited = Awaited(engine, EngineSpec.parse("apertium"), Passage("text"), 0, sent_at, 50_000)
    assert (awaited.deadline, awaited.worth_waiting_until(50_000)) == (deadline, min(waits_until, deadline))


@pytest.mark.parametrize("caller", ["gateway", "editor"])
def test_requests_that_wait_for_an_engine_hold_no_other_up(server, project, slow, monkeypatch, caller):
    monkeypatch.setattr("server.cat_tools.gateways.PATIENCE_SECONDS", 600)
    monkeypatch.setattr("server.editing.proposals.PATIENCE_SECONDS", 600)
    monkeypatch.setattr("server.engines.waiting.SHORTEST_WAIT_MS", 400_000)
    translator, elsewhere = server.translator(project), server.translator(server.project())
    key, sources = translator.link.partition("#")[2], sentences(THREADS + 4)
    ids = dict(zip(sources, ids_of(translator), strict=False))

    def in_the_editor(source):
        return open_segment(translator, ids[source])["proposals"]

    def through_gateway(source):
        body = {"api_key": key, "q": source, "source": "en", "target": "de"}
        return requests.post(f"{server.url}/gateways/libretranslate/translate", json=body).json()["translatedText"]

    def asked():
        with server.services.store.read() as db:
            return db.exec(select(func.count()).where(Output.answered_at.is_(None))).one()

    with ThreadPoolExecutor(len(sources)) as pool:
        waiting = [pool.submit(through_gateway if caller == "gateway" else in_the_editor, source) for source in sources]
        try:
            until(lambda: asked() == len(sources))
            elsewhere.post_edit(ids_of(elsewhere)[0])
            assert not [request for request in waiting if request.done()]
        finally:
            slow.stopping.set()
    assert all(request.result() for request in waiting)


def test_a_deleted_projects_queue_is_not_sent_and_its_engine_is_let_go(server, project, slow):
    others = set(threading.enumerate())
    translator = server.translator(project)
    ids = ids_of(translator)
    look_ahead(translator, ids[:1])
    until(lambda: slow.calls)
    look_ahead(translator, ids[1:])

    server.do("delete-project", project, name="Pumps")
    slow.stopping.set()

    until(lambda: not [thread for thread in set(threading.enumerate()) - others if thread.name == "engine"])
    tasks.release_engines(server.services)
    assert (slow.received, server.services.fanout.specs) == (sentences(1), [])


@pytest.mark.both_databases
def test_an_engine_works_for_others_while_long_work_holds_one_of_its_projects(server, stand_in):
    service, called = stand_in(), threading.Event()
    busy, other = (server.project(sentences(3), engines=(), no_mt_share=0, trial="Manuals") for _ in range(2))
    server.do("add-engine", busy, spec=service.spec(",concurrency=1"))
    service.before = lambda texts: called.set() or service.hang(texts)
    ana, ben = server.translator(busy, "Ana"), server.translator(other, "Ben")
    hers, his = ids_of(ana), ids_of(ben)
    look_ahead(ana, hers[:1])
    assert called.wait(20)
    look_ahead(ana, hers)

    with server.services.store.write(long=True) as db:
        lock_project(db, busy)
        service.before = lambda texts: None
        service.stopping.set()
        assert {proposal["kind"] for proposal in drawn(ben, his)} == {"mt"}

    until(lambda: not server.services.fanout.busy)
    with server.services.store.read() as db:
        assert db.exec(select(func.count()).where(Output.project_id == busy, Output.answered_at > 0)).one() == 3


@pytest.mark.parametrize(
    ("stop", "resume"),
    [
        (("remove-engine", {"engine": "slow"}), ("restore-engine", {"engine": "slow"})),
        (("configure", {"local_only": True}), ("configure", {"local_only": False})),
    ],
)
def test_queued_text_stays_here_once_the_engine_may_no_longer_have_it(server, stand_in, stop, resume):
    project, _ = (server.project(sentences(4), engines=(), no_mt_share=0, trial="Manuals") for _ in range(2))
    service = stand_in()
    server.do("add-engine", project, spec=service.spec(",concurrency=1,hosted=yes", "slow"))
    server.do("add-engine", project, spec=stand_in().spec("", "other"))
    translator = server.translator(project)
    ids = ids_of(translator)
    drawn(translator, ids[:1])
    service.before = service.hang
    look_ahead(translator, ids[:2])
    until(lambda: len(service.calls) == 2)
    look_ahead(translator, ids)

    server.do(stop[0], project, **stop[1])
    service.before = lambda texts: None
    service.stopping.set()
    until(lambda: not server.services.fanout.busy)
    assert service.received == sentences(2)

    server.do(resume[0], project, **resume[1])
    assert candidates(server, drawn(translator, ids)[-1]) == {"slow", "other"}
