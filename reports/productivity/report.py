"""Builds the report that a live trial, a replay and an imported log all end in."""

import datetime as dt
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np
import polars as pl
from msgspec.structs import asdict

from assist.glossary import Glossary
from broker.race import ArmStanding, Coverage, RaceSettings, Standing
from postedit.intervals import Interval
from postedit.observations import NO_MT, Exclusion, Observation
from postedit.scores import score_pairs, signature
from reports.dangers import dangers_in
from reports.inputs.frame import IN_ARM, WITH_MT, frame_of, partitions, select
from reports.output.tables import Appendix, counted, listed
from reports.pay.rates import Money, Rates
from reports.productivity import YEARLY_WORDS
from reports.productivity.breakdowns import BREAKDOWNS, MOST_GAINS, breakdowns, discard_runs, totals_by
from reports.productivity.coverage import coverage
from reports.productivity.findings import Arm, Conclusion, Discount, Pair, Reversal, Saving, Totals
from reports.productivity.proposals import term_hits_of, untouched_share
from reports.productivity.reversals import reversals, reversals_in_words, reversals_of_part
from reports.productivity.savings import discount, discount_in_words, discounted, hours_without, saving, saving_in_words
from reports.productivity.timeline import timeline
from reports.productivity.variants import Setup, variants
from reports.productivity.verdict import ObservationalVerdict, put_off_in_words
from reports.stats.adjustment import MIN_CLUSTERS, Comparison, mt_gains, narrowed, with_texts
from reports.stats.threads import both, meanwhile

MOST_SCORED = 2000
"""HTER, chrF, BLEU, term hits and dangerous errors of a larger arm come from a random sample of this many segments."""
Translations = Callable[[list[int]], pl.DataFrame]
"""Gives `mt` and `target` for each `segment_id`."""


@dataclass
class Report:
    title: str
    simulated: bool
    filters: dict[str, str]
    pairs: list[Pair]
    segments: pl.DataFrame
    """Those that the figures come from, as `reports.inputs.frame` lays them out."""
    appendices: dict[str, Appendix] = field(default_factory=dict)
    """By JSON key."""
    yearly_words: int = YEARLY_WORDS
    date: dt.date = field(default_factory=lambda: dt.datetime.now(dt.UTC).date())


def build_report(
    observations: Sequence[Observation] | pl.DataFrame,
    races: Mapping[tuple[str, str], Standing] = {},
    *,
    title: str = "",
    filters: Mapping[str, str] = {},
    settings: RaceSettings = RaceSettings(),  # noqa: B008 (frozen)
    rates: Rates = Rates(),  # noqa: B008 (frozen)
    engine_costs: Mapping[str, Money] = {},
    shared: bool = False,
    setups: Sequence[Setup] = (),
    glossaries: Mapping[str, Glossary] = {},
    broken_down_by: Sequence[str] = BREAKDOWNS,
    translations: Translations | None = None,
) -> Report:
    """`races` are by source and target language, and `engine_costs` for 1,000 source words.

    With `shared`, the observations are those of one project, and its race has run on other projects too.
    `setups` tell which engines are variants of one another, and `glossaries` are by project.
    Each breakdown costs a fit, so leave out those that will not be shown.
    With `translations`, the observations need no `target`, and their `mt` need only be empty where there was none.
    """
    frame = select(observations if isinstance(observations, pl.DataFrame) else frame_of(observations), filters)
    pairs = []
    for _, rows in partitions(frame, "pair"):
        standing = races.get((rows["source_lang"][0], rows["target_lang"][0]))
        study = _PairStudy(rows, standing, filters, shared, settings, engine_costs, glossaries, translations)
        pairs.append(study.pair(rates, setups, broken_down_by))
    return Report(title, frame["simulated"].any(), dict(filters), pairs, frame)


class _PairStudy:
    """One language pair under one kind of post-editing."""

    def __init__(
        self,
        frame: pl.DataFrame,
        standing: Standing | None,
        filters: Mapping[str, str],
        shared: bool,
        settings: RaceSettings,
        costs: Mapping[str, Money],
        glossaries: Mapping[str, Glossary],
        translations: Translations | None,
    ) -> None:
        self.all = frame
        self.standing, self.filters, self.settings, self.costs = standing, filters, settings, costs
        self.shared, self.tail, self.glossaries, self.translations = shared, settings.risk / 2, glossaries, translations
        self.race = None if filters or shared else standing
        """The standing, if it is of just this work. Then the engines' intervals are the race's own."""
        self.source_lang, self.target_lang, self.effort = frame.select("source_lang", "target_lang", "effort").row(0)
        self.totals = {arm: totals for (arm,), totals in totals_by(frame, "arm").items()}
        self.randomised = bool(standing) or (
            bool(self.totals) and frame.select((~IN_ARM | pl.col("randomised")).all()).item()
        )

    @cached_property
    def frame(self) -> pl.DataFrame:
        """The segments in an arm. Only the scores read translations, and they take them from `all`."""
        return with_texts(self.all.drop("mt", "target").filter(IN_ARM))

    @cached_property
    def time(self) -> Comparison:
        return Comparison(self.frame, "active_seconds", ratio=True, tail=self.tail)

    @cached_property
    def distance(self) -> Comparison:
        edited = narrowed(self.frame, "edit_distance").filter(WITH_MT).collect()
        return Comparison(edited, "edit_distance", tail=self.tail)

    def pair(self, rates: Rates, setups: Sequence[Setup], facets: Sequence[str]) -> Pair:
        raced = {arm.engine: arm for arm in self.standing.arms} if self.standing else {}
        pruned = {name for name, arm in raced.items() if arm.pruned}
        engines = [
            Arm(**asdict(self.totals.get(name, Totals())), engine=name, pruned=name in pruned)
            for name in sorted({*self.totals, *raced} - {NO_MT})
        ]

        def compared() -> Pair:
            judged = partial(self._judged, engines, raced, rates, setups)
            pair, by_facet = both(judged, partial(breakdowns, self.frame, facets, self.tail), len(self.all))
            pair.breakdowns = by_facet
            return pair

        # Scoring holds the interpreter, so it begins while the rest is still in polars' long calls.
        pair = meanwhile(compared, lambda: list(map(self._score, engines)), len(self.all))
        pair.signature = signature(self.target_lang) if any(arm.scored_segments for arm in engines) else None
        return pair

    def _judged(
        self, engines: list[Arm], raced: Mapping[str, ArmStanding], rates: Rates, setups: Sequence[Setup]
    ) -> Pair:
        """Without the scores and breakdowns, which are worked out meanwhile."""
        [mt_gain] = mt_gains(self.frame, "pair", [self.all["pair"][0]], self.tail)
        if self.race and len(self.race.arms) == 1:
            mt_gain = self.race.speed_gain  # the same quantity, which must not stand in a report with two values
        conclusion, covered, reversed_in = self._conclusion(mt_gain)
        leader = conclusion.recommended
        arms, saved = self._arms(engines, raced, leader), self._saving(conclusion, rates)
        cut = self._discount(leader, conclusion.speed_gain if leader or self.standing else mt_gain, rates)
        provisional = self.standing.provisional if self.standing else _provisional(conclusion, covered)
        sentences = [
            reversals_in_words(reversed_in, leader) if reversed_in and leader else "",
            conclusion.sentence,
            "This is provisional: most of the work is still to be done." if provisional and not self.standing else "",
            saving_in_words(leader, saved) if leader and saved and conclusion.mt_pays else "",
            discount_in_words(cut) if cut else "",
        ]
        conclusion.sentence = " ".join(filter(None, sentences))
        excluded = self.all.filter(~IN_ARM)["excluded"].value_counts().sort("count", "excluded", descending=True)
        return Pair(
            **asdict(conclusion),
            key=self.all["pair"][0],
            source_lang=self.source_lang,
            target_lang=self.target_lang,
            effort=self.effort,
            randomised=self.randomised,
            segments=len(self.all),
            translators=self.frame["translator"].n_unique(),
            arms=arms,
            variants=variants(self.frame, setups, arms, self.time),
            excluded=dict(excluded.iter_rows()),
            mt_gain=mt_gain,
            saving=saved,
            discount=cut,
            rules="race" if self.standing else "regression",
            coverage=covered,
            provisional=provisional,
            part_of_trial=bool(self.standing and not self.race),
            reversals=reversed_in,
            notes=self._notes(arms),
            timeline=timeline(self.frame),
            discard_runs=discard_runs(self.frame),
            breakdowns={},
            settings=self.settings,
            decisions=self.standing.decisions if self.standing else [],
            history=self.standing.history if self.standing else [],
            periods=self.race.periods if self.race else [],
            signature=None,
        )

    def _conclusion(self, mt_gain: Interval | None) -> tuple[Conclusion, Coverage | None, list[Reversal]]:
        if self.standing:
            shared = ("verdict", "sentence", "recommended", "mt_pays", "speed_gain", "words_needed")
            conclusion = Conclusion(**{name: getattr(self.standing, name) for name in shared})
            if found := self._reversals(conclusion.recommended):
                conclusion.sentence = f"Over all the work: {conclusion.sentence}"
            return conclusion, self.standing.coverage, found
        largest_first = sorted(self.totals, key=lambda arm: -self.totals[arm].segments)
        verdict = ObservationalVerdict(largest_first, self.time, self.distance, mt_gain, self.settings, self.costs)
        found, words = self._reversals(verdict.leader), sum(totals.source_words for totals in self.totals.values())
        return (
            verdict.conclusion(words, advise=not found),
            verdict.measure and coverage(self.all, verdict.measure),
            found,
        )

    def _reversals(self, leader: str | None) -> list[Reversal]:
        if not leader:
            return []
        part = (
            reversals_of_part(self.frame, leader, self.settings, self.filters)
            if self.standing and not self.race
            else []
        )
        return part or reversals(self.frame, leader, self.settings.risk)

    def _discount(self, engine: str | None, gain: Interval | None, rates: Rates) -> Discount | None:
        busiest_first = self.frame["translator"].value_counts().sort("count", "translator", descending=True)
        names = discounted(rates, busiest_first["translator"])[:MOST_GAINS]
        if not names or not self.totals.keys() - {NO_MT}:
            return None
        own_gains = mt_gains(self.frame, "translator", names, self.tail, engine)
        return discount(rates, gain, dict(zip(names, own_gains, strict=True)))

    def _arms(self, engines: list[Arm], raced: Mapping[str, ArmStanding], leader: str | None) -> list[Arm]:
        """The recommended engine first and no MT last. The others are in order of merit only if there is a ranking."""
        strayed = self.all.filter("randomised", excluded=Exclusion.OTHER_ORIGIN)["engine"].to_list()
        for arm in engines:
            self._compare(arm, leader, raced.get(arm.engine or NO_MT))

        def merit(arm: Arm) -> tuple[bool, float]:
            gap = arm.extra_time or arm.extra_distance
            if self.standing and self.settings.measure == "distance":
                gap = arm.extra_distance or gap
            return arm.engine != leader, gap.estimate if gap else np.inf

        arms = sorted(engines, key=merit)
        if NO_MT in self.totals:
            arms.append(Arm(**asdict(self.totals[NO_MT]), engine=None))
        for arm in arms:
            arm.other_origin = strayed.count(arm.engine)
        return arms

    def _compare(self, arm: Arm, leader: str | None, raced: ArmStanding | None) -> None:
        name = arm.engine or NO_MT
        if raced and self.race:
            arm.speed_gain, arm.extra_time = raced.speed_gain, raced.extra_time
            if self.settings.measure == "distance":
                compared = raced.segments and len(self.totals.keys() - {NO_MT}) > 1
                arm.extra_distance = raced.behind if compared else None
                return
        else:
            arm.speed_gain = self.time.interval(NO_MT, name)
            arm.extra_time = self.time.interval(name, leader) if leader else None
        arm.extra_distance = self.distance.interval(name, leader) if leader else None

    def _score(self, arm: Arm) -> None:
        own = (pl.col("arm") == arm.engine) & pl.col("edit_distance").is_not_null()
        marked = self.all.lazy().select("edit_distance", "discarded", stated=pl.col("mt") != "", own=own)
        edited = marked.with_row_index("place").filter("own").collect()
        arm.untouched, places = untouched_share(edited), edited["place"].filter(edited["stated"])
        if len(places) > MOST_SCORED:
            places = places[np.random.default_rng(0).choice(len(places), MOST_SCORED, replace=False)]
        if len(places):
            texts = self.all.select("project", "source", "mt", "target")[places]
            if self.translations:
                texts = texts.with_columns(*self.translations(self.all["segment_id"][places].to_list()))
            sources, mts, targets = (texts[name].to_list() for name in ("source", "mt", "target"))
            arm.hter, arm.chrf, arm.bleu = map(float, score_pairs(mts, targets, self.target_lang, processes=1).corpus())
            arm.scored_segments = len(texts)
            arm.dangerous_errors = dangers_in(zip(sources, mts, strict=True), self.source_lang, self.target_lang)
            arm.term_hits = term_hits_of(texts, self.glossaries)

    def _saving(self, conclusion: Conclusion, rates: Rates) -> Saving | None:
        gain, engine = conclusion.speed_gain, conclusion.recommended
        # Until it is shown to pay, the leader of several engines owes part of its gain to luck.
        if not gain or not engine or (conclusion.mt_pays is None and len(self.totals) > 2):
            return None
        mt, no_mt = (self.totals.get(arm, Totals()) for arm in (engine, NO_MT))
        if (self.filters and self.standing) or (hours := hours_without(gain, mt, no_mt)) is None:
            return None
        by_translator = dict(self.frame.group_by("translator").agg(pl.col("source_words").sum()).iter_rows())
        return saving(gain, hours, by_translator, rates, self.costs.get(engine))

    def _notes(self, arms: list[Arm]) -> list[str]:
        notes = []
        if self.shared:
            notes.append(
                "The verdict, the figures under it and the race are those of the whole trial, which has other jobs "
                "too. The tables cover this job alone, and may differ by chance."
            )
        if self.standing and self.standing.change and self.standing.change not in self.standing.sentence:
            notes.append(f"Earlier: {self.standing.change}")
        if self.filters and self.standing:
            notes.append("The verdict and the race are those of the whole trial. The tables are filtered.")
        if self.standing and self.time.put_off:
            notes.append(
                f"{put_off_in_words(self.time.put_off)} Only the race, which counts the rest too, compares them."
            )
        if not self.totals:
            return notes
        translators = self.frame["translator"].unique().to_list()
        if not self.randomised:
            notes.append(
                "Not randomised by tryandsee. Comparisons adjust for translator, text and length, "
                "but not for whatever else decided which segment got which engine."
            )
            if translators == [""]:
                notes.append("The translators are not named, so differences between them could pass for the engines'.")
            elif len(translators) < MIN_CLUSTERS:
                notes.append(
                    f"With {counted(len(translators), 'translator')}, the intervals say nothing of other people."
                )
        timed, capped = sum(arm.timed_segments for arm in arms), sum(arm.capped for arm in arms)
        if not timed:
            notes.append("No times were recorded, so speed is unknown.")
        elif untimed := len(self.frame) - timed:
            notes.append(f"No time was recorded for {counted(untimed, 'segment')}, which count in all but speed.")
            times = self.frame.group_by("translator").agg(pl.col("active_seconds").count())
            if names := sorted(filter(None, times.filter(active_seconds=0)["translator"])):
                notes.append(f"Speeds do not cover {listed(names, 10)}.")
            if any(self.time.hangs_on_missing(arms[0].engine or NO_MT, arm) for arm in self.totals):
                notes.append("One arm lacks more of its times than another: the intervals allow for the worst case.")
        if capped:
            hours = sum((arm.raw_seconds or 0) - (arm.active_seconds or 0) for arm in arms) / 3600
            amount = f"{hours:,.1f} hours" if hours >= 1 else f"{hours * 60:.1f} minutes"
            notes.append(f"Breaks were cut from {counted(capped, 'segment')}: active time leaves out {amount}.")
        return notes


def _provisional(conclusion: Conclusion, covered: Coverage | None) -> bool:
    """Without a race: whether something is claimed while most of the files' work is still to be done."""
    claimed = conclusion.verdict != "not_enough_data" or bool(conclusion.mt_pays)
    return claimed and covered is not None and covered.words_left > covered.words
