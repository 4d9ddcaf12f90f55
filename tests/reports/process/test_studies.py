"""Against the tables that the studies published."""

import gzip
import json
import shutil

import pytest

from reports.process.literality import variation_by_task
from reports.process.states import held_out
from reports.process.tables import TABLES, table
from tests.reports.process.logs import rows
from tests.reports.process.studies import BML12, CREAMT, LECONTRA, agreement, creamt_agreement, published, study

pytestmark = pytest.mark.usefixtures("shared")
HF12, SAMPLES = "tprdb2013/HF12/logs/*", "format_samples/*.gz"


@pytest.mark.parametrize(
    ("logs", "name", "columns", "least"),
    [
        (LECONTRA, "kd", "Time Pause Type Cursor Strokes", 1),
        (LECONTRA, "pu", "Time Pause Ins Del", 1),
        (LECONTRA, "au", "Time Type Dur nKey", 1),
        (LECONTRA, "st", "HTra HCross Cross ProbT Dur TGroup", 1),
        (LECONTRA, "st", "Ins Del Runs=Munit", 0.999),
        (LECONTRA, "tt", "HTra Cross Dur Runs=Munit", 0.99),
        (BML12, "kd", "Time Cursor STid TTid", 1),
        (BML12, "pu", "Time Dur Ins Del STid TTid", 1),
        (BML12, "fd", "Time Dur Win TTid", 1),
        (BML12, "st", "TrtS=GazeS TrtT=GazeT", 1),
        (BML12, "tt", "TrtT=GazeT Ins Del Dur", 1),
    ],
)
def test_tables_equal_the_published_ones(logs, name, columns, least):
    found = {column: agreement(logs, name, *column.split("=")) for column in columns.split()}
    assert min(found.values()) >= least, found


def test_pet_times_and_keystrokes_equal_the_authors_table():
    assert creamt_agreement("Dur", "ev_time_ms") == creamt_agreement("nKey", "k_total") == 1


@pytest.mark.parametrize(
    ("logs", "broken"),
    [
        (BML12, []),
        (SAMPLES, []),
        ("tprdb2013/BML12/tables/*_T5.kd.gz", []),
        (LECONTRA, [("P03_T03", "")]),
        (HF12, [("P01_P4", "")]),
        (CREAMT, [("2br02b-t2-2-ht", "28"), ("2br02b-t2-2-ht", "48")]),
    ],
)
def test_every_table_is_made_and_replay_finds_the_broken_logs(logs, broken):
    made = {name: table(study(logs), name) for name in TABLES}
    assert made["sg"].filter(Rebuilt=False).select("Session", "Unit").unique().sort("Unit").rows() == broken
    assert made["kd"]["Strokes"].sum() == made["pu"]["Ins"].sum() + made["pu"]["Del"].sum()
    assert made["au"]["nKey"].sum() == len(made["kd"])
    assert (made["st"]["TrtS"].count() > 0) == (len(made["fd"]) > 0) == (logs == BML12)


@pytest.mark.parametrize("logs", [LECONTRA, BML12, CREAMT])
def test_transitions_help_to_predict_unseen_sessions(logs):
    bits = held_out(study(logs))
    assert bits.with_transitions < bits.without - 0.05


def test_post_editors_vary_less_than_translators():
    scratch, edited = variation_by_task(study("tprdb2013/BML12/alignment/*.atag").words.choices).to_dicts()
    assert (round(scratch["HTra"], 2), round(edited["HTra"], 2)) == (0.81, 0.31)
    assert edited["paired"] < scratch["paired"] / 2


def test_one_log_gets_its_entropies_from_the_whole_study(tryandsee, shared):
    log = shared / "data/lecontra/tables/P02_T03.kd.gz"
    result = tryandsee("process", log, "--table", "st")
    theirs = published(log.with_name("P02_T03.st.gz"))
    assert [row["HTra"] for row in rows(result.stdout)] == [row["HTra"] for row in theirs]
    assert "other translations found beside the logs: 3" in result.stderr
    assert {row["HTra"] for row in rows(tryandsee("process", log, "--table", "st", "--alone").stdout)} == {""}


@pytest.mark.parametrize(("logs", "alignments"), [(".", "."), ("Translog-II", "Alignment"), (".", "alignment")])
def test_alignments_are_found_in_each_layout_gzipped_or_not(tryandsee, shared, tmp_path, logs, alignments):
    bml12 = shared / "data/tprdb2013/BML12"
    for folder in (logs, alignments):
        (tmp_path / folder).mkdir(exist_ok=True)
    log = tmp_path / logs / "P01_P3.xml"
    log.write_bytes(gzip.decompress((bml12 / "logs/P01_P3.xml.gz").read_bytes()))
    for file in bml12.glob("alignment/P01_P3.*"):
        (tmp_path / alignments / f"{file.name}.gz").write_bytes(gzip.compress(file.read_bytes()))
    result = tryandsee("process", log, "--table", "pu")
    assert [row["STid"] for row in rows(result.stdout)] == [r["STid"] for r in published(bml12 / "tables/P01_P3.pu.gz")]
    assert not result.stderr


def test_another_sessions_alignment_is_refused(tryandsee, shared, tmp_path):
    bml12 = shared / "data/tprdb2013/BML12"
    shutil.copy(bml12 / "logs/P01_P3.xml.gz", tmp_path)
    for file in bml12.glob("alignment/P01_P4.*"):
        shutil.copy(file, tmp_path / f"P01_P3{file.suffix}")
    assert "of another text" in tryandsee("process", tmp_path / "P01_P3.xml.gz").stderr


def test_a_key_table_alone_gives_units_but_no_words(tryandsee, shared, tmp_path):
    original = shared / "data/lecontra/tables/P01_T02.kd.gz"
    alone = shutil.copy(original, tmp_path)
    made = [rows(tryandsee("process", log, "--table", "pu").stdout) for log in (original, alone)]
    assert len({tuple((row["Time"], row["STid"], row["Edit"]) for row in units) for units in made}) == 1
    assert "needs the session's words" in tryandsee("process", alone, "--table", "st").stderr
    assert "Bursts" in tryandsee("process", alone).stdout


def test_the_summary_with_models_is_clean_json(tryandsee, shared):
    result = tryandsee("process", *(shared / "data").glob(BML12), "--models", "--format", "json")
    (pair,) = json.loads(result.stdout)["pairs"]
    effects = {(row["measure"], row["predictor"]): row["effect"] for row in pair["effects"]}
    assert effects["log production time", "PE"]["high"] < 0 < effects["log source reading time", "LenS"]["low"]
    edited, scratch = pair["states"]
    assert edited["revision"] < scratch["revision"]


def test_alignments_can_be_named_with_their_log_or_without_one(tryandsee, shared, tmp_path):
    bml12 = shared / "data/tprdb2013/BML12"
    log = shutil.copy(bml12 / "logs/P01_P3.xml.gz", tmp_path)
    result = tryandsee("process", log, *bml12.glob("alignment/P01_P[34].*"), "--table", "st")
    firsts = [(row["Session"], row["TrtS"]) for row in rows(result.stdout) if row["Id"] == "1"]
    assert firsts == [("P01_P3", "1232"), ("P01_P4", "")]
    assert "automatically" not in result.stderr


def test_a_casmacat_log_is_read_segment_by_segment(tryandsee, shared):
    logs = sorted((shared / "data/tprdb2013/CFT12/logs").iterdir())
    segments = rows(tryandsee("process", *logs, "--table", "sg").stdout)
    assert {(row["Session"], row["Task"], row["SL"], row["TL"]) for row in segments} == {
        ("P02_P01", "P", "en", "es"),
        ("P02_P14", "P", "en", "es"),
        ("P02_T15", "T", "en", "es"),
    }
    assert (len(segments), [row["Rebuilt"] for row in segments].count("true")) == (64, 39)
    # The first log's two sittings say that they took 1,992 and 379 s.
    assert sum(int(row["Dur"]) for row in segments if row["Session"] == "P02_P01") == 2_371_000


def test_a_casmacat_log_is_known_in_any_encoding(tryandsee, shared, tmp_path):
    log = shared / "data/tprdb2013/CFT12/logs/P02_P14.xml.gz"
    text = gzip.decompress(log.read_bytes()).decode().replace('"UTF-8"', '"UTF-16"')
    (tmp_path / "P02_P14.xml").write_bytes(text.encode("utf-16"))
    tables = [rows(tryandsee("process", path, "--table", "sg").stdout) for path in (log, tmp_path / "P02_P14.xml")]
    assert [row["Dur"] for row in tables[0]] == [row["Dur"] for row in tables[1]] != []


def test_links_that_are_written_without_spaces_are_read_one_by_one(tryandsee, shared):
    result = tryandsee("process", shared / "data/tprdb2013/ACS08/logs/P01_T4.xml.gz", "--table", "st")
    assert [(row["SToken"], row["TTid"]) for row in rows(result.stdout)[:3]] == [
        ("The", "1"),
        ("Bank", "2+3"),
        ("of", "2+3"),
    ]
