"""What a shortlist lets a race assume before the first draw. A wrong assumption costs segments, never validity."""

import numpy as np

from broker.race.batches import Array

_NINE_TO_ONE = 0.03
"""A lead at which an engine is taken to be nine times as likely as a rival to be the best: 3 points of chrF."""
_EVEN_PART = 0.2
"""Of the weight. It bounds what a misleading shortlist can cost: no bound gets under a seventh of its usual risk."""


def risk_weights(behind: Array) -> Array:
    """A weight for each engine, from how far it is expected to be behind in edit distance. Their mean is 1."""
    odds = 9.0 ** ((behind.min() - behind) / _NINE_TO_ONE)
    weights: Array = _EVEN_PART + (1 - _EVEN_PART) * odds / odds.mean()
    return weights


def risk_parts(weights: Array, in_field: Array) -> Array:
    """The part of the risk for each bound, indexed as in `Comparison`. The field's against any engine add up to 1."""
    own, counted = weights[:, None], weights * in_field
    parts: Array = own / np.maximum(counted.sum() - counted, own)
    return parts
