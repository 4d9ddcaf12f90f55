"""Blocks, missing times and groups: what a design can show, and what it cannot."""

import random

import pytest

from broker.race import Standing
from reports.productivity.report import build_report
from tests.reports.productivity.cases import Study, gain_of
from tests.reports.productivity.placebos import (
    Placebo,
    by_segment,
    drifting_times,
    in_blocks,
    in_random_blocks,
    mostly,
    real_times,
    two_engines,
    untimed,
)

DRIFTING = drifting_times(240)


def pair_of(observations):
    [pair] = build_report(observations).pairs
    return pair


def effects(placebo, runs):
    gains = (gain_of(placebo.observations(seed)) for seed in range(runs))
    return sum(bool(gain and not gain.low <= 0 <= gain.high) for gain in gains)


@pytest.mark.parametrize("shuffled_with", ["", "order", "date", "segment"])
@pytest.mark.parametrize(("translators", "crossed"), [(1, True), (2, True), (8, False)])
def test_too_few_blocks_give_advice_instead_of_a_verdict(translators, crossed, shuffled_with):
    pair = pair_of(Placebo(DRIFTING, in_blocks(2, crossed), translators, 1, True, shuffled_with).observations(0))
    assert (pair.verdict, pair.speed_gain, pair.mt_gain, pair.saving) == ("not_enough_data", None, None, None)
    assert pair.confounded_with == "period"
    assert "at random for each segment" in pair.sentence


@pytest.mark.parametrize("study", ["scarton2019", "zouhar2021"])
@pytest.mark.parametrize("translators", [1, 2, 3])
def test_placebos_in_two_blocks_of_real_times_show_nothing(shared, study, translators):
    times = real_times(shared / "data" / study / "segments.csv.gz")
    assert not any(effects(Placebo(times, in_blocks(2), translators, documents=kept), 4) for kept in (True, False))


def test_months_that_the_whole_team_shares_are_the_units():
    by_month = Placebo(drifting_times(120, months=0.3), in_random_blocks(12, together=True), 8, shuffled_with="date")
    assert effects(by_month, 30) <= 3


@pytest.mark.parametrize("share", [0.75, 0.95])
def test_blocks_that_some_segments_stray_from_are_still_blocks(share):
    assert effects(Placebo(drifting_times(240, practice=1), mostly(in_blocks(2), share), 1), 20) <= 2


def test_an_early_baseline_is_one_block_however_the_engines_are_mixed_later():
    rows = [row._replace(engine=None) if row.date.month < 4 else row for row in two_engines(0, lambda row: 0.6, 2)]
    pair = pair_of([row._replace(document="", client="", domain="") for row in rows])
    assert (pair.verdict, pair.recommended, pair.speed_gain) == ("winner", "a", None)


@pytest.mark.parametrize(
    "placebo",
    [
        Placebo(DRIFTING, by_segment(), 1, 0.5),
        Placebo(DRIFTING, in_blocks(12), 1, 0.7),
        Placebo(DRIFTING, in_blocks(6), 2, 0.5, shuffled_with="order"),
        Placebo(DRIFTING, mostly(in_blocks(2), 0.97), 8, 0.3),
        Placebo(DRIFTING, mostly(in_blocks(2), 0.75), 2, 0.5),
    ],
)
def test_a_real_gain_is_found_where_the_design_can_show_it(placebo):
    pair = pair_of(placebo.observations(0))
    assert pair.mt_pays
    assert pair.speed_gain.low < placebo.gain < pair.speed_gain.high


@pytest.mark.parametrize("arms", [by_segment(), in_blocks(12)])
def test_sorting_or_shuffling_numbered_segments_changes_nothing(arms):
    rows = Placebo(DRIFTING, arms, 2, 0.3, shuffled_with="segment").observations(0)
    in_order = sorted(rows, key=lambda row: (row.translator, int(row.segment)))
    by_engine = sorted(in_order, key=lambda row: row.engine or "")
    assert gain_of(rows) == gain_of(in_order) == gain_of(by_engine)


@pytest.mark.parametrize("source", ["", "Sentence {}."])
def test_segment_numbers_that_begin_again_do_not_mix_two_blocks(source):
    rows = Placebo(DRIFTING, in_blocks(2), 1, 0.5).observations(0)
    numbered = [
        row._replace(segment=str(place % 120), source=source.format(place % 120), source_words=10)
        for place, row in enumerate(rows)
    ]
    assert pair_of(numbered).confounded_with == "period"


def test_files_that_were_given_engine_by_engine_are_not_taken_for_before_and_after():
    rows = Study(assigned_by="document", shared_text=True, gains={"mt": 0.6}).observations(0)
    files = [row._replace(order=int(row.segment) + 1) for row in rows]
    assert pair_of(sorted(files, key=lambda row: (row.translator, row.engine or ""))).mt_pays


def test_a_part_of_a_trial_says_that_a_rival_is_better_there():
    drawn = [
        row._replace(probabilities={"a": 0.5, "b": 0.5})
        for row in two_engines(0, lambda row: -0.5 if row.client == "Birch" else 1.5)
    ]
    won = Standing("winner", "a is the winner.", "a", None, None, None, len(drawn), 0, 0, [], [], [])
    for client, reversed_in in (("Birch", [("client", "Birch", "b")]), ("Acme", [])):
        [pair] = build_report(drawn, {("en", "de"): won}, filters={"client": client}).pairs
        assert [(found.by, found.group, found.engine) for found in pair.reversals] == reversed_in
        assert (pair.sentence == won.sentence) == (not reversed_in)


def test_useless_mt_does_not_pay_by_losing_its_slowest_times():
    pair = pair_of(untimed(Placebo(DRIFTING, by_segment(), 2).observations(0), 0.1, slowest=True))
    assert (pair.verdict, pair.mt_pays, pair.saving, pair.words_needed) == ("not_enough_data", None, None, None)
    assert pair.mt_gain.low < 0 < pair.mt_gain.estimate
    assert "Time every segment" in pair.sentence


def test_times_lost_alike_in_every_arm_cost_no_verdict():
    rng, rows = random.Random(0), Placebo(DRIFTING, by_segment(), 2, 0.3).observations(0)
    pair = pair_of([row._replace(active_seconds=None) if rng.random() < 0.15 else row for row in rows])
    assert pair.mt_pays


def test_no_seconds_is_no_time(saved, analyse):
    rows = [
        {"engine": row.engine, "source_words": row.source_words, "seconds": round(row.active_seconds or 0, 1)}
        for row in untimed(Placebo(DRIFTING, by_segment(), 1).observations(0), 0.2, slowest=False)
    ]
    [pair] = analyse(saved(rows))["pairs"]
    assert pair["mt_pays"] is None
    assert sum(arm["timed_segments"] for arm in pair["arms"]) == sum(row["seconds"] > 0 for row in rows) < len(rows)


@pytest.mark.parametrize(
    ("by", "group", "inside", "words"),
    [
        ("client", "Birch", lambda row: row.client == "Birch", "client: b is faster than a for Birch."),
        ("domain", "web", lambda row: row.domain == "web", "content type: b is faster than a for web."),
        ("period", "2026-09/2026-12", lambda row: row.date.month > 8, "period: b is faster than a from 2026-09 to"),
    ],
)
def test_the_headline_says_where_another_engine_is_better(by, group, inside, words):
    pair = pair_of(two_engines(0, lambda row: -0.5 if inside(row) else 1.5))
    assert (by, group, "b") in [(found.by, found.group, found.engine) for found in pair.reversals]
    assert {found.by for found in pair.reversals} == {by}
    assert pair.sentence.startswith(f"The best engine differs by {words}")
    assert "use a" not in pair.sentence.lower()


@pytest.mark.parametrize("extra_time", [0, 0.3])
def test_no_reversal_is_made_up(extra_time):
    pair = pair_of(two_engines(0, lambda row: extra_time))
    assert pair.reversals == []
    assert [stretch.name for stretch in pair.timeline] == [f"2026-{month:02}" for month in range(1, 13)]
    assert (pair.coverage.measure, pair.coverage.engines, pair.coverage.files) == ("time", ["a", "b"], 60)
