import json

import numpy as np
import pytest

from postedit.errors import InputError
from postedit.files import UserFile
from postedit.tables import read_table
from reports.inputs.tables import COLUMNS, table_columns
from reports.quality.appendix import quality_appendix
from reports.quality.findings import qualities_of
from reports.quality.reviews import Error, Review, table_reviews
from reports.stats.rare_events import rate, share

DRAWN = {"": 1 / 3, "good": 1 / 3, "bad": 1 / 3}


def read(text):
    table = read_table(UserFile("reviews.csv", text.encode()), COLUMNS)
    return table_reviews(table, table_columns(table)).to_dicts()


def quality_of(reviews):
    [quality] = qualities_of(reviews).values()
    return quality


def test_reviews_are_read_from_a_table():
    first, second = read(
        "engine,source,mt,target,reviewed,review_verdict,review_errors\n"
        "a,s,x,abcd,abce, Wrong ,Accuracy: Major; 2:1\n"
        "a,t,x,abcd,,,\n"
        ",u,,abcd,abcd,,\n"
    )
    assert (first["distance"], first["right"], first["points"], first["faults"]) == (0.25, False, 5, 1)
    assert first["errors"] == ["accuracy:major", "2:neutral"]
    assert (second["source"], second["distance"], second["right"], second["errors"]) == ("u", 0, None, [])


@pytest.mark.parametrize(("column", "cell"), [("review_verdict", "maybe"), ("review_errors", "style:awful")])
def test_an_unreadable_judgement_names_its_row(column, cell):
    with pytest.raises(InputError, match=f"row 2: {column} “{cell}”"):
        read(f"engine,source,mt,target,{column}\na,s,x,y,{cell}\n")


def simulated_reviews(work, seed, wrong_rates, segments=600):
    rng = np.random.default_rng(seed)
    reviews = []
    for number in range(segments):
        arm, careless = str(rng.choice(list(DRAWN))), number % 2
        row = work(number, arm or None, translator=f"T{careless}", probabilities=DRAWN)
        wrong = rng.random() < wrong_rates[arm] + 0.2 * careless
        reviews.append(Review(row, None, not wrong, (Error("accuracy", "major"),) * wrong))
    return reviews


def test_little_data_gives_no_impossible_bounds(work):
    bounds = [
        arm.against_baseline["wrong_rate"]
        for seed in range(12)
        for arm in quality_of(simulated_reviews(work, seed, dict.fromkeys(DRAWN, 0.4), 20 + 3 * seed)).arms
    ]
    assert any(bounds)
    assert all(-1 <= found.low <= found.high <= 1 and found.high - found.low < 2 for found in bounds if found)


def test_an_arm_that_lowers_quality_is_named(work):
    [found] = quality_appendix(qualities_of(simulated_reviews(work, 1, {"": 0.1, "good": 0.1, "bad": 0.45}))).data
    assert found["sentence"] == "Reviewers found more to fix with bad than with no MT."
    bad = next(arm for arm in found["arms"] if arm["engine"] == "bad")
    assert bad["against_baseline"]["wrong_rate"].low < 0.35 < bad["against_baseline"]["wrong_rate"].high
    assert bad["points_per_1000_words"].estimate == pytest.approx(500 * bad["wrong_rate"].estimate)
    assert bad["edit_distance"] is None


def test_equal_arms_are_seldom_called_worse(work):
    runs = [quality_of(simulated_reviews(work, seed, dict.fromkeys(DRAWN, 0.1), 150)) for seed in range(40)]
    assert sum(any(arm.finding == "worse" for arm in run.arms) for run in runs) <= 2
    assert any(arm.finding == "not_shown" for arm in runs[0].arms)


def test_finding_no_errors_is_not_certainty(work):
    reviews = [Review(work(n, [None, "good"][n % 2], probabilities=DRAWN), "eins drei", True, ()) for n in range(120)]
    arm = quality_of(reviews).arms[1]
    assert arm.against_baseline["wrong_rate"].high > 0.04
    assert arm.against_baseline["points"].high > 0.04 * 500
    assert arm.wrong_rate.high == pytest.approx(1 - 0.025 ** (1 / 60))
    assert arm.errors_per_1000_words.high == pytest.approx(3.689 / 0.6, rel=1e-3)


def test_a_strict_reviewer_with_an_arm_to_themselves_does_not_condemn_it(work):
    reviews = [
        Review(work(n // 2, [None, "a"][n % 2], reviewer="LS"[n % 2]), None, n % 10 == 0 or (n % 2 == 0 and n % 14 > 0))
        for n in range(200)
    ]
    assert [arm.finding for arm in quality_of(reviews).arms] == [None, None]


@pytest.mark.parametrize("segments", [30, 200])
def test_intervals_cover_the_truth_with_rare_and_clumped_errors(segments):
    rng, covered = np.random.default_rng(0), []
    for _ in range(400):
        words = rng.integers(3, 40, segments)
        errors = rng.poisson(0.015 * words * rng.gamma(1, 1, segments))
        points = rng.multinomial(errors, [0.7, 0.25, 0.05]) @ [1, 5, 10]
        intervals = rate(errors, words, 1), rate(points, words, 5), share(rng.random(segments) < 0.1)
        covered.append([i.low <= true <= i.high for i, true in zip(intervals, (0.015, 0.015 * 2.45, 0.1), strict=True)])
    assert (np.mean(covered, axis=0) >= 0.94).all()


def test_agreement_is_krippendorffs_alpha(work):
    # The binary example of Krippendorff (2011), three times over: 1 - 59 * 12 / (42 * 18).
    verdicts = {"Meg": "0100000010" * 3, "Owen": "1110010000" * 3}
    reviews = [
        Review(work(number, reviewer=reviewer), right=mark == "1")
        for reviewer, marks in verdicts.items()
        for number, mark in enumerate(marks)
    ]
    quality = quality_of([*reviews, Review(work(99, reviewer="Meg"), right=True)])
    [agreement] = quality.agreement
    assert (agreement.segments, agreement.same_answer) == (30, pytest.approx(0.6))
    assert agreement.alpha.estimate == pytest.approx(1 - 59 * 12 / (42 * 18))
    assert agreement.alpha.low < 0 < agreement.alpha.high
    assert quality.arms[0].segments == 31


def test_analyse_reports_the_reviews_of_a_real_study(tryandsee, shared):
    result = tryandsee("analyse", shared / "data/zouhar2021/segments.csv.gz", "--format", "json")
    [quality] = json.loads(result.stdout)["quality"]
    arms = {arm["engine"]: arm for arm in quality["arms"]}
    assert sum(arm["segments"] for arm in arms.values()) == 1482
    assert arms[None]["errors_per_1000_words"]["estimate"] == pytest.approx(46 / 2.480)
    assert not any(arm["finding"] == "worse" for arm in arms.values())
