"""Workbooks, CSV and TSV as jobs: what is read, and that only the target cells change."""

import io
import re
import subprocess
import sys
import zipfile

import openpyxl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from postedit.errors import InputError
from postedit.files import UserFile
from postedit.formats import prepare_job, read_job, read_records, write_job
from postedit.segments import Translation
from postedit.tables import read_table
from tests.fixtures.workbooks import workbook

PIXEL = bytes.fromhex(
    "89504e470d0a1a0a0000000d4948445200000001000000010802000000907753de0000000c49444154789c63f8cfc000000301010"
    "0c9fe92ef0000000049454e44ae426082"
)
SHEET = "xl/worksheets/sheet1.xml"


def translated(file, *texts, confirmed=True):
    translations = {n: Translation(text, confirmed) for n, text in enumerate(texts) if text is not None}
    return UserFile(file.name, write_job(prepare_job(file, "de"), translations))


def pairs(file):
    return [(segment.source, segment.target) for segment in read_job(file).segments]


def parts(file):
    with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def repacked(file, changes):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, part in (parts(file) | changes).items():
            archive.writestr(name, part)
    return UserFile(file.name, data.getvalue())


def opened(file, **options):
    return openpyxl.load_workbook(io.BytesIO(file.data), **options)


def rich_workbook():
    with xlsxwriter.Workbook(data := io.BytesIO()) as book:
        sheet, chart = book.add_worksheet("Menu"), book.add_chart({"type": "bar"})
        sheet.set_column("B:B", 30, book.add_format({"italic": True}))
        sheet.write_row("A1", ["source", "target", "price", "double"])
        for row, source in enumerate(["Soup", "Tea"], 2):
            sheet.write_row(f"A{row}", [source, None, row])
            sheet.write_formula(f"D{row}", f"=C{row}*2", None, row * 2)
        chart.add_series({"values": "=Menu!$C$2:$C$3"})
        sheet.insert_chart("F2", chart)
        sheet.insert_image("F20", "logo.png", {"image_data": io.BytesIO(PIXEL)})
        sheet.write_comment("A2", "Of the day")
    return UserFile("a.xlsx", data.getvalue())


@pytest.mark.optin
def test_libreoffice_opens_the_delivery_and_what_it_saves_is_a_job(program, tmp_path):
    def saved_again(file):
        (tmp_path / "a.xlsx").write_bytes(file.data)
        options = f"-env:UserInstallation={tmp_path.as_uri()}/profile", "--headless", "--convert-to", "xlsx"
        subprocess.run([program("soffice"), *options, "--outdir", "out", "a.xlsx"], cwd=tmp_path, check=True)
        return UserFile.open(tmp_path / "out/a.xlsx")

    half = saved_again(translated(rich_workbook(), "=Suppe\n& <mehr>"))
    whole = saved_again(translated(half, None, "Tee", confirmed=False))
    assert pairs(whole) == [("Soup", "=Suppe\n& <mehr>"), ("Tea", "Tee")]
    assert {"charts", "media"} <= {name.split("/")[1] for name in parts(whole) if "/" in name}


def test_charts_pictures_and_formulas_stay():
    file = rich_workbook()
    written = translated(file, " Suppe\n_x0041_", "Tee")

    before, after = parts(file), parts(written)
    assert [name for name in before | after if before.get(name) != after.get(name)] == [SHEET]
    assert pairs(written) == [("Soup", " Suppe\n_x0041_"), ("Tea", "Tee")]
    assert (opened(written).active["D3"].value, opened(written, data_only=True).active["D3"].value) == ("=C3*2", 6)
    assert opened(written).active["B3"].font.italic


def test_a_formula_that_reads_the_targets_is_calculated_again():
    file = workbook(Menu=[["source", "target", "length"], ["Soup", None, "=LEN(B2)"]])
    file = repacked(file, {"xl/workbook.xml": re.sub(rb"<calcPr[^>]*>", b"", parts(file)["xl/workbook.xml"])})
    assert b'fullCalcOnLoad="1"' in parts(translated(file, "Suppe"))["xl/workbook.xml"]


def test_a_translation_takes_the_place_of_a_shared_formula_and_the_other_cells_keep_it():
    file = workbook(Menu=[["source", "target"], ["a", "=UPPER(A2)"], ["b", "=UPPER(A3)"]])
    sheet = parts(file)[SHEET].replace(b"<f>UPPER(A2)", b'<f t="shared" ref="B2:B3" si="0">UPPER(A2)')
    sheet = sheet.replace(b"<f>UPPER(A3)</f>", b'<f t="shared" si="0"/>')
    written = translated(repacked(file, {SHEET: sheet, "xl/calcChain.xml": b"<calcChain/>"}), "x")
    assert [cell.value for cell in opened(written).active["B"]] == ["target", "x", "=UPPER(A3)"]
    assert "xl/calcChain.xml" not in parts(written)


def test_cells_need_not_state_their_place():
    file = workbook(Menu=[["id", "source"], [1, "a"], [2, "b"]])
    file = repacked(file, {SHEET: re.sub(rb' r="\w+"', b"", parts(file)[SHEET])})
    assert pairs(translated(file, None, "y")) == [("a", ""), ("b", "y")]


def test_a_merged_range_gives_way_only_where_it_would_hide_a_translation():
    book = opened(workbook(Menu=[["source", "target"], ["a"], [], ["b"], ["c"]]))
    for area in ("B2:B3", "B4:B5", "D1:ZZ1048576"):
        book.active.merged_cells.add(area)
    book.save(data := io.BytesIO())
    written = translated(UserFile("a.xlsx", data.getvalue()), "x", "y", "z")
    assert sorted(re.findall(rb'mergeCell ref="([^"]+)', parts(written)[SHEET])) == [b"B2:B3", b"D1:ZZ1048576"]


def test_every_visible_sheet_is_in_the_job():
    file = workbook(
        Old=[["source"], ["Last year"]],
        Notes=[["Please keep it short."]],
        Menu=[["source", "target"], ["Soup"]],
        Blank=[["source"]],
        Drinks=[["Drinks"], ["id", "Source"], [1, "Tea"], [2, "Milk"]],
        hidden=["Old"],
    )
    found = read_records(file)
    assert [record.segment.key for record in found.records] == ["2", "Drinks!3", "Drinks!4"]
    assert found.warnings == ("The sheet “Notes” has no column source, and is left as it is.",)
    written = translated(file, "Suppe", None, "Milch")
    assert pairs(written) == [("Soup", "Suppe"), ("Tea", ""), ("Milk", "Milch")]
    assert list(opened(written)["Old"].values) == [("source",), ("Last year",)]


def test_a_table_on_a_hidden_sheet_alone_is_named():
    with pytest.raises(InputError, match="Hidden sheets are not read: “Old”"):
        read_job(workbook(Notes=[["Hello"]], Old=[["source"], ["a"]], hidden=["Old"]))


def test_a_log_goes_on_through_its_sheets():
    march, april = [["source", "seconds"], ["a", 1]], [["Seconds", "Source", "note"], [2, "b"], ["soon", "c"]]
    table = read_table(workbook(March=march, Copy=march, April=april), ["source"])
    assert table.texts("source") == ["a", "b", "c"]
    with pytest.raises(InputError, match="sheet “April”, row 3: seconds “soon”"):
        table.numbers("seconds")
    with pytest.raises(InputError, match="the sheet “March” lacks the column note"):
        table.texts("note")


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's memory cap")
@pytest.mark.parametrize("stray", ["AZ1048576", "XFD1048576", "XFD2"])
def test_a_stray_cell_costs_nothing(tmp_path, stray):
    book = opened(workbook(Menu=[[], [None, "source", "match"], [None, "a", 0.8], [], [None, "b"]]))
    book.active[stray], book.active["C3"].number_format = "x", "0%"
    book.save(path := tmp_path / "a.xlsx")
    script = f"""
import resource
from postedit.files import UserFile
from postedit.formats import write_job
from postedit.segments import Translation
file = UserFile.open({str(path)!r})
resource.setrlimit(resource.RLIMIT_DATA, (400 << 20, 400 << 20))
open({str(path)!r} + ".out", "wb").write(write_job(file, {{1: Translation("y", True)}}))
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    written = UserFile("a.xlsx", (tmp_path / "a.xlsx.out").read_bytes())
    assert [(s.key, s.target, s.match) for s in read_job(written).segments] == [("3", "", 80), ("5", "y", None)]
    assert [opened(written).active[place].value for place in ("D2", "D5", stray)] == ["target", "y", "x"]


def test_per_cent_cells_are_read_as_they_show():
    book = opened(workbook(Menu=[["source", "match"], ["a", 1], ["b", 0.85], ["c", 40], [0.07, 1.01]]))
    for place, code in {"B2": "0%", "B3": "0.0 %", "B4": '0"%"', "A5": "0%", "B5": "0.00%"}.items():
        book.active[place].number_format = code
    book.save(data := io.BytesIO())
    segments = read_job(UserFile("a.xlsx", data.getvalue())).segments
    assert [(s.source, s.match) for s in segments] == [("a", 100), ("b", 85), ("c", 40), ("7%", 101)]


@pytest.mark.parametrize(
    "matches",
    [
        {"100%": 100, "85,4": 85, "CM": 100, "99 %": 99, "101": 101, "": None, "0": None},
        {"1": 100, "0,85": 85, "0.4": 40, "Context Match": 100},
        {"75% - 84%": 75, "Fuzzy 90": 90, "No match": None, "MT": None, "-": None, "1%": 1},
    ],
)
def test_matches_as_tools_write_them(matches):
    text = "source;match\n" + "".join(f"a;{cell}\n" for cell in matches)
    assert [s.match for s in read_job(UserFile("a.csv", text.encode())).segments] == list(matches.values())


def test_a_match_that_is_no_rate_is_named():
    with pytest.raises(InputError, match="row 3: match “good” is not a rate"):
        read_job(UserFile("a.csv", b"source,match\na,80\nb,good\n"))


@pytest.mark.parametrize(
    "sources",
    [
        ['"Come in, she said.', "The room was cold.", 'Sit by the fire."', "He sat down."],
        ['"Stop," she said.', 'The 5" nail is long.'],
        ['"Stop."', 'She said "no".'],
    ],
)
@pytest.mark.parametrize("line", ["{source}\t{target}\n", "{target}\t{source}\r\n", "7\t{source}\t{target}\n"])
def test_quotation_marks_in_unquoted_tsv_are_text(sources, line):
    def text(targets):
        rows = zip(["source", *sources], ["target", *targets], strict=True)
        return "".join(line.format(source=source, target=target) for source, target in rows).encode()

    file, targets = UserFile("a.tsv", text([""] * len(sources))), [f'"{n}" x' for n in range(len(sources))]
    assert [source for source, _ in pairs(file)] == sources
    assert translated(file, *targets).data == text(targets)


def test_a_quoted_cell_of_several_lines_is_one_segment():
    assert pairs(UserFile("a.tsv", b'source\ttarget\n"One\n""two"""\t\nb\t\n')) == [('One\n"two"', ""), ("b", "")]


def test_other_cells_stay_as_they_were_typed():
    file = UserFile("a.csv", b'"id","source","target"\r\n"007","a\nb",""\r\n\r\n8,5" nail\n9,"c","old"')
    assert translated(file, "x, y", "z").data == (
        b'"id","source","target"\r\n"007","a\nb","x, y"\r\n\r\n8,5" nail,z\n9,"c","old"'
    )


def test_a_table_typed_with_spaces_keeps_them():
    file = UserFile("a.csv", b'id, source\n1, "a, b"\n')
    assert translated(file, " x").data == b'id, source, target\n1, "a, b", " x"\n'


@given(st.lists(st.text('ab ,;"\n', min_size=1), min_size=3, max_size=3), st.sampled_from([",", ";", "\t"]))
def test_any_translation_reads_back(targets, separator):
    rows = ["id|source", '1|"a ""b"""', "2|c", '3|"d\ne"']
    file = UserFile("a.csv", "\n".join(rows).replace("|", separator).encode())
    assert pairs(translated(file, *targets)) == list(zip(['a "b"', "c", "d\ne"], targets, strict=True))


@pytest.mark.parametrize("encoding", ["mac_roman", "cp1252"])
@pytest.mark.parametrize("target", ["El año es corto y frío.", "Größe ändern", "It’s a “nice” day – really…"])
def test_accents_survive_as_excel_saves_them(encoding, target):
    file = UserFile("a.csv", f"source,target\nOne,{target}\nTwo,\n".encode(encoding))
    assert pairs(translated(file, None, "Два")) == [("One", target), ("Two", "Два")]


def test_one_language_in_several_spellings_is_one_language():
    assert read_job(UserFile("a.csv", b"source,Target language\na,de\nb,DE_at\nc,German\n")).target_lang == "de-AT"


def test_a_workbook_that_has_lost_a_sheet_is_refused():
    with xlsxwriter.Workbook(data := io.BytesIO()) as book:
        for name in ("Menu", "Help"):
            book.add_worksheet(name).write_column(0, 0, ["source", f"Open the {name}."])
    whole, links = UserFile("job.xlsx", data.getvalue()), "xl/_rels/workbook.xml.rels"
    damaged = repacked(whole, {links: parts(whole)[links].replace(b"sheet2.xml", b"gone.xml")})
    assert len(pairs(whole)) == 2
    with pytest.raises(InputError, match="its sheet “Help” is missing"):
        read_job(damaged)
