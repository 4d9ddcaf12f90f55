import json
import subprocess
import sys

import pytest

from reports.process.tables import TABLES
from server.commands.process import command
from tests.reports.process.logs import rows, translog, typed

KD = (
    'Time\tType\tCursor\tChar\tSTid\tTTid\n100\tMins\t0\t"""\t1\t1\n200\tMins\t1\t"é"\t1\t1\n1900\tMins\t2\t"""\t2\t2\n'
)
# Written from the exporter's source code, as no real export is public.
QUALITIVITY = """<QualitivityProfessional><Document name="a.sdlxliff" sourceLang="en-US" targetLang="de-DE">
<Record paragraphId="p" segmentId="7" started="2026-03-02T09:00:00.000" activeMiliseconds="9000">
<translationOrigins><original/><updated confirmationLevel="Translated" originType="mt" originSystem="Acme"/>
</translationOrigins><contentText><source>&lt;b&gt;Open&lt;/b&gt; it.</source><targetOriginal/>
<targetUpdated>&lt;b&gt;Öffne&lt;/b&gt; ihn.</targetUpdated></contentText><keyStrokes>
<ks created="2026-03-02T09:00:00.200" text="&lt;b&gt;Öffne&lt;/b&gt; es." origin="mt" system="Acme"/>
<ks created="2026-03-02T09:00:04.000" key="I" text="i" selection="es" position="6"/>
<ks created="2026-03-02T09:00:04.500" key="[Tab]" text="hn" position="7" origin="auto-suggest"/>
</keyStrokes></Record></Document></QualitivityProfessional>"""
PET = """<job><unit id="4" type="pe"><S>a b</S><MT producer="m">x</MT><annotations><annotation>
<PE producer="T9.m">y</PE>
<indicator id="editing" type="time">1m12s,75</indicator><indicator id="letter-keys" type="count">3</indicator>
</annotation></annotations></unit></job>"""


@pytest.fixture
def run(tryandsee, tmp_path):
    def run(name, content, *options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tryandsee("process", tmp_path / name, *options)

    return run


def test_the_command_offers_every_table():
    assert set(command.params[1].type.choices) == set(TABLES)


def test_a_log_that_does_not_rebuild_its_text_is_named(run):
    changes = typed("eins zwei")
    sound = run("good.xml", translog("one two", "eins zwei", changes), "--table", "sg")
    broken = run("bad.xml", translog("one two", "eins zwei drei", changes), "--table", "sg")
    assert "rebuild" not in sound.stderr and "aligned automatically" in sound.stderr
    assert "does not rebuild the final text of bad." in broken.stderr
    assert [rows(result.stdout)[0]["Rebuilt"] for result in (sound, broken)] == ["true", "false"]


def test_qualitivity_keys_are_replayed_without_tags(run):
    (segment,) = json.loads(run("mia.xml", QUALITIVITY, "--table", "sg", "--format", "json").stdout)
    wanted = {"Part": "mia", "Unit": "7", "Engine": "Acme", "Dur": 9000, "PreGap": 4000, "Ins": 3, "Del": 2}
    assert segment == segment | wanted | {"Rebuilt": True}
    assert rows(run("mia.xml", QUALITIVITY, "--table", "activities").stdout)[0]["tab_chars"] == "2"


def test_a_pet_log_without_events_keeps_its_totals(run):
    (segment,) = rows(run("a.per", PET, "--table", "sg", "--from", "English").stdout)
    assert [segment[name] for name in ("Part", "SL", "Dur", "nKey", "Ins", "PR")] == ["T9", "en", "72075", "3", "", ""]


@pytest.mark.parametrize(
    "saved",
    [
        KD.replace("\n", "\r\n").encode("utf-8-sig"),
        KD.replace('"""', '""""').encode("utf-16"),
        KD.replace("00\t", "00.0\t"),
        KD.replace("\n", "\n\n").replace("Time\tType", "TIME\ttype "),
        "Keys of Monday\n" + KD.replace('"""', '""""').replace("\t", ";"),
    ],
)
def test_a_key_table_reads_alike_however_it_was_saved(run, saved):
    made = run("a.kd", saved, "--table", "kd").stdout
    assert [row["Char"] for row in rows(made)] == ['"', "é", '"']
    assert run("a.kd", made, "--table", "kd").stdout == made == run("a.kd", KD, "--table", "kd").stdout


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (KD.replace("1900", "1.9"), "row 4: Time “1.9”"),
        (KD.replace("1900", "19"), "row 4: the time runs backwards"),
        (KD.replace("Mins", "Move"), "neither an insertion nor a deletion"),
        (KD.replace("\t2\t2", "\t2\t999999999"), "too large"),
        (KD.partition("\n")[0], "a header but no rows"),
        ("source,target\na,b", "no header row"),
        ("<xliff/>", "no log of Translog-II"),
        ("<LogFile/>", "no final text"),
        (translog("a", "x", typed("x", 10**30)), "<Key> on line 1"),
        (translog("a", "x", typed("x"))[:-5], "cut off"),
        ("<job><unit/></job>", "no unit of this PET job"),
        (QUALITIVITY.replace(' position="6"', ""), "segment 7 lacks its time or position"),
    ],
)
def test_bad_logs_are_refused_with_the_cause(run, content, cause):
    result = run("log", content, "--table", "pu")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "log: " in result.stderr and cause in result.stderr


def test_users_text_stays_text(run):
    text = "=SUM(1)<script>"
    log = translog(text, text, typed(text))
    assert rows(run("a.xml", log, "--table", "pu").stdout)[0]["Edit"] == f"'{text}"
    assert rows(run("a.xml", log, "--table", "tt").stdout)[0]["TToken"] == "'="
    for table in "st", "tt", "kd", "sg":
        cells = [cell for row in rows(run("a.xml", log, "--table", table).stdout) for cell in row.values()]
        assert cells and not [cell for cell in cells if cell.startswith("=")]
    page = run("<img>.xml", log, "--format", "html").stdout
    assert "Progression graph" in page and "<script" not in page and "<img" not in page


def test_only_the_models_need_the_extra(tmp_path):
    (tmp_path / "a.xml").write_text(translog("one two", "eins zwei", typed("eins zwei")))
    program = "import sys; sys.modules.update(hmmlearn=None, gpboost=None, wordfreq=None, sklearn=None, pandas=None)"
    start = [
        sys.executable,
        "-c",
        f"{program}; from server.commands import main; main()",
        "process",
        tmp_path / "a.xml",
    ]
    assert "Seconds a source word" in subprocess.run(start, capture_output=True, text=True).stdout
    assert "pip install '.[process]'" in subprocess.run([*start, "--models"], capture_output=True, text=True).stderr


@pytest.mark.parametrize("options", [(), ("--table", "sg")])
def test_a_log_that_cannot_be_replayed_gives_no_figures(run, options):
    result = run("lost.xml", translog("one two three", "eins zwei drei", typed("ei")), *options)
    assert (result.exit_code, result.stdout) == (1, "") and "nowhere near its final text" in result.stderr


@pytest.mark.parametrize(
    "source, language", [("the pump of 7", "en"), ("die Pumpe von 7", "de"), ("die Pumpe von 7", "")]
)
def test_no_function_word_or_number_is_offered_for_the_glossary(run, source, language):
    final = "la bomba de 7 y ya y ya"
    log = translog(f"{source} x y z w", final, typed(final[:13], step_ms=9000) + typed(final[13:], 120_000, 13, 1))
    options = ("--from", language) if language else ()
    [pair] = json.loads(run("a.xml", log, "--format", "json", *options).stdout)["pairs"]
    assert {row["word"] for row in pair["words"]} & set(source.lower().split()) == {source.split()[1].lower()}
