from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from postedit.observations import NO_MT, Observation
from reports.pay.rates import Money
from reports.productivity.render import FORMATS, render
from reports.productivity.report import build_report
from reports.stats.adjustment import Comparison
from reports.stats.terms import Factor
from tests.reports.productivity.cases import CASES, Study, coverage, ever_missed, gain_of, verdicts
from tests.reports.stats.fits import difference


def work(engine, seconds=None, words=10, translator="T", document="d", segment="", **more):
    return Observation(
        "p", document, str(segment), translator, "en", "de", engine, "", "", "", words,
        raw_seconds=seconds, active_seconds=seconds, **more,
    )  # fmt: skip


def pair_of(observations, **options):
    [pair] = build_report(observations, **options).pairs
    return pair


@pytest.mark.parametrize("seed", range(3))
def test_the_fit_and_its_clustered_error_equal_a_plain_calculation_with_every_dummy(seed):
    rng, rows = np.random.default_rng(seed), 120
    arm, translator, text = (rng.permutation(np.arange(rows) % size) for size in (3, 5, 20))
    words, seconds, weights = rng.integers(1, 30, rows) * 1.0, rng.lognormal(3, 0.6, rows), rng.uniform(0.2, 1, rows)
    design = np.column_stack([np.eye(3)[arm][:, 1:], np.eye(5)[translator][:, 1:], np.eye(20)[text], np.log(words)])
    effects = np.linalg.lstsq(design, np.log(seconds))[0]
    for _ in range(30):
        expected = np.exp(design @ effects)
        solve = np.linalg.solve(design.T * weights * expected @ design, design.T * weights * expected)
        effects += solve @ (seconds / expected - 1)
    by_translator = np.eye(5)[translator] * solve[0][:, None]
    after_fit = (np.eye(rows) - design @ solve).T @ by_translator
    covariance = after_fit.T @ after_fit
    variance = np.square(by_translator.T @ (seconds / expected - 1)).sum() * (solve[0] @ solve[0]) / covariance.trace()

    found = difference(seconds, arm, translator, text, words, weights, ratio=True, wider=[translator])
    assert found.estimate == pytest.approx(effects[0], abs=1e-6)
    assert found.clustered[0] == pytest.approx(
        (variance**0.5, covariance.trace() ** 2 / np.square(covariance).sum()), rel=1e-3
    )


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_products_by_text_are_the_same_where_some_columns_are_nearly_empty(form):
    rng = np.random.default_rng(0)
    matrix, other = rng.random((3000, 20)), rng.random((3000, 4))
    matrix[10:, 1::3] = 0
    assert Factor(matrix).products(form(other)) == pytest.approx(matrix.T @ other, rel=1e-12)


@pytest.mark.parametrize("case", ["1 translator", "3 translators whose gains differ", "3 by 3 Latin square"])
def test_intervals_cover_the_truth(case):
    assert 0.9 <= coverage(CASES[case], 150) <= 0.99


def test_a_trials_intervals_survive_repeated_looks():
    assert ever_missed(Study(assigned_by="draw", translators=2, documents=2), 60, looks=5) <= 0.05


def test_the_best_of_many_useless_engines_is_seldom_said_to_pay():
    found = verdicts(Study(dict.fromkeys("abcdefgh", 0.0), translators=1, documents=1, segments=300), 40)
    assert sum(pair.mt_pays is True or pair.verdict == "winner" for pair in found) <= 4
    assert all(pair.speed_gain.low < pair.arms[0].speed_gain.low for pair in found)


def test_a_fast_translator_does_not_pass_for_a_good_engine():
    rows = [
        work("mt" if (number % 5 > 0) == fast else None, (10 if fast else 100) * (1 + number % 3), translator=str(fast))
        for fast in (True, False)
        for number in range(150)
    ]
    pair = pair_of(rows)
    assert pair.arms[0].words_per_hour > 2.5 * pair.arms[1].words_per_hour
    assert pair.speed_gain.estimate == pytest.approx(0, abs=0.01)


def test_gain_is_the_ratio_of_total_time_not_of_typical_segments():
    rows = [
        work(engine, seconds, words, segment=f"{words}.{number}", translator=str((number + bool(engine)) % 2))
        for number in range(20)
        for engine, seconds, words in ((None, 10, 2), ("mt", 20, 2), (None, 200, 40), ("mt", 100, 40))
    ]
    assert gain_of(rows).estimate == pytest.approx(210 / 120 - 1)


def test_arms_are_compared_only_where_both_could_be_drawn_and_by_their_chances():
    def phase(no_mt_rows, mt_rows, seconds):
        chances = {NO_MT: no_mt_rows / 100, "mt": mt_rows / 100}
        arms = [None] * no_mt_rows + ["mt"] * mt_rows
        return [work(arm, seconds / (1.25 if arm else 1), probabilities=chances) for arm in arms]

    assert gain_of(phase(50, 50, 10) + phase(10, 90, 40) + phase(0, 100, 900)).estimate == pytest.approx(0.25)


@pytest.mark.parametrize(("column", "cause"), [("translator", "translator"), ("document", "text")])
def test_an_engine_with_its_own_translators_or_texts_gets_no_gain(column, cause):
    rows = [
        work(engine, seconds + n, **{column: f"{engine}{n % 3}"})
        for engine, seconds in ((None, 90), ("mt", 9))
        for n in range(60)
    ]
    pair = pair_of(rows)
    assert (pair.verdict, pair.confounded_with, pair.arms[0].speed_gain) == ("not_enough_data", cause, None)


def test_documents_of_one_segment_are_no_obstacle():
    rows = [work("mt" if n % 2 else None, 10 if n % 2 else 20, document=f"d{n}") for n in range(40)]
    assert pair_of(rows).speed_gain.estimate == pytest.approx(1)


def test_engines_are_ranked_where_only_no_mt_had_its_own_texts():
    arms = (None, 30, "other"), ("a", 20, "d"), ("b", 10, "d")
    pair = pair_of(
        [work(arm, seconds + n % 3, document=document) for n in range(30) for arm, seconds, document in arms]
    )
    assert (pair.verdict, pair.recommended, pair.speed_gain) == ("winner", "b", None)
    assert "MT cannot be compared with no MT" in pair.sentence


def test_one_shared_segment_does_not_untangle_engines():
    rows = [work(engine, 9 + n, document=engine, segment=n) for engine in "ab" for n in range(60)]
    rows += [work(engine, 5)._replace(source="Thank you.") for engine in "ab"]
    assert pair_of(rows).confounded_with == "text"


@pytest.mark.parametrize(
    ("gains", "verdict", "recommended"),
    [
        ({"a": 0.1, "b": 0.5}, "winner", "b"),
        ({"a": 0.4}, "winner", "a"),
        ({"a": -0.2, "b": -0.1}, "mt_does_not_pay", "b"),
    ],
)
def test_verdicts(gains, verdict, recommended):
    pair = pair_of(Study(gains, segments=100, noise=0.2).observations(0))
    assert (pair.verdict, pair.recommended, pair.words_needed) == (verdict, recommended, None)


@pytest.mark.parametrize("cheap", "ab")
def test_the_cheapest_of_equal_engines_is_recommended(cheap):
    costs = {engine: Money(1 if engine == cheap else 2, "EUR") for engine in "ab"}
    pair = pair_of(
        Study({"a": 0.3, "b": 0.3}, translators=20, shared_text=True, noise=0.05).observations(0), engine_costs=costs
    )
    assert (pair.verdict, pair.recommended) == ("as_good_as_any", cheap)


def test_fewer_edits_do_not_win_for_a_slower_engine():
    rows = [
        work(engine, seconds * (1 + n % 7 / 10), edit_distance=distance + n % 3 / 100)
        for n in range(40)
        for engine, seconds, distance in (("slow", 30, 0.1), ("quick", 20, 0.3), ("quick too", 20.2, 0.3))
    ]
    assert pair_of(rows).recommended == "quick"


def test_a_few_segments_give_no_verdict_but_say_how_much_more_is_needed():
    pair = pair_of([work(engine, seconds + n) for n in range(6) for engine, seconds in ((None, 90), ("mt", 20))])
    assert pair.verdict == "not_enough_data"
    assert pair.words_needed >= 180


def test_pairs_and_kinds_of_post_editing_are_never_pooled():
    rows = [work("mt", 5), work("mt", 5, effort="light"), work("mt", 5)._replace(target_lang="fr")]
    assert [(pair.target_lang, pair.effort, pair.segments) for pair in build_report(rows).pairs] == [
        ("de", "full", 1), ("de", "light", 1), ("fr", "full", 1),
    ]  # fmt: skip


def test_runs_of_instant_discards_are_found_for_each_translator():
    def discard(translator, order, seconds):
        return work(
            "mt", 9, translator=translator, segment=order, order=order, discarded=bool(seconds), discard_seconds=seconds
        )

    rows = [discard("A", order, seconds) for order, seconds in enumerate([None, 1, 1, 1, 1, 1, 1, 8, 1, 1, 1])]
    rows += [discard("B", order, 1) for order in range(3)] + [work(None, 9, translator="A", order=3)]
    pair = pair_of(rows[::-1])
    assert [(run.translator, run.first_segment, run.segments) for run in pair.discard_runs] == [("A", "1", 6)]
    assert (pair.arms[0].discard_rate, pair.arms[0].discard_seconds) == (13 / 14, 1)


ANY_WORK = st.builds(
    work,
    engine=st.sampled_from([None, "a", "^b.*$"]),
    seconds=st.sampled_from([None, 0, 0.001, 7, 7, 30, 1e6]),
    words=st.sampled_from([0, 1, 12.5]),
    translator=st.sampled_from(["", "T", "U", "V"]),
    document=st.sampled_from(["", "d", "e"]),
    segment=st.sampled_from(["", 1, 2]),
    edit_distance=st.sampled_from([None, 0, 1]),
    excluded=st.sampled_from([None, None, None, "locked"]),
    order=st.integers(0, 9),
)


@given(st.lists(ANY_WORK, max_size=12), st.integers(1, 8), st.booleans())
def test_any_work_gives_a_report_that_accounts_for_every_segment(rows, copies, drawn):
    chances = {NO_MT: 0.2, "a": 0.3, "^b.*$": 0.5} if drawn else None
    report = build_report([row._replace(probabilities=chances) for row in rows] * copies)
    counted = sum(sum(arm.segments for arm in pair.arms) + sum(pair.excluded.values()) for pair in report.pairs)
    assert counted == len(rows) * copies
    for gain in filter(None, (arm.speed_gain for pair in report.pairs for arm in pair.arms)):
        assert -1 <= gain.low <= gain.estimate <= gain.high
    assert all(render(report, format) is not None for format in FORMATS.values())


@pytest.mark.parametrize("ratio", [False, True], ids=["difference", "ratio"])
def test_an_interval_between_bounds_is_the_plain_one_or_none(ratio):
    rows = Study().observations(0)
    comparison = Comparison.of(rows, [row.active_seconds / 1000 for row in rows], ratio=ratio)
    plain = comparison.interval(NO_MT, "mt", 0.025)
    bounds = [-np.inf, plain.low - 1e-4, plain.low, plain.estimate, plain.high, plain.high + 1e-4, np.inf]
    for low, high in combinations(bounds, 2):
        expected = plain if low < plain.low and plain.high < high else None
        assert comparison.interval_between(low, high, NO_MT, "mt", 0.025) == expected
