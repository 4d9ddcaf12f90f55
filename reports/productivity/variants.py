"""What each ingredient of an engine's context buys: its variants side by side with the barest of them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from broker.spec import EngineSpec
from broker.variants import family_of, ingredients_in_words
from postedit.intervals import Interval
from reports.output.tables import Column, Row, Table, count, percent, price
from reports.productivity.findings import Arm, Pair, Variant
from reports.productivity.savings import break_even, hours_without
from reports.stats.adjustment import Comparison


class Setup(NamedTuple):
    spec: EngineSpec
    cost: float | None = None
    """Of translating 1,000 words."""
    currency: str | None = None


def families(setups: Sequence[Setup]) -> list[list[Setup]]:
    """The engines that have variants. In each family, those that are given least come first."""
    found = defaultdict[str, list[Setup]](list)
    for setup in sorted(setups, key=lambda setup: (sum(map(bool, setup.spec.ingredients)), setup.spec.ingredients)):
        found[family_of(setup.spec)].append(setup)
    return [family for family in found.values() if len({setup.spec.ingredients for setup in family}) > 1]


def variants(frame: pl.DataFrame, setups: Sequence[Setup], arms: Sequence[Arm], time: Comparison) -> list[Variant]:
    """The frame holds the work that `time` compares."""
    by_name, found = {arm.engine: arm for arm in arms}, []
    for family in families([setup for setup in setups if setup.spec.name in by_name]):
        base = by_name[family[0].spec.name]
        rows = frame.filter(pl.col("arm").is_in([setup.spec.name for setup in family]))
        rows = rows.with_columns(rewritten=pl.col("edit_distance") * pl.col("source_words"))
        edits = Comparison(rows, "rewritten", tail=time.tail)
        for spec, cost, currency in family:
            arm, base_cost = by_name[spec.name], family[0].cost
            variant = Variant(spec.name, ingredients_in_words(spec), family[0].spec.name, cost, currency)
            if arm is not base:
                variant.edits_saved = _edits_saved(edits, base, arm)
                variant.minutes_saved = _minutes_saved(time, base, arm)
                variant.extra_cost = None if cost is None or base_cost is None else cost - base_cost
            found.append(variant)
    return found


def _edits_saved(edits: Comparison, base: Arm, arm: Arm) -> Interval | None:
    if not (words := base.source_words + arm.source_words):
        return None
    segment_words = words / (base.segments + arm.segments)
    saved = edits.interval(base.engine or "", arm.engine or "", limit=segment_words)
    return saved and Interval(*(1000 * end / segment_words for end in (saved.estimate, saved.low, saved.high)))


def _minutes_saved(time: Comparison, base: Arm, arm: Arm) -> Interval | None:
    gain = time.interval(base.engine or "", arm.engine or "")
    if not gain or (hours := hours_without(gain, arm, base)) is None:
        return None
    return Interval(*(60 * hours * break_even(end) for end in (gain.estimate, gain.low, gain.high)))


def variants_table(pair: Pair, confidence: str) -> Table:
    currency = next((f", in {variant.currency}" for variant in pair.variants if variant.currency), "")
    columns = [
        Column("Engine"),
        Column("Is given"),
        Column("Compared with"),
        Column("Segments", count),
        Column("Edits saved", "{:z,.0f}".format, "words rewritten per 1,000"),
        Column("Minutes saved", "{:z,.1f}".format, "per 1,000 words"),
        Column("Extra cost", price, f"per 1,000 words{currency}"),
        Column("Left untouched", percent, "not adjusted"),
        Column("Term hits", percent, "not adjusted"),
    ]
    arms = {arm.engine: arm for arm in pair.arms}
    rows = [
        Row(
            [
                variant.engine, variant.given or "nothing", "" if variant.against == arm.engine else variant.against,
                arm.segments, variant.edits_saved, variant.minutes_saved, variant.extra_cost, arm.untouched,
                arm.term_hits.rate if arm.term_hits else None,
            ],
            {"pair": pair.key, "arm": variant.engine},
        )
        for variant in pair.variants
        for arm in [arms[variant.engine]]
    ]  # fmt: skip
    note = (
        "Savings are adjusted for translator and text, and come from the segments on which both variants could be "
        f"drawn. Their intervals are {confidence}, however often you look. One that reaches 0 may be no saving. "
        "A variant that the race has pruned gets no more segments. Put it back to narrow its intervals."
    )
    return Table("What each ingredient buys", columns, rows, note)
