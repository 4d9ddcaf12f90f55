import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlmodel import select

from cat_plugin.agent import running_agent
from server.store.tables import Draw
from tests.broker.engines.stand_ins import Canned
from tests.harness import Translator, Visitor, sentences
from tests.server.engines.asking import until

pytestmark = pytest.mark.both_databases


@pytest.fixture
def engine(stand_in):
    """engine(name) is a stand-in that puts its name before each source. `slow` never answers, and `dead` refuses."""

    def start(name):
        started = stand_in("libretranslate")
        started.translate = lambda text, marked: f"{name} {text}"
        started.before = {"slow": started.hang, "dead": lambda texts: Canned(403)}.get(name, started.before)
        return started

    return start


def look_ahead(translator, ids):
    return {p["segment"]: p for p in translator.json("/proposals", {"segments": ids})["proposals"]}


def ids_of(translator):
    return [segment["id"] for segment in translator.segments()]


def test_arms_are_drawn_in_their_shares(server):
    translator = server.translator(server.project(sentences(1000)))
    ids, arms = ids_of(translator), Counter()
    for start in range(0, 1000, 50):
        arms.update(p["text"][-3:] or p["kind"] for p in look_ahead(translator, ids[start : start + 50]).values())

    assert arms == pytest.approx({"MT0": 425, "MT1": 425, "no_mt": 150}, abs=80)


def test_requests_at_one_time_get_one_draw_and_engines_are_asked_once(server, engine):
    project = server.project(engines=())
    engines = {name: engine(name) for name in ("one", "two")}
    for name, started in engines.items():
        server.do("add-engine", project, spec=started.spec(name=name))
    translator = server.translator(project)
    segment = ids_of(translator)[0]

    with ThreadPoolExecutor(6) as pool:
        draws = {proposal["draw"] for proposal in pool.map(translator.proposal, [segment] * 6)}

    until(lambda: not server.services.fanout.busy)
    assert len(draws) == 1
    assert [started.received for started in engines.values()] == [sentences(1), sentences(1)]


def test_a_slow_and_a_dead_engine_hold_nobody_up(server, engine):
    project = server.project(engines=(), no_mt_share=0)
    for name in ("quick", "slow", "dead"):
        server.do("add-engine", project, spec=engine(name).spec(name=name))
    translator = server.translator(project)

    assert translator.proposal(ids_of(translator)[0])["text"].startswith("quick ")
    with server.services.store.read() as db:
        assert json.loads(db.exec(select(Draw)).one().record)["probabilities"] == {"quick": 1.0}


def test_with_every_engine_dead_the_segment_is_in_no_arm(server, engine):
    project = server.project(engines=(), no_mt_share=0.5)
    server.do("add-engine", project, spec=engine("dead").spec(name="dead"))
    translator = server.translator(project)

    assert {translator.proposal(segment)["kind"] for segment in ids_of(translator)} == {"none"}


def test_pruning_redraws_every_unopened_segment_and_no_opened_one(server):
    project = server.project(no_mt_share=0)
    translator = server.translator(project)
    ids = ids_of(translator)
    before = look_ahead(translator, ids)
    opened = next(p for p in before.values() if p["text"].endswith("MT1"))
    translator.send([translator.event("open", opened["segment"], draw=opened["draw"])])

    server.do("prune-engine", project, engine="omega")
    after = look_ahead(translator, ids)

    assert after.pop(opened["segment"]) == opened
    assert all(p["text"].endswith("MT0") and p["draw"] != before[segment]["draw"] for segment, p in after.items())


def test_the_race_prunes_a_clear_loser(server):
    project = server.project(sentences(300), no_mt_share=0)
    translator = server.translator(project)
    ids = ids_of(translator)
    for start in range(0, 250, 10):
        events = []
        for segment, p in look_ahead(translator, ids[start : start + 10]).items():
            events += translator.visit(segment, p["text"] if p["text"].endswith("MT0") else "Ganz anders.", p["draw"])
        translator.send(events)
        server.advance(project)

    server.do("set-watching", project, watch=False)
    assert {p["text"][-3:] for p in look_ahead(translator, ids[250:]).values()} == {"MT0"}


@pytest.mark.parametrize(("kept", "kinds"), [("omega", {("mt", "MT1")}), ("", {("none", "")})])
def test_ending_the_trial_leaves_one_engine_or_none(server, kept, kinds):
    project = server.project()
    translator = server.translator(project)
    ids = ids_of(translator)
    look_ahead(translator, ids)

    server.do("end-trial", project, engine=kept)

    assert {(p["kind"], p["text"][-3:]) for p in look_ahead(translator, ids).values()} == kinds


def test_nothing_that_reaches_a_translator_names_an_engine(server, tmp_path):
    names = ("zebrafish", "quokka")
    project = server.project(engines=names)
    direct = server.translator(project)
    ids, file, seen = ids_of(direct), direct.file_id, []
    with running_agent(direct.link, tmp_path / "desk") as agent:
        relayed = Translator(direct.link, agent.url)
        for segment in ids[:10]:
            relayed.post_edit(segment)
        agent.drain()
        server.do("prune-engine", project, engine="quokka")
        for translator in (direct, relayed):
            calls = [(f"/files/{file}{end}", None) for end in ("", "/original", "/translation")]
            calls += [("/job", None), ("/proposals", {"segments": ids}), ("/events", {"events": [{}]}), ("/finish", {})]
            seen += [translator.call(*call) for call in calls]
    visitor = Visitor(server.url, direct.link)
    seen += [visitor.get(rule.rule) for rule in server.routes() if "GET" in rule.methods and not rule.arguments]

    stored = [path.read_bytes() for path in (tmp_path / "desk").rglob("*") if path.is_file()]
    everything = b"".join([*stored, *(reply.content + str(reply.headers).encode() for reply in seen)])
    assert b"MT0" in b"".join(stored)
    assert not [name for name in names if name.encode() in everything]
