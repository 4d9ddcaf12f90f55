"""The fit absorbs the texts. statsmodels, given a column for each, must find the same."""

import numpy as np
import pytest
import statsmodels.api as sm

from reports.stats.regression import _ALLOWANCE, Clustering, Fit

ROWS = 600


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

    fit = Fit(values, arm, [translator], text, words, weights, ratio=ratio)
    ours = fit.difference(1, 0, Clustering.of(np.arange(ROWS), text), [])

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

    def figures():
        fit = Fit(values, arm, [translator], text, words, np.ones(ROWS), ratio=ratio)
        found = fit.difference(1, 0, Clustering.of(text, text), [Clustering.of(translator, text)], [blocks])
        return [found.estimate, *found.independent, *np.ravel(found.clustered)]

    whole = figures()
    monkeypatch.setattr("reports.stats.terms._MOST_EMPTY", 0)
    monkeypatch.setattr("reports.stats.terms._SMALL_MATRIX", 0)
    assert len(whole) == 7
    assert figures() == pytest.approx(whole)
