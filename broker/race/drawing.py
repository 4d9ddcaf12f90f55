"""The blind random draw."""

import numpy as np

from broker.race.batches import NO_ENGINE, Array, Draws, Offers, chances
from broker.race.estimates import Estimates
from broker.race.measures import DISCARD_SCALE, TIME_UNIT
from broker.race.prediction import features

_TIME_HEADROOM = 2
"""Stakes allow for a time this many times the longest so far."""


def draw(estimates: Estimates, offers: Offers, rng: np.random.Generator) -> Draws:
    state, evidence, case, rows = estimates.state, estimates.state.evidence, estimates.case, len(offers)
    eligible = offers.answered & (estimates.shares > 0)
    if not eligible.any(1).all():
        raise ValueError("A draw needs the output of an engine that may be drawn.")
    cumulative = chances(estimates.shares, eligible).cumsum(1)
    engine = (cumulative > rng.random((rows, 1)) * cumulative[:, -1:]).argmax(1)
    engine[rng.random(rows) < state.no_mt_share] = NO_ENGINE
    identical = (offers.disagreement == 0) & eligible[:, None, :]

    def alike(predictions: Array) -> Array:
        """One prediction for identical outputs, so that the difference of their scores is exactly 0."""
        shared: Array = np.einsum("sab,sb->sa", identical, predictions) / np.maximum(identical.sum(2), 1)
        return shared

    table = features(offers, eligible, trust=np.exp(-(estimates.effects / estimates.scale.spread).clip(-5, 5)))
    unit_seconds = TIME_UNIT * evidence.seconds.value
    seconds = evidence.predict_seconds(table, offers.translator, offers.document, offers.words)
    seconds[:, 1:] = alike(seconds[:, 1:])
    if state.settings.measure == "time":
        ceiling = max(evidence.longest_seconds / unit_seconds, 1.0)
        top = _TIME_HEADROOM * ceiling
        effort = (seconds[:, 1:] / unit_seconds).clip(0, ceiling)
    else:
        # A high prediction makes room for a large surprise, which would force small stakes.
        ceiling, top = min(0.1 + 1.7 * case.distance.value, 1.0), 1.0
        effort = alike(evidence.predict_distance(table, offers.translator, offers.document)[:, 1:]).clip(0, ceiling)

    watch = np.zeros(len(state.entrants))
    if state.rival is not None:
        watch[[estimates.leader, state.rival]] = 1, -1

    def each_row(value: Array | float) -> Array:
        return np.full((rows, *np.shape(value)), value)

    return Draws(
        engine=engine,
        epoch=each_row(state.epoch),
        eligible=eligible,
        identical=identical[np.arange(rows), engine] & (engine != NO_ENGINE)[:, None],
        shares=each_row(estimates.shares),
        no_mt_share=each_row(state.no_mt_share),
        watch=each_row(watch),
        translator=offers.translator,
        document=offers.document,
        words=offers.words,
        features=table[np.arange(rows), engine + 1],
        seconds=seconds[:, 1:],
        no_mt_seconds=seconds[:, 0],
        unit_seconds=each_row(unit_seconds),
        effort=effort,
        effort_effects=each_row(estimates.effects),
        effort_variance=each_row(estimates.variance),
        effort_least_lead=each_row(min(estimates.scale.margin / 2, estimates.errors[estimates.leader])),
        effort_ceiling=each_row(ceiling),
        effort_top=each_row(top),
        discard_rate=each_row(case.discarded.value),
        discard_effects=each_row(estimates.discard_effects),
        discard_variance=each_row(case.discards.variance(DISCARD_SCALE)),
    )
