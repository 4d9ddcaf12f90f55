"""A fit from plain arrays."""

import numpy as np

from reports.stats.bundles import Bundles
from reports.stats.regression import Clustering, Fit


def difference(values, arm, translator, text, words, weights, ratio, *, units=None, wider=(), blocks=()):
    """Arm 1 minus arm 0. Without `units`, each row is a bundle."""
    rows = np.arange(len(values))
    bundles = Bundles.of(rows if units is None else units, text, words, words.astype(int), weights)
    some = bundles.example
    fit = Fit(values, weights, bundles, arm[some], [translator[some]], ratio=ratio)
    clusterings = [Clustering.of(each[some], bundles.text) for each in wider]
    return fit.difference(fit.estimate(1, 0, [each[some] for each in blocks]), None, clusterings, untimed=0.1)
