"""A verdict follows the evidence as it stands: revised, later, on time, and over the whole job."""

from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from broker.race import MAX_ENGINES, Outcome, Race, RaceSettings
from broker.race.counting import PATIENCE_SEGMENTS
from broker.race.outcomes import SCROLLED_SEGMENTS, UNCONFIRMED, with_scrolling
from postedit.errors import InputError
from postedit.observations import NO_MT
from tests.broker.race.cases import MadeUpWorld, over_varying_files, watched
from tests.broker.race.desk import Desk
from tests.broker.race.habits import HABITS, JobInMemory, is_misled, settings_for


def arms(standing):
    return {arm.engine: arm for arm in standing.arms}


@pytest.mark.parametrize("habit", HABITS)
def test_a_habit_does_not_mislead(habit):
    for seed in range(3):
        habit(job := JobInMemory(600, np.random.default_rng(seed), **settings_for(habit)))
        assert not is_misled(habit, job.standings)


_OUTCOMES = st.builds(Outcome, st.none() | st.floats(0, 1), st.none() | st.floats(1, 100), st.none() | st.booleans())
_ANY = _OUTCOMES | st.builds(Outcome, status=st.sampled_from(["unconfirmed", "scrolled", "strayed"]))


@patch("broker.race.race._SEGMENTS_AT_ONCE", 3)
@patch("broker.race.counting._REVISED_AT_ONCE", 2)
@given(st.lists(st.tuples(_ANY, _ANY), min_size=1, max_size=12))
def test_revised_segments_count_as_if_they_had_always_been_so(changes):
    revised, direct = (Desk({"a": 0, "b": 0, "c": 0}, no_mt_share=0.2) for _ in range(2))
    for first, last in changes:
        draw = revised.draw()
        first, last = (outcome if draw.arm else replace(outcome, distance=None) for outcome in (first, last))
        revised.open(draw, first)
        direct.open(draw, last)
    for trial in (revised, direct):
        trial.opened = [replace(opened, awaited=False) for opened in trial.opened]
        trial.update()
    for opened, wanted in zip(list(revised.opened), direct.opened, strict=True):
        revised.revise(opened, wanted.outcome)
    revised.update()

    def figures(trial):
        case, standing = trial.race.estimates.case, trial.race.standing()
        counts = [standing.segments, standing.words, standing.unconfirmed, standing.scrolled]
        sums = case.effort.stakes, case.effort.losses, case.effort.lost, case.discards.losses, case.speed.sums
        return np.concatenate([counts, *map(np.ravel, sums)])

    assert figures(revised) == pytest.approx(figures(direct), abs=1e-6)


def test_a_second_pass_long_after_the_verdict_overturns_it_and_says_so(desk):
    trial = desk({"a": 0.05, "b": 0.05}, margin=0.05)
    first = trial.work(PATIENCE_SEGMENTS + 200).recommended
    for opened in list(trial.opened):
        if opened.draw.arm == first:
            trial.revise(opened, Outcome(0.83))
    trial.update()
    standing = trial.race.standing()
    assert (standing.verdict, standing.recommended != first, standing.segments) == ("winner", True, 2200)
    assert arms(standing)[first].behind.low > 0.05
    assert standing.change.startswith(f"{first} is no longer recommended: with revised segments")


def test_an_engine_that_lost_on_the_first_pass_returns_with_the_second(desk):
    trial = desk({"a": 0.1, "b": 0.1, "c": 0.6})
    assert arms(trial.work(120))["c"].pruned
    for opened in list(trial.opened):
        trial.revise(opened, Outcome(0.6))
    trial.update()
    assert trial.race.surviving == ["a", "b", "c"]


def test_small_revisions_leave_a_verdict_alone(desk):
    trial = desk({"a": 0.2, "b": 0.2})
    trial.finish()
    for opened in trial.opened[::10]:
        trial.revise(opened, Outcome(opened.outcome.distance + trial.rng.uniform(0, 0.02)))
        assert trial.update() == []


def test_mt_that_did_not_pay_at_first_is_found_to_pay(desk):
    trial = desk({"a": 0.2}, no_mt_share=0.5)
    trial.seconds = {"a": 60, NO_MT: 40}
    trial.race.expect(words=1000, files=1)
    early = trial.work(140)
    assert (early.verdict, early.provisional) == ("mt_does_not_pay", True)
    trial.seconds["a"] = 20
    for _ in range(25):
        standing = trial.work(20)
        gain = standing.speed_gain
        assert standing.mt_pays is (True if gain.low > 0 else False if gain.high < 0.05 else None)
    assert (standing.verdict, standing.mt_pays) == ("winner", True)
    assert f"{gain.estimate:.0%} more words an hour" in standing.sentence
    assert (
        standing.change == "The verdict that MT does not pay is withdrawn: with later segments, a may well save time."
    )


@pytest.mark.parametrize("no_mt_share", [0, 0.15])
def test_an_engine_with_fewer_edits_that_takes_more_time_is_not_recommended(desk, no_mt_share):
    trial = desk({"slow": 0.1, "quick": 0.3}, no_mt_share=no_mt_share)
    trial.seconds = {"slow": 25, "quick": 20, NO_MT: 40}
    standing = trial.work(600)
    assert (standing.verdict, standing.recommended) == ("winner", "quick")
    assert "slow is shown to take more time" in standing.sentence
    assert 0 < arms(standing)["slow"].extra_time.low < 0.25 < arms(standing)["slow"].extra_time.high
    assert standing.coverage.measure == "time"
    assert trial.race.drawable == ["quick"] and not standing.change


def test_a_rival_that_needs_more_edits_and_more_time_is_still_watched(desk):
    trial = desk({"a": 0.1, "b": 0.2})
    trial.seconds = {"a": 20, "b": 40}
    standing = trial.work(800)
    assert standing.sentence == "a is the winner: in edit distance, it is shown to be better than b."
    assert arms(standing)["b"].extra_time.low > 0 and arms(standing)["b"].watched
    trial.distances["a"], trial.seconds["a"] = 0.5, 70
    assert trial.work(400).recommended == "b"


def test_a_lone_engines_verdict_names_the_rival_that_was_taken_out(desk):
    trial = desk({"best": 0.05, "fair": 0.2}, no_mt_share=0.4)
    trial.seconds = {"fair": 20, NO_MT: 40}
    trial.race.overrule("best", pruned=True)
    assert trial.finish().sentence.endswith("best was taken out, and may be better.")


def test_a_verdict_names_its_measure_and_engines_and_shows_in_the_intervals(desk):
    trial = desk({"best": 0.05, "fair": 0.2, "poor": 0.7}, risk=0.3, no_mt_share=0.3)
    trial.seconds = {"fair": 20, "poor": 20, NO_MT: 40}
    trial.race.overrule("best", pruned=True)
    standing = trial.finish()
    assert standing.sentence.startswith(
        "fair is the winner: in edit distance, it is shown to be better than poor. best was taken out"
    )
    assert "70% sure" in standing.sentence
    assert standing.coverage.engines == ["fair", "poor"]
    assert arms(standing)["poor"].behind.low > 0 == arms(standing)["fair"].behind.high


def test_scrolling_through_a_file_and_leaving_it_holds_up_nothing(desk):
    trial = desk({"a": 0.1, "b": 0.2})
    for outcome in with_scrolling([UNCONFIRMED] * 300):
        trial.open(trial.draw(), outcome)
    standing = trial.work(200)
    assert (standing.recommended, standing.unconfirmed, standing.scrolled) == ("a", 300, 300)
    assert trial.race.chosen
    assert with_scrolling([UNCONFIRMED] * (SCROLLED_SEGMENTS - 1)) == [UNCONFIRMED] * (SCROLLED_SEGMENTS - 1)


def test_segments_that_are_never_finished_hold_up_a_verdict_only_while_they_are_awaited(desk):
    trial = desk({"a": 0.1, "b": 0.2})
    for _ in range(30):
        for draw in [trial.draw() for _ in range(20)]:
            trial.open(draw, UNCONFIRMED if trial.rng.random() < 0.15 else trial.outcome(draw.arm))
        trial.update()
    assert trial.race.chosen is None
    trial.opened = [replace(opened, awaited=False) for opened in trial.opened]
    trial.update()
    assert trial.race.chosen == "a"


def test_a_verdict_is_provisional_until_it_has_seen_half_the_job_or_many_files(desk):
    trial = desk({"a": 0.1, "b": 0.5})
    trial.race.expect(words=10_000, files=11)
    early = trial.work(100)
    assert (early.verdict, early.provisional, early.coverage.files) == ("winner", True, 1)
    assert "provisional: it rests on 3% of the work" in early.sentence
    trial.race.expect(words=200, files=1)
    assert not trial.race.standing().provisional
    trial.race.expect(words=10_000, files=11)
    for trial.file in range(1, 20):
        standing = trial.work(20)
    assert not standing.provisional


def test_a_verdict_that_is_not_provisional_holds_where_engines_differ_by_file():
    first_wrong, firm, firm_wrong = np.sum([over_varying_files(seed) for seed in range(25)], 0)
    assert firm > 12
    assert firm_wrong <= 1 < first_wrong


def test_only_the_nearest_rival_is_watched_and_only_until_the_manager_stops_it(desk):
    trial = desk({"a": 0.1, "near": 0.2, "far": 0.6})
    trial.finish()
    assert trial.race.drawable == ["a", "near"]
    assert trial.draw().probabilities == pytest.approx({"a": 0.93, "near": 0.07})
    assert [arm.engine for arm in trial.race.standing().arms if arm.watched] == ["near"]
    trial.race.set_watching(False)
    assert (trial.race.drawable, trial.race.standing().watching) == (["a"], False)


def test_an_engine_that_gets_worse_raises_the_alarm_and_loses_on_the_evidence_since(desk):
    trial = desk({"a": 0.1, "b": 0.2, "c": 0.25})
    assert trial.work(1500).recommended == "a"
    trial.distances["a"] = 0.35
    while not (standing := trial.work(20)).change:
        assert len(trial.opened) < 1660
    assert "fallen behind b since about segment 1,5" in standing.change
    assert standing.alarm and "c" in trial.race.surviving
    standing = trial.finish()
    assert (standing.recommended, standing.alarm, standing.segments) == ("b", False, len(trial.opened))
    assert standing.coverage.segments <= len(trial.opened) - 1480
    levels = [period.levels["a"].estimate for period in standing.periods if "a" in period.levels]
    assert (levels[0], levels[-1]) == pytest.approx((0.1, 0.35), abs=0.03)


def test_harder_text_or_a_second_pass_for_all_engines_raises_no_alarm(desk):
    trial = desk({"a": 0.05, "b": 0.07})
    trial.work(1000)
    trial.distances = {"a": 0.5, "b": 0.52}
    trial.work(500)
    for start in range(400, 1000, 50):
        for opened in trial.opened[start : start + 50]:
            trial.revise(opened, Outcome(opened.outcome.distance + 0.3))
        trial.update()
    assert "alarm" not in dict(trial.kinds())


def test_alarms_come_soon_after_a_fall_and_seldom_without_one():
    world = MadeUpWorld([0.0, 0.0])
    assert np.median([watched(world, 0.05, 2000, seed).segments for seed in range(9)]) < 1200
    alarms, _, share = np.mean([watched(world, 0, 10_000, seed) for seed in range(9)], 0)
    assert alarms <= 1 / 9 and share < 0.1


def test_a_trial_outlives_fifty_engines(desk):
    trial = desk({"first": 0.3, "v0": 0.7})
    before = trial.finish().segments
    for version in range(1, MAX_ENGINES + 3):
        trial.race.enter(f"v{version}")
        trial.race.overrule(f"v{version}", pruned=True)
    trial.race.enter("last")
    trial.distances["last"] = 0.1
    trial.revise(trial.opened[0], Outcome(0.5))
    standing = trial.finish()
    assert (standing.recommended, len(standing.arms)) == ("last", MAX_ENGINES + 5)
    assert sum(arm.segments for arm in standing.arms) == standing.segments == len(trial.opened) > before
    assert arms(standing)["last"].estimate == pytest.approx(arms(standing)["first"].estimate - 0.2, abs=0.05)
    trial.race.overrule("v0", pruned=False)
    assert "v0" in trial.race.surviving


def test_no_more_than_fifty_engines_run_at_once():
    race = Race(RaceSettings())
    for number in range(MAX_ENGINES):
        race.enter(f"v{number}")
    with pytest.raises(InputError, match="Take one out"):
        race.enter("more")
