"""How much work a verdict is likely to need, and what a given amount of work can show.

These are estimates of a typical trial, with no guarantee. Before there is data, the engines are taken to be level.
"""

import math
from collections.abc import Callable

import numpy as np
from msgspec import Struct

from broker.race import allocation, speed
from broker.race.batches import pair_precision
from broker.race.estimates import Estimates
from broker.race.measures import USUAL_TIME_VARIANCE

ASSUMED_GAIN = 0.25
"""The speed gain that is planned for until one has been measured."""
_CLEAR_LEAD_MARGINS = 2.5
_COARSEST_MARGIN = 0.3
# Both are fitted to simulated trials.
_LUCK_MARGINS = 0.6
"""Of two level engines, the one that wins has had about this much luck. Against more rivals, less of it counts."""
_USED_LEAD = 0.7
"""The part of a lead that shortens the race, which has first to learn of it."""


class Plan(Struct, frozen=True):
    """A figure is None where its question is settled or is not asked."""

    words: int
    engine_words: int | None
    """Until an engine can be recommended."""
    clear_lead_words: int | None
    """The same, if one engine is clearly ahead. Given only before there is data."""
    mt_words: int | None
    """Until it is known whether MT pays."""
    margin_in_reach: float | None
    """The finest margin that `words` more words are likely to settle."""
    gain_in_reach: float | None
    """The least speed gain that they are likely to show."""
    sentences: list[str]


def plan(estimates: Estimates, words: int) -> Plan:
    state, settings = estimates.state, estimates.state.settings
    segments = words / state.evidence.words_per_segment
    for_engines, for_mt = engine_words(estimates), mt_words(estimates)
    clear_lead = margin = gain = None
    sentences = []
    if for_engines:
        sentences.append(f"Telling the engines apart is likely to take about {for_engines:,} more words.")
        if not state.evidence.segments:
            lead = _CLEAR_LEAD_MARGINS * estimates.scale.margin
            clear_lead = _words(estimates, _engine_segments(estimates, estimates.scale.margin, lead))
            sentences = [
                f"Telling the engines apart is likely to take about {for_engines:,} words if they are level, and about "
                f"{clear_lead:,} if one leads by {settings.amount(lead * estimates.unit)}."
            ]
        if words:
            margin = estimates.unit * _least(lambda margin: _engine_segments(estimates, margin) <= segments, 1e-4, 1)
            sentences.append(_reach_in_words(estimates, words, margin))
    if for_mt:
        basis = (
            "at the gain seen so far" if estimates.speed_gain(estimates.leader) else f"if it gains {ASSUMED_GAIN:.0%}"
        )
        sentences.append(f"Deciding whether MT pays is likely to take about {for_mt:,} more words, {basis}.")
        if words and (half_width := _mt_half_width(estimates, segments)) < math.log(10):
            gain = math.expm1(half_width)
            sentences.append(f"A job of {words:,} words is likely to show a speed gain of {gain:.0%} or more.")
    return Plan(words, for_engines, clear_lead, for_mt, margin, gain, sentences)


def engine_words(estimates: Estimates) -> int | None:
    if estimates.state.result or len(estimates.surviving) < 2:
        return None
    return _words(estimates, _engine_segments(estimates, estimates.scale.margin))


def mt_words(estimates: Estimates) -> int | None:
    state = estimates.state
    if not state.no_mt_share or state.mt_pays is not None:
        return None
    gain = estimates.speed_gain(estimates.leader)
    log_ratio = math.log1p(gain.estimate if gain else ASSUMED_GAIN)
    to_clear = max(log_ratio, math.log1p(state.settings.time_margin) - log_ratio)
    return _words(estimates, _least(lambda segments: _mt_half_width(estimates, segments) <= to_clear, 1, 1e8))


def _reach_in_words(estimates: Estimates, words: int, margin: float) -> str:
    settings = estimates.state.settings
    if margin <= settings.engine_margin:
        return f"A job of {words:,} words is likely to be enough for that."
    if margin > _COARSEST_MARGIN:
        return f"A job of {words:,} words is too small to tell the engines apart."
    return (
        f"A job of {words:,} words is likely to fall short of the margin of {estimates.margin_in_words}, "
        f"but to find an engine that is within {settings.amount(margin)} of the best."
    )


def _engine_segments(estimates: Estimates, margin: float, least_lead: float = 0.0) -> float:
    """Until the leader is shown to be within `margin` of every other engine."""
    lead = estimates.effects[estimates.surviving] - estimates.effects[estimates.leader]
    luck = _LUCK_MARGINS * margin / math.sqrt(len(lead) - 1)
    edge = margin + np.maximum(_USED_LEAD * np.maximum(lead, least_lead), luck)
    lacking = estimates.evidence_needed(margin)[estimates.surviving.index(estimates.leader)]
    with_mt = allocation.segments_needed(allocation.precision_needed(lacking, edge, estimates.variance))
    return with_mt / (1 - estimates.state.no_mt_share)


def _mt_half_width(estimates: Estimates, segments: float) -> float:
    """Of the interval for the logarithm of the leader's speed ratio, after this many more segments."""
    state, leader, seen = estimates.state, estimates.leader, estimates.case.speed
    each = pair_precision(state.no_mt_share, (1 - state.no_mt_share) * estimates.shares[leader])
    precision = seen.precision[0, leader + 1] + each * segments
    variance = seen.variance(leader) if estimates.speed_gain(leader) else USUAL_TIME_VARIANCE
    return speed.boundary(precision, estimates.speed_risk) * math.sqrt(variance / precision)


def _least(suffices: Callable[[float], bool], low: float, high: float) -> float:
    for _ in range(20):
        middle = math.sqrt(low * high)
        low, high = (low, middle) if suffices(middle) else (middle, high)
    return high


def _words(estimates: Estimates, segments: float) -> int:
    """To two figures, which is more than is known."""
    return int(float(f"{max(segments * estimates.state.evidence.words_per_segment, 100):.2g}"))
