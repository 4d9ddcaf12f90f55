import time

import pytest
import requests
from hypothesis import given
from hypothesis import strategies as st
from sqlmodel import select

from cat_plugin.gateways.placeholders import SourceIndex
from postedit.files import UserFile
from postedit.tags import Kind, Tag, coded
from server.observations import observations_of
from server.store.tables import Draw, Project, StoredEvent
from tests.harness import Visitor, sentences, table
from tests.reports.tms.stand_ins import StandIn, as_json, serving

SOURCES = sentences(60)


def libretranslate(server, key, texts, target="de"):
    body = {"api_key": key, "q": texts, "source": "en", "target": target}
    return requests.post(f"{server.url}/gateways/libretranslate/translate", json=body)


def phrase(server, key, call, body=None):
    url = f"{server.url}/gateways/phrase/{call}"
    return requests.request("GET" if body is None else "POST", url, json=body, headers={"X-Api-Token": key})


def phrase_batch(texts, target="de"):
    segments = [{"idx": str(place), "text": text} for place, text in enumerate(texts)]
    return {"sourceLanguage": "en_us", "targetLanguage": target, "segments": segments, "metadata": {"job": 7}}


def ask_libretranslate(*arguments):
    return libretranslate(*arguments).json()["translatedText"]


def ask_phrase(server, key, texts, target="de"):
    reply = phrase(server, key, "translate", phrase_batch(texts, target)).json()
    assert [(s["idx"], s["text"]) for s in reply["segments"]] == [(str(n), text) for n, text in enumerate(texts)]
    assert (reply["sourceLanguage"], reply["targetLanguage"], reply["metadata"]) == ("en_us", target, {"job": 7})
    return [segment["translatedText"] for segment in reply["segments"]]


@pytest.fixture(params=[ask_libretranslate, ask_phrase])
def ask(request, server):
    return lambda *arguments: request.param(server, *arguments)


def test_each_text_gets_its_stored_draw_and_no_mt_is_empty(server, ask):
    project = server.project(SOURCES, no_mt_share=0.4)
    translator = server.translator(project)
    texts = ask(translator.link.partition("#")[2], SOURCES)
    shown = [segment["shown"] for segment in translator.segments()]
    assert texts == [proposal["text"] for proposal in shown]
    assert {proposal["kind"] for proposal in shown} == {"mt", "no_mt"}
    assert all(text in ("", f"{source} MT0", f"{source} MT1") for source, text in zip(SOURCES, texts, strict=True))


def test_a_request_is_no_visit_and_its_segment_keeps_the_draw(server, ask):
    project = server.project(SOURCES, no_mt_share=0)
    key = server.translator(project).link
    first = ask(key, SOURCES[:40])
    server.do("prune-engine", project, engine="alpha")
    again = ask(key, SOURCES)
    assert again[:40] == first and any(text.endswith("MT0") for text in first)
    assert all(text.endswith("MT1") for text in again[40:])
    with server.services.store.read() as db:
        stored = db.get_one(Project, project)
        assert {seen.excluded for seen in observations_of(db, stored)} == {"not_started"}
        assert len(db.exec(select(StoredEvent)).all()) == 60
    server.advance(project)
    assert server.do("standing", project)["segments"] == 0


def test_text_that_is_not_this_translators_gets_nothing(server, ask):
    project = server.project(SOURCES, no_mt_share=0, target_lang="pt-BR")
    key = server.translator(project, last=10).link
    assert ask(key, ["test", SOURCES[20], ""], "pt") == ["", "", ""]
    assert ask(key, SOURCES[:1], "pt_PT") == ask(key, SOURCES[:1], "fr") == ask(key, SOURCES[:1], "??") == [""]
    with server.services.store.read() as db:
        assert db.exec(select(Draw)).all() == []
    assert ask(key, SOURCES[:1], "pt_br") != [""]


class SlowEngine(StandIn):
    def answer(self, request):
        time.sleep(0.3)
        return as_json({"translatedText": [text.upper() for text in request.json["q"]]})


def test_a_request_waits_for_the_engines_and_an_outage_is_in_no_arm(server, ask, monkeypatch):
    project = server.project(SOURCES, engines=(), no_mt_share=0)
    translator = server.translator(project)
    with serving(SlowEngine()) as engine:
        server.do("add-engine", project, spec=f"slow=libretranslate,url={engine.url}")
        assert ask(translator.link, SOURCES[:2]) == [source.upper() for source in SOURCES[:2]]
    monkeypatch.setattr("server.cat_tools.gateways.PATIENCE_SECONDS", 0.1)
    assert ask(translator.link, SOURCES[2:3]) == [""]
    assert "shown" not in translator.segments()[2]


def test_only_a_live_translators_key_opens_a_gateway(server):
    project = server.project()
    revoked = server.translator(project).link
    server.do("revoke", project, name="T1")
    for key in "", "guess", revoked, server.manager_link:
        assert libretranslate(server, key, ["test"]).status_code == 401
        assert phrase(server, key, "status", {}).status_code == 401


def test_libretranslate_shapes(server):
    key = server.translator(server.project(SOURCES, no_mt_share=0)).link
    codes = {language["code"] for language in requests.get(f"{server.url}/gateways/libretranslate/languages").json()}
    assert {"en", "de", "pt-BR", "zh-Hans"} <= codes
    assert ask_libretranslate(server, key, SOURCES[0]).startswith(SOURCES[0])
    for texts in ["x"] * 501, [7], None:
        refused = libretranslate(server, key, texts)
        assert refused.status_code == 400 and "$.q" in refused.json()["error"]


def test_libretranslate_takes_a_form_as_older_weblate_sends_it(server):
    key = server.translator(server.project(SOURCES, no_mt_share=0)).link
    url, form = f"{server.url}/gateways/libretranslate/translate", {"api_key": key, "source": "en", "target": "de"}
    for texts in SOURCES[0], SOURCES[:2]:
        assert requests.post(url, form | {"q": texts}).json() == libretranslate(server, key, texts).json()
    labelled_as_form = {"Content-Type": "application/x-www-form-urlencoded"}
    assert requests.post(url, json=form | {"q": SOURCES[0]}, headers=labelled_as_form).json()["translatedText"]
    assert "source" in requests.post(url, {"q": "Hello"}).json()["error"]


def test_only_text_from_outside_the_job_is_counted_as_unmatched(server, ask):
    rows = [[SOURCES[0], ""], ["Done already.", "Schon fertig."], ["A colleague has this.", ""]]
    project = server.project(files=[table("job.csv", ["source", "target"], rows)])
    link = server.translator(project, last=2).link
    translator, manager = Visitor(server.url, link), Visitor(server.url, server.manager_link)
    libretranslate(server, link, ["test"])  # as Weblate tries its settings
    ask(link, [*(source for source, _ in rows), ""])
    assert "matched no" not in manager.get(f"/projects/{project}").text + translator.get("/tools/gateways").text
    ask(link, ["A secret merger.", SOURCES[0], "Its secret price."])
    ask(link, SOURCES[:1], "fr")
    assert "3 requests from T1" in manager.get(f"/projects/{project}").text
    assert "3 requests from your CAT tool" in translator.get("/tools/gateways").text


def test_phrase_collects_an_asynchronous_request_even_after_a_restart(server):
    project = server.project(SOURCES)
    key, other = server.translator(project).link, server.do("invite", project, name="T2")["link"]
    assert phrase(server, key, "status", {}).json() == {"status": "ok"}
    pairs = phrase(server, key, "languages", {}).json()
    assert pairs == {"languagePairs": [{"sourceLanguage": "en", "targetLanguage": "de"}]}
    request_id = phrase(server, key, "translateAsync", phrase_batch(SOURCES)).json()["id"]
    server.stop()
    server.start()
    assert any(phrase(server, key, f"translateAsyncStatus/{request_id}").json()["status"] == "done" for _ in range(200))
    result = phrase(server, key, f"translateAsyncResult/{request_id}").json()
    assert result == phrase(server, key, "translate", phrase_batch(SOURCES)).json()
    assert phrase(server, other, f"translateAsyncResult/{request_id}").status_code == 404


def test_the_set_up_page_gives_both_addresses(server):
    page = Visitor(server.url, server.translator(server.project()).link).get("/tools/gateways").text
    assert f"{server.url}/gateways/libretranslate/" in page and f"{server.url}/gateways/phrase" in page


BOLD = f"Press {Tag(1, Kind.OPEN).char}Start{Tag(1, Kind.CLOSE).char} now"
INDEX = SourceIndex(enumerate(["Delete all", "Delete %d files", "Delete %s", "Copy {a} to {b}.", BOLD, "<b> is bold"]))


@pytest.mark.parametrize(
    ("sent", "segment"),
    [
        ("Delete [X7X]", 2),
        ("Delete [X7X] files", 1),
        ("Delete [X3X]", None),
        ("Copy [X5X] to [X12X].", 3),
        ("Press {1>Start<1} now", 4),
        ('Press <g id="1">Start</g> now', 4),
        ("Press [X6X]Start[X21X] now", 4),
        ("<b> is bold", 5),
        ("Delete", None),
    ],
)
def test_masked_placeholders_and_tags_find_their_segment(sent, segment):
    found = INDEX.find(sent)
    assert (found and found.segment) == segment


def test_a_proposal_is_masked_as_its_source_was():
    assert INDEX.find("Copy [X5X] to [X12X].").as_sent("Nach {b} kopieren: {a}") == "Nach [X12X] kopieren: [X5X]"


@pytest.mark.parametrize(
    ("source", "sent", "proposal", "answer"),
    [
        ("Press ⟦1⟧Start⟦/1⟧ ⟦2/⟧", "Press {1>Start<1} {2}", "⟦2/⟧ ⟦1⟧Los⟦/1⟧", "{2} {1>Los<1}"),
        ("Press ⟦1⟧Start⟦/1⟧", 'Press <g id="7">Start</g>', "⟦1⟧Los⟦/1⟧!", '<g id="7">Los</g>!'),
        ("Press ⟦1⟧%s⟦/1⟧", "Press [X6X][X16X][X18X]", "⟦1⟧%s⟦/1⟧!", "[X6X][X16X][X18X]!"),
        ("Press ⟦1⟧{0}⟦/1⟧", "Press {0}", "⟦1⟧{0}⟦/1⟧!", "{0}!"),
        ("Copy <b>%s</b> to %s", "Copy {1>%s<1} to %s", "<b>%s</b> nach %s", "{1>%s<1} nach %s"),
        ("Copy %s to %s", "Copy {1} to {2}", "%s nach %s", "{1} nach {2}"),
        ("Copy <b>%s</b>", "Copy {1>%d<1}", "<b>%s</b>", None),
    ],
)
def test_a_proposal_has_its_tags_as_the_tool_wrote_them(source, sent, proposal, answer):
    found = SourceIndex([(1, coded(source))]).find(sent)
    assert (found and found.as_sent(coded(proposal))) == answer


@given(st.lists(st.tuples(st.text("ab .", max_size=6), st.sampled_from(["%s", "%(n)d", "{x}", "<br />"])), min_size=1))
def test_any_masked_source_is_found(pieces):
    source = sent = ""
    for words, placeholder in pieces:
        sent += f"{words}[X{len(source + words)}X]"
        source += words + placeholder
    assert SourceIndex([(1, "other"), (2, source)]).find(sent).segment == 2


def mxliff(units):
    return UserFile(
        "job.mxliff",
        b'<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" xmlns:m="http://www.memsource.com/mxlf/2.0"'
        b' version="1.2"><file original="job" source-language="en" target-language="de"><body>%s</body></file></xliff>'
        % "".join(units).encode(),
    )


def test_a_file_returned_from_phrase_is_joined_to_the_gateways_draws(server):
    job = mxliff(
        f'<trans-unit id="{n}"><source>{source}</source><target/></trans-unit>' for n, source in enumerate(SOURCES)
    )
    project = server.project(SOURCES, files=[job], no_mt_share=0.4)
    proposals = ask_phrase(server, server.translator(project, file=job.name).link, SOURCES)
    returned = mxliff(
        f'<trans-unit id="{n}" m:confirmed="1" m:trans-origin="{"mt" if proposal else "null"}">'
        f"<source>{source}</source><target>Neu</target>"
        f'<alt-trans origin="machine-trans"><target>{proposal}</target></alt-trans>'
        "<m:editing-stats><m:editing-time>9000</m:editing-time></m:editing-stats></trans-unit>"
        for n, (source, proposal) in enumerate(zip(SOURCES, proposals, strict=True))
    )
    server.do("import-files", project, files=[returned], name="T1", step="translation")
    with server.services.store.read() as db:
        observations = observations_of(db, db.get_one(Project, project))
    engines = [{"": None, "0": "alpha", "1": "omega"}[proposal[-1:]] for proposal in proposals]
    assert [(seen.engine, seen.raw_seconds, seen.excluded) for seen in observations] == [(e, 9, None) for e in engines]
