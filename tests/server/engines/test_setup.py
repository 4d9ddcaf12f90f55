"""The engine's form, and the cost that follows from it."""

import pytest
from lxml import html

from broker.catalogue import catalogue
from broker.spec import options_of
from tests.harness import Visitor, parsed, sentences, table
from tests.pages import send, the_form


@pytest.fixture
def project(server):
    return server.project(sentences(9), engines=(), no_mt_share=0)  # each of 36 characters


@pytest.fixture
def manager(server):
    return Visitor(server.url, server.manager_link)


def form_for(manager, project, query):
    return the_form(manager, f"/projects/{project}/engines/setup?{query}", "setup")


def settings(**values):
    return {f"setting-{name}": value for name, value in values.items()}


def specs(server, project):
    return [use["spec"] for use in server.do("engines", project)]


def test_every_kind_is_listed_and_has_a_field_for_each_setting(manager, project):
    listed = parsed(manager, f"/projects/{project}/engines").xpath("//*[@class='choices']//a/@href")

    assert sorted(link.partition("=")[2] for link in listed) == [kind.name for kind in catalogue()]
    for kind in {kind.name for kind in catalogue()} - {"file"}:
        assert settings(**options_of(kind)).keys() <= set(form_for(manager, project, f"kind={kind}").inputs.keys())


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("name", "a,b"),
        ("setting-model", ""),
        ("setting-input_price", "$3"),
        ("setting-instructions", "Be brief, hosted=no"),
        ("setting-url", "x"),
    ],
)
def test_a_wrong_setting_is_refused_at_its_field(server, manager, project, field, value):
    reply = send(manager, form_for(manager, project, "kind=openai"), **{"setting-model": "m", field: value})

    assert html.fromstring(reply.text).xpath("//*[@aria-invalid]/@name") == [field]
    assert specs(server, project) == []


def test_a_trial_translation_says_what_is_wrong_and_keeps_the_projects_rules(server, manager, project, stand_in):
    service = stand_in()
    typed = {**settings(url=service.url, key_env="STAND_IN_KEY"), "text": "Hello", "try": "yes"}
    form = form_for(manager, project, "kind=http")

    service.script.append(service.service.errors["key"])
    assert "did not translate it" in send(manager, form, **typed).text
    assert "“Hello” became “HELLO”" in send(manager, form, **typed).text
    server.do("configure", project, local_only=True)
    assert "local-only" in send(manager, form, **typed, **settings(hosted="yes")).text
    link = server.do("add-manager", name="mia")["link"]
    server.do("share-project", project, manager="mia")
    assert server.call("check-engine", project, link=link, spec=service.spec()).status_code == 403
    assert (service.received, specs(server, project)) == (["Hello", "Hello"], [])


def test_settings_are_changed_and_unset_in_the_same_form(server, manager, project, stand_in):
    service = stand_in()
    server.do("add-engine", project, spec=service.spec(",deadline=3"))

    send(manager, form_for(manager, project, "engine=trial"), **settings(deadline="", price="1000"))

    assert specs(server, project) == [f"trial=http,key_env=STAND_IN_KEY,price=1000,url={service.url}"]


def test_a_table_is_uploaded_and_added_to(server, manager, project):
    def outputs(count):
        return {"outputs": tuple(table("mt.csv", ["source", "mt"], [[source, "x"] for source in sentences(count)]))}

    assert (
        "no output for 5"
        in send(manager, form_for(manager, project, "kind=file"), outputs(4), **settings(price="7")).text
    )
    send(manager, form_for(manager, project, "engine=vendor"), outputs(9))

    assert [(use["spec"], use["outputs"]) for use in server.do("engines", project)] == [("vendor=file,price=7", 9)]


def test_the_likely_cost_is_what_the_job_then_costs(server, manager, project, stand_in):
    def likely():
        return parsed(manager, f"/projects/{project}/outlook").xpath("normalize-space(//tr[td='trial']/td[3])")

    server.do("add-engine", project, spec=stand_in().spec(",price=10000"))
    assert likely() == "3.24"

    translator = server.translator(project)
    for segment in translator.segments():
        translator.post_edit(segment["id"])

    assert (server.do("engines", project)[0]["cost"], likely()) == (3.24, "0.00")


def test_an_engine_that_is_added_a_second_time_is_pointed_out(server, project, stand_in):
    url = stand_in().url
    added = [f"first=apy,url={url}", f"other=libretranslate,url={url}", f"again=apy,url={url},price=1"]

    warnings = [server.do("add-engine", project, spec=spec).get("warning") or "" for spec in added]

    assert ["same settings as first" in warning for warning in warnings] == [False, False, True]
