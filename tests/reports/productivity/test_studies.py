"""Published studies, whose right answers are known."""

import csv
import gzip
import json

import pytest


@pytest.fixture(scope="module")
def study(shared, tryandsee):
    def pairs(name):
        return json.loads(tryandsee("analyse", shared / "data" / name / "segments.csv.gz", "--format", "json").stdout)[
            "pairs"
        ]

    return pairs


def rows_of(shared, name):
    with gzip.open(shared / "data" / name / "segments.csv.gz", "rt", encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def by_engine(pair):
    return {arm["engine"]: arm for arm in pair["arms"]}


def test_the_novel_gives_its_published_speeds_and_gain(study):
    [pair] = study("toral2018_novel")
    arms = by_engine(pair)
    assert [round(arms[engine]["raw_words_per_hour"]) for engine in (None, "pbmt", "nmt")] == [503, 594, 685]
    gain = arms["nmt"]["speed_gain"]
    assert 0 < gain["low"] < 0.36 < gain["high"]
    assert gain["estimate"] == pytest.approx(0.36, abs=0.05)
    assert (pair["recommended"], pair["mt_pays"], pair["randomised"]) == ("nmt", True, False)
    assert arms["nmt"]["edit_distance"] is None, "no text was released"
    assert all(group["speed_gain"] for group in pair["breakdowns"]["translator"])


def test_a_fifty_hour_segment_swings_nothing(study, shared, analyse, saved):
    rows = rows_of(shared, "creamt")
    longest = max(rows, key=lambda row: float(row["seconds"]))
    assert float(longest["seconds"]) > 50 * 3600
    without = analyse(saved([row for row in rows if row is not longest]))["pairs"]
    for pair, other in zip(study("creamt"), without, strict=True):
        assert pair["verdict"] == other["verdict"] == "not_enough_data"
        assert pair["confounded_with"] == "period", "two translators crossed over once"
        for arm, other_arm in zip(pair["arms"], other["arms"], strict=True):
            assert arm["words_per_hour"] == pytest.approx(other_arm["words_per_hour"], rel=0.1)


def test_breaks_are_reported_but_are_not_the_headline(study, shared):
    [pair], rows = study("zouhar2021"), rows_of(shared, "zouhar2021")
    assert sum(arm["segments"] for arm in pair["arms"]) == len(rows) == 1482
    for engine, arm in by_engine(pair).items():
        assert arm["raw_seconds"] == pytest.approx(
            sum(float(row["seconds"]) for row in rows if row["engine"] == (engine or ""))
        )
    assert (pair["verdict"], pair["mt_pays"], pair["saving"]) == ("not_enough_data", None, None)
    assert pair["confounded_with"] is None, "the engines took turns in a Latin square"
    assert pair["mt_gain"]["low"] < 0 < pair["mt_gain"]["estimate"] < 0.5


@pytest.mark.parametrize("name", ["divemt_warmup", "scarton2019"])
def test_engines_that_had_their_own_texts_are_not_ranked(study, name):
    for pair in study(name):
        assert (pair["verdict"], pair["recommended"], pair["confounded_with"]) == ("not_enough_data", None, "text")
        assert "cannot be ranked" in pair["sentence"]
        assert not any(arm["speed_gain"] or arm["extra_distance"] or arm["extra_time"] for arm in pair["arms"])


def test_a_table_without_times_or_translators_is_ranked_on_edits(study):
    [pair] = study("taraxu_en_de")
    assert (pair["verdict"], pair["recommended"]) == ("as_good_as_any", "rbmt1")
    assert by_engine(pair)["smt2"]["extra_distance"]["low"] > 0.05
    assert {(arm["raw_seconds"], arm["words_per_hour"], arm["discard_rate"]) for arm in pair["arms"]} == {(None,) * 3}
