import csv
import gzip
import io
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from postedit import files
from postedit.errors import InputError
from postedit.files import UserFile
from postedit.tables import read_table

CLEAN = 'source,seconds\n"Größe, ändern",1234.5\nTür öffnen,\n'
# In TSV, a cell with both a tab and a line break can look like two whole rows.
CELLS = st.text('abä漢 ,;\t"|', min_size=1) | st.text('abä漢 ,;"\n|', min_size=1)


def read(data, name="t.csv"):
    table = read_table(UserFile.of(name, data), ["source", "seconds"])
    return table.texts("source"), table.numbers("seconds")


def workbook():
    book, data = Workbook(), io.BytesIO()
    book.active.append(["Notes"])
    sheet = book.create_sheet()
    for row in (["Export"], [], ["Source", "Seconds"], ["Größe, ändern", 1234.5], ["Tür öffnen", None]):
        sheet.append(row)
    book.save(data)
    return data.getvalue()


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode(),
        gzip.compress(CLEAN.encode()),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r").encode(),
        "source\tseconds\r\nGröße, ändern\t1234,5\r\nTür öffnen\t\r\n".encode("utf-16"),
        "sep=;\nSource ;SECONDS\nGröße, ändern;1.234,5\n;\n\nTür öffnen;n/a\n".encode(),
        'Job 7, March\n\n"source","seconds",\n"Größe, ändern","1,234.50",\nsource,seconds\nTür öffnen\n'.encode(),
        'source, seconds\n "Größe, ändern", 1234.5\n Tür öffnen,\n'.encode(),
        'source, seconds\n"Größe, ändern", １２３４．５\nTür öffnen,""\n'.encode(),
        workbook(),
    ],
    ids=range(11),
)
def test_a_table_reads_the_same_however_it_was_saved(data):
    assert read(data) == (["Größe, ändern", "Tür öffnen"], [1234.5, None])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("text", [CLEAN * 2000, "plain text, " * 5000 + "café"], ids=["throughout", "last"])
def test_a_long_text_is_decoded_wherever_its_accents_are(text, encoding):
    assert UserFile("t.csv", text.encode(encoding)).text() == text


def test_one_name_in_several_spellings_is_one_name():
    table = read_table(UserFile("t.csv", "name\nRen\u00e9 B\n rene\u0301  b\nＲenÉ B\nRene B\n".encode()), ["name"])
    assert table.names("name") == ["René B"] * 3 + ["Rene B"]


def test_unquoted_tab_separated_text_keeps_its_quotation_marks():
    assert read(b'source\tseconds\n"Go," he said\t1\n')[0] == ['"Go," he said']


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b" \n", "t.csv: the file is empty"),
        (b"source,time\na,1\n", "t.csv: found no header row with the column seconds"),
        (b"source,seconds\n", "a header but no rows"),
        (b"source,seconds\na,1\nb,soon\n", "row 3: seconds “soon” is not a number"),
        (b"source,seconds\na,1e999\n", "row 2"),
        (b'source,seconds\na,"1,234"\n', "row 2: the comma .* may mark decimals or thousands"),
        (b"source;seconds\na;1.5\nb;2,5\n", "row 3: .* mixes decimal marks"),
        (b"source,seconds\na, b,1\n", "row 2: more cells"),
        (b'source,seconds\n"a,1\nb,2\n', "row 2: a quotation mark"),
        (b"source,seconds,seconds\na,1,2\n", "two columns are named"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "damaged or cut off"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not a text file"),
        (b"PK\x03\x04 not really", "not a spreadsheet"),
    ],
)
def test_a_bad_table_gets_its_cause(data, message):
    with pytest.raises(InputError, match=message):
        read(data)


def test_a_workbook_whose_text_fails_its_checksum_is_refused():
    stored = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(workbook())) as packed, zipfile.ZipFile(stored, "w") as archive:
        for name in packed.namelist():
            archive.writestr(name, packed.read(name))
    assert read(stored.getvalue())[1][0] == 1234.5
    with pytest.raises(InputError, match="damaged"):
        read(stored.getvalue().replace(b"1234.5", b"9234.5"))


def test_a_gzip_file_is_unpacked_only_up_to_the_limit(monkeypatch):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 2**20)
    with pytest.raises(InputError, match="more than 1 MB"):
        UserFile.of("t.csv.gz", gzip.compress(b"a" * 2**24))


@given(
    st.lists(st.tuples(CELLS, st.integers(0, 10**7)), min_size=1),
    st.sampled_from(",;\t"),
)
def test_what_a_spreadsheet_writes_is_read_back(rows, separator):
    text = io.StringIO()
    written = [(source, f"{cents / 100:.2f}".replace(".", "," if separator == ";" else ".")) for source, cents in rows]
    csv.writer(text, delimiter=separator).writerows([("source", "seconds"), *written])

    assert read(text.getvalue().encode()) == ([source for source, _ in rows], [cents / 100 for _, cents in rows])


def test_a_table_that_only_begins_as_utf_8_is_read_in_the_encoding_of_the_whole():
    text = "source,seconds\n" + "Open the door,1\n" * 5000 + "Die Größe der Tür ändern für später,2\n"
    assert read(text.encode("cp1252")) == read(text.encode())
