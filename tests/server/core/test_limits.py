"""Limits cover a whole request, fit the role and are named. Below them there is no cliff."""

import gzip
import html
import io
import random
import zipfile

import pytest
import sqlalchemy as sa
import xlsxwriter
from flask import has_request_context

from cat_plugin.editor import assistance
from postedit.files import UserFile
from server.assistance.resources import ServerResources
from server.core import uploads
from server.segments import versioning
from tests.harness import Visitor, sentences, table

MB = 2**20


def xliff(body):
    file = f'<file original="a" source-language="en" target-language="de">{body}</file>'
    return f'<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">{file}</xliff>'.encode()


def zipped(name, members):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for path, content in members.items():
            archive.writestr(path, content)
    return name, data.getvalue()


def workbook(cells):
    with xlsxwriter.Workbook(data := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        for (row, column), text in cells.items():
            sheet.write(row, column, text)
    return "new.xlsx", data.getvalue()


def told(visitor, path, field, *files):
    return html.unescape(
        visitor.post(
            path,
            files=[(field, file) for file in files],
            headers={"Referer": visitor.url + path.removesuffix("return")},
        ).text
    )


def test_a_translators_limits_cover_all_of_the_upload_unpacked(server):
    project = server.project()
    ana = Visitor(server.url, server.translator(project).link)
    padded, tagged = xliff(18 * MB * " "), xliff(600_000 * "<a/>")
    six = [(f"{n}.xlf.gz", gzip.compress(padded, 1)) for n in range(6)]
    nested = zipped("all.zip", {"a.xlf": tagged, "more.zip": zipped("", {"b.xlf": tagged, "c.xlf": tagged})[1]})

    for files, limit in (
        (six, "5.xlf: with this, the files unpack to more than 100 MB"),
        (six[:3], "2.xlf: with this, the upload holds more than 40 MB of text"),
        ([nested], "all.zip: with this, the upload holds more than 1,500,000 tags"),
        ([("a.xlf", xliff(f"<trans-unit>{MB * 'so '}</trans-unit>"))], "more than 2 MB in one unit"),
        ([("a.po", 200_001 * b"#\n")], "more than 200,000 lines"),
        ([("a.po", b"<" + 200_001 * b"#\n")], "more than 200,000 lines"),
    ):
        assert limit in told(ana, "/tools/files/return", "files", *files)
    assert (
        "MB" not in server.call("import-files", project, files=[UserFile(*nested)], name="T1", step="translation").text
    )


def test_reference_material_and_embedded_documents_are_not_text(server, monkeypatch):
    monkeypatch.setattr(uploads, "GUEST_TEXT_BYTES", MB)
    embedded = f'<header><reference><internal-file form="base64">{MB * "QQ"}</internal-file></reference></header>'
    unit = '<body><trans-unit id="1"><source>The pump.</source>{}</trans-unit></body>'
    project = server.project(["The pump."], files=[UserFile("job.xlf", xliff(embedded + unit.format("")))])
    ana = Visitor(server.url, server.translator(project, file="job.xlf").link)
    done = xliff(embedded + unit.format('<target state="translated">Die Pumpe.</target>'))

    told(ana, "/tools/files/return", "files", zipped("back.zip", {"job.xlf": done, "manual.pdf": 2 * MB * b"x"}))

    assert b"Die Pumpe." in server.do("download", project, file="job.xlf")


def test_a_vendors_table_is_limited_by_what_it_spans_and_a_stray_cell_costs_nothing(server, trial):
    project, _, _ = trial
    server.do("configure", project, share_text=True)
    vendor = Visitor(server.url, server.do("invite", project, name="V", role="vendor", engine="alpha")["link"])
    rows = enumerate([("source", "mt"), *((source, "Neu.") for source in sentences(24))])
    good = {(row, column): text for row, cells in rows for column, text in enumerate(cells)}
    diagonal = workbook(good | {(n, n): "x" for n in range(30, 2000)})
    wide = "wide.csv", b"source,mt" + 3000 * b"," + 1000 * b"\na,b"

    for file in (diagonal, wide):
        assert "span more than 2,000,000 cells" in told(vendor, "/vendor/", "outputs", file)
    for name, title in (("long.csv.gz", b""), ("long.gz", b"<internal-file>\n")):
        long = name, gzip.compress(title + b"source,mt" + 500_000 * b"\na,b")
        assert "more than 200,000 lines" in told(vendor, "/vendor/", "outputs", long)
    assert "chrF" in told(vendor, "/vendor/", "outputs", workbook(good | {(1_048_575, 51): "x"}))


def test_other_requests_are_small_and_each_refusal_names_its_limit(server):
    translator = server.translator(server.project())
    ana = Visitor(server.url, translator.link)

    assert "2 MB at most" in ana.post("/tools/files/next", files={"files": ("a.xlf", 3 * MB * b"x")}).text
    assert "500 kB in a field" in ana.post("/tools/files/return", {"note": MB * "x"}, files={"files": ("a", b"x")}).text
    assert "1,000,000 values" in translator.call("/events", {"events": 1_000_002 * [0]}).text
    assert "32 MB at most" in translator.call("/events", {"events": [33 * MB * "x"]}).text


def test_a_manager_can_send_thousands_of_small_files(server):
    project = server.project()
    files = [UserFile(f"{number}.txt", b"Text %d." % number) for number in range(10_200)]

    assert "10,000 files at most" in server.call("upload", project, files=files).text
    server.do("upload", project, files=files[:1100])
    assert len(server.do("progress", project)) == 1101


def test_omegats_package_takes_no_more_queries_for_more_files(server):
    def queries(count):
        files = [UserFile(f"{number}.txt", b"Text %d." % number) for number in range(count)]
        project = server.project(engines=(), files=files)
        ana, asked = Visitor(server.url, server.do("staff", project, name="Ana")["link"]), []

        def note(*_):
            asked.append(has_request_context())

        sa.event.listen(server.services.store.engine, "before_cursor_execute", note)
        assert zipfile.is_zipfile(io.BytesIO(ana.get("/tools/omegat.zip").content))
        return asked.count(True)

    assert 0 < queries(2) == queries(40)


def test_a_segment_with_very_many_events_keeps_its_text_and_holds_up_no_other_project(server, monkeypatch):
    monkeypatch.setattr(versioning, "MAX_SEGMENT_EVENTS", 10_010)
    ana = server.translator(server.project())
    segment = ana.segments()[0]["id"]
    for count in (5000, 5000, 10):
        assert not ana.send([ana.event("edit", segment, 100, length=n) for n in range(count)])["rejected"]
    write, kinds = server.services.store.write, []
    monkeypatch.setattr(server.services.store, "write", lambda long=False: kinds.append(long) or write(long=long))

    (rejection,) = ana.send(ana.visit(segment, "Endlich."))["rejected"]

    assert "10,010 events" in str(rejection)
    assert ana.segments()[0]["target"] == "Endlich."
    assert any(kinds)


@pytest.mark.parametrize(("room", "most_loads"), [(20, 20), (17, 50)])
def test_projects_that_take_turns_keep_their_aids(server, monkeypatch, room, most_loads):
    monkeypatch.setattr(assistance, "_MOST_PAIRS", room * assistance._PAIRS_FOR_ITSELF)
    monkeypatch.setattr(assistance, "random", random.Random(0))
    job = table("job.csv", ["source"], [["The pump."]])
    team = [server.translator(server.project(engines=(), files=[job])) for _ in range(20)]
    reference, loads = ServerResources.reference, []
    monkeypatch.setattr(ServerResources, "reference", lambda self: loads.append(self) or reference(self))

    with monkeypatch.context() as patch:  # the shelf is the process's, so earlier tests' projects must leave it
        patch.setattr(assistance, "_IDLE_SECONDS", -1)
        team[0].json("/assist/help", {"source": "The pump."})
    for translator in 4 * team:
        translator.json("/assist/help", {"source": "The pump."})

    assert 20 <= len(loads) <= most_loads
