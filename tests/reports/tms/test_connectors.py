"""One contract for the four services, and then what is particular to each."""

import json
import threading
from decimal import Decimal

import pytest
from werkzeug import Response

from postedit.errors import InputError
from reports.tms import Connection, read_snapshot
from reports.tms.linking import Directory
from tests.reports.tms.stand_ins import SECRET, Crowdin, GlobalSight, Phrase, Weblate, as_json, serving

VARIABLES = {
    GlobalSight: "GLOBALSIGHT_PASSWORD",
    Phrase: "PHRASE_TOKEN",
    Weblate: "WEBLATE_TOKEN",
    Crowdin: "CROWDIN_TOKEN",
}


@pytest.fixture(params=VARIABLES)
def tms(request, start_tms):
    return start_tms(request.param)


@pytest.fixture
def refusal(tryandsee):
    def check(spec):
        result = tryandsee("tms", "check", spec)
        assert (result.exit_code, result.stdout) == (1, "")
        assert "s3cret" not in result.stderr
        return result.stderr

    return check


def read(tms, options=""):
    return read_snapshot(Connection.parse(tms.spec + options, "en", "de"))


def test_every_service_gives_the_same_job(tms):
    snapshot = read(tms)
    [task], directory = snapshot.tasks, Directory(snapshot)
    pair = ("en", "de") if isinstance(tms, Crowdin) else ("en-US", "de-DE")
    assert (task.project, task.source_lang, task.target_lang, task.words) == ("Manuals", *pair, 120)
    assert (task.client, task.job) == (("Acme", "Manuals") if isinstance(tms, Phrase) else ("", "Spring"))
    assert (directory.names(task.translators), directory.names(task.reviewers)) == ("Anna Berg", "Rob Roy")
    assert directory.file("guide.po", "en", "de").id == task.id
    assert directory.person("anna").id == task.translators[0]
    assert snapshot.notes == []


def test_check_prints_what_the_tms_holds(tms, tryandsee):
    assert "120 words; translator Anna Berg; reviewer Rob Roy" in tryandsee("tms", "check", tms.spec).stdout
    printed = json.loads(tryandsee("tms", "check", tms.spec, "--to", "German", "--format", "json").stdout)
    assert [task["target_lang"] for task in printed["tasks"]] == ["de" if isinstance(tms, Crowdin) else "de-DE"]
    assert "No file was found" in tryandsee("tms", "check", tms.spec, "--to", "ja").stdout


@pytest.mark.parametrize("kind", [Phrase, Weblate, Crowdin])
def test_nothing_is_written(start_tms, kind):
    read(tms := start_tms(kind))
    assert {request.method for request in tms.requests if request.path != "/idm/oauth/token"} == {"GET"}


def test_a_failure_on_any_one_call_gives_no_snapshot(tms):
    read(tms)
    for broken in [(request.full_path, request.get_data()) for request in tms.requests]:
        tms.trouble = lambda request, broken=broken: (request.full_path, request.data) == broken and Response("", 503)
        with pytest.raises(InputError, match="HTTP 503"):
            read(tms)


@pytest.mark.parametrize("status", [429, 502])
def test_a_passing_failure_is_tried_again(tms, status):
    whole = read(tms)
    tms.trouble = lambda _: len(tms.requests) % 3 and Response("", status, {"Retry-After": "0"})
    assert read(tms) == whole


def test_a_missing_or_wrong_credential_is_named_and_not_tried_again(tms, refusal, monkeypatch):
    variable = VARIABLES[type(tms)]
    monkeypatch.delenv(variable)
    assert f"Set the environment variable {variable}" in refusal(tms.spec)
    monkeypatch.setenv(variable, "s3cret\nand more")
    assert "line break" in refusal(tms.spec)
    monkeypatch.setenv(variable, "s3cret-of-last-year")
    assert f"Check {'GLOBALSIGHT_USER, ' * isinstance(tms, GlobalSight)}{variable}" in refusal(tms.spec)
    assert len(tms.requests) == 1


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Response("<html>Sign in<br></html>"), "Check the url"),
        (as_json({"unexpected": []}), "Check the url"),
        (Response("", 404), "Check the address"),
        (Response("", 403), "rights"),
        (Response("", 429, {"Retry-After": "3600"}), "slow down"),
        (as_json({"error": f"cannot handle {SECRET}"}, 422), "HTTP 422"),
    ],
)
def test_check_names_the_cause(tms, refusal, answer, cause):
    tms.trouble = lambda _: answer
    assert cause in refusal(tms.spec)


def test_check_names_a_wrong_project_scheme_or_port(tms, refusal, monkeypatch):
    assert read(tms, ",project=manuals").tasks
    assert "sees no project “Menus”" in refusal(tms.spec + ",project=Menus")
    assert "http or https" in refusal(tms.spec.replace("http:", "https:"))
    with serving(type(tms)()) as stopped:
        pass
    assert "Nothing answers" in refusal(stopped.spec)
    monkeypatch.setattr("reports.tms.service.TIMEOUT_SECONDS", 0.02)
    given_up = threading.Event()
    tms.trouble = lambda _: given_up.wait(20) and None
    assert "did not answer in time" in refusal(tms.spec)
    given_up.set()


def test_a_redirect_takes_no_credential_elsewhere(tms, start_tms, refusal):
    elsewhere = start_tms(Weblate)
    tms.trouble = lambda _: Response("", 307, {"Location": elsewhere.url})
    assert "redirects" in refusal(tms.spec)
    assert elsewhere.requests == []


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("trados", "the kinds are"),
        ("weblate", "Give the server's address"),
        ("weblate,url=localhost", "such as https://"),
        ("weblate,token=s3cret", "come from the environment"),
        ("weblate,url=https://me:s3cret@localhost", "no user, password"),
        ("weblate,url=https://localhost/?key=s3cret", "no user, password"),
        ("weblate,url=http://tms.invalid", "unencrypted"),
    ],
)
def test_a_wrong_spec_is_explained_without_repeating_it(start_tms, spec, cause):
    with pytest.raises(InputError, match=cause) as error:
        Connection.parse(spec).url()
    assert "s3cret" not in str(error.value)


@pytest.mark.parametrize("kind", [Phrase, Crowdin])
def test_rates_are_exact_and_optional(start_tms, kind):
    rates = read(tms := start_tms(kind)).rates
    expected = {("", "translator", Decimal("0.11")), ("", "reviewer", Decimal("0.03"))}
    expected |= {("1", "translator", Decimal("0.13"))} if kind is Crowdin else set()
    assert {(rate.member, rate.role, rate.amount) for rate in rates} == expected
    assert {(rate.unit, rate.currency, rate.target_lang) for rate in rates} == {
        ("word", "EUR", "de" if kind is Crowdin else "de-DE")
    }
    tms.trouble = lambda request: "settings" in request.path.lower() and Response("", 403)
    snapshot = read(tms)
    assert snapshot.tasks and not snapshot.rates and "read rates" in snapshot.notes[0]


def test_phrase_pages_from_zero_and_renews_an_expired_session(start_tms):
    phrase = start_tms(Phrase)
    phrase.files = [f"{number}.docx" for number in range(101)]
    phrase.trouble = lambda _: len(phrase.requests) == 4 and setattr(phrase, "sessions", 7)
    tasks = read(phrase).tasks
    assert [task.file for task in tasks] == phrase.files
    assert {(task.translators, task.reviewers) for task in tasks} == {(("U1",), ("U2",))}
    assert phrase.sessions == 8


def test_a_phrase_project_without_steps_has_translators_only(start_tms):
    phrase = start_tms(Phrase)
    phrase.steps = []
    [task] = read(phrase).tasks
    assert (task.translators, task.reviewers) == (("U1",), ())


def test_weblate_links_to_another_host_are_not_followed(start_tms):
    weblate, elsewhere = start_tms(Weblate), start_tms(Weblate)
    weblate.site = elsewhere.url
    assert [(edit.member, edit.after) for edit in read(weblate).edits] == [("anna", ("Hallo!",)), ("rob", ("Hallo!",))]
    assert elsewhere.requests == []


def test_a_list_that_never_ends_is_refused(start_tms):
    weblate = start_tms(Weblate)
    weblate.trouble = lambda _: as_json({"results": [{"name": "M", "slug": "m"}], "next": "/again"})
    with pytest.raises(InputError, match="same page twice"):
        read(weblate)
