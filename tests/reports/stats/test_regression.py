"""The fit absorbs the texts. statsmodels, given a column for each, must find the same."""

import numpy as np
import pytest
import statsmodels.api as sm

from reports.stats.arrays import paired
from reports.stats.bundles import Bundles
from reports.stats.regression import _ALLOWANCE
from tests.reports.stats.fits import difference

ROWS = 600


def figures(found):
    return [found.estimate, found.support, *found.slack, *found.independent, *np.ravel(found.clustered)]


@pytest.mark.parametrize("ratio", [False, True], ids=["least squares", "Poisson"])
def test_estimates_and_errors_agree_with_statsmodels(ratio):
    rng = np.random.default_rng(0)
    arm, translator, text = rng.integers(3, size=ROWS), rng.integers(5, size=ROWS), np.arange(ROWS) // 30
    words, weights = rng.integers(3, 40, ROWS).astype(float), rng.uniform(0.5, 2, ROWS)
    values = words * np.exp(0.2 * arm + 0.1 * translator + rng.normal(size=20)[text] / 3 + rng.normal(0, 0.4, ROWS))
    design = np.column_stack([np.eye(3)[arm][:, 1:], np.eye(5)[translator][:, 1:], np.eye(20)[text], np.log(words)])
    if ratio:
        theirs = sm.GLM(values, design, sm.families.Poisson(), var_weights=weights).fit(cov_type="HC0")
    else:
        theirs = sm.WLS(values, design, weights).fit(cov_type="HC0")

    ours = difference(values, arm, translator, text, words, weights, ratio)

    assert ours.estimate == pytest.approx(theirs.params[0], rel=1e-5)
    # HC1 corrects the sandwich for the number of effects. A ratio's error also has the method's allowance.
    hc1 = theirs.bse[0] * np.sqrt(ROWS / (ROWS - design.shape[1]))
    assert ours.independent.error == pytest.approx(hc1 * (_ALLOWANCE if ratio else 1), rel=0.02)


@pytest.mark.parametrize("ratio", [False, True], ids=["least squares", "Poisson"])
def test_sparse_sums_give_the_same_as_whole_ones(ratio, monkeypatch):
    rng = np.random.default_rng(1)
    blocks, text = np.arange(ROWS) // 6, np.arange(ROWS) % 120
    arm, translator = rng.integers(2, size=100)[blocks], np.arange(ROWS) // 120
    words = rng.integers(3, 40, ROWS).astype(float)
    values = words * rng.lognormal(0.2 * arm, 0.4)

    study = values, arm, translator, text, words, np.ones(ROWS), ratio

    whole = figures(difference(*study, wider=[translator], blocks=[blocks]))
    monkeypatch.setattr("reports.stats.terms._MOST_EMPTY", 0)
    monkeypatch.setattr("reports.stats.terms._SMALL_MATRIX", 0)
    assert len(whole) == 10
    assert figures(difference(*study, wider=[translator], blocks=[blocks])) == pytest.approx(whole)


@pytest.mark.parametrize("ratio", [False, True], ids=["least squares", "Poisson"])
@pytest.mark.parametrize("texts", ["shared segments", "documents"])
@pytest.mark.parametrize("weighted", [False, True], ids=["even", "weighted"])
def test_bundles_give_the_same_as_single_rows(ratio, texts, weighted):
    rng = np.random.default_rng(2)
    translator, document, segment = (each.ravel() for each in np.indices((4, 70, 8)))
    blocks, done = paired(translator, document), rng.random(len(segment)) > 0.02
    arm, words = rng.integers(3, size=280)[blocks], rng.integers(3, 7, (70, 8))[document, segment].astype(float)
    text = document if texts == "documents" else paired(document, segment)
    values = words * rng.lognormal(0.2 * arm, 0.4) * rng.lognormal(0, 1, 560)[text]
    weights = rng.uniform(0.5, 2, len(arm)) if weighted else np.ones(len(arm))
    study = [each[done] for each in (values, arm, translator, text, words, weights)]
    clusters = {"wider": [translator[done], document[done]], "blocks": [blocks[done]]}

    single, bundled = (difference(*study, ratio, units=units, **clusters) for units in (None, blocks[done]))

    assert len(single.clustered) == 3
    assert figures(bundled) == pytest.approx(figures(single), rel=1e-9)


def test_texts_are_alike_only_with_as_many_rows_of_each_unit_and_length():
    texts = [
        [(0, 5), (1, 5)], [(1, 9), (0, 9)], [(0, 5), (1, 5), (1, 5)], [(0, 5), (2, 5)], [(0, 5), (1, 6)],
        [(0, 6), (1, 5)], [(0, 5), (1, 6)],
    ]  # fmt: skip
    text, units, words = np.array([(number, *row) for number, rows in enumerate(texts) for row in rows]).T
    bundles = Bundles.of(units, text, words.astype(float), words, np.ones(len(text)))
    alike = list(dict(zip(text, bundles.text[bundles.of_rows], strict=True)).values())
    assert [alike.index(each) for each in alike] == [0, 0, 2, 3, 4, 5, 4]
