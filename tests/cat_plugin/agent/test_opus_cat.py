"""Requests as the OPUS-CAT connectors' source code makes them. No connector itself is run."""

import socket

import pytest
import requests

from tests.harness import sentences


@pytest.fixture
def gateway(new_desk):
    desk = new_desk(sentences(40), no_mt_share=0.5)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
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
