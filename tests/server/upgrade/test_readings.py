"""Files that release 0.1.0 cut into other segments keep their translations in place. See `record_0_1_0_readings.py`."""

import io

import openpyxl
import pytest

from cat_plugin.agent.running import serving
from postedit.files import UserFile
from tests.cat_plugin.agent.desk import joined
from tests.harness import Server
from tests.server.round_trips.tools import targets
from tests.server.upgrade.released import released_database

PROJECT = 1
FIRST_SHEET_ALONE = {
    "Sheet": [("source", "target"), ("Soup", "SOUP"), ("Bread", "BREAD")],
    "Drinks": [("source",), ("Tea",), ("Milk",), ("Water",)],
}


@pytest.fixture
def server(tmp_path):
    server = Server(tmp_path / "data", released_database(tmp_path / "data", name="readings.sqlite"))
    yield server
    server.stop()


def assert_in_place(files):
    for name in ("two.xlsx", "hidden.xlsx"):
        book = openpyxl.load_workbook(io.BytesIO(files[name]))
        assert {sheet.title: list(sheet.values) for sheet in book} == FIRST_SHEET_ALONE
    assert (
        files["speech.tsv"] == b'source\ttarget\n"Come in.\t\nSit down."\t"COME IN.\t\nSIT DOWN."\nHe sat.\tHE SAT.\n'
    )
    assert b'<target>OPEN <sm id="m" translate="no"/>GREEN FIELD<em startRef="m"/> NOW.</target>' in files["marked.xlf"]


def test_the_server_delivers_them_and_lists_what_was_never_offered(server):
    names = "two.xlsx", "hidden.xlsx", "speech.tsv", "marked.xlf"
    assert_in_place({name: server.do("download", PROJECT, file=name) for name in names})
    missed = [
        (found["file"], found["source"]) for found in server.do("check-delivery", PROJECT) if not found["segment"]
    ]
    assert missed == [(name, source) for name in names[:2] for source in ("Tea", "Milk", "Water")]


def test_an_agent_exports_them(server, tmp_path):
    link = server.do("invite", PROJECT, name="T1")["link"]
    with serving(joined(link, tmp_path / "agent"), port=0) as agent:
        relay = agent.relays[0]
        assert_in_place(dict(relay.export(file.id) for file in relay.job().files))


def test_a_reviewed_file_comes_back_with_its_tags(server):
    server.do("invite", PROJECT, name="R1", role="reviewer")
    delivered = server.do("download", PROJECT, file="marked.xlf")
    reviewed = UserFile("marked.xlf", delivered.replace(b"GREEN FIELD", b"GRUENES FELD"))
    server.do("import-files", PROJECT, files=[reviewed], name="R1", step="review")
    again = UserFile("marked.xlf", server.do("download", PROJECT, file="marked.xlf"))
    assert b'translate="no"/>GRUENES FELD<em' in again.data and targets(again)[1] == "%D BOOKS"
    assert not [found for found in server.do("check-delivery", PROJECT) if found["problem"] == "comment"]
