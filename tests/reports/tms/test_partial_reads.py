"""One item that a TMS withholds costs a note. The replies are shaped as each service's source or client describes."""

import json

import pytest

from reports.tms import Connection, read_snapshot
from reports.tms.linking import Directory
from tests.reports.tms.stand_ins import Crowdin, GlobalSight, Phrase, Weblate, as_json, fault, soap, soap_call


def read(tms, source_lang="en", target_lang="de"):
    return read_snapshot(Connection.parse(tms.spec, source_lang, target_lang))


def amend(tms, path, change):
    """Has the stand-in pass its reply at this path through `change(reply, request)`."""

    def trouble(request):
        if request.path.endswith(path):
            change(reply := json.loads(tms.answer(request).data), request)
            return as_json(reply)
        return earlier(request)

    earlier, tms.trouble = tms.trouble, trouble


def crowdin_project(**fields):
    return {
        "data": {
            "id": 4,
            "name": "App",
            "identifier": "app",
            "sourceLanguageId": "en",
            "targetLanguageIds": ["de"],
            **fields,
        }
    }


BROKEN = soap("<getTasksInJobReturn>&lt;tasksInJob>&lt;task></getTasksInJobReturn>")


@pytest.mark.parametrize("reply", [fault("Unable to get the tasks"), BROKEN], ids=["refused", "broken"])
def test_globalsight_withholds_the_tasks_of_one_job(start_tms, reply):
    tms = start_tms(GlobalSight)
    tms.ids = ["11", "12"]

    def trouble(request):
        call = soap_call(request)
        return call.tag.endswith("getTasksInJob") and call[1].text == "11" and reply

    tms.trouble = trouble
    snapshot = read(tms)
    assert [task.id for task in snapshot.tasks] == ["129/5"]
    assert snapshot.notes == ["GlobalSight does not let this account read some jobs of “Manuals”."]


@pytest.mark.parametrize(("kind", "status", "words"), [(1, 404, "string-based"), (0, 403, "App"), (0, 404, "App")])
def test_crowdin_has_a_project_without_files(start_tms, kind, status, words):
    tms = start_tms(Crowdin)
    tms.trouble = lambda request: "/projects/4/" in request.path and as_json({"error": {"code": status}}, status)
    amend(tms, "/projects", lambda reply, _: reply["data"].insert(0, crowdin_project(type=kind)))
    snapshot = read(tms)
    assert [task.project for task in snapshot.tasks] == ["Manuals"]
    assert words in " ".join(snapshot.notes)


@pytest.mark.parametrize(
    ("ids", "ours", "found"),
    [(["de"], "de-AT", ["de"]), (["de", "de-AT"], "de-DE", ["de-DE"]), (["de", "de-CH"], "de-AT", [])],
)
def test_crowdins_plain_languages_fit_any_region(start_tms, ids, ours, found):
    tms = start_tms(Crowdin)
    amend(tms, "/projects", lambda reply, _: reply["data"][0]["data"].update(targetLanguageIds=ids))
    snapshot = read(tms, "en-GB", ours)
    assert [task.target_lang for task in snapshot.tasks] == found
    assert ("passed over: en to de-CH, en to de-DE." in " ".join(snapshot.notes)) == (not found)


@pytest.mark.parametrize(("path", "name", "words"), [("/v1/users", "Provider U1", 120), ("/J1-0", "Anna Berg", None)])
def test_phrase_withholds_users_or_a_word_count(start_tms, path, name, words):
    tms = start_tms(Phrase)
    tms.trouble = lambda request: request.path.endswith(path) and as_json({"errorCode": "Forbidden"}, 403)
    snapshot = read(tms)
    [task] = snapshot.tasks
    assert (task.client, Directory(snapshot).names(task.translators), task.words) == ("Acme", name, words)
    assert len(snapshot.notes) == 1


def test_phrase_keeps_archived_projects_and_former_users(start_tms):
    tms = start_tms(Phrase)
    for path, flag in (("/v1/projects", "includeArchived"), ("/v1/users", "includeDeleted")):
        amend(tms, path, lambda reply, request, flag=flag: request.args.get(flag) == "true" or reply["content"].clear())
    snapshot = read(tms)
    assert [Directory(snapshot).names(task.translators) for task in snapshot.tasks] == ["Anna Berg"]


def test_an_older_weblate_gives_its_files_and_is_named(start_tms):
    tms = start_tms(Weblate)
    tms.changes = [{key: change[key] for key in change.keys() - {"old", "details"}} for change in tms.changes]
    snapshot = read(tms)
    assert ([task.file for task in snapshot.tasks], snapshot.edits) == (["de_DE/guide.po"], [])
    assert ["5.14" in note for note in snapshot.notes] == [True]


def test_weblate_withholds_one_component(start_tms):
    tms = start_tms(Weblate)
    private = {"name": "Private", "url": "/api/components/m/private/", "source_language": {"code": "en"}}
    amend(tms, "/projects/m/components/", lambda reply, _: reply["results"].insert(0, private))
    snapshot = read(tms)
    assert [task.job for task in snapshot.tasks] == ["Spring"]
    assert snapshot.notes == ["Weblate does not let this account read the component “Private”."]
