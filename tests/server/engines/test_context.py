"""Engines with the client's glossary, memory and instructions, through a running server."""

import csv
import io
import json
import threading

import pytest
from sqlmodel import select

from postedit.files import UserFile
from postedit.formats.tmx import write_tmx
from server.engines import contexts
from server.engines.forecast import forecasts
from server.store.tables import Draw, Project
from tests.harness import Visitor, download, parsed, table
from tests.server.engines.test_engines import drawn, ids_of, look_ahead, use

JOB = [
    "Clean the pump before you open the valve.",
    "Nothing else needs any care.",
    "Clean the filter before you close the lid.",
    "Clean the filter before you lift a lid.",
]
MATCH = "Clean the tank before you leave the site.", "Tank vor dem Gehen reinigen."
XLIFF = f"""<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">
<file original="a" source-language="en" target-language="de"><body>
<trans-unit id="1" maxwidth="60" size-unit="char"><source>{JOB[0]}</source><note>A warning</note></trans-unit>
<trans-unit id="2"><source>{JOB[1]}</source></trans-unit>
</body></file></xliff>"""
ALL = ",terms=yes,matches=3,neighbours=1,notes=yes"


def glossary(**terms):
    return table("terms.csv", ["source", "target"], terms.items())


def memory(*pairs):
    return UserFile("memory.tmx", write_tmx(pairs, "en", "de"))


def job(server, spec, sources=JOB, **settings):
    """Gives the project, its translator and the segments' ids."""
    project = server.project(sources, engines=(), no_mt_share=0, **settings)
    server.do("add-engine", project, spec=spec)
    return project, (translator := server.translator(project)), ids_of(translator)


def told(service):
    """The last context of each text."""
    return {it["text"]: it.get("context", {}) for call in service.calls for it in call.body["segments"]}


def matched(service, source):
    return {match["target"] for match in told(service)[source].get("matches", ())}


def test_an_engine_is_sent_what_its_page_shows_and_the_record_keeps(server, stand_in):
    service, bare = stand_in("openai"), stand_in()
    project = server.project(
        engines=(), no_mt_share=0, files=[UserFile("job.xlf", XLIFF.encode())], memory=memory(MATCH)
    )
    server.do("set-glossary", project, glossary=glossary(pump="Pumpe", boiler="Kessel"))
    server.do("set-instructions", project, instructions="Use Sie.")
    server.do("add-engine", project, spec=service.spec(ALL, "chat"))
    server.do("add-engine", project, spec=bare.spec("", "bare"))
    first = {"engine": "chat", "file": "job.xlf", "segment": 1}
    shown = server.do("engine-request", project, **first)
    assert (shown["asked"], shown["target_code"], service.calls) == (False, "German", [])

    translator = server.translator(project, file="job.xlf")
    drawn(translator, ids_of(translator)[:1])  # an open segment would not wait for the slower engine
    translator.post_edit(ids_of(translator)[0])
    assert [call.body for call in service.calls] == shown["bodies"]
    assert told(bare) == {JOB[0]: {}}
    server.do("set-glossary", project, glossary=glossary(pump="Förderer"))
    assert server.do("engine-request", project, **first) == shown | {"asked": True}
    page = parsed(Visitor(server.url, server.manager_link), f"/projects/{project}/engines/request")
    assert [json.loads(body.text) for body in page.xpath("//pre")] == shown["bodies"]

    record = {
        row["engine"]: row["context"] for row in csv.DictReader(io.StringIO(download(server, "sent-text", project)))
    }
    assert record["bare"] == "" and json.loads(record["chat"]) == {
        "terms": [{"source": "pump", "written": "pump", "targets": ["Pumpe"]}],
        "matches": [{"percent": 62, "source": MATCH[0], "target": MATCH[1]}],
        "after": [JOB[1]],
        "note": "A warning",
        "instructions": "Use Sie.",
        "max_chars": 60,
    }


def test_a_changed_glossary_serves_no_stale_output_and_bills_only_what_it_touches(server, stand_in):
    service = stand_in("deepl")
    _, translator, ids = job(server, service.spec(",terms=yes"), client="Acme")
    sibling = server.project(engines=(), client="Acme")

    def after_loading(**terms):
        epoch = look_ahead(translator, [])["epoch"]
        server.do("set-glossary", sibling, glossary=glossary(**terms))
        assert look_ahead(translator, [])["epoch"] > epoch, "editors are told to ask again"
        return [proposal["text"] for proposal in drawn(translator, ids)]

    drawn(translator, ids)
    assert "PUMPE" in after_loading(pump="Pumpe", lid="Deckel")[0]
    translator.post_edit(ids[2])
    texts = after_loading(pump="Förderer", lid="Klappe")
    assert "FÖRDERER" in texts[0] and "DECKEL" in texts[2] and "KLAPPE" in texts[3], "an opened one keeps its proposal"
    assert "PUMPE" in after_loading(pump="Pumpe", lid="Klappe", boiler="Kessel")[0]
    assert [service.received.count(source) for source in JOB] == [3, 1, 2, 3]


def test_all_engines_are_told_the_same_and_nothing_is_asked_twice_as_the_memory_grows(server, stand_in):
    early, late = stand_in(), stand_in()
    project, translator, ids = job(server, early.spec(",matches=3", "early"), memory=memory(MATCH))
    drawn(translator, ids)
    translator.post_edit(ids[2], lambda proposal: "Filter vorher reinigen.")
    server.do("set-glossary", project, glossary=glossary(lid="Deckel"))
    drawn(translator, ids)
    server.stop()
    server.start()
    server.do("add-engine", project, spec=late.spec(",matches=3", "late"))
    drawn(translator, ids)
    assert sorted(early.received) == sorted(JOB) and told(late).items() <= told(early).items()
    assert JOB[3] in told(late)


@pytest.mark.parametrize("edited", [True, False])
def test_the_jobs_own_work_is_a_match_unless_an_engine_made_it(server, stand_in, edited):
    service = stand_in()
    _, translator, ids = job(server, service.spec(",matches=3"))
    translator.post_edit(ids[1])
    translator.post_edit(ids[2], lambda proposal: "Filter vorher reinigen." if edited else proposal)
    drawn(translator, ids[3:])
    assert matched(service, JOB[3]) == ({"Filter vorher reinigen."} if edited else set())


def test_an_unedited_output_stays_out_after_its_job_is_deleted(server, stand_in):
    service = stand_in()
    project, translator, ids = job(server, service.spec(), [JOB[2], JOB[0]], client="Acme")
    translator.post_edit(ids[0])
    translator.post_edit(ids[1], lambda proposal: "Von Hand.")
    _, translator, ids = job(
        server, service.spec(",matches=3"), ["Clean the lid before you oil the hinge."], client="Acme"
    )
    server.do("delete-project", project, name="Pumps", keep_memory=True)
    drawn(translator, ids)
    assert matched(service, "Clean the lid before you oil the hinge.") == {"Von Hand."}


def test_nothing_passes_between_clients_of_one_trial_or_follows_a_job_to_another(server, stand_in):
    service = stand_in()
    ours, translator, ids = job(server, service.spec(ALL), client="Acme", trial="Manuals", memory=memory(MATCH))
    server.do("set-glossary", ours, glossary=glossary(pump="Pumpe"))
    server.do("set-instructions", ours, instructions="Use Sie.")
    translator.post_edit(ids[2], lambda proposal: "Filter vorher reinigen.")
    other, translator, ids = job(server, service.spec(ALL), JOB[:1], client="Acme", trial="Manuals")
    drawn(translator, ids)
    assert told(service)[JOB[0]].keys() == {"terms", "matches", "instructions"}
    server.do("configure", other, client="Rival")
    drawn(translator, ids)
    assert told(service)[JOB[0]] == {}


def test_a_local_only_jobs_text_reaches_no_hosted_engine_as_context(server, stand_in):
    hosted, local = stand_in(), stand_in()
    secret, translator, ids = job(server, local.spec(ALL), client="Acme", local_only=True, memory=memory(MATCH))
    server.do("set-glossary", secret, glossary=glossary(pump="Pumpe"))
    translator.post_edit(ids[2], lambda proposal: "Filter vorher reinigen.")
    drawn(translator, ids[:1])
    assert matched(local, JOB[0]) == {MATCH[1], "Filter vorher reinigen."}
    _, translator, ids = job(server, hosted.spec(f"{ALL},hosted=yes"), JOB[:1], client="Acme")
    drawn(translator, ids)
    server.do("delete-project", secret, name="Pumps", keep_memory=True)
    drawn(translator, ids)
    assert (told(hosted), len(hosted.calls)) == ({JOB[0]: {}}, 1)


@pytest.mark.parametrize("then", ["deleted", "saved over", "added to", "linked", "left"])
def test_a_local_only_jobs_instructions_reach_no_hosted_engine(server, stand_in, then):
    hosted, wanted = stand_in(), "Use Sie."
    ours, translator, ids = job(server, hosted.spec(",notes=yes,hosted=yes"), JOB[:1], client="Acme")
    server.do("set-instructions", ours, instructions=wanted)
    secret = server.project(engines=(), client="Acme", local_only=True)
    server.do("set-instructions", secret, instructions="Use Sie.\nThe merger is secret.")
    other = server.project(
        engines=(), local_only=then == "saved over", **{} if then == "linked" else {"client": "Acme"}
    )
    if then == "deleted":
        server.do("delete-project", secret, name="Pumps")
    elif then == "added to":
        server.do("set-instructions", other, instructions="Use Sie.\nThe merger is secret.\nBe brief.")
        wanted = "Use Sie.\nBe brief."
    else:
        server.do("set-instructions", other, instructions="Be brief.")
    if then == "linked":
        server.do("configure", other, client="Acme")
        wanted = "Use Sie.\n\nBe brief."
    elif then == "left":
        server.do("configure", other, client="Rival")
    drawn(translator, ids)
    assert told(hosted) == {JOB[0]: {"instructions": wanted}}


def test_only_a_changed_memory_is_indexed_again(server, stand_in, monkeypatch):
    service, indexed, real = stand_in(), [], contexts.References
    monkeypatch.setattr(contexts, "References", lambda *args, **options: indexed.append(1) or real(*args, **options))
    project, translator, ids = job(server, service.spec(ALL), JOB[:1], client="Acme")
    drawn(translator, ids)
    server.do("set-glossary", project, glossary=glossary(pump="Pumpe"))
    server.do("set-instructions", project, instructions="Use Sie.")
    drawn(translator, ids)
    assert (told(service)[JOB[0]].keys(), len(indexed)) == ({"terms", "instructions"}, 1)
    server.do("add-memory", project, tmx=memory(MATCH))
    drawn(translator, ids)
    assert (matched(service, JOB[0]), len(indexed)) == ({MATCH[1]}, 2)


def test_the_cap_and_the_forecast_count_context(server, stand_in):
    service = stand_in()
    project, translator, ids = job(server, service.spec(",neighbours=1,price=1000000"))
    both = len(JOB[0]) + len(JOB[1])
    server.do("configure", project, spending_cap=str(both - 1))
    assert "no room" in server.call("try-engine", project, engine="trial").text
    server.do("configure", project, spending_cap=str(both))
    assert translator.proposal(ids[0])["kind"] == "mt"
    assert (use(server, project)["trial"]["cost"], service.received) == (both, JOB[:1])
    with server.services.store.read() as db:
        [forecast] = forecasts(db, db.get_one(Project, project))
    assert forecast.cost == sum(map(len, JOB[1:])) + 3 * len(JOB[1])


def test_a_translator_is_served_by_other_engines_while_the_memory_is_indexed(server, stand_in, monkeypatch):
    informed, bare, indexed, real = stand_in(), stand_in(), threading.Event(), contexts.References
    monkeypatch.setattr(contexts, "References", lambda *args, **options: indexed.wait() and real(*args, **options))
    project, translator, ids = job(server, informed.spec(",matches=1", "informed"), memory=memory(MATCH))
    server.do("add-engine", project, spec=bare.spec("", "bare"))
    try:
        assert translator.proposal(ids[1])["kind"] == "mt"
        assert look_ahead(translator, ids[:1])["pending"] == ids[:1] and not informed.calls
        with server.services.store.read() as db:
            assert json.loads(db.exec(select(Draw.record)).one())["probabilities"] == {"bare": 1}
    finally:
        indexed.set()
    drawn(translator, ids[:1])
    assert matched(informed, JOB[0]) == {MATCH[1]}


def test_languages_that_an_engine_cannot_serve_are_named_when_it_is_added(server, stand_in):
    project = server.project(engines=(), source_lang="de", target_lang="sr-Latn")
    assert "out of English" in server.call("add-engine", project, spec=stand_in("azure").spec(",terms=yes")).text
    assert "need not be Serbian (Latin)" in server.do("add-engine", project, spec=stand_in("google").spec())["warning"]
    assert "target_code" in Visitor(server.url, server.manager_link).get(f"/projects/{project}/engines").text
    batch = server.project(engines=(), target_lang="fr,it")
    refused = server.call("add-engine", batch, spec=stand_in().spec(",target_code=fr-CA"), all_languages=True)
    assert "one language" in refused.text
