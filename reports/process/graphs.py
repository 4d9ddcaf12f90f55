"""Pictures of the process: time by activity, Koehn's activity graph, and the progression graph."""

from collections.abc import Iterator, Mapping

import polars as pl
from markupsafe import Markup

from postedit.tags import labelled
from reports.output.charts import Axis, element, label, rule, svg
from reports.process.logs import SOURCE, Hand, Passage
from reports.process.study import Study
from reports.process.units import activity_units
from reports.process.words import partners_of

_BLUE, _GREEN, _RED, _PINK, _ORANGE, _SKY = "#0072b2", "#009e73", "#d55e00", "#cc79a7", "#e69f00", "#56b4e9"
_INK, _GREY = "#1d2630", "#aab4be"
ACTIVITY_TYPES = {
    1: ("Reading source", _BLUE),
    2: ("Reading target", _GREEN),
    4: ("Typing", _PINK),
    5: ("Typing at source", _SKY),
    6: ("Typing at target", _ORANGE),
    7: ("Typing at both", _RED),
    8: ("Nothing", "#d9dee3"),
}
_BAR_COLOURS = (_SKY, _BLUE, _GREEN, _PINK, _INK, "#f3d48a", _ORANGE, _RED, _GREY)
_HANDS = {Hand.KEY: ("typed", _INK), Hand.CLICK: ("clicked", _BLUE), Hand.TAB: ("predicted", _GREEN)}
_DELETED, _MOVED = ("deleted", _RED), ("moved", _GREY)
_MOST_LABELS = 250


def stacked_bars(bars: Mapping[str, Mapping[str, float | None]], description: str) -> Markup:
    if not bars:
        return Markup()
    axis = Axis([0, *(sum(filter(None, parts.values())) for parts in bars.values())], 175, 675)
    colours = dict(zip(next(iter(bars.values())), _BAR_COLOURS, strict=False))
    legend = {part: colour for part, colour in colours.items() if any(parts[part] for parts in bars.values())}
    drawn, bottom = [], 26 * len(bars) + 4
    for row, (name, parts) in enumerate(bars.items()):
        drawn.append(label(163, 26 * row + 18, name, "end"))
        start = 0.0
        for part, value in parts.items():
            if value:
                drawn.append(_box(axis(start), axis(start + value), 26 * row + 5, 18, colours[part]))
                start += value
    drawn += [label(axis(tick), bottom + 14, f"{tick:g}") for tick in axis.ticks]
    return _with_legend(bottom + 22, description, drawn, legend)


def activity_graph(passage: Passage) -> Markup:
    """A bar for each event, as high as the text was long (Koehn, figure 5)."""
    bars = list(_bars(passage))
    if not bars:
        return Markup()
    x = Axis([0, max(sum(visit.length_ms for visit in passage.visits), bars[-1][0]) / 1000], 55, 675)
    y = Axis([0, 5, *(length for _, length, _ in bars)], 150, 10)
    drawn = [label(x(tick), 167, f"{tick:g}") for tick in x.ticks]
    for tick in y.ticks:
        drawn += [
            rule(x.start, y(tick), x.end, y(tick), "rule" if tick else "zero"),
            label(47, y(tick) + 4, f"{tick:g}", "end"),
        ]
    boxes = {(x(ms / 1000), min(y(length), 147), colour) for ms, length, (_, colour) in bars}
    drawn += [_box(left, left + 1.5, top, 150 - top, colour) for left, top, colour in sorted(boxes)]
    description = "Activity graph: the length of the text in characters at each event, over seconds"
    return _with_legend(175, description, drawn, dict(kind for _, _, kind in bars))


def progression_graph(study: Study, passage: int) -> Markup:
    """Keys and fixations by time and source word, over the activity units (Carl and Schaeffer, figures 3 and 6)."""
    words, visits = study.words, study.visits.filter(passage=passage)
    source = (
        words.source.filter(passage=passage).join(partners_of(words, "source"), "source", how="left").sort("source")
    )
    if source.is_empty() or visits.is_empty():
        return Markup()
    first, step = int(source["source"][0]), min(15, 11 * _MOST_LABELS / len(source))
    bottom, zero = round(step * len(source)) + 8, visits["start"][0] - visits["shift"][0]
    x = Axis([0, int(visits["length"].sum()) / 1000], 115, 555)

    def y(token: int) -> float:
        return round(bottom - step * (token - first + 0.5), 1)

    def span(time: int, duration_ms: int) -> tuple[float, float]:
        return x((time - zero) / 1000), x((time + duration_ms - zero) / 1000)

    drawn = [label(x(tick), bottom + 32, f"{tick:g}") for tick in x.ticks]
    for token, word, group in source.select("source", "token", "group").rows() if len(source) <= _MOST_LABELS else ():
        drawn += [rule(x.start, y(token), x.end, y(token), "rule"), label(108, y(token) + 4, labelled(word), "end")]
        drawn.append(label(562, y(token) + 4, labelled(group or "–").replace("_", " "), "start"))
    legend = {}
    for time, duration_ms, kind in activity_units(study).filter(passage=passage).select("Time", "Dur", "Type").rows():
        name, colour = ACTIVITY_TYPES[kind]
        drawn.append(_box(*span(time, duration_ms), bottom + 5, 11, colour))
        legend[name] = colour
    for time, duration_ms, window, token in _on_source(study.fixations, study, passage, "Dur", "Win"):
        drawn.append(_box(*span(time, duration_ms), y(token) - 4, 8, _BLUE if window == SOURCE else _GREEN))
    for time, sign, token in _on_source(study.keys.with_columns(source=pl.lit(None, pl.Int64)), study, passage, "sign"):
        name, colour = _DELETED if sign < 0 else _HANDS[Hand.KEY]
        drawn.append(element("circle", cx=span(time, 0)[0], cy=y(token) + (3 if sign < 0 else 0), r=1.8, fill=colour))
        legend[f"A character {name}"] = colour
    description = "Progression graph: keys and gaze at each source word (left) and its translation, over seconds"
    return _with_legend(bottom + 40, description, list(dict.fromkeys(drawn)), legend)


def _on_source(events: pl.DataFrame, study: Study, passage: int, *columns: str) -> list[tuple[int, ...]]:
    """An event at an unaligned word is drawn with the one before it."""
    partner = study.words.links.group_by("target").agg(partner=pl.col("source").min())
    own = events.filter(pl.coalesce("source", "target").is_not_null(), passage=passage)
    own = own.join(partner, "target", how="left", maintain_order="left")
    return own.select("Time", *columns, pl.coalesce("source", "partner").forward_fill()).drop_nulls().rows()


def _bars(passage: Passage) -> Iterator[tuple[int, int, tuple[str, str]]]:
    start_ms = length = 0
    for visit in passage.visits:
        length = length if visit.before is None else len(visit.before)
        moves = [(move.ms, None) for move in visit.moves]
        for ms, change in sorted([*moves, *((change.ms, change) for change in visit.changes)], key=lambda e: e[0]):
            kind, before = _MOVED, length
            if change:
                length += len(change.inserted) - len(change.deleted)
                length = length if change.length is None else change.length
                kind = _DELETED if length < before and not change.inserted else _HANDS[change.hand]
            yield start_ms + ms, length, kind
        start_ms += visit.length_ms


def _box(left: float, right: float, top: float, height: float, colour: str) -> Markup:
    return element("rect", x=left, y=top, width=round(max(0.5, right - left), 1), height=height, fill=colour)


def _with_legend(top: int, description: str, drawn: list[Markup], legend: Mapping[str, str]) -> Markup:
    for place, (name, colour) in enumerate(legend.items()):
        left, y = 20 + 135 * (place % 5), top + 18 * (place // 5)
        drawn += [_box(left, left + 10, y + 3, 10, colour), label(left + 14, y + 12, name, "start")]
    return svg(top + 18 * -(-len(legend) // 5), description, drawn)
