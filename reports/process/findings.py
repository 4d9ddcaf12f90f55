"""Where the time goes in one language pair, as tables for people."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import polars as pl
from markupsafe import Markup

from postedit.intervals import Interval
from reports.output.charts import Point, line_chart
from reports.output.tables import Column, Row, Table, count, decimal, percent, signed_distance, signed_percent
from reports.process import summaries, units
from reports.process.activities import activities
from reports.process.effects import effects
from reports.process.graphs import ACTIVITY_TYPES, stacked_bars
from reports.process.literality import variation_by_task
from reports.process.profiles import profiles
from reports.process.states import EDITS_ONLY, STATES, held_out, labelled_windows
from reports.process.study import Study

_COSTLIEST = 20
_CURVE_SECONDS = (1, 2, 6, 20, 60)
_TWO_PLACES = "{:,.2f}".format
_ARM = {"arm": Column("Arm")}
_ACTIVITIES = {
    "initp": "Initial pause",
    "key": "Keys",
    "click": "Clicks",
    "tab": "Tab",
    "mixed": "Mixed",
    "shortp": "Short pauses",
    "midp": "Medium pauses",
    "bigp": "Big pauses",
    "endp": "End pause",
}
_MEASURES = {"Dur": "log production time", "TrtS": "log source reading time", "Munit": "micro units"}


class Section(NamedTuple):
    name: str
    rows: list[dict[str, Any]]
    """For JSON."""
    table: Table


def sections(study: Study) -> list[Section]:
    """Those that the logs allow, without any fitted model."""
    spent = activities(study)
    found = (*_activities(study, spent), *_rhythm(study), *_gaze(study), *_words(study), *_profiles(study))
    return [section for section in found if section.rows]


def state_sections(study: Study) -> list[Section]:
    spent = summaries.shares(labelled_windows(study), study, "state", STATES, "kind")
    spent = spent.with_columns(pl.when(pl.col("kind") != EDITS_ONLY).then("orientation"))
    note = "From a hidden Markov model over windows of 3 seconds. Without gaze, reading counts as a pause."
    if bits := held_out(study):
        note += f" Held-out windows take {bits.with_transitions:.2f} bits, and {bits.without:.2f} without transitions."
    columns = _ARM | {"kind": Column("Logged")} | {state: Column(state.capitalize(), percent) for state in STATES}
    return [_section("states", "Share of active time in each state", spent, columns, note)] if len(spent) else []


def effect_sections(study: Study) -> list[Section]:
    rows = [
        row | {"measure": _MEASURES[row["measure"]], "effect": _interval(row["estimate"], row["error"])}
        for row in effects(study).to_dicts()
    ]
    columns = {
        "measure": Column("Measure"),
        "predictor": Column("Predictor"),
        "effect": Column("Effect of one more", signed_distance, "95% interval"),
        "words": Column("Words", count),
    }
    note = "Mixed effects, with translator, word and text as random effects. Prob1 is log frequency, PE post-editing."
    return [_section("effects", "What makes a word hard", rows, columns, note)] if rows else []


def _activities(study: Study, spent: pl.DataFrame) -> Iterator[Section]:
    columns = {"words": Column("Words", count), "Dur": Column("Total", _TWO_PLACES)}
    columns |= {name: Column(heading, _TWO_PLACES) for name, heading in _ACTIVITIES.items()}
    unused = [name for name in ("click", "tab", "mixed") if not spent[name].sum()]
    by_arm, by_translator = (
        summaries.seconds_a_word(spent, *by).with_columns(pl.lit(None).alias(name) for name in unused)
        for by in (["arm"], ["Part", "arm"])
    )
    bars = {row["arm"]: {_ACTIVITIES[name]: row[name] for name in _ACTIVITIES} for row in by_arm.to_dicts()}
    note = (
        "A key or click takes the second on each side of it. Gaps of 2 to 6 s are short pauses, up to 60 s medium, "
        "and longer ones big. These are plain averages, not adjusted for translator or text."
    )
    chart = stacked_bars(bars, "Seconds a source word, by activity")
    yield _section("activities", "Seconds a source word", by_arm, _ARM | columns, note, chart)

    headings = ("Total", "Before the first key", "Typing and clicking", "Pauses between", "After the last key")
    compared = {name: Column(text, signed_percent) for name, text in zip(summaries.COMPARED, headings, strict=True)}
    note = "Below zero, MT saves that kind of time. Adjusted for translator, text and length, with 95% intervals."
    note += "" if all(passage.probabilities for passage in study.logs) else " The work was not randomised."
    rows = [row for row in summaries.against_no_mt(study, spent) if row["total"]]
    yield _section("against_no_mt", "Time with each engine, against no MT", rows, _ARM | compared, note)

    columns = {"Part": Column("Translator")} | _ARM | columns
    yield _section("translators", "Seconds a source word, by translator", by_translator, columns)


def _rhythm(study: Study) -> Iterator[Section]:
    lengths = [step / 2 for step in range(2 * _CURVE_SECONDS[-1] + 1)]
    curves = summaries.pause_curves(study, lengths)
    rows = [{"arm": arm} | {str(s): curve[lengths.index(s)] for s in _CURVE_SECONDS} for arm, curve in curves.items()]
    chart = line_chart(
        {arm: list(map(Point, lengths, curve)) for arm, curve in curves.items()},
        "Seconds a source word spent in gaps up to each length",
        "length of the gap, in seconds",
    )
    columns = _ARM | {str(seconds): Column(f"Up to {seconds} s", _TWO_PLACES) for seconds in _CURVE_SECONDS}
    yield _section("accumulated_pauses", "Accumulated pauses", rows, columns, chart=chart)

    columns = _ARM | {
        "units": Column("Bursts", decimal, "production units in 100 words"),
        "PR": Column("Pause ratio", percent, "time in gaps over 1 s"),
        "APR": Column("Average pause ratio", decimal, "lower means more effort"),
        "O": Column("Orientation", percent),
        "D": Column("Drafting", percent),
        "R": Column("Revision", percent),
        "mt_chars": Column("Kept", percent, "characters from MT"),
    }
    yield _section("rhythm", "Bursts, pauses and phases", summaries.rhythm(study), columns)


def _gaze(study: Study) -> Iterator[Section]:
    if not study.passages["gaze"].any():
        return
    spans = units.activity_units(study).rename({"Dur": "ms"})
    spans = spans.filter(study.passages["gaze"].gather(spans["passage"]))
    columns = _ARM | {str(kind): Column(name, percent) for kind, (name, _) in ACTIVITY_TYPES.items()}
    spent = summaries.shares(spans, study, "Type", list(ACTIVITY_TYPES))
    yield _section("activity_units", "Share of time in each activity unit", spent, columns)

    names = [ACTIVITY_TYPES[kind][0] for kind in units.ATTENTION]
    attention = units.attention_units(study)
    attention = attention.with_columns(arm=study.passages["arm"].gather(attention["passage"])).sort("arm", "t")
    rows = [
        {"arm": own["arm"][0], "from": name} | dict(zip(names, (shifts / shifts.sum()).tolist(), strict=True))
        for own in attention.partition_by("arm")
        for name, shifts in zip(names, units.transitions(own), strict=True)
        if shifts.any()
    ]
    columns = _ARM | {"from": Column("From")} | {name: Column(name, percent) for name in names}
    yield _section("attention", "Where attention shifts next", rows, columns)


def _words(study: Study) -> Iterator[Section]:
    columns = {"word": Column("Source word"), "translation": Column("Slowest translation")} | _ARM
    columns |= {
        "occurrences": Column("Occurrences", count),
        "seconds": Column("Seconds", count),
        "extra": Column("Beyond the average word", count, "seconds"),
    }
    note = "Typing and the pauses before it. These words are the first to put in a glossary."
    yield _section("words", "The words that cost most", summaries.costliest_words(study, _COSTLIEST), columns, note)

    tasks = pl.col("Task").replace({"T": "from scratch", "P": "post-editing"})
    columns = {
        "Task": Column("Task"),
        "words": Column("Words", count),
        "translations": Column("Translations of each", decimal),
        "HTra": Column("HTra", _TWO_PLACES, "bits"),
        "Perplexity": Column("Perplexity", _TWO_PLACES),
        "paired": Column("HTra of any two", _TWO_PLACES, "does not grow with their number"),
    }
    varied = variation_by_task(study.words.choices).with_columns(tasks)
    yield _section("variation", "How much translators' words differ", varied, columns)


def _profiles(study: Study) -> Iterator[Section]:
    if found := profiles(study):
        rows = [
            {
                "translator": name,
                "group": found.groups[place],
                "nearest": found.nearest[place],
                "own": float(found.perplexity[place, place]),
                "perplexity_on": dict(zip(found.translators, found.perplexity[place].tolist(), strict=True)),
            }
            for place, name in enumerate(found.translators)
        ]
        columns = {
            "translator": Column("Translator"),
            "group": Column("Group", count),
            "nearest": Column("Works most like"),
            "own": Column("Perplexity", decimal, "lower is more regular"),
        }
        note = "By their sequences of short and long bursts, pauses and reading. This says nothing of speed or quality."
        yield _section("profiles", "Translators who work alike", rows, columns, note)


def _section(
    name: str,
    title: str,
    found: pl.DataFrame | Iterable[dict[str, Any]],
    columns: Mapping[str, Column],
    note: str = "",
    chart: Markup | None = None,
) -> Section:
    rows = found.to_dicts() if isinstance(found, pl.DataFrame) else list(found)
    cells = [Row([row[key] for key in columns]) for row in rows]
    return Section(name, rows, Table(title, list(columns.values()), cells, note, chart or Markup()))


def _interval(estimate: float, error: float) -> Interval:
    return Interval(estimate, estimate - 1.96 * error, estimate + 1.96 * error)
