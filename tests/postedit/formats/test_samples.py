"""Files that real tools wrote, and in `own/` one small job that we wrote in each of their dialects."""

import subprocess
from pathlib import Path

import polib
import pytest
from lxml import etree

from postedit.files import UserFile
from postedit.formats import read_job, read_records, write_changes, write_job
from postedit.formats.records import Change, Origin, Status
from postedit.formats.tmx import read_tmx, read_units
from postedit.segments import Translation
from postedit.tags import labelled, tags_intact

# Format, segments, and how many of them are confirmed.
JOBS = {
    "mqxliff/editing-time.mqxliff": ("MQXLIFF", 16, 16),
    "mqxliff/locked.mqxliff": ("MQXLIFF", 3, 1),
    "mqxliff/old-memoq.xlf": ("MQXLIFF", 119, 0),
    "mxliff/example.mxliff": ("MXLIFF", 3, 3),
    "mxliff/mt-three-sentences.mxliff": ("MXLIFF", 3, 0),
    "mxliff/notes.mxliff": ("MXLIFF", 3, 3),
    "po/plural-small.po": ("PO", 6, 5),
    "po/plurals.po": ("PO", 14, 6),
    "po/utf16.po": ("PO", 6, 1),
    "sdlxliff/mt-origin.sdlxliff": ("SDLXLIFF", 8, 5),
    "sdlxliff/quickplace.sdlxliff": ("SDLXLIFF", 8, 0),
    "sdlxliff/repetitions.sdlxliff": ("SDLXLIFF", 6, 6),
    "sdlxliff/tiny.sdlxliff": ("SDLXLIFF", 5, 4),
    "sdlxliff/ts2009.sdlxliff": ("SDLXLIFF", 23, 1),
    "sdlxliff/tts.sdlxliff": ("SDLXLIFF", 4, 0),
    "xliff12/html-inline.xliff": ("XLIFF", 23, 0),
    "xliff12/trados-export-mt.xliff": ("XLIFF", 8, 5),
    "xliff12/wordfast.txlf": ("TXLF", 29, 0),
    "xliff2/angular.xliff": ("XLIFF", 2, 0),
    "xliff2/from-phrase-timed.xliff": ("MXLIFF", 6, 2),
    "xliff2/html-inline.xlf": ("XLIFF", 23, 23),
    "xliff2/mt-confidence.xlf": ("XLIFF", 2, 0),
    "xliff2/mtc-match.xlf": ("XLIFF", 1, 0),
    "xliff2/plurals-2.2.xlf": ("XLIFF", 12, 0),
}
OWN_XLIFF = {
    "own/pump-1.2.xlf": ("XLIFF", 3, 2),
    "own/pump-2.0.xlf": ("XLIFF", 3, 2),
    "own/pump-trados-export.xliff": ("XLIFF", 3, 2),
    "own/pump.mqxliff": ("MQXLIFF", 3, 2),
    "own/pump.mxliff": ("MXLIFF", 3, 2),
    "own/pump.sdlxliff": ("SDLXLIFF", 3, 2),
    "own/pump.txlf": ("TXLF", 3, 2),
}
ALL_JOBS = JOBS | OWN_XLIFF | {"own/pump.po": ("PO", 4, 1)}
MEMORIES = {"tmx/okapi-utf16.tmx": 4, "tmx/trados-utf16.tmx": 6}
STATE_ATTRIBUTES = {
    *("state", "subState", "approved", "status", "confirmed", "trans-origin"),
    *("conf", "origin", "origin-system", "percent", "text-match", "struct-match"),
}
every_job = pytest.mark.parametrize("name", ALL_JOBS)


@pytest.fixture
def sample(request):
    def opened(name):
        folder = Path(__file__).parent if name.startswith("own/") else request.getfixturevalue("shared") / "samples"
        return UserFile.open(folder / name)

    return opened


def entries(file):
    """With a header put first, or polib would take the first entry's comment for the header's."""
    return [entry for entry in polib.pofile(f'msgid ""\nmsgstr ""\n\n{file.text()}') if entry.msgid]


def canonical(file):
    if file.suffix == ".po":
        return [str(entry) for entry in entries(file)]
    return etree.tostring(etree.fromstring(file.data.strip()), method="c14n2")


def without_targets_and_states(file):
    if file.suffix == ".po":
        return [
            (e.msgid, e.msgid_plural, e.msgctxt, e.comment, e.tcomment, e.occurrences, set(e.flags) - {"fuzzy"})
            for e in entries(file)
        ]
    root = etree.fromstring(file.data.strip())
    for holder in root.iter("{*}trans-unit", "{*}segment", "{*}unit", "{*}seg"):
        for child in list(holder.iterchildren("{*}target", "{*}prev-origin", "{*}insertedmatch")):
            holder.remove(child)
        for name in holder.attrib:
            if etree.QName(name).localname in STATE_ATTRIBUTES:
                del holder.attrib[name]
    return etree.tostring(root, method="c14n2")


def test_no_sample_is_left_out(shared):
    assert {f"{path.parent.name}/{path.name}" for path in shared.glob("samples/*/*")} == {*JOBS, *MEMORIES}


@every_job
def test_is_read(sample, name):
    found = read_records(sample(name))
    assert (found.format, len(found.records), sum(record.confirmed for record in found.records)) == ALL_JOBS[name]
    assert len({record.segment.key for record in found.records}) == len(found.records)


@every_job
def test_is_written_back_unchanged(sample, name):
    file = sample(name)
    same = {n: Translation(r.segment.target, r.confirmed) for n, r in enumerate(read_records(file).records)}
    assert write_job(file, {}) == file.data
    assert canonical(UserFile(file.name, write_job(file, same))) == canonical(file)


@every_job
def test_an_edit_leaves_the_targets_own_markup(sample, name):
    file = sample(name)
    segments = read_job(file).segments
    edits = {n: Translation(s.target + "¤", True) for n, s in enumerate(segments) if s.target}
    edited = UserFile(file.name, write_job(file, edits))
    assert [s.target for s in read_job(edited).segments] == [s.target and s.target + "¤" for s in segments]
    if file.suffix != ".po":
        before, after = (etree.fromstring(data.strip()) for data in (file.data, edited.data.replace("¤".encode(), b"")))
        contents = [
            [
                [t.text, *((c.tag, c.items(), c.text, c.tail) for c in t.iterdescendants())]
                for t in root.iter("{*}target")
                if etree.QName(t.getparent()).localname != "insertedmatch"  # which an edit removes
            ]
            for root in (before, after)
        ]
        assert contents[0] == contents[1]


@every_job
def test_pre_filling_changes_only_targets_and_their_state(sample, name):
    file = sample(name)
    segments = read_job(file).segments
    proposals = {n: Change(f"Ж {s.source}" if n % 4 != 3 else "", Status.PROPOSAL) for n, s in enumerate(segments)}
    package = UserFile(file.name, write_changes(file, proposals))
    records = read_records(package).records
    assert [record.segment.target for record in records] == [change.text for change in proposals.values()]
    assert [record.segment.key for record in records] == [segment.key for segment in segments]
    assert not any(record.confirmed for record in records)
    assert without_targets_and_states(package) == without_targets_and_states(file)


@pytest.mark.parametrize("name", ["po/plurals.po", "po/utf16.po"])
def test_gettext_accepts_what_we_write(sample, program, name):
    file = sample(name)
    written = write_job(
        file, {n: Translation(f'Ж "\\ {s.source}', True) for n, s in enumerate(read_job(file).segments)}
    )
    compiled = subprocess.run([program("msgfmt"), "-o", "-", "-"], input=written, capture_output=True, check=True)
    assert 'Ж "\\ '.encode() in compiled.stdout


@pytest.mark.parametrize("name", OWN_XLIFF)
def test_every_dialect_tells_the_same_story(sample, name):
    found = read_records(sample(name))
    edited, fuzzy, locked = found.records

    assert (found.source_lang, found.target_lang) == ("en-GB", "de-DE")
    assert labelled(edited.segment.source) == "Open the ⟦1⟧valve⟦/1⟧."
    assert labelled(edited.segment.target) == "Öffnen Sie das ⟦1⟧Ventil⟦/1⟧."
    assert (edited.confirmed, edited.origin, edited.segment.match) == (True, Origin.MT, None)
    assert edited.total_ms == (4200 if found.format in ("MQXLIFF", "MXLIFF") else None)
    assert (fuzzy.confirmed, fuzzy.segment.match) == (False, 85)
    assert [record.segment.locked for record in (edited, fuzzy, locked)] == [False, False, True]


def test_trados_states(sample):
    records = read_records(sample("sdlxliff/tiny.sdlxliff")).records
    assert [(r.origin, r.segment.match, r.segment.locked) for r in records] == [
        (None, None, False),
        (Origin.MT, None, False),
        (Origin.TM, 98, False),
        (Origin.TM, 100, True),
        (Origin.TM, 100, False),
    ]
    assert read_records(sample("sdlxliff/repetitions.sdlxliff")).records[2].origin is Origin.PROPAGATED
    segment = read_job(sample("sdlxliff/mt-origin.sdlxliff")).segments[3]
    assert labelled(segment.target) == "Sto ⟦1⟧camminando⟦/1⟧ qui!"
    assert list(segment.tags.values()) == ["<cf underline=single>", "</cf>"]


def test_memoq_times_leave_out_history_and_zeros(sample):
    records = read_records(sample("mqxliff/editing-time.mqxliff")).records
    assert [record.total_ms for record in records[:6]] == [3727, 11746, 2854, 1980, None, None]
    assert (records[1].segment.match, records[1].origin, records[9].origin) == (69, Origin.TM, None)
    assert all(tags_intact(record.segment.source, record.segment.target) for record in records[5:7])


def test_phrase_keeps_raw_mt_and_its_score_is_no_match(sample):
    first = read_records(sample("xliff2/from-phrase-timed.xliff")).records[0]
    assert (first.mt, first.total_ms, first.translator) == (
        "Die Plattform zur Content-Transformation",
        15299,
        "Alex Terekhov",
    )
    assert (first.origin, first.segment.match) == (Origin.MT, None)


def test_memories(sample):
    assert {name: len(list(read_units(sample(name)))) for name in MEMORIES} == MEMORIES
    source, target = read_tmx(sample("tmx/okapi-utf16.tmx"), "fr", "en-GB")[1]
    assert labelled(source) == "Une ⟦1⟧phrase⟦/1⟧ simple sans rien de spécial."
    assert labelled(target) == "A simple ⟦1⟧sentence⟦/1⟧ with nothing special."
    assert next(read_units(sample("tmx/trados-utf16.tmx"))).properties["creationid"] == "DANIEL"
