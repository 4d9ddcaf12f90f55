import json

import numpy as np
import pytest
from scipy.stats import spearmanr

from reports.research.appendix import research_appendix
from reports.research.metrics import metrics_against_time
from reports.research.team import team_agreement


def timed_edits(work, translator, slowness, edits):
    rng = np.random.default_rng(slowness)
    rows = [work(n, mt="a" * 40, target="b" * k + "a" * (40 - k), translator=translator) for n, k in enumerate(edits)]
    return [row._replace(active_seconds=slowness * (1 + row.edit_distance + rng.random() / 2)) for row in rows]


def test_the_correlation_is_spearmans(work):
    rows = timed_edits(work, "T", 1, [number % 30 + 1 for number in range(90)])
    found = {result.metric: result for result in metrics_against_time(rows)}
    expected = spearmanr([row.edit_distance for row in rows], [row.active_seconds for row in rows]).statistic
    assert found["edit_distance"].correlation.estimate == pytest.approx(expected)
    assert found["edit_distance"].correlation.low < expected < found["edit_distance"].correlation.high
    assert found["chrf"].correlation.low > 0
    assert "hter" not in found  # one word changed in each, so it never varies


def test_a_slow_translator_who_edits_little_does_not_hide_the_relation(work):
    rows = timed_edits(work, "slow", 10, [*range(1, 20)] * 3) + timed_edits(work, "fast", 1, [*range(20, 39)] * 3)
    assert spearmanr([row.edit_distance for row in rows], [row.active_seconds for row in rows]).statistic < 0
    assert metrics_against_time(rows)[0].correlation.low > 0.4


def test_length_alone_makes_no_correlation(work):
    rng = np.random.default_rng(0)
    rows = [
        work(
            n, mt="a" * 99, target="a" * (99 - words - int(rng.integers(9))), source_words=words, active_seconds=seconds
        )
        for n, (words, seconds) in enumerate(
            zip(rng.integers(2, 40, 400).tolist(), rng.uniform(5, 20, 400), strict=True)
        )
    ]
    assert [row.correlation.low < 0 < row.correlation.high for row in metrics_against_time(rows)] == [True] * 2


def test_too_little_work_gives_no_answer(work):
    assert research_appendix(timed_edits(work, "T", 1, range(1, 10))) is None


def test_a_translator_is_compared_with_the_others_only(work):
    tastes = {"A": (0.1, 0.2, 0.3), "B": (0.1, 0.2, 0.3), "C": (0.5, 0.6, 0.7), "odd": (0.22, 0.21, 0.2)}
    rows = [
        work(number, engine, mt=engine, translator=name, edit_distance=distance + number / 500)
        for name, distances in tastes.items()
        for engine, distance in zip("xyz", distances, strict=True)
        for number in range(10)
    ]
    team = team_agreement(rows)
    assert not team.texts_differ
    assert [(row.same_order, row.same_best) for row in team.translators] == [(1, True)] * 3 + [(0, False)]


def test_analyse_answers_both_questions_on_a_real_study(tryandsee, shared):
    result = tryandsee("analyse", shared / "data/scarton2019/segments.csv.gz", "--research", "--format", "json")
    [research] = json.loads(result.stdout)["research"]
    assert [0.55 < metric["correlation"]["estimate"] < 0.7 for metric in research["metrics"]] == [True] * 4
    assert [row["segment_correlation"]["low"] > 0.7 for row in research["translators"]] == [True] * 5
    assert research["texts_differ"]
