"""A race that starts from a shortlist. `test_guarantee` has the shortlists that mislead."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from broker.race import Race, RaceSettings
from broker.simulation import play, run
from postedit.errors import InputError
from tests.broker.race.cases import MadeUpWorld

ENGINES_ONLY = RaceSettings(no_mt_share=0)


def race_of(*engines):
    race = Race(ENGINES_ONLY)
    for engine in engines:
        race.enter(engine)
    return race


def shares(race):
    return {arm.engine: arm.share for arm in race.standing().arms}


def test_the_favourite_starts_with_the_most_draws_and_no_evidence():
    race = race_of("a", "b", "c", "d")
    unseeded = [arm.behind for arm in race.standing().arms]
    race.seed({"a": 0.06, "b": 0.0, "c": 0.02, "d": 0.08})
    race = Race.loads(race.dumps())
    first = shares(race)
    assert sorted(first, key=first.get, reverse=True)[:2] == ["b", "c"]
    assert min(first.values()) >= 0.01
    assert [arm.behind for arm in race.standing().arms] == unseeded


@given(st.lists(st.floats(0, 1), min_size=3, max_size=12), st.integers(0, 1))
def test_the_bounds_against_any_engine_share_no_more_than_the_risk(gaps, left_out):
    names = list(map(str, range(len(gaps))))
    race = race_of(*names)
    race.seed(dict(zip(names, gaps, strict=True)), names[:left_out])
    risks = np.broadcast_to(race.estimates.state.risks.effort, (len(gaps), len(gaps)))[left_out:, left_out:]
    pairs = ~np.eye(len(risks), dtype=bool)
    assert (risks * pairs).sum(0) == pytest.approx(0.045)
    assert risks[pairs].min() >= 0.045 / (len(risks) - 1) / 7 - 1e-15


def test_a_latecomer_adds_no_more_risk_than_without_a_shortlist():
    race = race_of("a", "b", "c")
    race.seed({"a": 0.0, "b": 0.1, "c": 0.1})
    race.enter("late")
    assert race.estimates.state.risks.effort[3, :3].max() <= 0.045 / 3 + 1e-12


def test_a_second_shortlist_replaces_the_first():
    race, fresh = race_of("a", "b", "c"), race_of("a", "b", "c")
    race.seed({"a": 0.0, "b": 0.02, "c": 0.09}, left_out=["c"])
    assert race.surviving == ["a", "b"]
    assert race.standing().decisions[-1].sentence == "The shortlist left c out."
    for each in (race, fresh):
        each.seed({"a": 0.09, "b": 0.0, "c": 0.01}, left_out=["a"])
    assert shares(race) == shares(fresh)
    with pytest.raises(InputError, match="at least one"):
        race.seed({}, left_out=["a", "b", "c"])


def test_it_is_too_late_once_a_segment_has_been_opened():
    race = next(play(MadeUpWorld([0.0, 0.0]), ENGINES_ONLY, np.random.default_rng(0), 10)).race
    with pytest.raises(InputError, match="too late"):
        race.seed({"engine 0": 0.1})


def test_a_true_shortlist_saves_segments():
    world = MadeUpWorld([0.0, 0.005, 0.03, 0.04, 0.04, 0.05, 0.05, 0.06])
    told = dict(zip(world.engines, world.gaps, strict=True))
    seeded, plain = (
        sum(run(world, ENGINES_ONLY, np.random.default_rng(seed), 50_000, expected).segments for seed in range(12))
        for expected in (told, None)
    )
    assert seeded < 0.9 * plain
