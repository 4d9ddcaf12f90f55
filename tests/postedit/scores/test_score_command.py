import csv
import io
import json

import pytest
from sacrebleu import BLEU

TABLE = """engine,target_lang,mt,target
a,de,das Haus ist klein,das Haus ist klein
A,German,klein ist das Haus,das Haus klein ist
,de,,von Hand
b,ja,ねこです,いぬです
"""


@pytest.fixture
def table(tmp_path):
    def write(text=TABLE):
        (tmp_path / "edits.csv").write_text(text, encoding="utf-8")
        return tmp_path / "edits.csv"

    return write


def test_csv_has_a_line_for_each_row_and_the_signature_apart(tryandsee, table):
    result = tryandsee("score", table(), "--format", "csv")
    rows = list(csv.DictReader(io.StringIO(result.stdout)))
    assert list(rows[0]) == ["row", "edit_distance", "ter_edits", "ter_words", "chrf", "bleu"]
    assert [row["ter_edits"] + "/" + row["ter_words"] for row in rows] == ["0/4", "1/4", "2/2", "2/4"]
    assert [float(rows[0][name]) for name in ("edit_distance", "chrf", "bleu")] == [0, 100, 100]
    assert "tok:13a" in result.stderr and "tok:char" in result.stderr


def test_totals_keep_languages_apart_and_leave_out_rows_without_mt(tryandsee, table):
    totals = json.loads(tryandsee("score", table(), "--format", "json").stdout)["totals"]
    found = [(total["target_lang"], total["engine"], total["segments"], total["hter"]) for total in totals]
    assert found == [("de", "a", 2, 1 / 8), ("ja", "b", 1, 1 / 2)]
    assert "no MT or no post-edit: 1." in tryandsee("score", table()).stdout


@pytest.mark.parametrize(
    ("name", "needs", "mt", "target"),
    [
        ("intl", "sacrebleu", "Öffnen Sie „das Ventil“ – jetzt sofort.", "Öffnen Sie „das Ventil“ – bitte."),
        ("ja-mecab", "MeCab", "毎週フィルターを掃除してください。", "毎月フィルターを掃除してください。"),
        ("ko-mecab", "mecab_ko", "매주 필터를 깨끗이 청소하십시오.", "매달 필터를 깨끗이 청소하십시오."),
    ],
)
def test_bleu_with_a_tokeniser_of_sacrebleus(tryandsee, table, name, needs, mt, target):
    pytest.importorskip(needs, reason="needs the mecab extra")
    file, theirs = table(f"mt,target\n{mt},{target}\n"), BLEU(tokenize=name)
    usual, chosen = (
        json.loads(tryandsee("score", file, "--format", "json", *more).stdout) for more in ([], ["--tokenize", name])
    )

    assert chosen["totals"][0]["bleu"] == pytest.approx(theirs.corpus_score([mt], [[target]]).score)
    assert chosen["totals"][0]["bleu"] != pytest.approx(usual["totals"][0]["bleu"])
    assert f"tok:{theirs.get_signature().info['tok']}|smooth" in chosen["signatures"][0]


def test_the_language_can_be_given(tryandsee, table):
    result = tryandsee("score", table("mt,target\nねこです,いぬです\n"), "--to", "Japanese", "--format", "json")
    assert json.loads(result.stdout)["rows"][0]["ter_words"] == 4


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("source,target\na,b\n", "the column mt"),
        ("mt,target,target_lang\na,b,de\na,b,???\n", "row 3: “???” is not a language"),
        ("mt,target\na," + "b" * 100_001, "row 2: target has over 100,000 characters"),
    ],
    ids=["column", "language", "length"],
)
def test_bad_tables_are_refused(tryandsee, table, text, message):
    result = tryandsee("score", table(text))
    assert (result.exit_code, result.stdout) == (1, "")
    assert message in result.stderr
