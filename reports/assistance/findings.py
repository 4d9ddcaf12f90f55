"""The tables of a study: speed and correctness, origins, learning, profiles and opinions."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple, TypeVar

from assist.conditions import NAMES
from assist.messages import Answers
from postedit.intervals import Interval
from postedit.observations import Observation
from postedit.protocol import Condition
from postedit.tables import column_name
from reports.assistance.origins import ORIGINS
from reports.output.charts import Point, interval_chart, line_chart
from reports.output.tables import Column, Row, Table, count, decimal, percent, signed_percent
from reports.stats.adjustment import TAIL, Comparison

SLOW_SECONDS_PER_WORD = 5
"""Koehn's line between slow and fast translators, unassisted."""
SPARING_USE = 0.25
STAGE_SEGMENTS = 5
EVERYONE = "Everyone"

_Key = TypeVar("_Key", bound=Hashable)
_SPEED = Column("Seconds a word", decimal, "active time; lower is faster")
_CORRECT = Column("Correct", percent, "of reviewers' verdicts")


class Case(NamedTuple):
    """One confirmed segment of the study. Cases come in the order in which they were begun."""

    work: Observation
    condition: Condition
    origins: Mapping[str, int] | None
    used_aid: bool
    """Whether an option or a prediction was taken."""
    verdicts: Sequence[bool] = ()


def findings(
    cases: Sequence[Case], conditions: Sequence[Condition], *, randomised: bool, answers: Sequence[Answers]
) -> list[Table]:
    """The first condition is the one that the others are compared with. Tables without rows are left out."""
    order = {condition: place for place, condition in enumerate(conditions)}
    by_condition = _grouped(sorted(cases, key=lambda case: order[case.condition]), lambda case: case.condition)
    in_order = sorted(cases, key=lambda case: (case.work.translator, order[case.condition]))
    by_translator = _grouped(in_order, lambda case: (case.work.translator, case.condition))
    tables = [
        _conditions(cases, by_condition, conditions, randomised),
        _translators(by_translator, conditions[0]),
        _origins({(EVERYONE, condition): own for condition, own in by_condition.items()} | by_translator),
        _learning(by_translator),
        _profiles(_grouped(in_order, lambda case: case.work.translator), conditions[0]),
        _opinions(answers, conditions),
        Table("Remarks", [Column("Remark")], [Row([own.remarks]) for own in answers if own.remarks.strip()]),
    ]
    return [table for table in tables if table.rows]


def as_data(tables: Iterable[Table]) -> dict[str, list[dict[str, Any]]]:
    def plain(cell: object) -> object:
        return {"estimate": cell.estimate, "low": cell.low, "high": cell.high} if isinstance(cell, Interval) else cell

    return {
        column_name(table.title): [
            {column_name(column.heading): plain(cell) for column, cell in zip(table.columns, row.cells, strict=True)}
            for row in table.rows
        ]
        for table in tables
    }


def _conditions(
    cases: Sequence[Case], groups: Mapping[Condition, list[Case]], conditions: Sequence[Condition], randomised: bool
) -> Table:
    base = conditions[0]
    chances = dict.fromkeys(map(str, conditions), 1 / len(conditions)) if randomised else None
    arms = [case.work._replace(engine=case.condition, excluded=None, probabilities=chances) for case in cases]
    gains: dict[Condition, Interval | None] = {}
    changes: dict[Condition, Interval | None] = {}
    if base in groups:
        times = Comparison.of(arms, [arm.active_seconds for arm in arms], ratio=True)
        verdicts = Comparison.of(arms, [_correct([case]) for case in cases])
        tail = TAIL / max(1, len(conditions) - 1)  # Bonferroni: the intervals hold all together
        gains = {condition: times.interval(base, condition, tail) for condition in groups}
        changes = {condition: verdicts.interval(condition, base, tail) for condition in groups}
    columns = [
        Column("Condition"),
        Column("Segments", count),
        _SPEED,
        Column("Speed gain", signed_percent, "more words an hour"),
        Column("Verdicts", count),
        _CORRECT,
        Column("Change in correctness", signed_percent, "points"),
    ]
    rows = [
        Row([NAMES[c], len(own), _speed(own), gains.get(c), _verdicts(own), _correct(own), changes.get(c)])
        for c, own in groups.items()
    ]
    points = [Point(NAMES[condition], gain.estimate, gain.low, gain.high) for condition, gain in gains.items() if gain]
    note = (
        f"Gains and changes are against “{NAMES[base]}”, adjusted for translator and text, with intervals that hold "
        "together at 95%. They appear once there is enough work; the other figures are plain totals."
    )
    return Table("Conditions", columns, rows, note, interval_chart(points, "Speed gain by condition", signed_percent))


def _translators(groups: Mapping[tuple[str, Condition], list[Case]], base: Condition) -> Table:
    columns = [
        Column("Translator"),
        Column("Condition"),
        Column("Segments", count),
        _SPEED,
        Column("Change in seconds", "{:+z.1f}".format),
        _CORRECT,
        Column("Change in correctness", signed_percent, "points"),
    ]
    rows = []
    for (translator, condition), own in groups.items():
        before = groups.get((translator, base), []) if condition != base else []
        figures = [figure for measure in (_speed, _correct) for figure in (measure(own), _change(measure, before, own))]
        rows.append(Row([translator, NAMES[condition], len(own), *figures]))
    note = f"Changes are from the same translator's “{NAMES[base]}”. They are not adjusted for the text."
    return Table("Translators", columns, rows, note)


def _origins(groups: Mapping[tuple[str, Condition], list[Case]]) -> Table:
    headings = ("Key", "Click", "Tab", "MT", "Paste")
    columns = [Column("Translator"), Column("Condition"), Column("Characters", count)]
    rows = []
    for (translator, condition), own in groups.items():
        counts = sum((Counter(case.origins) for case in own if case.origins), Counter[str]())
        if total := counts.total():
            rows.append(Row([translator, NAMES[condition], total, *(counts[origin] / total for origin in ORIGINS)]))
    note = (
        "Characters of the final text, from segments logged at the keystrokes level. Click is an option or a glossary "
        "term, Tab a prediction; Paste includes TM matches and copies of the source."
    )
    return Table("Origin of characters", columns + [Column(heading, percent) for heading in headings], rows, note)


def _learning(groups: Mapping[tuple[str, Condition], list[Case]]) -> Table:
    rows, curves = [], {}
    for condition, name in NAMES.items():
        timed = [[c for c in own if _speed([c])] for (_, its), own in groups.items() if its == condition]
        stages = list(_stages(timed))
        rows += [Row([name, *stage]) for stage in stages]
        curves[name] = [Point(last, speed) for last, _, speed in stages]
    columns = [Column("Condition"), Column("Up to segment", count), Column("Translators", count), _SPEED]
    chart = line_chart(curves, "Seconds a word as the work goes on", "Each translator's segments in the condition")
    note = "Each step is the change among those who reached it, so a fast translator who stops does not bend the curve."
    return Table("Learning curve", columns, rows, note, chart)


def _stages(by_translator: list[list[Case]]) -> Iterator[tuple[int, int, float]]:
    """Each stage's last segment, translators and speed. Stages double in length, as most is learned early."""
    earlier, first, last, speed = 0, 0, STAGE_SEGMENTS, 1.0
    while sum(len(own[first:last]) for own in by_translator) >= STAGE_SEGMENTS:
        reached = [own for own in by_translator if own[first:last]]
        seconds = sum(case.work.active_seconds or 0 for own in reached for case in own[first:last])
        # What the stage would have taken at each one's pace in the stage before; at first, at a second a word.
        paces = [(_speed(own[earlier:first]) or 1, own[first:last]) for own in reached]
        speed *= seconds / sum(pace * case.work.source_words for pace, stage in paces for case in stage)
        yield last, len(reached), speed
        earlier, first, last = first, last, 2 * last


def _profiles(groups: Mapping[str, list[Case]], base: Condition) -> Table:
    rows = []
    for translator, own in groups.items():
        before, helped = ([case for case in own if (case.condition == base) is wanted] for wanted in (True, False))
        offered = [case.used_aid for case in own if case.condition in ("options", "prediction", "both")]
        use, speed = fmean(offered) if offered else None, _speed(before)
        if speed is None or not helped:
            continue
        pace = "Slow" if speed > SLOW_SECONDS_PER_WORD else "Fast"
        profile = "Hardly uses the aids" if use is not None and use < SPARING_USE else f"{pace} without help"
        changes = (_change(measure, before, helped) for measure in (_speed, _correct))
        rows.append(Row([translator, profile, use, speed, _correct(before), *changes]))
    columns = [
        Column("Translator"),
        Column("Profile"),
        Column("Use of aids", percent, "segments where one was taken, of those that had them"),
        _SPEED,
        _CORRECT,
        Column("Change in seconds", "{:+z.1f}".format, "with help"),
        Column("Change in correctness", signed_percent, "with help"),
    ]
    note = f"Speed and correctness are in “{NAMES[base]}”. Slow is over {SLOW_SECONDS_PER_WORD} seconds a word."
    return Table("Profiles", columns, rows if base == "unassisted" else [], note)


def _opinions(answers: Sequence[Answers], conditions: Sequence[Condition]) -> Table:
    rows = []
    for condition in conditions if answers else ():
        ratings = [own.helpful[condition] for own in answers if condition in own.helpful]
        enjoyed = sum(condition in own.enjoyed for own in answers)
        accurate = sum(condition in own.most_accurate for own in answers)
        rows.append(Row([NAMES[condition], enjoyed, accurate, fmean(ratings) if ratings else None]))
    columns = [
        Column("Condition"),
        Column("Enjoyed most", count),
        Column("Felt most accurate", count),
        Column("Helpful", decimal, "mean of 1 to 5"),
    ]
    return Table("Questionnaire", columns, rows, f"Answered by {len(answers)}; each could choose several.")


def _grouped(cases: Iterable[Case], key: Callable[[Case], _Key]) -> dict[_Key, list[Case]]:
    groups: dict[_Key, list[Case]] = {}
    for case in cases:
        groups.setdefault(key(case), []).append(case)
    return groups


def _speed(cases: Sequence[Case]) -> float | None:
    timed = [
        (case.work.active_seconds, case.work.source_words) for case in cases if case.work.active_seconds is not None
    ]
    words = sum(words for _, words in timed)
    return sum(seconds for seconds, _ in timed) / words if words else None


def _verdicts(cases: Sequence[Case]) -> int | None:
    return sum(len(case.verdicts) for case in cases) or None


def _correct(cases: Sequence[Case]) -> float | None:
    judged = [fmean(case.verdicts) for case in cases if case.verdicts]
    return fmean(judged) if judged else None


def _change(measure: Callable[[Sequence[Case]], float | None], before: list[Case], after: list[Case]) -> float | None:
    first, second = measure(before), measure(after)
    return None if first is None or second is None else second - first
