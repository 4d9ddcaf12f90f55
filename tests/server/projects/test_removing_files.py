"""A wrong file can be taken out, and no work, pay or evidence goes with it."""

import io
import json
import zipfile

import pytest

from postedit.files import UserFile
from tests.harness import Visitor, download, sentences, table
from tests.server.pay.job import TEN_WORDS, Job
from tests.server.round_trips import tools

pytestmark = pytest.mark.both_databases


def files_of(server, project):
    return {share["file"]: share["in_trial"] for share in server.do("progress", project)}


def test_a_file_that_nobody_had_is_deleted_and_its_repetitions_enter_the_trial(server):
    project = server.project(sentences(3))
    server.do("upload", project, files=[table("right.csv", ["source"], zip(sentences(4) + sentences(1)))])
    assert files_of(server, project) == {"job.csv": 3, "right.csv": 1}

    server.do("remove-file", project, file="job.csv")

    assert files_of(server, project) == {"right.csv": 4}
    assert "removed" not in Visitor(server.url, server.manager_link).get(f"/projects/{project}/files").text.lower()
    assert server.call("remove-file", project, file="job.csv").status_code == 400


def test_a_file_that_was_assigned_and_never_opened_is_deleted(server):
    project = server.project()
    ana = server.translator(project)

    assert server.do("remove-file", project, file="job.csv")["message"] == "Removed job.csv."

    assert server.call("download", project, file="(removed) job.csv").status_code == 400
    assert ana.json("/job")["files"] == []


@pytest.mark.parametrize("path", ["", "/original", "/translation", "/tools/omegat.zip"])
def test_a_file_that_was_only_fetched_is_kept_for_work_done_offline(server, path):
    project = server.project(engines=())
    ana = server.translator(project)
    in_omegat = path.startswith("/tools")
    assert (Visitor(server.url, ana.link).get(path) if in_omegat else ana.call(f"/files/{ana.file_id}{path}")).ok

    assert "is kept" in server.do("remove-file", project, file="job.csv")["message"]


def test_work_in_a_removed_file_is_paid_counted_and_kept(server):
    job = Job(server, engines=("alpha", "omega"), no_mt_share=0)
    job.rate("0.10")
    for segment in job.ids[:2]:
        job.ana.post_edit(segment, lambda _: "Gut.")
    unsent = job.offline(job.ana, 3, "Spät.")
    server.advance(job.project)
    statement = job.statement()

    job.do("remove-file", file="job.csv")
    server.advance(job.project)

    assert job.statement() == statement
    assert job.totals() == ["Ana 2.00 EUR"]
    assert (job.do("standing")["segments"], job.do("plan")["words"]) == (2, 0)
    assert job.ana.json("/job")["files"] == job.do("progress") == job.do("check-delivery") == []
    assert download(server, "download", job.project, file="(removed) job.csv").count("Gut.") == 2
    assert not job.ana.send(unsent)["rejected"]
    assert "Spät." in download(server, "download", job.project, file="(removed) job.csv")
    assert job.totals() == ["Ana 3.00 EUR"]
    for action, fields in (("assign", {"file": "(removed) job.csv", "translator": "Ana"}), ("staff", {"name": "Ana"})):
        assert server.call(action, job.project, **fields).status_code == 400


def test_a_corrected_file_takes_the_name_and_no_segment_is_measured_twice(server):
    job = Job(server, engines=("alpha",))
    job.ana.post_edit(job.ids[0])

    for kept in ("(removed) job.csv", "(removed 2) job.csv"):
        assert kept in job.do("remove-file", file="job.csv")["message"]
        job.do("upload", files=[table("job.csv", ["source"], zip(TEN_WORDS))])
        job.give("Ana")
        assert files_of(server, job.project) == {"job.csv": len(TEN_WORDS) - 1}


def test_a_removed_file_is_not_delivered_in_its_archive(server):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name in ("wrong", "right"):
            archive.writestr(f"{name}.po", f'msgid "The {name} pump."\nmsgstr ""\n')
    upload = UserFile("job.zip", packed.getvalue())
    project = server.project(files=[upload], engines=())

    server.do("remove-file", project, file="wrong.po")

    assert zipfile.ZipFile(io.BytesIO(server.do("download", project, file="job.zip"))).namelist() == ["right.po"]
    server.do("remove-file", project, file="right.po")
    assert server.call("upload", project, files=[upload]).ok


def test_a_package_that_comes_back_after_its_file_was_removed_is_paid(server, xliff):
    job = tools.Job(server, xliff(tools.plain_units(tools.SOURCES), "manual.xlf"))
    job.do("set-rate", amount="0.10", currency="EUR")
    package = job.start()

    job.do("remove-file", file="manual.xlf")
    outcome = job.take(tools.confirm(package, {0: "Eins.", 1: "Zwei."}))

    assert (outcome["used"], outcome["not_used"]) == (2, {})
    assert job.owed()["T1"] > 0


def translated_file(xliff, name):
    unit = '<trans-unit id="{}"><source>{}</source><target state="final">Falsch.</target></trans-unit>'
    return xliff("".join(unit.format(*numbered) for numbered in enumerate(TEN_WORDS)), name)


def test_the_translations_that_a_wrong_file_came_with_leave_with_it(server, xliff):
    job = Job(server, files=[translated_file(xliff, "wrong.xlf")], client="Acme")
    job.work(job.ana, 1, text="Gut.")
    before = job.ana.json("/assist/news/0")

    job.do("remove-file", file="wrong.xlf")

    after = job.ana.json("/assist/news/0")
    assert after["stamp"] != before["stamp"]  # so editors forget what they hold
    assert ("Falsch." in str(before), "Falsch." in str(after), "Gut." in str(after)) == (True, False, True)
    job.do("upload", files=[table("right.csv", ["source"], zip(TEN_WORDS))])
    assert files_of(server, job.project) == {"right.csv": len(TEN_WORDS) - 1}


def test_a_repetition_keeps_its_rate_when_the_file_that_it_repeats_goes(server, xliff):
    project = server.project(files=[translated_file(xliff, "old.xlf")], engines=())
    server.do("upload", project, files=[table("job.csv", ["source"], zip(TEN_WORDS))])
    server.do("set-rate", project, amount="0.10", currency="EUR")
    ana = server.translator(project)
    ana.send(ana.visit(ana.segments()[0]["id"], "Falsch."))
    statement = download(server, "statement", project)

    server.do("remove-file", project, file="old.xlf")

    assert "repetition" in statement
    assert download(server, "statement", project) == statement


def test_work_in_a_removed_file_keeps_the_client_and_rate_from_the_tms(server):
    project = server.project(TEN_WORDS, engines=("alpha",))
    columns, row = ["client", "file", "translator", "word_rate", "currency"], ["Acme", "job.csv", "Ana", "0.10", "EUR"]
    server.do("upload-tms-sheet", project, sheet=table("jobs.csv", columns, [row]))
    ana = server.translator(project, "Ana")
    ana.post_edit(ana.segments()[0]["id"])
    statement = download(server, "statement", project)

    server.do("remove-file", project, file="job.csv")

    assert "1.00" in statement
    assert download(server, "statement", project) == statement
    assert json.loads(download(server, "report", project, client="Acme"))["pairs"][0]["segments"] == 1
    server.do("link-tms-file", project, name="(removed) job.csv", to="none")
    assert [file["state"] for file in server.do("tms-status", project)["files"]] == ["left out"]
