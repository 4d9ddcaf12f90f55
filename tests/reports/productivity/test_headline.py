"""What stands beside a verdict: who gains, who loses, and what reviewers found."""

import io
import json

import openpyxl
import pytest

from broker.race import RaceSettings
from reports.productivity.render import render
from reports.productivity.report import build_report
from tests.reports.productivity.cases import Study


@pytest.fixture
def rows():
    """With MT, Ana takes half the time and Ben a tenth less: the team breaks even at a discount of 30%."""
    return [
        {"translator": name, "segment": f"{name}{n}{engine}", "engine": engine, "source_words": 10, "seconds": seconds}
        for n in range(40)
        for name, with_mt in (("Ana", 20), ("Ben", 36))
        for engine, usual in (("", 40), ("nmt", with_mt))
        for seconds in [usual * (0.9 + n % 5 / 20)]
    ]


@pytest.mark.parametrize(
    ("percent", "safe", "worse_off", "words"),
    [
        (5, True, [], "5% is safe for the team"),
        (20, True, ["Ben"], "it leaves Ben worse off"),
        (29, False, ["Ben"], "not shown to be safe"),
        (70, False, ["Ben", "Ana"], "Translators lose by an MT discount of 70%"),
    ],
)
def test_a_discount_says_whom_it_leaves_worse_off(rows, saved, analyse, percent, safe, worse_off, words):
    [pair] = analyse(saved(rows), "--word-rate", "0.12", "--mt-discount", percent)["pairs"]
    assert (pair["discount"]["safe"], list(pair["discount"]["worse_off"])) == (safe, worse_off)
    assert pair["discount"]["earnings"]["estimate"] == pytest.approx((1 - percent / 100) / 0.7 - 1, abs=1e-4)
    assert words in pair["sentence"]


def test_the_discount_that_leads_is_the_safe_one(rows, saved, analyse, tryandsee):
    saving = analyse(saved(rows))["pairs"][0]["saving"]
    assert 0.2 < saving["safe_discount"] == saving["break_even_discount"]["low"] < 0.3
    assert (
        f"{int(100 * saving['safe_discount'])}%  MT discount that is safe" in tryandsee("analyse", saved(rows)).stdout
    )


def test_at_a_word_rate_the_buyer_loses_the_engines_cost(rows, saved, analyse, tryandsee):
    arguments = saved(rows), "--word-rate", "0.12", "--cost", "nmt=0.11"
    [pair] = analyse(*arguments)["pairs"]
    assert "saves translators about 20 minutes" in pair["sentence"]
    assert "the buyer loses 0.11 EUR" in pair["sentence"]
    assert pair["discount"] is None
    assert "0.11 EUR  lost by the buyer" in tryandsee("analyse", *arguments).stdout


@pytest.mark.parametrize("wrong_with_mt", [True, False])
def test_a_failed_review_stands_beside_the_verdict_in_every_format(rows, saved, tryandsee, wrong_with_mt):
    table = saved(
        [row | {"review_verdict": "wrong" if bool(row["engine"]) == wrong_with_mt else "right"} for row in rows]
    )
    shown = {
        kind: tryandsee("analyse", table, "--format", kind).stdout_bytes for kind in ("text", "html", "json", "xlsx")
    }
    summary = list(openpyxl.load_workbook(io.BytesIO(shown["xlsx"]))["Summary"].values)[3]
    [pair] = json.loads(shown["json"])["pairs"]
    beside = [pair["sentence"], pair["failed_review"] or "", summary[2], shown["text"].decode(), shown["html"].decode()]
    assert ["nmt failed its review" in text for text in beside] == [wrong_with_mt] * 5
    assert (b"badge good" in shown["html"]) != wrong_with_mt


def test_intervals_and_their_labels_follow_the_risk():
    work = Study({"a": 0.3, "b": 0.1}).observations(0)
    usual, bold = (build_report(work, settings=RaceSettings(risk=risk)) for risk in (0.05, 0.3))
    for gain in (lambda pair: pair.speed_gain, lambda pair: pair.breakdowns["translator"][0].speed_gain):
        assert gain(usual.pairs[0]).low < gain(bold.pairs[0]).low
    text = render(bold, "text").decode()
    assert "70% sure" in " ".join(text.split())
    assert "95% " not in text
