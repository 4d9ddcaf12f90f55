"""Statistics for pairs of texts, one from scratch and one post-edited. Arrays have a row for each pair.

A relabelling is a sign for each group of pairs: −1 swaps their sides.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse, stats

from reports.stats.arrays import Floats
from reports.style.chunks import ratio
from reports.style.corpus import Ints

FOLDS = 10
SELECTED_FEATURES = 20
_BINS = 4
_RELABELLINGS_AT_ONCE = 200


class Differences(NamedTuple):
    """A column for each measure."""

    estimate: Floats
    error: Floats
    t: Floats
    """A row for each relabelling."""


class Informativeness(NamedTuple):
    information_gain: float
    gain_ratio: float
    chi_squared: float


def mean_differences(scratch: Floats, edited: Floats, groups: Ints, flips: Floats) -> Differences:
    """Post-edited minus scratch, with errors that take each group as one draw."""
    sums, sizes, count = _by_group(edited - scratch, groups), np.bincount(groups), flips.shape[1]
    means = flips @ sums / len(groups)
    squares = (sums**2).sum(axis=0) - 2 * means * ((flips * sizes) @ sums) + means**2 * (sizes**2).sum()
    # A difference that is the same in every pair has no spread, and must not divide by zero.
    errors = np.sqrt(np.maximum(squares, 1e-12 * (sums**2).sum(axis=0)) * count / (count - 1)) / len(groups)
    return Differences(means[0], errors[0], ratio(means, errors))


def varieties(
    scratch: sparse.csr_array, edited: sparse.csr_array, groups: Ints, flips: Floats
) -> tuple[Floats, Floats]:
    """The type-token ratio of all of each side under each relabelling, from each text's counts of types."""
    counts = [_by_group(side, groups) for side in (scratch, edited)]
    both, ratios = sparse.vstack(counts, format="csr"), []
    both = both[:, np.unique(both.indices)]
    for side in (np.hstack([flips > 0, flips < 0]), np.hstack([flips < 0, flips > 0])):
        blocks = np.array_split(side.astype(float), len(flips) // _RELABELLINGS_AT_ONCE + 1)
        ratios.append(
            np.concatenate([np.count_nonzero(block @ both, axis=1) for block in blocks]) / (side @ both.sum(axis=1))
        )
    return ratios[0], ratios[1]


def held_out_accuracies(scratch: Floats, edited: Floats, groups: Ints, flips: Floats) -> tuple[float, Floats]:
    """The share of single texts classed rightly, and of pairs put the right way round under each relabelling.

    The classifier is a diagonal linear discriminant. Its features, their scales and their weights all come from
    the training folds, anew for every fold and relabelling. The folds are stretches of the text.
    """
    folds, gaps, signs = groups * FOLDS // flips.shape[1], edited - scratch, flips[:, groups]
    texts_right, pairs_right = 0.0, np.zeros(len(flips))
    for tested in (folds == fold for fold in np.unique(folds)):
        spread = np.sqrt((gaps[~tested] ** 2).sum(axis=0))
        strength = ratio(signs[:, ~tested] @ gaps[~tested], spread)
        weakest = np.sort(np.abs(strength), axis=1)[:, -min(SELECTED_FEATURES, gaps.shape[1])]
        weights = ratio(np.where(np.abs(strength) >= weakest[:, None], strength, 0), spread)
        pairs_right += _right(weights @ gaps[tested].T * signs[:, tested]).sum(axis=1)
        middle = (scratch[~tested] + edited[~tested]).mean(axis=0) / 2
        texts_right += _right(np.vstack([edited[tested] - middle, middle - scratch[tested]]) @ weights[0]).sum()
    return float(texts_right / (2 * len(gaps))), pairs_right / len(gaps)


def informativeness(scratch: Floats, edited: Floats) -> Informativeness:
    """What one measure's quartile tells of a text's side (Quinlan 1986, 1993; White and Liu 1994). In bits."""
    edges = np.quantile([scratch, edited], np.arange(1, _BINS) / _BINS)
    table = np.array([np.bincount(np.searchsorted(edges, side), minlength=_BINS) for side in (scratch, edited)])
    table = table[:, table.any(axis=0)]
    bins, sides, joint = (stats.entropy(part, base=2) for part in (table.sum(axis=0), table.sum(axis=1), table.ravel()))
    gain, expected = max(0.0, float(bins + sides - joint)), stats.contingency.expected_freq(table)
    return Informativeness(gain, float(gain / bins) if bins else 0.0, float(((table - expected) ** 2 / expected).sum()))


def _by_group(rows: Floats | sparse.csr_array, groups: Ints) -> Floats:
    sums: Floats = sparse.csr_array((np.ones(len(groups)), (groups, np.arange(len(groups))))) @ rows
    return sums


def _right(margins: Floats) -> Floats:
    """A tie is half right."""
    return np.heaviside(margins, 0.5)
