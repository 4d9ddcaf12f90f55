"""Returned files as observations.

No real Qualitivity export or MateCat report is public. Those here are written from the exporters' source code.
"""

import csv
import io
import json
import zipfile
from contextlib import suppress
from xml.sax.saxutils import escape

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from postedit.errors import InputError
from postedit.files import UserFile
from postedit.observations import Exclusion
from postedit.tags import labelled
from reports.inputs.cat_files import cat_observations, is_cat_file

# Segment, start, milliseconds, source, then text, level and origin before and after.
VISITS = [
    ("1", "09:00:00", 4000, "<b>Open</b> it.", "<b>Offen</b> es.", "Draft", "mt", "<b>Öffne</b> es.", "Draft", "mt"),
    ("2", "09:00:04", 9000, "Close it.", "", "Unspecified", "", "Schließ es.", "Translated", "interactive"),
    ("1", "09:00:13", 1500, "<b>Open</b> it.", "<b>Öffne</b> es.", "Draft", "mt", "", "Translated", "mt"),
    ("2", "15:00:00", 7000, "Close it.", "Schließ es.", "Translated", "", "Zu!", "ApprovedTranslation", "interactive"),
]
SDL_UNIT = (
    '<trans-unit id="p"><source/><seg-source><mrk mtype="seg" mid="1"><g id="5">Open</g> it.</mrk> '
    '<mrk mtype="seg" mid="2">Close it.</mrk></seg-source><target><mrk mtype="seg" mid="1"><g id="5">Öffne</g> es.'
    '</mrk> <mrk mtype="seg" mid="2">Schließ es.</mrk></target><sdl:seg-defs><sdl:seg id="1" conf="Translated" '
    'origin="mt" origin-system="Acme"/><sdl:seg id="2" conf="Translated" origin="interactive"/></sdl:seg-defs>'
    "</trans-unit>"
)


def qualitivity_xml(visits, name="times.xml"):
    records = "".join(
        f'<Record paragraphId="p" segmentId="{key}" started="2026-03-02T{start}.000" activeMiliseconds="{ms}">'
        f'<translationOrigins><original confirmationLevel="{level}" originType="{origin}" originSystem="Acme"/>'
        f'<updated confirmationLevel="{new_level}" originType="{new_origin}"/></translationOrigins><contentText>'
        f"<source>{escape(source)}</source><targetOriginal>{escape(text)}</targetOriginal>"
        f"<targetUpdated>{escape(new_text)}</targetUpdated></contentText><keyStrokes/></Record>"
        for key, start, ms, source, text, level, origin, new_text, new_level, new_origin in visits
    )
    document = f'<Document name="manual.docx.sdlxliff" sourceLang="en-US" targetLang="de-DE">{records}</Document>'
    text = f"<QualitivityProfessional><Client><Project><Activity>{document}</Activity></Project></Client>"
    return UserFile(name, f"{text}</QualitivityProfessional>".encode())


def qualitivity_workbook(visits):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Client Name", "Project Name"])
    sheet = workbook.create_sheet("Document Activities")
    headings = (
        "Document Name,Source Language,Target Language,Paragraph ID,Original Origin System,Segment ID,Start Date,"
        "Active Milliseconds,Source (Text),Target (Text),Original Confirmation Level,Original Origin Type,"
        "Updated (Text),Updated Confirmation Level,Updated Origin Type"
    )
    sheet.append(headings.split(","))
    for key, start, *rest in visits:
        sheet.append(["manual.docx.sdlxliff", "en-US", "de-DE", "p", "Acme", key, f"2026-03-02 {start}.000", *rest])
    workbook.save(data := io.BytesIO())
    return UserFile("times.xlsx", data.getvalue())


def matecat(kind):
    names = "sid target segment translation last_translation status time_to_edit suggestion_source suggestion"
    names = [*names.split(), "suggestion_match", "filename"]
    rows = [
        [7, "de-DE", "Open it.", "Öffne es.", "", "TRANSLATED", 5500, "MT", "Offen es.", 85, "manual.docx"],
        [8, "de-DE", "Close it.", "Zu!", "Schließ es.", "APPROVED", 16000, None, "", None, "manual.docx"],
        [9, "de-DE", "Lock it.", "Sperr es.", "", "TRANSLATED", 900, "TM", "Sperr es.", 100, "manual.docx"],
    ]
    if kind == "json":
        text = json.dumps([dict(zip(names, row, strict=True)) for row in rows])
    elif kind == "xml":
        segments = ("".join(f"<{n}>{v or ''}</{n}>" for n, v in zip(names, row, strict=True)) for row in rows)
        text = f"<segments>{''.join(f'<segment>{fields}</segment>' for fields in segments)}</segments>"
    else:
        csv.writer(table := io.StringIO()).writerows([names, *rows])
        text = table.getvalue()
    if kind != "zip":
        return UserFile(f"qr.{kind}", text.encode())
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("qr_file__1.csv", text)
    return UserFile("qr.zip", data.getvalue())


def summary(observations):
    return [(o.engine, labelled(o.mt), labelled(o.target), o.raw_seconds, o.excluded) for o in observations]


TIMED = [("Acme", "⟦1⟧Offen⟦/1⟧ es.", "⟦1⟧Öffne⟦/1⟧ es.", 5.5, None), (None, "", "Schließ es.", 9.0, None)]


@pytest.mark.parametrize("export", [qualitivity_xml, qualitivity_workbook])
def test_qualitivity_visits_add_up_without_the_reviewers(export):
    assert is_cat_file(export(VISITS))
    observations = cat_observations([export(VISITS)])
    assert summary(observations) == TIMED
    assert observations[0].edit_distance == pytest.approx(3 / 11)
    assert (observations[0].document, observations[0].target_lang) == ("manual.docx", "de-DE")


def test_overlapping_exports_count_each_visit_once():
    assert summary(cat_observations([qualitivity_xml(VISITS[:2], "monday.xml"), qualitivity_workbook(VISITS)])) == TIMED


def test_an_export_times_its_sdlxliff(xliff):
    file = xliff(SDL_UNIT)
    alone = cat_observations([file])
    assert [(o.engine, o.mt, o.edit_distance, o.raw_seconds) for o in alone] == [
        ("Acme", "", None, None),
        (None, "", None, None),
    ]
    assert summary(cat_observations([qualitivity_xml(VISITS), file, file])) == TIMED


@pytest.mark.parametrize("kind", ["csv", "json", "xml", "zip"])
def test_matecat_report(kind):
    assert is_cat_file(matecat(kind))
    assert summary(cat_observations([matecat(kind)], source_lang="English")) == [
        ("MT", "Offen es.", "Öffne es.", 5.5, None),
        (None, "", "Schließ es.", None, None),
        (None, "", "Sperr es.", 0.9, Exclusion.MATCH),
    ]
    with pytest.raises(InputError, match=r"source language\. Give it with --from"):
        cat_observations([matecat(kind)])


def test_a_table_of_post_edits_is_no_cat_file():
    assert not is_cat_file(UserFile("a.csv", b"engine,source,mt,target,seconds\na,b,c,d,1\n"))


def test_exclusions(shared):
    def reasons(name):
        return [o.excluded and o.excluded.value for o in cat_observations([UserFile.open(shared / "samples" / name)])]

    assert reasons("sdlxliff/tiny.sdlxliff") == [None, None, "tm_match", "locked", "tm_match"]
    assert reasons("sdlxliff/repetitions.sdlxliff") == [None, None, "repetition", None, "repetition", "tm_match"]
    assert reasons("mxliff/mt-three-sentences.mxliff") == ["unconfirmed"] * 3
    assert reasons("mqxliff/locked.mqxliff") == ["locked", "not_started", "not_started"]


def test_a_break_is_capped_and_not_dropped():
    found = cat_observations([qualitivity_xml([(*VISITS[1][:2], 3_600_000, *VISITS[1][3:])])])[0]
    assert (found.raw_seconds, found.active_seconds, found.capped) == (3600, 180, True)


@pytest.mark.parametrize(
    ("table", "engines"),
    [
        ("system,engine\nACME,Acme v2\n", ["Acme v2", None]),
        ("File;Engine\nmanual.docx;Acme v2\n", ["Acme v2", "Acme v2"]),
        ("file,segment,engine\njob,2,B\njob.xlf,1-9,\n", [None, "B"]),
    ],
)
def test_a_side_table_names_engines(xliff, table, engines):
    observations = cat_observations([xliff(SDL_UNIT)], engines=UserFile("e.csv", table.encode()))
    assert [(o.engine, o.excluded) for o in observations] == [(engine, None) for engine in engines]


@pytest.mark.parametrize(
    ("table", "cause"),
    [("file,engine\nother.xlf,A\n", "fits a segment"), ("segment,engine\n9-2,A\n", "row 2: segment “9-2”")],
)
def test_a_wrong_side_table(xliff, table, cause):
    with pytest.raises(InputError, match=f"e.csv.*{cause}"):
        cat_observations([xliff(SDL_UNIT)], engines=UserFile("e.csv", table.encode()))


@given(
    st.integers(0, 4), st.lists(st.tuples(st.integers(0, 5000), st.integers(0, 30), st.binary(max_size=2)), max_size=3)
)
def test_a_damaged_log_is_read_or_refused(choice, cuts):
    name, data = [qualitivity_xml(VISITS), *map(matecat, ("csv", "json", "xml", "zip"))][choice]
    for place, length, filling in cuts:
        data = data[: place % len(data)] + filling + data[place % len(data) + length :]
    with suppress(InputError):
        assert all(
            o.raw_seconds is None or o.raw_seconds > 0
            for o in cat_observations([UserFile(name, data)], source_lang="en")
        )
