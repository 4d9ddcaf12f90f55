"""A file that was downloaded from Phrase finds its job there."""

import pytest

from postedit.files import UserFile
from tests.reports.tms.stand_ins import Phrase

MXLIFF = """<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" xmlns:m="http://www.memsource.com/mxlf/2.0"
version="1.2">
<file original="{}" source-language="en" target-language="de" datatype="x-undefined" m:job-uid="{}"><body>
<trans-unit id="t:0" m:confirmed="0"><source>Start the pump.</source><target/></trans-unit></body></file></xliff>"""


def links(server, project):
    return [file["candidates"] for file in server.do("tms-status", project)["files"]]


@pytest.mark.both_databases
def test_by_the_uid_of_any_step_or_else_by_the_originals_name(server, start_tms):
    tms = start_tms(Phrase)
    tms.files = ["split.txt", "split.txt", "whole.txt"]
    said = [("split.txt", "J1-1"), ("split.txt", "J2-0"), ("whole.txt", "unknown"), ("split.txt", "unknown")]
    files = [UserFile(f"{n}-en-de-T.mxliff", MXLIFF.format(*names).encode()) for n, names in enumerate(said)]
    project = server.project(files=files, engines=())
    server.do("connect-tms", project, spec=tms.spec)

    assert links(server, project) == [["J1-1"], ["J1-0"], ["J1-2"], ["J1-0", "J1-1"]]


def test_a_real_download_links_itself(server, start_tms, shared):
    tms = start_tms(Phrase)
    tms.files = ["input-file-4.txt"]
    real = UserFile.open(shared / "data/zouhar2021/mxliff/input-file-4-en-cs-T.mxliff.gz")
    german = real._replace(data=real.data.replace(b'target-language="cs"', b'target-language="de"'))
    project = server.project(files=[german], engines=())
    server.do("connect-tms", project, spec=tms.spec)

    assert links(server, project) == [["J1-0"]]


def test_word_counts_are_asked_for_once(server, start_tms):
    tms, project = start_tms(Phrase), server.project()
    server.do("connect-tms", project, spec=tms.spec)
    server.do("refresh-tms", project)

    assert sum(request.path.endswith("/jobs/J1-0") for request in tms.requests) == 1
