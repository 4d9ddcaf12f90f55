"""A wrong file can be taken out, and no work, pay or evidence goes with it."""

import io
import zipfile

import pytest

from postedit.files import UserFile
from tests.harness import Visitor, download, sentences, table
from tests.server.pay.job import TEN_WORDS, Job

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
    assert "Spät." in str(job.do("history", file="(removed) job.csv", segment=3))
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
