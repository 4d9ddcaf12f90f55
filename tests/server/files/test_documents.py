"""A document from upload to delivery, by each way that translators work."""

import io
import zipfile

import pytest
from lxml import etree

from postedit.files import UserFile
from postedit.formats import read_job, write_job
from postedit.segments import Translation
from postedit.tags import labelled
from tests.harness import Visitor
from tests.postedit.formats.documents.jobs import file_of, paragraph, run, sources, word_file

LETTER = word_file(paragraph("Close the ", run("red", "<w:b/>"), " valve. Then wait."))
STRINGS = '<resources><plurals name="n"><item quantity="other">%d <b>new</b> files</item></plurals></resources>'


def job_of(server, file, target_lang="de"):
    fields = {"name": "Pumps", "source_lang": "en", "target_lang": target_lang, "files": [file]}
    project = server.do("create-project", **fields)["project"]
    return project, server.translator(project, file=file.name)


def test_a_word_file_is_translated_in_the_editor(server):
    project, translator = job_of(server, LETTER)
    first = translator.segments()[0]
    assert list(first["tags"].values()) == ["<b>", "</b>"]
    translator.send(translator.visit(first["id"], first["source"].upper()))
    delivery = UserFile(LETTER.name, server.do("download", project, file=LETTER.name))
    assert sources(delivery) == ["CLOSE THE ⟦1⟧RED⟦/1⟧ VALVE.", "Then wait."]


@pytest.mark.parametrize(
    ("file", "language", "expected"),
    [
        (LETTER, "de", ["Close the ⟦1⟧red⟦/1⟧ valve. 0", "Then wait. 1"]),
        (file_of("strings.xml", STRINGS), "pl", [f"%d ⟦1⟧new⟦/1⟧ files {form}" for form in range(4)]),
        (file_of("a.md", "# Top\n\nRun `make` *now*\n"), "de", ["Top 0", "Run ⟦1/⟧ ⟦2⟧now⟦/2⟧ 1"]),
    ],
    ids=["Word", "Android", "Markdown"],
)
def test_another_tool_gets_xliff_and_returns_it(server, file, language, expected):
    project, _ = job_of(server, file, language)
    response = server.call("package", project, translator="T1")
    assert f"{file.name}.xlf" in response.headers["Content-Disposition"]
    package = UserFile(f"{file.name}.xlf", response.content)
    segments = read_job(package).segments
    assert [labelled(segment.source) for segment in segments] == [text[:-2] for text in expected]
    done = write_job(package, {n: Translation(f"{s.source} {n}", True) for n, s in enumerate(segments)})
    server.do("import-files", project, files=[UserFile(package.name, done)], name="T1", step="translation")
    delivery = UserFile(file.name, server.do("download", project, file=file.name))
    assert " ".join(sources(delivery, target_lang=language)) == " ".join(expected)


def test_omegats_package_has_the_sentences_and_their_tags(server):
    _, translator = job_of(server, LETTER)
    package = zipfile.ZipFile(io.BytesIO(Visitor(server.url, translator.link).get("/tools/omegat.zip").content))
    source = etree.fromstring(package.read("Pumps/source/a.docx.xlf")).iter("{*}source")
    assert ["".join(each.itertext()) for each in source] == ["Close the <b>red</b> valve.", "Then wait."]
