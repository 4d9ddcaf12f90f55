"""The measures that engines are compared on: their scales, their parts of the risk, and the bets on them."""

from typing import NamedTuple

import numpy as np

from broker.race.batches import NO_ENGINE, Array, Entries
from broker.race.comparison import Bets, Risk, Scale
from broker.race.records import RaceSettings
from broker.race.speed import unconfirmed_seconds

DISCARD_SCALE = Scale(margin=0.06, spread=0.1, variance=0.08)
DISTANCE_SPREAD = 0.04
TIME_UNIT = 5
"""A race on time counts in units of this many mean segments, so that nearly all values lie in 0 to 1."""
USUAL_TIME_VARIANCE = 0.6
"""Of a segment's time about its prediction, over the squared mean time: typical of public post-editing studies."""


class Risks(NamedTuple):
    """Of one bound on each measure."""

    effort: Risk
    discards: float
    time: float


def bound_risks(settings: RaceSettings, engines: int, parts: Array | None = None) -> Risks:
    """Only the bounds against the best engine can mislead, so the risk is split among those: evenly, or in parts."""
    each = settings.risk / max(engines - 1, 1)
    effort = each if parts is None else settings.risk * parts
    return Risks(0.9 * effort, 0.05 * each, 0.05 * each)


def effort_scale(settings: RaceSettings) -> Scale:
    if settings.measure == "time":
        return Scale(
            settings.time_margin / TIME_UNIT, spread=0.15 / TIME_UNIT, variance=USUAL_TIME_VARIANCE / TIME_UNIT**2
        )
    return Scale(settings.margin, spread=DISTANCE_SPREAD, variance=0.025)


def efforts(entries: Entries, settings: RaceSettings) -> Array:
    """The outcomes on the measure that the race runs on."""
    if settings.measure == "time":
        in_units: Array = entries.outcomes.seconds / entries.draws.unit_seconds
        return in_units
    return entries.outcomes.distance


def effort_bets(entries: Entries, settings: RaceSettings) -> Bets:
    draws = entries.draws
    limits: tuple[Array | float, ...] = (0.0, 1.0)
    if settings.measure == "time":
        limits = unconfirmed_seconds(draws.effort, draws.eligible)
    forecast = (
        draws.effort_effects,
        draws.effort_variance,
        draws.effort_least_lead,
        draws.effort_ceiling,
        draws.effort_top,
    )
    return _bets(entries, efforts(entries, settings), draws.effort, limits, *forecast)


def discard_bets(entries: Entries) -> Bets:
    draws, no_lead, top = entries.draws, np.zeros(len(entries)), np.ones(len(entries))
    forecast = draws.discard_effects, draws.discard_variance, no_lead, draws.discard_rate, top
    return _bets(entries, entries.outcomes.discarded, draws.discard_rate[:, None], (0.0, 1.0), *forecast)


def _bets(
    entries: Entries, values: Array, predictions: Array, limits: tuple[Array | float, ...], *forecast: Array
) -> Bets:
    draws, known, lost = entries.draws, ~np.isnan(values), entries.lost
    unknown = lost | entries.pending
    eligible = draws.eligible & ((draws.engine != NO_ENGINE) & (known | unknown))[:, None]
    least = most = draws.scores(predictions, np.where(known, values, limits[0]))
    if unknown.any():
        most = draws.scores(predictions, np.where(known, values, limits[1]))
    return Bets(eligible, known, lost, least, most, draws.shares, *forecast)
