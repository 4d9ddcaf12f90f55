"""The verdict on work that no race has watched. docs/method.md gives the rules and their risk."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from broker.race import RaceSettings, Verdict
from postedit.intervals import Interval
from postedit.observations import NO_MT
from reports.output.tables import Column, percent, signed_percent
from reports.pay.rates import Money
from reports.productivity.findings import Conclusion
from reports.stats.adjustment import TAIL, Comparison

MIN_VERDICT_SEGMENTS = 15
"""In each arm that a verdict rests on."""

_CONFOUNDED = {
    "text": "different texts were translated in each condition, so an easy text would pass for a good engine",
    "translator": "different people worked in each condition, so a fast translator would pass for a good engine",
    "text and translator": "each condition had its own people and texts, whose effects would pass for its own",
}


class _Ranking(NamedTuple):
    leader: str
    result: Verdict
    measure: Comparison
    margin: float
    tail: float


class Judge:
    """Weighs the engines on time, and on edit distance where time does not decide."""

    def __init__(
        self, time: Comparison, distance: Comparison, settings: RaceSettings, costs: Mapping[str, Money]
    ) -> None:
        self._time, self._distance, self._settings, self._costs = time, distance, settings, costs

    def conclusion(self, arms: list[str], words: float, mt_gain: Interval | None) -> Conclusion:
        """`mt_gain` is that of all engines together."""
        engines = [arm for arm in arms if arm != NO_MT]
        if not engines:
            return _undecided("No segment has been post-edited, so there is no engine to judge.")
        if len(arms) == 1:
            return _undecided(
                f"{engines[0]} is the only engine, and no segment was translated without MT. "
                "There is nothing to compare it with."
            )
        rankings = self._rankings(engines)
        if len(engines) > 1 and not rankings:
            return self._unranked(engines, mt_gain)
        settled = next((ranking for ranking in rankings if self._stands(ranking, engines)), None)
        leader = (settled or rankings[0]).leader if rankings else engines[0]
        confounder = self._time.confounder(leader, NO_MT)
        if confounder and len(engines) == 1:
            return _undecided(_confounded("MT cannot be compared with no MT", confounder), confounder)
        # The best of many looks better than it is, so each engine gets a share of the risk.
        gain = self._time.interval(NO_MT, leader, min(TAIL, self._settings.risk / len(engines)))
        found = Conclusion(verdict="not_enough_data", sentence="", recommended=leader, speed_gain=gain)
        if gain and gain.low > 0 and self._enough(self._time, NO_MT, leader):
            found.mt_pays = True
        elif all(map(self._useless, [leader] if settled and settled.measure.ratio else engines)):
            found.mt_pays, found.verdict = False, "mt_does_not_pay"
        if found.mt_pays is not False:
            if settled and not self._useless(leader):
                found.verdict = settled.result
            elif len(engines) == 1 and found.mt_pays:
                found.verdict = "winner"
            else:
                found.words_needed = self._words_needed(rankings, engines, words)
        found.sentence = self._sentence(found, engines, settled, mt_gain)
        if confounder:
            found.sentence += " " + _confounded("MT cannot be compared with no MT", confounder)
        return found

    def _rankings(self, engines: list[str]) -> list[_Ranking]:
        measures = [
            (measure, margin)
            for measure, margin in ((self._time, self._settings.time_margin), (self._distance, self._settings.margin))
            if len(engines) > 1 and _comparable(measure, engines)
        ]
        return [self._ranking(measure, engines, margin, len(measures)) for measure, margin in measures]

    def _ranking(self, measure: Comparison, engines: list[str], margin: float, chances: int) -> _Ranking:
        # An engine with a handful of segments comes first by luck too often to be called the leader.
        candidates = [engine for engine in engines if self._enough(measure, engine)] or engines
        candidates = sorted(candidates, key=lambda engine: measure.difference(engine, engines[0]) or 0)
        tail = min(TAIL, self._settings.risk / (len(engines) - 1)) / chances

        def within(engine: str, limit: float, tail: float) -> bool:
            gaps = (measure.interval(engine, other, tail) for other in engines if other != engine)
            return self._enough(measure, *engines) and all(gap and gap.high < limit for gap in gaps)

        # Beating every rival needs no correction for their number (Hung and Fithian, arXiv 1610.03944).
        if within(candidates[0], 0, TAIL / chances):
            return _Ranking(candidates[0], "winner", measure, margin, tail)
        good = next((engine for engine in self._preferred(candidates) if within(engine, margin, tail)), None)
        return _Ranking(good or candidates[0], "as_good_as_any" if good else "not_enough_data", measure, margin, tail)

    def _preferred(self, engines: list[str]) -> list[str]:
        """The cheapest first or, where costs cannot be compared, the one that seems fastest."""
        engines = sorted(engines, key=lambda engine: self._time.difference(engine, engines[0]) or 0)
        costs = [self._costs.get(engine) for engine in engines]
        if not all(costs) or len({cost.currency for cost in costs if cost}) > 1:
            return engines
        return sorted(engines, key=lambda engine: self._costs[engine].amount)

    def _stands(self, ranking: _Ranking, engines: list[str]) -> bool:
        """Fewer edits are no reason to pick an engine that is shown to take longer."""
        gaps = (self._time.interval(ranking.leader, other) for other in engines if other != ranking.leader)
        slower = not ranking.measure.ratio and any(gap and gap.low > 0 for gap in gaps)
        return ranking.result != "not_enough_data" and not slower

    def _useless(self, engine: str) -> bool:
        gain = self._time.interval(NO_MT, engine)
        return bool(gain and gain.high < self._settings.time_margin and self._enough(self._time, NO_MT, engine))

    @staticmethod
    def _enough(measure: Comparison, *arms: str) -> bool:
        return all(measure.segments.get(arm, 0) >= MIN_VERDICT_SEGMENTS for arm in arms)

    def _unranked(self, engines: list[str], mt_gain: Interval | None) -> Conclusion:
        first, *others = engines
        for measure in (self._time, self._distance):
            if causes := {other: cause for other in others if (cause := measure.confounder(first, other))}:
                which = f" while {', '.join(causes)} {'is' if len(causes) == 1 else 'are'} among them"
                cause = next(iter(causes.values()))
                claim = "The engines cannot be ranked" + which * (len(causes) <= min(3, len(others) / 2))
                return _undecided(_confounded(claim, cause) + _together(mt_gain), cause)
        lacking = [engine for engine in engines if engine not in self._time.segments | self._distance.segments]
        reason = f"nothing was measured for {', '.join(lacking[:5])}" if lacking else "no measure covers them all"
        return _undecided(f"The engines cannot be ranked: {reason}.{_together(mt_gain)}")

    def _words_needed(self, rankings: list[_Ranking], engines: list[str], words: float) -> int | None:
        """If the differences stay as they are. Intervals shrink with the root of the amount of work."""

        def growth(measure: Comparison, arm: str, other: str, margin: float, tail: float) -> float:
            least = MIN_VERDICT_SEGMENTS / min(measure.segments[arm], measure.segments[other])
            gap = measure.interval(arm, other, tail)
            if not gap:
                return max(least, 2) * 4
            # Twice what would just reach the bound: that gives four chances in five, not one in two.
            return max(least, 2 * ((gap.high - gap.low) / 2 / (abs(gap.estimate) + margin)) ** 2)

        factors = [
            max(growth(measure, leader, other, margin, tail) for other in engines if other != leader)
            for leader, _, measure, margin, tail in rankings
        ]
        if not factors and {NO_MT, engines[0]} <= self._time.segments.keys():
            factors = [growth(self._time, NO_MT, engines[0], self._settings.time_margin / 2, TAIL)]
        if not factors or not words:
            return None
        needed = words * max(min(factors) - 1, 0.25)
        return math.ceil(round(needed, 1 - math.floor(math.log10(needed))))

    def _sentence(
        self, found: Conclusion, engines: list[str], settled: _Ranking | None, mt_gain: Interval | None
    ) -> str:
        leader, gain = found.recommended, found.speed_gain
        if found.mt_pays is False and gain:
            subject = leader if len(engines) == 1 else f"even the best engine, {leader},"
            return f"MT does not pay here: {subject} gives {gain_in_words(gain)}."
        pays = f"gives {gain_in_words(gain)}" if found.mt_pays and gain else ""
        more = f" A verdict is likely to need about {found.words_needed:,} more words." if found.words_needed else ""
        if found.verdict == "not_enough_data":
            if pays:
                return f"MT pays: {leader} {pays}. It is not yet known whether it is the best engine.{more}"
            if len(engines) > 1:
                return f"Not enough data yet to choose an engine.{_together(mt_gain)}{more}"
            if NO_MT not in self._time.segments or leader not in self._time.segments:
                return f"Whether {leader} saves time cannot be known: that takes times with and without MT."
            so_far = f" So far it gives {gain_in_words(gain)}." if gain else ""
            return f"Not enough data yet to say whether {leader} saves time.{so_far}{more}"
        if not settled:
            return f"Use {leader}: it {pays}."
        if settled.result == "winner":
            merit = f"it {'is faster' if settled.measure.ratio else 'needs less editing'} than every other engine"
        else:
            margin = (
                f"{settled.margin:.0%} in time" if settled.measure.ratio else f"{settled.margin:g} in edit distance"
            )
            merit = f"it is as good as any other engine, to within {margin}"
        if pays:
            return f"Use {leader}: {merit}, and {pays}."
        known = "is not known" if NO_MT in self._time.segments else "was not measured"
        return f"If you use MT, use {leader}: {merit}. Whether it is faster than no MT {known}."


def gain_in_words(gain: Interval) -> str:
    change = f"{percent(abs(gain.estimate))} {'more' if gain.estimate >= 0 else 'fewer'}"
    _, bounds = Column("Speed gain", signed_percent).parts(gain)
    return f"{change} words an hour than no MT (95% sure: {bounds})"


def _comparable(measure: Comparison, engines: list[str]) -> bool:
    first, *others = engines
    return all(measure.difference(other, first) is not None for other in others)


def _together(mt_gain: Interval | None) -> str:
    return f" Taken together, the engines give {gain_in_words(mt_gain)}." if mt_gain else ""


def _confounded(claim: str, cause: str) -> str:
    cure = "A trial, which draws the engine at random for each segment, would settle it."
    return f"{claim}, as the engine is confounded with the {cause}: {_CONFOUNDED[cause]}. {cure}"


def _undecided(sentence: str, confounder: str | None = None) -> Conclusion:
    return Conclusion(verdict="not_enough_data", sentence=sentence, confounded_with=confounder)
