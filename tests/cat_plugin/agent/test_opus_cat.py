"""Requests as the OPUS-CAT connectors' source code makes them. No connector itself is run."""

import re

import pytest
import requests

from cat_plugin.agent.status import describe, status_of
from postedit.files import UserFile
from postedit.tags import labelled
from tests.cat_plugin.agent.desk import until
from tests.harness import Visitor, sentences, table
from tests.ports import reserved_port


@pytest.fixture
def gateway(new_desk):
    return switched_on(new_desk(sentences(40), no_mt_share=0.5))


def switched_on(desk):
    port = reserved_port()
    desk.stop()
    desk.home.gateway_file.write_text(str(port))
    desk.start()
    desk.service = f"http://127.0.0.1:{port}/MTRestService"
    return desk


def translate(gateway, source, target="de", **options):
    query = {"tokenCode": 0, "input": source, "srcLangCode": "en", "trgLangCode": target, "modelTag": '""'}
    return requests.get(f"{gateway.service}/TranslateJson", query, **options)


def test_a_request_ties_the_segment_to_its_draw_but_is_no_visit(gateway):
    for id_ in gateway.ids:
        gateway.editor.proposal(id_)
    given = [translate(gateway, f" {source}\n").json()["translation"] for source in gateway.sources]
    assert {text.removeprefix(source) for text, source in zip(given, gateway.sources, strict=True)} >= {"", " MT0"}
    assert not set(given) & set(gateway.sources)
    assert {row.excluded for row in gateway.rows()} == {"not_started"}
    gateway.server.do("prune-engine", gateway.project, engine="alpha")
    assert [state["shown"]["text"] for state in gateway.remote.segments()] == given
    gateway.server.stop()
    assert [translate(gateway, source, "ger").json()["translation"] for source in gateway.sources] == given


def test_other_text_and_other_languages_get_an_empty_suggestion(gateway):
    assert translate(gateway, "Not in the job.").json() == {"translation": ""}
    assert translate(gateway, gateway.sources[0], "fr").json() == {"translation": ""}
    assert gateway.events(0) == []


def test_the_connectors_other_calls(gateway):
    service = gateway.service.replace("MTRest", "MtRest")
    assert requests.get(f"{service}/ListSupportedLanguagePairs").json() == ["en-de"]
    assert requests.get(f"{service}/GetLanguagePairModelTags").json() == []
    assert "tryandsee" in requests.get(f"{service}/CheckModelStatus").json()
    assert requests.post(f"{service}/PreOrderBatch?trgLangCode=de", json=gateway.sources[30:]).ok
    assert gateway.events(30) == []
    wordfast = requests.post(f"{service}/TranslatePost", params={"input": gateway.sources[0]})
    assert wordfast.json()["translation"] == gateway.editor.proposal(gateway.ids[0])["text"]


def test_a_web_page_cannot_use_the_gateway(gateway, page):
    url = translate(gateway, "").url.replace("input=", f"input={gateway.sources[0]}")
    page.goto(f"{gateway.service}/CheckModelStatus".replace("127.0.0.1", "localhost"))
    assert page.evaluate("url => fetch(url, {mode: 'no-cors'}).then(() => 'answered')", url) == "answered"
    assert gateway.events(0) == []
    page.goto(url)  # as the translator may, from the address bar
    assert len(gateway.events(0)) == 1


def as_trados_sends(source):
    for tag, word in (r"<x [^>]*>", "PLACEHOLDER"), (r"<g [^>]*>", "TAGPAIRSTART"), ("</g>", "TAGPAIREND"):
        source = re.sub(tag, f" {word} ", source)
    return source


def as_trados_restores(source, translation):
    """The connector hands out the tags of each kind in order, and shows nothing of a reply that has no word for one."""
    alone, starts, depth, text = re.findall("<x [^>]*>", source), re.findall("<g [^>]*>", source), 0, ""
    parts = re.split(r"\b(PLACEHOLDER|TAGPAIRSTART ?| ?TAGPAIREND)\b", translation)
    for part in parts if len(parts) > 1 else ():
        match part.strip():
            case "PLACEHOLDER":
                text += alone.pop(0)
            case "TAGPAIRSTART":
                text, depth = text + starts.pop(0), depth + 1
            case "TAGPAIREND":
                text, depth = text + "</g>" * min(depth, 1), max(0, depth - 1)
            case _:
                text += part
    return text


TAGGED = [
    ('Press <g id="1">Start</g> now.', "Jetzt ⟦1⟧Start⟦/1⟧ drücken.", 'Jetzt <g id="1">Start</g> drücken.'),
    ('<g id="1">Press</g> Start now.', "Start ⟦1⟧drücken⟦/1⟧!", 'Start <g id="1">drücken</g>!'),
    ('<x id="1"/> Pull <g id="2">it</g>', "⟦1/⟧ ⟦2⟧Es⟦/2⟧ ziehen", '<x id="1"/> <g id="2">Es</g> ziehen'),
    ('<g id="1"><g id="2">Stop</g></g>', "⟦1⟧⟦2⟧Halt⟦/2⟧⟦/1⟧", '<g id="1"><g id="2">Halt</g></g>'),
    ('Copy <x id="1"/> to <x id="2"/>.', "Nach ⟦2/⟧ kommt ⟦1/⟧.", 'Nach  kommt <x id="1"/>.'),
]


def test_trados_gets_proposals_with_their_tags_and_none_in_anothers_place(new_desk):
    units = "".join(f'<trans-unit id="{n}"><source>{row[0]}</source></trans-unit>' for n, row in enumerate(TAGGED))
    xliff = f"""<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2"><file original="m" datatype="xml"
        source-language="en" target-language="de"><body>{units}</body></file></xliff>"""
    desk = new_desk(files=[UserFile("job.xlf", xliff.encode())], engines=(), cached=False, file="job.xlf")
    outputs = [[labelled(state["source"]), row[1]] for state, row in zip(desk.remote.segments(), TAGGED, strict=True)]
    desk.server.do("add-engine", desk.project, spec="e=file", outputs=table("mt.csv", ["source", "mt"], outputs))
    gateway = switched_on(desk)
    until(lambda: all(desk.editor.proposal(id_)["kind"] == "mt" for id_ in desk.ids))
    assert requests.post(f"{gateway.service}/PreOrderBatch", json=[as_trados_sends(TAGGED[2][0])]).ok
    for source, _, restored in TAGGED:
        assert as_trados_restores(source, translate(gateway, as_trados_sends(source)).json()["translation"]) == restored
    assert translate(gateway, "Pull it", "ger").json()["translation"].strip() == "Es ziehen"  # from memoQ
    for unknown_tag, text in ('Pu<x id="9"/>ll it', " Es ziehen"), ('Co<x id="9"/>py to .', "Nach  kommt ."):
        reply = translate(gateway, as_trados_sends(unknown_tag)).json()["translation"]
        assert as_trados_restores(unknown_tag, reply) == text
    assert gateway.relay.unmatched.requests == 0


@pytest.mark.parametrize(
    ("language", "codes", "other"),
    [
        ("es-419", ["spa-M9", "spa", "zz9"], "fre-02"),
        ("nb", ["nnb", "nor"], "nno"),
        ("sr-Latn", ["scr", "sr"], "scc"),
        ("cnr", ["cgl"], "cgy"),
        ("bs-Cyrl", ["boc"], "hrv"),
    ],
)
def test_memoqs_own_language_codes(new_desk, language, codes, other):
    gateway = switched_on(new_desk(target_lang=language))
    assert [
        code for code in [*codes, other] if translate(gateway, gateway.sources[0], code).json()["translation"]
    ] == codes


def test_unmatched_requests_are_counted_while_the_server_is_down_and_their_text_is_not_kept(new_desk):
    file = table("job.csv", ["source", "target"], [["The pump runs.", ""], ["Done already.", "Schon fertig."]])
    gateway = switched_on(new_desk(["The pump runs."], files=[file]))
    gateway.server.stop()
    for source in "The pump runs.", "Done already.", " ", "A secret merger.", "A secret merger.":
        translate(gateway, source)
    translate(gateway, "The pump runs.", "fr")
    gateway.stop()
    gateway.start()
    assert "3 requests from your CAT tool" in describe(status_of(gateway.home, gateway.agent.relays))
    assert "3 requests" in requests.get(f"{gateway.service}/CheckModelStatus").json()
    assert not any(b"secret" in path.read_bytes() for path in gateway.folder.glob("jobs/*"))

    gateway.server.start()
    manager = Visitor(gateway.server.url, gateway.server.manager_link)
    until(lambda: "3 requests from T1" in manager.get(f"/projects/{gateway.project}").text)
    gateway.relay.unmatched.worker.wake(10)  # told again
    assert "3 requests from your" in Visitor(gateway.server.url, gateway.remote.link).get("/tools/").text
