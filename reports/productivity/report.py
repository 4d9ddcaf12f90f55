"""Builds the report that a live trial, a replay and an imported log all end in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl
from msgspec.structs import asdict

from broker.race import ArmStanding, RaceSettings, Standing
from postedit.intervals import Interval
from postedit.observations import NO_MT, Exclusion, Observation
from postedit.scores import score_pairs, signature
from reports.inputs.frame import IN_ARM, WITH_MT, frame_of, select
from reports.output.tables import Appendix, counted
from reports.pay.rates import Money, Rates
from reports.productivity.breakdowns import breakdowns, discard_runs, totals_by
from reports.productivity.findings import Arm, Conclusion, Pair, Saving, Totals
from reports.productivity.savings import saving
from reports.productivity.verdict import Judge
from reports.stats.adjustment import MIN_CLUSTERS, Comparison, mt_gains, with_texts

MOST_SCORED = 2000
"""HTER, chrF and BLEU of a larger arm come from a random sample of this many segments."""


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


def build_report(
    observations: Sequence[Observation] | pl.DataFrame,
    races: Mapping[tuple[str, str], Standing] = {},
    *,
    title: str = "",
    simulated: bool = False,
    filters: Mapping[str, str] = {},
    settings: RaceSettings = RaceSettings(),  # noqa: B008 (frozen)
    rates: Rates = Rates(),  # noqa: B008 (frozen)
    engine_costs: Mapping[str, Money] = {},
) -> Report:
    """`races` are by source and target language, and `engine_costs` for 1,000 source words."""
    frame = select(observations if isinstance(observations, pl.DataFrame) else frame_of(observations), filters)
    pairs = []
    for _, rows in sorted(frame.partition_by("pair", as_dict=True).items()):
        standing = races.get((rows["source_lang"][0], rows["target_lang"][0]))
        pairs.append(_PairStudy(rows, standing, bool(filters), settings, engine_costs).pair(rates))
    return Report(title, simulated, dict(filters), pairs, frame)


class _PairStudy:
    """One language pair under one kind of post-editing."""

    def __init__(
        self,
        frame: pl.DataFrame,
        standing: Standing | None,
        filtered: bool,
        settings: RaceSettings,
        costs: Mapping[str, Money],
    ) -> None:
        self.all, self.frame = frame, with_texts(frame.filter(IN_ARM))
        self.standing, self.filtered, self.settings, self.costs = standing, filtered, settings, costs
        self.source_lang, self.target_lang, self.effort = frame.select("source_lang", "target_lang", "effort").row(0)
        self.totals = {arm: totals for (arm,), totals in totals_by(self.frame, "arm").items()}
        self.time = Comparison(self.frame, "active_seconds", ratio=True)
        self.distance = Comparison(self.frame.filter(WITH_MT), "edit_distance")
        self.randomised = bool(standing) or (bool(self.totals) and self.frame["randomised"].all())

    def pair(self, rates: Rates) -> Pair:
        [mt_gain] = mt_gains(self.frame, "pair", [self.all["pair"][0]])
        conclusion = self._conclusion(mt_gain)
        arms, saved = self._arms(conclusion.recommended), self._saving(conclusion, rates)
        if saved and conclusion.mt_pays and conclusion.verdict != "not_enough_data":
            conclusion.sentence += _saving_in_words(conclusion.recommended, saved)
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
            excluded=dict(excluded.iter_rows()),
            mt_gain=mt_gain,
            saving=saved,
            notes=self._notes(arms),
            breakdowns=breakdowns(self.frame),
            discard_runs=discard_runs(self.frame),
            settings=self.settings,
            decisions=self.standing.decisions if self.standing else [],
            history=self.standing.history if self.standing else [],
            signature=signature(self.target_lang) if any(arm.scored_segments for arm in arms) else None,
        )

    def _conclusion(self, mt_gain: Interval | None) -> Conclusion:
        if self.standing:
            shared = ("verdict", "sentence", "recommended", "mt_pays", "speed_gain", "words_needed")
            return Conclusion(**{name: getattr(self.standing, name) for name in shared})
        largest_first = sorted(self.totals, key=lambda arm: -self.totals[arm].segments)
        judge = Judge(self.time, self.distance, self.settings, self.costs)
        return judge.conclusion(largest_first, sum(totals.source_words for totals in self.totals.values()), mt_gain)

    def _arms(self, leader: str | None) -> list[Arm]:
        """The recommended engine first and no MT last. The others are in order of merit only if there is a ranking."""
        raced = {arm.engine: arm for arm in self.standing.arms} if self.standing else {}
        strayed = self.all.filter("randomised", excluded=Exclusion.OTHER_ORIGIN)["engine"].to_list()
        engines = [self._engine(name, leader, raced.get(name)) for name in sorted({*self.totals, *raced} - {NO_MT})]

        def merit(arm: Arm) -> tuple[bool, float]:
            gap = arm.extra_time or arm.extra_distance
            return arm.engine != leader, gap.estimate if gap else np.inf

        arms = sorted(engines, key=merit)
        if NO_MT in self.totals:
            arms.append(Arm(**asdict(self.totals[NO_MT]), engine=None))
        for arm in arms:
            arm.other_origin = strayed.count(arm.engine)
        return arms

    def _engine(self, name: str, leader: str | None, raced: ArmStanding | None) -> Arm:
        arm = Arm(**asdict(self.totals.get(name, Totals())), engine=name, pruned=bool(raced and raced.pruned))
        self._score(arm)
        if raced and not self.filtered:
            arm.speed_gain = raced.speed_gain
            if raced.segments and len(self.totals.keys() - {NO_MT}) > 1:
                setattr(arm, f"extra_{self.settings.measure}", raced.behind)
            return arm
        arm.speed_gain = self.time.interval(NO_MT, name)
        if leader:
            arm.extra_time, arm.extra_distance = self.time.interval(name, leader), self.distance.interval(name, leader)
        return arm

    def _score(self, arm: Arm) -> None:
        edited = (pl.col("arm") == arm.engine) & pl.col("edit_distance").is_not_null() & (pl.col("mt") != "")
        texts = self.frame.lazy().filter(edited).select("mt", "target").collect()
        if len(texts) > MOST_SCORED:
            texts = texts[np.random.default_rng(0).choice(len(texts), MOST_SCORED, replace=False)]
        if len(texts):
            scores = score_pairs(texts["mt"].to_list(), texts["target"].to_list(), self.target_lang, processes=1)
            arm.hter, arm.chrf, arm.bleu = map(float, scores.corpus())
            arm.scored_segments = len(texts)

    def _saving(self, conclusion: Conclusion, rates: Rates) -> Saving | None:
        gain, engine = conclusion.speed_gain, conclusion.recommended
        # Until it is shown to pay, the leader of several engines owes part of its gain to luck.
        if not gain or not engine or (conclusion.mt_pays is None and len(self.totals) > 2):
            return None
        mt, no_mt = (self.totals.get(arm, Totals()) for arm in (engine, NO_MT))
        if (self.filtered and self.standing) or not (words := mt.timed_words + no_mt.timed_words):
            return None
        seconds_without_mt = (no_mt.active_seconds or 0) + (mt.active_seconds or 0) * (1 + gain.estimate)
        by_translator = dict(self.frame.group_by("translator").agg(pl.col("source_words").sum()).iter_rows())
        return saving(gain, seconds_without_mt / 3.6 / words, by_translator, rates, self.costs.get(engine))

    def _notes(self, arms: list[Arm]) -> list[str]:
        notes = []
        if self.filtered and self.standing:
            notes.append("The verdict and the race are those of the whole trial. The tables are filtered.")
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
                notes.append(f"Speeds do not cover {', '.join(names[:10])}{' and others' if len(names) > 10 else ''}.")
        if capped:
            hours = sum((arm.raw_seconds or 0) - (arm.active_seconds or 0) for arm in arms) / 3600
            amount = f"{hours:,.1f} hours" if hours >= 1 else f"{hours * 60:.1f} minutes"
            notes.append(f"Breaks were cut from {counted(capped, 'segment')}: active time leaves out {amount}.")
        return notes


def _saving_in_words(engine: str | None, saved: Saving) -> str:
    amounts = [counted(saved.minutes.estimate, "minute")] + [
        f"{money.estimate:,} {money.currency} {'after' if money.after_engine_cost else 'before'} its cost"
        for money in saved.money
        if money.estimate > 0
    ]
    return f" On 1,000 words, {engine} saves about {' and '.join(amounts)}."
