"""A language pair's findings as people read them: a few headline figures, then tables."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from msgspec.structs import astuple

from postedit.intervals import Interval
from postedit.observations import NO_MT, Exclusion
from reports import dangers
from reports.inputs.frame import INSTANT_DISCARD_SECONDS, STAGES
from reports.inputs.pairs import LanguagePair
from reports.inputs.tables import UNKNOWN_LANGUAGE
from reports.output.charts import Point, interval_chart, line_chart
from reports.output.tables import (
    Column,
    Row,
    Table,
    count,
    decimal,
    distance,
    percent,
    signed_distance,
    signed_percent,
)
from reports.productivity.breakdowns import DISCARD_RUN
from reports.productivity.findings import Arm, Group, Pair, Saving, Totals
from reports.productivity.proposals import proposals_table
from reports.productivity.race_chart import periods_chart, race_chart
from reports.productivity.savings import whole_percent
from reports.productivity.variants import variants_table

VERDICTS = {
    "winner": "Winner",
    "as_good_as_any": "As good as any",
    "mt_does_not_pay": "MT does not pay",
    "not_enough_data": "No verdict yet",
}
FACET_NAMES = {
    "translator": "translator",
    "client": "client",
    "domain": "content type",
    "project": "project",
    "job": "job",
    "document": "file",
    "reviewer": "reviewer",
    "period": "month",
    "length": "segment length",
    "match_band": "match band",
    "stage": "stage of the work",
}
UNFOLDED_FACETS = ("translator",)
REASONS = {
    Exclusion.LOCKED: "Locked in the file",
    Exclusion.TRANSLATED: "Already translated in the file",
    Exclusion.TAG_ONLY: "No words to translate",
    Exclusion.REPETITION: "Repeats an earlier segment",
    Exclusion.MATCH: "Has a good match in the translation memory",
    Exclusion.NOT_STARTED: "Not started",
    Exclusion.UNCONFIRMED: "Begun but not confirmed",
    Exclusion.OUTAGE: "No engine had answered",
    Exclusion.AFTER_TRIAL: "Done after the trial ended",
    Exclusion.ASSISTED: "Done with another kind of assistance",
    Exclusion.HANDED_OVER: "Finished by another translator",
    Exclusion.OTHER_ORIGIN: "Worked from the memory or another MT",
    Exclusion.UNMATCHED: "Split, merged or not found",
}

_GAIN = Column("Speed gain", signed_percent, "words an hour against no MT, adjusted, with its interval")
_DISTANCE = Column("Edit distance", distance, "0 untouched, 1 rewritten")


class Figure(NamedTuple):
    value: str
    label: str
    interval: str = ""
    selection: Mapping[str, str] = {}


def pair_title(pair: Pair) -> str:
    if pair.source_lang == pair.target_lang == UNKNOWN_LANGUAGE:
        return "All segments" if pair.effort == "full" else f"All segments, {pair.effort} post-editing"
    return str(LanguagePair(pair.source_lang, pair.target_lang, pair.effort))


def verdict_name(pair: Pair) -> str:
    name = (
        "MT pays, engine still open" if pair.mt_pays and pair.verdict == "not_enough_data" else VERDICTS[pair.verdict]
    )
    if pair.reversals and pair.verdict != "mt_does_not_pay":
        name = "The best engine differs"
    if pair.provisional:
        name += ", provisional"
    return f"{name}, but failed review" if pair.failed_review else name


def verdict_tone(pair: Pair) -> str:
    """The badge's colour. It is green only where nothing speaks against acting on the verdict."""
    if pair.failed_review or pair.verdict == "mt_does_not_pay":
        return "bad"
    doubtful = pair.provisional or pair.reversals or (pair.saving and pair.saving.costs_more)
    return "" if pair.verdict == "not_enough_data" or doubtful else "good"


def confidence(pair: Pair) -> str:
    return f"{100 - 100 * pair.settings.risk:g}%"


def basis_in_words(pair: Pair) -> str:
    """What the verdict rests on, and which rules gave it. Empty while nothing has been measured."""
    rules = "the trial’s race" if pair.rules == "race" else "a regression on the finished work"
    return f"{pair.coverage.sentence} It is judged by {rules}." if pair.coverage else ""


def arm_name(engine: str | None) -> str:
    return engine or "no MT"


def headline(pair: Pair) -> list[Figure]:
    """What the recommended engine is worth. Nothing, while that cannot be said."""
    if not pair.saving or not pair.speed_gain:
        return []
    behind = {"pair": pair.key, "arm": pair.recommended or NO_MT}

    def figure(interval: Interval, column: Column) -> Figure:
        value, bounds = column.parts(interval)
        return Figure(value, column.heading, bounds, behind)

    so_far = ", so far" if pair.mt_pays is None else ""
    break_even, bounds = Column("", percent).parts(pair.saving.break_even_discount)
    figures = [
        figure(pair.speed_gain, Column(f"words an hour with {pair.recommended}{so_far}", signed_percent)),
        figure(
            pair.saving.minutes,
            Column("of translators’ time saved per 1,000 words", lambda minutes: f"{minutes:z,.0f} min"),
        ),
        *(Figure(*money, behind) for money in _money(pair.saving)),
        Figure(
            f"{whole_percent(pair.saving.safe_discount)}%",
            "MT discount that is safe for translators",
            f"they break even at about {break_even}" + (f", {bounds}" if pair.saving.safe_discount else ""),
            behind,
        ),
    ]
    if pair.discount and pair.discount.earnings:
        label = f"in translators’ hourly earnings at a discount of {100 * pair.discount.proposed:g}%"
        figures.append(figure(pair.discount.earnings, Column(label, signed_percent)))
    return figures


def _money(saving: Saving) -> Iterator[tuple[str, str, str]]:
    cost = saving.engine_cost
    for saved in saving.money:
        outcome, amounts = "saved", (saved.estimate, saved.low, saved.high)
        if saved.estimate < 0:
            outcome, amounts = "lost", (-saved.estimate, -saved.high, -saved.low)
        when = "after" if saved.after_engine_cost else "before"
        label = f"{outcome} by the buyer per 1,000 words, {when} the engine’s cost"
        bounds = f"{amounts[1]:,} to {amounts[2]:,}" if saved.low != saved.high else ""
        yield f"{amounts[0]:,} {saved.currency}", label, bounds.replace("-", "−")
    if cost and cost.amount:
        yield f"{cost.amount:,.2f} {cost.currency}", "the engine’s cost per 1,000 words", ""


def tables(pair: Pair) -> dict[str, Table]:
    """By the name of their sheet. Those with no rows are left out."""
    found = {"Engines": _engines(pair), "Reversals": _reversals(pair), "Discount": _discount(pair)}
    found |= {"Variants": variants_table(pair, confidence(pair)), "Proposals": proposals_table(pair)}
    found |= {"Race": _race(pair), "Over time": _over_time(pair)}
    found |= {f"By {name}": breakdown(pair, facet) for facet, name in FACET_NAMES.items()}
    found |= {
        "Discard runs": _discard_runs(pair),
        "Edits": _edits(pair),
        "Dangerous errors": _dangers(pair),
        "Time": _time(pair),
        "Excluded": _excluded(pair),
    }
    return {name: table for name, table in found.items() if table.rows}


def _arm_row(pair: Pair, arm: Arm, *cells: float | Interval | str | None) -> Row:
    undisputed = pair.verdict in ("winner", "as_good_as_any") and not (pair.failed_review or pair.reversals)
    chosen = undisputed and arm.engine == pair.recommended
    return Row([arm_name(arm.engine), *cells], {"pair": pair.key, "arm": arm.engine or NO_MT}, chosen)


def _engines(pair: Pair) -> Table:
    best = "the best engine" if pair.decisions or pair.history else pair.recommended
    columns = [
        Column("Engine"),
        Column("Status"),
        Column("Segments", count),
        Column("Words", count),
        Column("Words an hour", count, "active time, not adjusted"),
        _GAIN,
        _DISTANCE,
        Column("Extra edits", signed_distance, "distance beyond the best engine’s, adjusted; lower is better"),
        Column("Extra time", signed_percent, "beyond the best engine’s, adjusted; lower is better"),
        Column("Discarded", percent, "of proposals", {"discard": "*"}),
        Column("Time to discard", decimal, "seconds, median", {"discard": "*"}),
        Column("Set aside", count, "for the memory or another MT"),
    ]
    rows = [
        _arm_row(
            pair, arm, "pruned" if arm.pruned else "", arm.segments, arm.source_words, arm.words_per_hour,
            arm.speed_gain, arm.edit_distance, arm.extra_distance, arm.extra_time, arm.discard_rate,
            arm.discard_seconds, arm.other_origin or None,
        )
        for arm in pair.arms
    ]  # fmt: skip
    charts = [
        ({arm.engine: arm.speed_gain for arm in pair.arms}, signed_percent, "Speed gain against no MT"),
        ({arm.engine: arm.extra_distance for arm in pair.arms}, signed_distance, f"Edit distance beyond {best}"),
        ({arm.engine: arm.extra_time for arm in pair.arms}, signed_percent, f"Time beyond {best}"),
    ]
    intervals, tick, description = max(charts, key=lambda chart: sum(map(bool, chart[0].values())))
    points = [_point(arm_name(engine), interval) for engine, interval in intervals.items() if interval]
    note = "Compare engines by the adjusted figures: the others also reflect who translated what."
    note += f" The intervals are {confidence(pair)}{', however often you look' if pair.randomised else ''}."
    chart = interval_chart(points, f"{description}, with {confidence(pair)} intervals", tick)
    return Table("Engines", columns, rows, note, chart)


def _reversals(pair: Pair) -> Table:
    columns = [
        Column("By"),
        Column("Group"),
        Column("Better engine"),
        Column("Extra edits", signed_distance, "with the recommended engine, adjusted"),
        Column("Extra time", signed_percent, "with the recommended engine, adjusted"),
    ]
    rows = [
        Row(
            [
                FACET_NAMES[found.by],
                found.group,
                found.engine,
                *((None, found.lead) if found.measure == "time" else (found.lead, None)),
            ]
        )
        for found in pair.reversals
    ]
    note = "The intervals allow for the number of groups that were searched. Narrow the report to see one of them."
    return Table(f"Where another engine beats {pair.recommended}", columns, rows, note)


def _discount(pair: Pair) -> Table:
    rows = [
        Row([name or "(not named)", change], {"pair": pair.key, "translator": name})
        for name, change in (pair.discount.worse_off.items() if pair.discount else ())
    ]
    columns = [
        Column("Translator"),
        Column("Hourly earnings", signed_percent, "with MT and the discount, against no MT"),
    ]
    return Table(
        "Whom the discount leaves worse off", columns, rows, "Where an interval reaches 0, the loss is not certain."
    )


def _over_time(pair: Pair) -> Table:
    engines = [arm.engine for arm in pair.arms if arm.engine]
    own: dict[str, dict[int, Totals]] = {
        engine: {at: stretch.engines[engine] for at, stretch in enumerate(pair.timeline) if engine in stretch.engines}
        for engine in engines
    }
    edits = any(arm.edit_distance is not None for arm in pair.arms)
    measure, name, tick = (
        ("edit_distance", "Edit distance", "{:g}".format) if edits else ("words_per_hour", "Words an hour", count)
    )
    series = {
        engine: [
            Point(at, value) for at, totals in stretches.items() if (value := getattr(totals, measure)) is not None
        ]
        for engine, stretches in own.items()
    }
    names = [stretch.name for stretch in pair.timeline]
    unit = "month" if names and "-" in names[0] else "segments with MT"
    chart = periods_chart(pair.periods, pair.settings) or line_chart(
        series, f"{name} of each engine as the work went on", unit, tick, x_names=names
    )
    columns = [
        Column("Engine"),
        *(Column(f"Edit distance {when}", distance) for when in ("at first", "lately")),
        *(Column(f"Words an hour {when}", count) for when in ("at first", "lately")),
    ]
    rows = [
        Row([engine, first.edit_distance, last.edit_distance, first.words_per_hour, last.words_per_hour])
        for engine, stretches in own.items()
        if len(stretches) > 1
        for first, last in [(stretches[min(stretches)], stretches[max(stretches)])]
    ]
    note = "Not adjusted: where the text or the team changed, the lines move together."
    return Table("The engines over time", columns, rows, note, chart)


def _race(pair: Pair) -> Table:
    chart = race_chart(pair.history, pair.settings)
    rows = [Row([decision.sentence, decision.segments]) for decision in pair.decisions]
    if chart and not rows:
        rows = [Row(["No engine has been pruned yet.", pair.history[-1].segments])]
    return Table("The race", [Column("Decision"), Column("After", count, "segments")], rows, chart=chart)


def breakdown(pair: Pair, facet: str) -> Table:
    groups, name = pair.breakdowns.get(facet, []), FACET_NAMES[facet]
    return group_table(f"By {name}", facet, groups, {"pair": pair.key, "excluded": ""})._replace(
        folded=facet not in UNFOLDED_FACETS
    )


def group_table(title: str, facet: str, groups: list[Group], within: Mapping[str, str]) -> Table:
    with_mt = {"arm": "*"}
    columns = [
        Column(FACET_NAMES[facet].capitalize()),
        Column("Segments", count),
        Column("Words", count),
        Column("Without MT", count, "words an hour", {"arm": NO_MT}),
        Column("With MT", count, "words an hour", with_mt),
        _GAIN._replace(hint="all engines together, adjusted, with its interval"),
        _DISTANCE._replace(selection=with_mt),
        Column("Discarded", percent, "of proposals", {"discard": "*"}),
    ]
    rows = [
        Row(
            [
                group.name or "(not named)", group.segments, group.source_words, group.without_mt.words_per_hour,
                group.with_mt.words_per_hour, group.speed_gain, group.with_mt.edit_distance, group.with_mt.discard_rate,
            ],
            {**within, facet: group.name},
        )
        for group in groups
    ]  # fmt: skip
    if facet != "stage":
        return Table(title, columns, rows)
    speeds = {
        label: [Point(STAGES.index(group.name) + 1, speed) for group in groups if (speed := side(group).words_per_hour)]
        for label, side in (("with MT", lambda group: group.with_mt), ("without MT", lambda group: group.without_mt))
    }
    chart = line_chart(speeds, "Words an hour as the work went on", "fifth of each translator’s work", count)
    return Table("The learning curve", columns, rows, chart=chart)


def _discard_runs(pair: Pair) -> Table:
    columns = [Column("Translator"), Column("File"), Column("From segment"), Column("Discards in a row", count)]
    rows = [
        Row(
            [run.translator, run.document, run.first_segment, run.segments],
            {"pair": pair.key, "translator": run.translator, "discard": "instant"},
        )
        for run in pair.discard_runs
    ]
    note = (
        f"{DISCARD_RUN} or more proposals in a row, each discarded within {INSTANT_DISCARD_SECONDS} seconds. "
        "The translator may have given up on the MT: ask what is wrong with it."
    )
    return Table("Runs of instant discards", columns, rows, note)


def _edits(pair: Pair) -> Table:
    columns = [
        Column("Engine"),
        Column("Scored", count, "segments"),
        Column("HTER", percent, "word edits per word; lower is better"),
        Column("chrF", decimal, "0 to 100; higher is better"),
        Column("BLEU", decimal, "0 to 100; higher is better"),
    ]
    rows = [
        _arm_row(pair, arm, arm.scored_segments, arm.hter, arm.chrf, arm.bleu)
        for arm in pair.arms
        if arm.scored_segments
    ]
    note = f"Each proposal against its own post-edit, not adjusted. {pair.signature}"
    return Table("HTER, chrF and BLEU", columns, rows, note, folded=True)


def _dangers(pair: Pair) -> Table:
    rows = [Row([arm.engine, *astuple(arm.dangerous_errors)]) for arm in pair.arms if arm.dangerous_errors]
    return Table("Dangerous errors", [Column("Engine"), *dangers.COLUMNS], rows, dangers.NOTE)


def _time(pair: Pair) -> Table:
    columns = [
        Column("Engine"),
        Column("Timed", count, "segments"),
        Column("Capped", count, "segments with a break cut out", {"capped": "true"}),
        Column("Raw time", count, "seconds, with breaks"),
        Column("Active time", count, "seconds"),
        Column("Raw speed", count, "words an hour"),
        Column("Active speed", count, "words an hour"),
    ]
    rows = [
        _arm_row(
            pair, arm, arm.timed_segments, arm.capped, arm.raw_seconds, arm.active_seconds, arm.raw_words_per_hour,
            arm.words_per_hour,
        )
        for arm in pair.arms
        if arm.timed_segments
    ]  # fmt: skip
    note = (
        "Active time counts each pause up to the idle limit. Where only a segment’s total is known, "
        "it counts up to 120 seconds and 30 seconds a word. No segment is dropped for its time."
    )
    return Table("Raw and active time", columns, rows, note, folded=True)


def _excluded(pair: Pair) -> Table:
    rows = [
        Row([REASONS[Exclusion(reason)], segments], {"pair": pair.key, "excluded": reason})
        for reason, segments in pair.excluded.items()
    ]
    return Table("Left out of the comparison", [Column("Reason"), Column("Segments", count)], rows)


def _point(at: str | float, interval: Interval) -> Point:
    return Point(at, interval.estimate, interval.low, interval.high)
