"""The verdict on work that no race has watched. docs/method.md gives the rules and their risk."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from broker.race import RaceSettings, Verdict
from postedit.intervals import Interval, gain_in_words
from postedit.observations import NO_MT
from reports.output.tables import listed
from reports.pay.rates import Money
from reports.productivity.findings import Conclusion, Measure
from reports.stats.adjustment import Comparison, Confounder

MIN_VERDICT_SEGMENTS = 15
"""In each arm that a verdict rests on."""

_CONFOUNDED = {
    "text": "different texts were translated in each condition, so an easy text would pass for a good engine",
    "translator": "different people worked in each condition, so a fast translator would pass for a good engine",
    "text and translator": "each condition had its own people and texts, whose effects would pass for its own",
    "period": "the conditions came in too few blocks, so a good day or growing practice would pass for a good engine",
}
_MORE_BLOCKS = (
    "Draw the engine at random for each segment, as a trial does, or give each translator ten or more short blocks, "
    "with half of the team starting on each condition. If the work was mixed and the table has been sorted since, "
    "add the column order."
)
_UNTIMED = (
    "Times are missing or 0 more often in one condition than in another, and if those were its slow or its quick "
    "segments, that would pass for a difference in speed. Time every segment in every condition."
)


class _Ranking(NamedTuple):
    leader: str
    result: Verdict
    measure: Comparison
    margin: float
    tail: float


class ObservationalVerdict:
    """Weighs the engines on time, and on edit distance where time does not decide."""

    def __init__(
        self,
        arms: list[str],
        time: Comparison,
        distance: Comparison,
        mt_gain: Interval | None,
        settings: RaceSettings,
        costs: Mapping[str, Money],
    ) -> None:
        """`arms` has the largest first, and `mt_gain` is that of all engines together."""
        self._time, self._distance, self._settings, self._costs = time, distance, settings, costs
        self._tail, self._arms, self._mt_gain = settings.risk / 2, arms, mt_gain
        self._engines = engines = [arm for arm in arms if arm != NO_MT]
        self._ranked = self._rankings(engines)
        self._settled = next((ranking for ranking in self._ranked if self._stands(ranking, engines)), None)
        ranking = self._settled or next(iter(self._ranked), None)
        self.leader = ranking.leader if ranking else engines[0] if len(engines) == 1 else None
        """None where the engines cannot be ranked."""
        self.measure: Measure | None = "time" if time.segments else None
        if ranking and not ranking.measure.ratio:
            self.measure = "distance"

    def conclusion(self, words: float, *, advise: bool = True) -> Conclusion:
        """Without `advise`, the sentence says what holds over all the work, and tells nobody to use the leader."""
        engines, leader, settled = self._engines, self.leader, self._settled
        if not engines:
            return _undecided("No segment has been post-edited, so there is no engine to judge.")
        if len(self._arms) == 1:
            return _undecided(
                f"{engines[0]} is the only engine, and no segment was translated without MT. There is nothing to "
                "compare it with: have some segments, drawn at random, done without MT or with another engine."
            )
        if leader in self._time.put_off:
            return _undecided(f"Not enough data yet. {put_off_in_words(self._time.put_off)}")
        if leader is None:
            return self._unranked(engines)
        confounder = self._time.confounder(leader, NO_MT)
        if confounder and len(engines) == 1:
            return _undecided(_confounded("MT cannot be compared with no MT", confounder), confounder)
        # The best of many looks better than it is, so each engine gets a share of the risk.
        gain = self._time.interval(NO_MT, leader, min(self._tail, self._settings.risk / len(engines)))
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
        if found.mt_pays is None and self._time.hangs_on_missing(NO_MT, leader):
            found.speed_gain = None
        obstacle = self._obstacle(leader) if found.verdict == "not_enough_data" else ""
        if found.verdict == "not_enough_data" and obstacle != _UNTIMED and not self._time.put_off:
            found.words_needed = self._words_needed(self._ranked, engines, words)
        unknown = _confounded("MT cannot be compared with no MT", confounder) if confounder else ""
        found.sentence = " ".join(filter(None, [self._sentence(found, advise), obstacle, unknown]))
        return found

    def _obstacle(self, leader: str) -> str:
        """What more of the same work would not cure."""
        if self._time.put_off:
            return put_off_in_words(self._time.put_off)
        others = [engine for engine in self._engines if engine != leader] or [NO_MT]
        if any(self._time.hangs_on_missing(leader, other) for other in self._arms):
            return _UNTIMED
        measure = self._distance if self.measure == "distance" else self._time
        if any(measure.in_blocks(leader, other) for other in others):
            return "The conditions came in blocks, and it is blocks that count: add more of them, or draw by segment."
        return ""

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
        tail = min(self._tail, self._settings.risk / (len(engines) - 1)) / chances

        def within(engine: str, limit: float, tail: float) -> bool:
            gaps = (
                measure.interval_between(-math.inf, limit, engine, other, tail) for other in engines if other != engine
            )
            return self._enough(measure, *engines) and all(gaps)

        # Beating every rival needs no correction for their number (Hung and Fithian, arXiv 1610.03944).
        if within(candidates[0], 0, self._tail / chances):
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

    def _unranked(self, engines: list[str]) -> Conclusion:
        first, *others = engines
        for measure in (self._time, self._distance):
            if causes := {other: cause for other in others if (cause := measure.confounder(first, other))}:
                which = f" while {', '.join(causes)} {'is' if len(causes) == 1 else 'are'} among them"
                cause = next(iter(causes.values()))
                claim = "The engines cannot be ranked" + (which if len(causes) <= min(3, len(others) / 2) else "")
                return _undecided(_confounded(claim, cause) + self._together(), cause)
        lacking = [engine for engine in engines if engine not in self._time.segments | self._distance.segments]
        reason = f"nothing was measured for {', '.join(lacking[:5])}" if lacking else "no measure covers them all"
        return _undecided(
            f"The engines cannot be ranked: {reason}. Record times, or mt and target, for each.{self._together()}"
        )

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
            factors = [growth(self._time, NO_MT, engines[0], self._settings.time_margin / 2, self._tail)]
        if not factors or not words:
            return None
        needed = words * max(min(factors) - 1, 0.25)
        return math.ceil(round(needed, 1 - math.floor(math.log10(needed))))

    def _sentence(self, found: Conclusion, advise: bool) -> str:
        leader, engines, settled = found.recommended, self._engines, self._settled
        gain = gain_in_words(found.speed_gain, self._settings.risk) if found.speed_gain else ""
        if found.mt_pays is False:
            subject = leader if len(engines) == 1 else f"even the best engine, {leader},"
            return f"MT does not pay here: {subject} gives {gain}."
        more = f" A verdict is likely to need about {found.words_needed:,} more words." if found.words_needed else ""
        if found.verdict == "not_enough_data":
            if found.mt_pays:
                return f"MT pays: {leader} gives {gain}. It is not yet known whether it is the best engine.{more}"
            if len(engines) > 1:
                choice = "an engine" if advise else "one for all the work"
                return f"Not enough data yet to choose {choice}.{self._together()}{more}"
            if NO_MT not in self._time.segments or leader not in self._time.segments:
                return f"Whether {leader} saves time cannot be known: that takes times with and without MT."
            so_far = f" So far it gives {gain}." if gain else ""
            return f"Not enough data yet to say whether {leader} saves time.{so_far}{more}"
        if not settled:
            return f"Use {leader}: it gives {gain}."
        rivals = listed(sorted(engine for engine in engines if engine != leader))
        if settled.result == "winner":
            merit = f"{'is faster' if settled.measure.ratio else 'needs less editing'} than {rivals}"
        else:
            margin = (
                f"{settled.margin:.0%} in time" if settled.measure.ratio else f"{settled.margin:g} in edit distance"
            )
            merit = f"is as good as {rivals}, to within {margin}"
        if not advise:
            claim = f"Over all the work, {leader} {merit}"
        else:
            claim = f"{'Use' if found.mt_pays else 'If you use MT, use'} {leader}: it {merit}"
        if found.mt_pays:
            return f"{claim}, and gives {gain}."
        known = "is not known" if NO_MT in self._time.segments else "was not measured"
        return f"{claim}. Whether it is faster than no MT {known}."

    def _together(self) -> str:
        gain = self._mt_gain
        return f" Taken together, the engines give {gain_in_words(gain, self._settings.risk)}." if gain else ""


def put_off_in_words(arms: list[str]) -> str:
    names = listed([arm or "no MT" for arm in arms])
    return (
        f"Segments with {names} were skipped, left as drafts or handed on more often than others. "
        "The finished ones may be the easy ones, and cannot stand for them all."
    )


def _comparable(measure: Comparison, engines: list[str]) -> bool:
    first, *others = engines
    return all(measure.difference(other, first) is not None for other in others)


def _confounded(claim: str, cause: Confounder) -> str:
    cure = (
        _MORE_BLOCKS
        if cause == "period"
        else "A trial, which draws the engine at random for each segment, would settle it."
    )
    return f"{claim}, as the engine is confounded with the {cause}: {_CONFOUNDED[cause]}. {cure}"


def _undecided(sentence: str, confounder: str | None = None) -> Conclusion:
    return Conclusion(verdict="not_enough_data", sentence=sentence, confounded_with=confounder)
