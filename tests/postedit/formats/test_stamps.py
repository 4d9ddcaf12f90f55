"""The stamp by which a package is known when it comes back, and the comments that come with it."""

import re
import subprocess

import pytest

from postedit.files import UserFile
from postedit.formats import read_records, write_changes

PO = UserFile("app.po", b'msgid "Open"\nmsgstr ""\n')


def stamped(file, stamp="job-copy"):
    return UserFile(file.name, write_changes(file, {}, stamp))


def test_every_sample_takes_a_stamp_and_reads_as_before(shared):
    for path in sorted({*shared.glob("samples/*xliff*/*"), *shared.glob("samples/po/*")}):
        file = UserFile.open(path)
        assert read_records(stamped(stamped(file, "old"))) == read_records(file)._replace(stamp="job-copy"), path.name


def test_a_trados_file_has_it_among_its_own_values_too(shared):
    file = stamped(UserFile.open(shared / "samples/sdlxliff/tiny.sdlxliff"))
    saved = re.sub(rb' tryandsee:package="[^"]*"', b"", file.data)
    assert saved != file.data and read_records(UserFile(file.name, saved)).stamp == "job-copy"


def test_gettext_keeps_it(program):
    saved = subprocess.run([program("msgcat"), "-"], input=stamped(PO).data, capture_output=True, check=True).stdout
    assert read_records(UserFile(PO.name, saved)).stamp == "job-copy"


def test_omegat_keeps_it(program, xliff, tmp_path):
    files = [PO, xliff('<trans-unit id="1"><source>Open</source><target>Open</target></trans-unit>')]
    for folder in ("source", "target", "tm", "glossary", "dictionary", "omegat"):
        (tmp_path / folder).mkdir()
    for file in files:
        (tmp_path / "source" / file.name).write_bytes(stamped(file).data)
    folders = "".join(f"<{n}_dir>__DEFAULT__</{n}_dir>" for n in ("source", "target", "tm", "glossary", "dictionary"))
    (tmp_path / "omegat.project").write_text(
        f'<omegat><project version="1.0">{folders}<source_lang>en</source_lang><target_lang>de</target_lang>'
        "</project></omegat>"
    )
    command = [program("omegat"), tmp_path, "--mode=console-translate", f"--config-dir={tmp_path}"]
    subprocess.run(command, capture_output=True, check=True)
    assert [read_records(UserFile.open(tmp_path / "target" / file.name)).stamp for file in files] == ["job-copy"] * 2


def test_trados_comments_are_read(shared):
    found = read_records(UserFile.open(shared / "samples/sdlxliff/mt-origin.sdlxliff"))
    assert found.records[0].comments == ("Sample Range Level comment",) and len(found.records[1].comments) == 1


@pytest.mark.parametrize(
    "markup",
    [
        '<mq:comments><mq:comment deleted="true">Gone</mq:comment><mq:comment>Which lid?</mq:comment></mq:comments>',
        '<m:comment resolved="false">Which lid?</m:comment>',
    ],
)
def test_memoq_and_phrase_comments_are_read(xliff, markup):
    file = xliff(f'<trans-unit id="1"><source>Open</source>{markup}</trans-unit>')
    assert read_records(file).records[0].comments == ("Which lid?",)
