"""The operator decides who may spend."""

import pytest

HOSTED = "cloud=deepl,price=20"


@pytest.fixture
def pat(server, monkeypatch):
    """A manager's link. No test here opens a segment, so nothing is sent to the service."""
    monkeypatch.setenv("DEEPL_AUTH_KEY", "key")
    return server.do("add-manager", name="pat")["link"]


@pytest.fixture
def project(server, pat):
    return server.project(engines=(), link=pat)


def test_a_manager_adds_a_hosted_engine_only_while_they_may_spend(server, pat, project):
    def added(spec):
        return server.call("add-engine", project, link=pat, spec=spec).status_code

    assert (added("free=deepl,price=0"), added("unpriced=deepl")) == (403, 403)
    assert server.call("allow-spending", link=pat, name="pat").status_code == 403
    server.do("allow-spending", name="pat")
    assert added(HOSTED) == 200
    server.do("allow-spending", name="pat", allowed=False)
    assert added("other=deepl,price=20") == 403
    assert [row["engine"] for row in server.do("engines", project)] == ["cloud"]


def test_nor_can_they_get_round_the_cap_on_an_administrators_engine(server, pat, project):
    server.do("configure", project, link=pat, spending_cap="5")
    server.do("configure", project, link=pat, spending_cap="10")  # nothing is billed yet
    server.do("add-engine", project, spec=HOSTED)
    roomy = server.project(engines=(), link=pat, name="Roomy")
    server.do("configure", roomy, link=pat, spending_cap="9999")
    refused = [
        server.call("change-engine", project, link=pat, engine="cloud", settings="price=0"),
        server.call("configure", project, link=pat, spending_cap="11"),
        server.call("configure", project, link=pat, spending_cap="none"),
        server.call("continue-trial", project, link=pat, earlier=roomy),
    ]
    assert [(reply.status_code, "billed" in reply.text) for reply in refused] == [(403, True)] * 4
    server.do("configure", project, link=pat, spending_cap="2")


def test_a_gateway_inside_the_network_can_be_on_the_operators_key_too(server, pat, project, stand_in):
    server.do("configure", project, spending_cap="5")
    server.do("add-engine", project, spec=stand_in("openai").spec(",input_price=2,output_price=8", name="gateway"))
    refused = [
        server.call("change-engine", project, link=pat, engine="gateway", settings="input_price=0"),
        server.call("configure", project, link=pat, spending_cap="none"),
        server.call("add-variants", project, link=pat, engine="gateway"),
    ]
    assert [reply.status_code for reply in refused] == [403] * 3


def test_nor_can_they_put_back_an_engine_that_was_removed(server, pat, stand_in):
    project = server.project(link=pat)
    translator = server.translator(project)
    translator.post_edit(translator.segments()[0]["id"])
    server.do("add-engine", project, spec=stand_in("deepl").spec(name="cloud"))
    server.do("remove-engine", project, engine="cloud")
    assert server.call("restore-engine", project, link=pat, engine="cloud").status_code == 403
    server.do("restore-engine", project, engine="cloud")


def test_nor_can_they_join_a_trial_that_bills_without_a_cap(server, pat):
    standing = server.project(engines=(), trial="Manuals")
    server.do("add-engine", standing, spec=HOSTED)
    job = {"name": "Mine", "source_lang": "en", "target_lang": "de", "trial": "Manuals"}
    assert "it has no cap" in server.call("create-project", link=pat, **job).text
    server.do("configure", standing, spending_cap="50")
    server.do("create-project", link=pat, **job)
