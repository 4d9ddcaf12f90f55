"""Small seeded versions of `benchmarks.race`, and the inequality that the guarantee rests on."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from broker.race import RaceSettings
from broker.race.comparison import Bets, Comparison, Scale
from broker.simulation import batches, play
from tests.broker.race.cases import CASES, MadeUpWorld, errors


@pytest.mark.parametrize("name", CASES)
def test_errors_are_rare_in_a_hard_case(name):
    # At a true rate of 5%, more than 5 errors in 40 trials has a chance of about 1 in 70.
    rates = errors(CASES[name], trials=40)
    assert rates.unfinished == 0
    assert max(rates) <= 5 / 40


def _pairs(values):
    return st.tuples(values, values).map(np.array)


@given(
    rates=_pairs(st.floats(0, 1)),
    predictions=_pairs(st.floats(0, 1)),
    effects=_pairs(st.floats(-0.5, 0.5)),
    shares=_pairs(st.floats(0.01, 0.5)),
    variance=st.floats(1e-6, 1),
)
def test_a_bet_gains_nothing_on_average_however_wrong_the_forecasts(rates, predictions, effects, shares, variance):
    """Exactly, over all that can happen to one segment whose distance is 0 or 1. The rest of the draws go elsewhere."""
    events = [(1 - shares.sum(), predictions)]
    for engine in (0, 1):
        for distance, chance in ((1, rates[engine]), (0, 1 - rates[engine])):
            correction = np.eye(2)[engine] * (distance - predictions) / shares
            events.append((shares[engine] * chance, predictions + correction))
    expected_capital = np.zeros((2, 2))
    for chance, scores in events:
        comparison = Comparison.new(2)
        row = [True, True], True, False, scores, scores, shares, effects, variance, 0.01, predictions.max(), 1.0
        comparison.add(Bets(*(np.array([value]) for value in row)), Scale(0.02, 0.04, 0.025), risk=0.05)
        expected_capital += chance * np.exp(comparison.stakes * (rates[:, None] - rates) - comparison.losses)
    assert expected_capital.max() <= 1 + 1e-9


def test_the_stored_state_does_not_grow_with_the_trial():
    trials = play(MadeUpWorld([0.0] * 3), RaceSettings(margin=0.001), np.random.default_rng(0), 100_000, batches(0.1))
    sizes = {trial.segments: len(trial.race.dumps()) for trial in trials}
    assert max(sizes.values()) < 50_000
    assert sizes[100_000] < 1.2 * max(size for segments, size in sizes.items() if segments < 50_000)
