"""Our requests against the service's WSDL, and each known trap of its replies."""

import re
from html import unescape

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from lxml import etree

from postedit.errors import InputError
from reports.tms import Connection, read_snapshot
from tests.reports.tms.stand_ins import GlobalSight, fault, soap_call


@pytest.fixture
def server(start_tms):
    return start_tms(GlobalSight)


def read(server, options=""):
    return read_snapshot(Connection.parse(server.spec + options, "en", "de"))


def operations(server):
    return [etree.QName(soap_call(request)).localname for request in server.requests]


def test_every_request_is_an_operation_of_the_wsdl(server, shared):
    wsdl = etree.parse(shared / "reference/specs/globalsight-ambassador.wsdl")
    read(server)
    assert len(server.requests) == 5
    for request in server.requests:
        call = soap_call(request)
        name = etree.QName(call)
        signatures = {}
        for binding in wsdl.iterfind(f"{{*}}binding/{{*}}operation[@name='{name.localname}']"):
            assert request.headers["SOAPAction"] == f'"{binding.find("{*}operation").get("soapAction")}"'
            assert name.namespace == binding.find("{*}input/{*}body").get("namespace")
            sent, got = (binding.find(f"{{*}}{way}").get("name") for way in ("input", "output"))
            assert wsdl.find(f"{{*}}message[@name='{got}']/{{*}}part").get("name") == f"{name.localname}Return"
            parts = wsdl.findall(f"{{*}}message[@name='{sent}']/{{*}}part")
            signatures[tuple(part.get("name") for part in parts)] = [part.get("type") for part in parts]
        for argument, kind in zip(call, signatures[tuple(argument.tag for argument in call)], strict=True):
            assert {item.tag for item in argument} == ({"item"} if "ArrayOf" in kind else set())
            assert kind != "xsd:long" or argument.text.isdecimal()
        assert request.mimetype == "text/xml"


def test_only_reading_calls_are_made_and_not_the_one_that_returns_no_xml(server):
    read(server)
    assert "fetchWorkflowRelevantInfo" not in operations(server)
    assert all(re.match("login|fetch|get", name) for name in operations(server))


def test_the_token_is_passed_on_with_its_company(server):
    read(server)
    assert {soap_call(request)[0].text for request in server.requests[1:]} == {"77aa+_+Acme"}


def test_no_rates_are_made_up(server):
    assert read(server).rates == []


@pytest.mark.parametrize("name", ["R&D", "<100%> & more", "Q&A; <b>", "Büro 東京"])
def test_names_that_are_not_escaped(server, name):
    server.project = server.job = name
    server.file = f"en_US\\{name}.po"
    server.tasks = [("Translation1_1000", "TRANS", name, f"{name} Berg")]
    snapshot = read(server)
    [task] = snapshot.tasks
    assert (task.project, task.job, task.file, task.translators) == (name, name, server.file, (name,))
    assert snapshot.members[0].name == f"{name} Berg"


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
@given(st.text("&<>;#/\"'amp1é]", min_size=1).filter(lambda name: unescape(name) == name))
def test_any_project_name_survives(server, name):
    server.project = name
    assert read(server).tasks[0].project == name


def test_locales_come_from_the_codes_and_people_are_joined_by_workflow(server):
    tasks = read_snapshot(Connection.parse(server.spec)).tasks
    assert [(task.target_lang, task.translators) for task in tasks] == [("fr-FR", ()), ("de-DE", ("anna",))]


def test_words_come_from_the_page_and_not_from_the_misnamed_bands(server):
    assert read(server).tasks[0].words == 120


def test_userid_is_a_name(server):
    assert [(member.id, member.name) for member in read(server).members] == [("anna", "Anna Berg"), ("rob", "Rob Roy")]


def test_the_activity_decides_the_role_and_an_unknown_one_is_not_guessed(server):
    server.tasks = [
        ("Übersetzen_1000", "TRANS", "anna", "Anna Berg"),
        ("Sign-off_1000", "TRANS", "rob", "Rob Roy"),
        ("Edit1_1000", "DTP", "dan", "Dan Page"),
        ("Review2_1000", "TRANS", "", ""),
    ]
    unmapped, mapped = read(server), read(server, ",translate=übersetzen,review=QA|Sign-off")
    assert (unmapped.tasks[0].translators, unmapped.tasks[0].reviewers) == ((), ())
    assert ["Übersetzen" in note or "Sign-off" in note for note in unmapped.notes] == [True, True]
    assert (mapped.tasks[0].translators, mapped.tasks[0].reviewers, mapped.notes) == (("anna",), ("rob",), [])


@pytest.mark.parametrize(("state", "files"), [("NEW_IN_9", 1), ("ARCHIVED", 1), ("CANCELLED", 0)])
def test_unknown_states_and_dates_in_any_locale_are_accepted(server, state, files):
    server.state = state
    assert len(read(server).tasks) == files


@pytest.mark.parametrize("operation", ["fetchJobIdsPerCompany", "fetchJobsPerCompany", "getTasksInJob"])
@pytest.mark.parametrize(
    ("result", "cause"),
    [
        (fault("<errorXml><method>m</method><error>Job is locked</error></errorXml>"), ": Job is locked."),
        ("<errorXml><method>m</method><error>Job is locked</error></errorXml>", ": Job is locked."),
        (fault("<status>Failed</status><error>Token 77aa+_+Acme is bad</error>"), ": Token …+_+Acme is bad."),
        (fault("User reader does not have enough permission"), ": User reader does not have enough permission."),
    ],
)
def test_every_shape_of_error_is_read_and_not_tried_again(server, operation, result, cause):
    server.results[operation] = result
    with pytest.raises(InputError, match=re.escape(operation + cause)):
        read(server)
    assert operations(server).count(operation) == 1


def test_a_null_document_is_a_failure(server):
    server.results["getTasksInJob"] = None
    with pytest.raises(InputError, match="no result"):
        read(server)


def test_jobs_skipped_in_silence_are_counted(server):
    server.ids, server.hidden = [str(number) for number in range(100, 160)], {"100", "159"}
    snapshot = read(server)
    assert len(snapshot.tasks) == 58
    assert snapshot.notes == ["GlobalSight lists 60 jobs but withholds 2 of them from this account."]


def test_with_no_jobs_the_call_that_answers_in_english_is_not_made(server):
    server.ids = []
    assert read(server).tasks == []
    assert operations(server) == ["login", "fetchJobIdsPerCompany"]
