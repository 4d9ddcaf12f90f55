"""The models recover what simulated logs were made from."""

import numpy as np
import pytest

from reports.process.effects import effects
from reports.process.logs import SOURCE, TARGET, Change, Fixation
from reports.process.profiles import profiles
from reports.process.states import STATES, WINDOW_MS, held_out, labelled_windows
from tests.reports.process.logs import passage, study, typed

# Edits, source fixations and target fixations in a window of each state.
RATES = {"revision": (2.5, 0.5, 2), "pause": (0, 0.15, 0.15), "orientation": (0, 2.5, 1)}


def simulated(random, stay, windows=400):
    states, changes, fixations = [], [], []
    state = "pause"
    for window in range(windows):
        state = state if random.random() < stay else random.choice(STATES)
        states.append(state)
        edits, *looks = random.poisson(RATES[state])
        start = window * WINDOW_MS
        changes += typed("x" * edits, start + 10, len(changes))
        windows_seen = np.repeat([SOURCE, TARGET], looks).tolist()
        fixations += [Fixation(start + 100 * n, 90, seen, 0) for n, seen in enumerate(windows_seen)]
    return states, passage("a", "x" * len(changes), changes, fixations=fixations, length_ms=windows * WINDOW_MS)


def test_hidden_states_are_recovered_better_than_windows_alone_allow():
    random = np.random.default_rng(1)
    truths, logs = zip(*(simulated(random, stay=0.9) for _ in range(6)), strict=True)
    found = labelled_windows(study(*logs))
    truth = np.concatenate(truths)
    right = found["state"].to_numpy() == truth
    best_alone = found.with_columns(truth=truth).group_by("symbol", "truth").len().group_by("symbol").max()["len"].sum()
    assert right.mean() > 0.96 > best_alone / len(truth)
    assert found["ms"].sum() == 6 * 400 * WINDOW_MS


def test_transitions_gain_nothing_where_there_are_none():
    random = np.random.default_rng(2)
    bits = held_out(study(*(simulated(random, stay=0)[1] for _ in range(6))))
    assert bits.with_transitions == pytest.approx(bits.without, abs=0.03)


def test_a_segment_left_open_for_days_is_a_pause_of_two_minutes():
    found = labelled_windows(study(passage("a", "xx", [*typed("x", 0), *typed("x", 10**10, 1)])))
    assert found["ms"].sum() == 120_000
    assert (found["state"] == "pause").sum() == 38


def test_mixed_effects_find_the_planted_ones():
    random = np.random.default_rng(3)
    words = ["".join(random.choice(list("qxzjk"), size)) for size in random.integers(3, 10, 60)]
    logs = []
    for translator in range(8):
        changes, ms, pace = [], 0, random.normal(0, 0.1)
        for word in words:
            took_ms = np.exp(5.5 + 0.1 * len(word) - 0.5 * (translator % 2) + pace + random.normal(0, 0.1))
            changes += [Change(ms, len(changes), "", "y"), Change(ms + round(took_ms), len(changes) + 1, "", " ")]
            ms += 3000
        logs.append(passage(" ".join(words), " ".join("y" * 60), changes, task="TP"[translator % 2]))
    found = {row["predictor"]: row for row in effects(study(*logs)).filter(measure="Dur").to_dicts()}
    assert set(found) == {"LenS", "PE"}
    assert found["LenS"]["estimate"] == pytest.approx(0.1, abs=0.01)
    # Eight translators, not their 480 words, bound what is known of the task.
    assert 0.02 < found["PE"]["error"] < 0.15
    assert found["PE"]["estimate"] == pytest.approx(-0.5, abs=2.5 * found["PE"]["error"])


def test_translators_are_grouped_by_their_rhythm():
    random = np.random.default_rng(4)

    def translator(burst, pause_ms):
        changes, ms = [], 0
        for _ in range(150):
            changes += typed("x" * (1 + random.poisson(burst)), ms, len(changes))
            ms = changes[-1].ms + 1100 + round(random.exponential(pause_ms))
        return passage("a", "x" * len(changes), changes)

    found = profiles(study(translator(2, 9000), translator(9, 1500), translator(2, 9000), translator(9, 1500)))
    assert found.nearest == ["P2", "P3", "P0", "P1"]
    assert found.groups[0] == found.groups[2] != found.groups[1] == found.groups[3]
