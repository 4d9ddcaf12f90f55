from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from broker.race import Context, Opened, Outcome, Race, RaceSettings
from broker.race.allocation import FLOOR
from postedit.errors import InputError
from postedit.observations import NO_MT


def test_arms_come_up_as_often_as_their_stored_probabilities_say(desk):
    trial = desk({"a": 0.1, "b": 0.11, "c": 0.17}, no_mt_share=0.2)
    trial.work(60)
    before = trial.race.dumps()
    draws = [trial.draw() for _ in range(2000)]
    probabilities, counts = draws[0].probabilities, Counter(draw.arm for draw in draws)
    assert probabilities[NO_MT] == 0.2
    assert probabilities["a"] > 2 * probabilities["c"] >= 2 * 0.8 * FLOOR
    assert {arm: count / 2000 for arm, count in counts.items()} == pytest.approx(probabilities, abs=0.03)
    assert trial.race.dumps() == before


def test_only_surviving_engines_that_answered_are_drawn(desk):
    trial = desk({"a": 0.1, "b": 0.1, "c": 0.1})
    trial.race.overrule("c", pruned=True)
    assert trial.draw({"b": "Eins", "c": "Zwei"}).probabilities == {"b": 1}
    with pytest.raises(ValueError, match="may be drawn"):
        trial.draw({"c": "Zwei"})


def test_identical_outputs_share_observations_so_twins_are_soon_level(desk):
    twins, strangers = desk({"a": 0.2, "b": 0.2}), desk({"a": 0.2, "b": 0.2})
    same = twins.work(100, {"a": "Gleich", "b": "Gleich"})
    assert [arm.behind.estimate for arm in same.arms] == [0, 0]
    assert max(arm.behind.estimate for arm in strangers.work(100).arms) > 0


def test_outputs_that_differ_only_far_in_are_not_identical(desk):
    draw = desk({"a": 0.2, "b": 0.2}).draw({"a": "x" * 5000 + "a", "b": "x" * 5000 + "b"})
    assert sum(draw.notes["identical"]) == 1


_OUTCOMES = st.builds(Outcome, st.none() | st.floats(0, 1), st.none() | st.floats(0, 1e6), st.none() | st.booleans())
_UNFINISHED = st.builds(Outcome, status=st.sampled_from(["unconfirmed", "scrolled", "strayed"]))
_OUTPUTS = st.dictionaries(st.sampled_from("abc"), st.text(max_size=4), min_size=1)


@given(
    st.lists(st.tuples(_OUTPUTS, st.integers(0, 5000), _UNFINISHED | _OUTCOMES), max_size=25),
    st.sampled_from(["distance", "time"]),
)
def test_any_work_leaves_proper_probabilities_and_intervals(segments, measure):
    race, rng, opened = Race(RaceSettings(measure=measure)), np.random.default_rng(0), []
    for engine in "abc":
        race.enter(engine)
    for outputs, words, outcome in segments:
        if not outputs.keys().isdisjoint(race.surviving):
            draw = race.draw(Context("", "", "x" * words, words), outputs, rng)
            assert sum(draw.probabilities.values()) == pytest.approx(1)
            assert draw.arm in draw.probabilities
            opened.append(Opened(len(opened), draw, outcome if draw.arm else replace(outcome, distance=None)))
            race.update(lambda first: opened[first:])
    assert all(0 <= arm.behind.low <= arm.behind.estimate <= arm.behind.high <= 5 for arm in race.standing().arms)


@pytest.mark.parametrize(
    "setting", [{"risk": 0}, {"risk": 5}, {"margin": float("nan")}, {"no_mt_share": 15}, {"measure": "bleu"}]
)
def test_impossible_settings_are_refused(setting):
    with pytest.raises(InputError):
        RaceSettings(**setting)
