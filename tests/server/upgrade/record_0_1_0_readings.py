"""Writes 0.1.0/readings.sqlite.xz with that release: a job of files that it cut into other segments than we do.

Copy it into the tests folder of commit 2799df9, and give it to pytest there. Its translations are in capitals.
"""

import io
import lzma
import sqlite3
from contextlib import closing
from pathlib import Path

import openpyxl

from postedit.files import UserFile
from tests.harness import Server, Translator

MARKED = (
    '<xliff version="2.0" xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="en" trgLang="de"><file id="f">'
    '<unit id="u"><segment><source>Open <sm id="m" translate="no"/>Green Field<em startRef="m"/> now.</source>'
    '</segment></unit><unit id="books_few"><segment><source>%d books</source></segment></unit></file></xliff>'
)


def workbook(name, state):
    book = openpyxl.Workbook()
    for sheet, sources in ((book.active, ["Soup", "Bread"]), (book.create_sheet("Drinks"), ["Tea", "Milk", "Water"])):
        for row in ["source", *sources]:
            sheet.append([row])
    book.active, book["Sheet"].sheet_state = 1, state
    book.save(data := io.BytesIO())
    return UserFile(name, data.getvalue())


def test_record(tmp_path):
    files = [
        workbook("two.xlsx", "visible"),
        workbook("hidden.xlsx", "hidden"),
        UserFile("speech.tsv", b'source\ttarget\n"Come in.\t\nSit down."\t\nHe sat.\t\n'),
        UserFile("marked.xlf", MARKED.encode()),
    ]
    server = Server(tmp_path)
    project = server.do("create-project", name="Menu", source_lang="en", target_lang="de", files=files)["project"]
    link = server.do("invite", project, name="T1")["link"]
    for file in files:
        server.do("assign", project, file=file.name, translator="T1")
    translator = Translator(link)
    for file in translator.json("/job")["files"]:
        for segment in translator.json(f"/files/{file['id']}")["segments"]:
            translator.send(translator.visit(segment["id"], segment["source"].upper()))
    server.stop()
    with closing(sqlite3.connect(tmp_path / "tryandsee.db")) as db:
        db.execute("PRAGMA journal_mode=DELETE")
        db.execute("VACUUM")
    Path(__file__).with_name("readings.sqlite.xz").write_bytes(lzma.compress((tmp_path / "tryandsee.db").read_bytes()))
