"""The pages ask before what cannot be undone."""

import pytest
from lxml import html

from server.core.actions import all_actions
from tests.harness import Translator, Visitor
from tests.pages import send, the_form


@pytest.fixture
def manager(server):
    return Visitor(server.url, server.manager_link)


def question(reply):
    """The form that asks."""
    [form] = html.fromstring(reply.text).xpath("//form[.//*[@name='_sure']]")
    form.action = reply.request.path_url
    return form


def test_whatever_deletes_or_ends_something_asks(server):
    # A rate is typed again in a moment, and a project is deleted only if its name is typed.
    exceptions = {"remove-rate", "delete-project"}
    destructive = {name for name in all_actions() if name.startswith(("delete", "remove", "erase", "end-", "revoke"))}

    assert {name for name in destructive if not all_actions()[name].asks} == exceptions


def test_the_trial_ends_only_once_the_manager_has_said_so(server, manager):
    project = server.project()

    asking = question(send(manager, the_form(manager, f"/projects/{project}/settings", "end-trial"), engine="omega"))

    assert "goes on with omega" in asking.text_content()
    assert asking.xpath(".//a[.='Cancel']/@href") == [f"/projects/{project}/settings"]
    assert not server.do("projects")[0]["ended"]
    ended = send(manager, asking, _sure="yes")
    assert ended.url.endswith("/settings")
    assert "goes on with omega" in ended.text
    assert server.do("projects")[0]["ended"]


def test_a_link_is_replaced_only_once_the_manager_has_said_so(server, manager):
    project = server.project()
    ana = server.translator(project, "Ana")

    asking = question(send(manager, the_form(manager, f"/projects/{project}", "invite", having="Ana")))

    assert ana.call("/job").ok
    [link] = html.fromstring(send(manager, asking, _sure="yes").text).xpath("//*[@aria-label='Link']/@value")
    assert (ana.call("/job").ok, Translator(link).call("/job").ok) == (False, True)


def test_a_name_in_another_case_replaces_nobodys_link(server, manager):
    project = server.project()
    ana = server.translator(project, "Ana")

    reply = send(manager, the_form(manager, f"/projects/{project}", "invite", having="replace"), name="ANA")

    assert "Ana is here already" in reply.text
    assert server.call("invite", project, name="ANA").status_code == 400
    assert ana.call("/job").ok


def test_an_erased_person_gets_neither_a_link_nor_work(server, manager):
    project = server.project()
    server.translator(project, "Ana")
    erased = server.do("erase-person", project, name="Ana")["message"].split("“")[1].split("”")[0]
    server.do("invite", project, name="Ben")

    for action, fields in (
        ("invite", {"name": erased}),
        ("staff", {"name": erased}),
        ("assign", {"translator": erased, "file": "job.csv"}),
    ):
        assert "stands for erased work" in server.call(action, project, **fields).text
    assert the_form(manager, f"/projects/{project}", "assign").inputs["translator"].value_options == ["Ben"]
