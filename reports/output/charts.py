"""Small SVG charts that need no script. The stylesheet gives them their size and type."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from markupsafe import Markup

_WIDTH, _ROW, _LABEL_CHARS = 700, 24, 24
# Okabe and Ito's palette, which colour-blind readers can tell apart, without its yellow.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")

Format = Callable[[float], str]


class Point(NamedTuple):
    """An estimate, with its interval if it has one. `at` is a label in one chart and a place on x in the other."""

    at: str | float
    estimate: float
    low: float | None = None
    high: float | None = None


def interval_chart(points: Sequence[Point], description: str, tick: Format = "{:g}".format) -> Markup:
    """A row for each point, around a line at zero."""
    if not points:
        return Markup()
    axis, bottom = Axis([0, *_extent(points)], 175, _WIDTH - 25), _ROW * len(points) + 4
    parts = []
    for value in axis.ticks:
        parts += [
            rule(axis(value), 0, axis(value), bottom, _rule(value)),
            label(axis(value), bottom + 15, tick(value)),
        ]
    for row, point in enumerate(points):
        y = _ROW * row + 14
        parts.append(label(163, y + 4, str(point.at), "end"))
        if point.low is not None and point.high is not None:
            parts.append(element("path", d=f"M{axis(point.low)} {y}H{axis(point.high)}", **_stroke(0)))
        parts.append(element("circle", cx=axis(point.estimate), cy=y, r=4, fill=_COLOURS[0]))
    return svg(bottom + 22, description, parts)


def line_chart(
    series: Mapping[str, Sequence[Point]],
    description: str,
    x_label: str = "",
    tick: Format = "{:g}".format,
    level: tuple[str, float] | None = None,
    x_names: Sequence[str] = (),
) -> Markup:
    """A line for each series, in a band where its points have intervals. `level` is a named line to compare with.

    With `x_names`, a point's place is an index into them.
    """
    series = {name: points for name, points in series.items() if points}
    if not series:
        return Markup()
    every = [point for points in series.values() for point in points]
    x = Axis([float(point.at) for point in every], 55, _WIDTH - 185)
    y = Axis([0, level[1] if level else 0, *_extent(every)], 210, 10)
    names = {value: f"{value:,g}" for value in x.ticks}
    if x_names:
        names = {index: name for index, name in enumerate(x_names) if index in names}
    parts = [label((x.start + x.end) / 2, 244, x_label), *(label(x(value), 227, name) for value, name in names.items())]
    for value in y.ticks:
        parts += [rule(x.start, y(value), x.end, y(value), _rule(value)), label(47, y(value) + 4, tick(value), "end")]
    if level:
        name, height = level[0], y(level[1])
        parts += [rule(x.start, height, x.end, height, "level"), label(x.end + 4, height + 4, name, "start")]
    for index, (name, points) in enumerate(series.items()):
        path = [(x(float(point.at)), point) for point in points]
        band = [f"{at},{y(point.low)}" for at, point in path if point.low is not None]
        band += [f"{at},{y(point.high)}" for at, point in reversed(path) if point.high is not None]
        line, legend_y = " ".join(f"{at},{y(point.estimate)}" for at, point in path), 14 + 16 * index
        parts += [
            element("polygon", points=" ".join(band), fill=_stroke(index)["stroke"], opacity=0.08),
            element("polyline", points=line, fill="none", **_stroke(index)),
            element("path", d=f"M{x.end + 14} {legend_y}h16", **_stroke(index)),
            label(x.end + 35, legend_y + 4, name, "start"),
        ]
    return svg(max(250, 14 + 16 * len(series)), description, parts)


class Axis:
    """Maps values to pixels, from one round number to another. What lies beyond is drawn at the edge."""

    def __init__(self, values: Sequence[float], start: float, end: float) -> None:
        low, high = min(values), max(values)
        high = high if high > low else low + 1
        power = 10.0 ** math.floor(math.log10((high - low) / 5))
        step = next(power * factor for factor in (1, 2, 5, 10) if (high - low) / (power * factor) <= 7)
        self.ticks = [step * index for index in range(math.floor(low / step), math.ceil(high / step) + 1)]
        self.start, self.end = start, end

    def __call__(self, value: float) -> float:
        share = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return round(self.start + min(1, max(0, share)) * (self.end - self.start), 1)


def _extent(points: Sequence[Point]) -> list[float]:
    """The estimates, and their bounds unless one very wide interval would squeeze the others flat."""
    estimates = [point.estimate for point in points]
    bounds = [b for point in points for b in (point.low, point.high) if b is not None and math.isfinite(b)]
    sizes = sorted(map(abs, bounds)) or [0]
    limit = 2 * max(sizes[len(sizes) // 2], *map(abs, estimates))
    return estimates + [min(limit, max(-limit, bound)) for bound in bounds]


def _stroke(index: int) -> dict[str, object]:
    lap, colour = divmod(index, len(_COLOURS))
    return {"stroke": _COLOURS[colour], "stroke-width": 2, "stroke-dasharray": ("none", "6 3", "2 2")[lap % 3]}


def _rule(value: float) -> str:
    return "rule" if value else "zero"


def rule(x1: float, y1: float, x2: float, y2: float, kind: str) -> Markup:
    return element("line", x1=x1, y1=y1, x2=x2, y2=y2, **{"class": kind})


def label(x: float, y: float, text: str, anchor: str = "middle") -> Markup:
    if anchor != "middle" and len(text) > _LABEL_CHARS:
        text = f"{text[: _LABEL_CHARS - 8]}…{text[-7:]}"
    return Markup('<text x="{}" y="{}" text-anchor="{}">{}</text>').format(x, y, anchor, text)


def element(name: str, **attributes: object) -> Markup:
    return Markup("<{}{}/>").format(
        name, Markup().join(Markup(' {}="{}"').format(*pair) for pair in attributes.items())
    )


def svg(height: int, description: str, parts: Iterable[Markup]) -> Markup:
    return Markup(
        '<figure><svg class="chart" viewBox="0 0 {0} {1}" role="img" aria-label="{2}">{3}</svg>'
        "<figcaption>{2}</figcaption></figure>"
    ).format(_WIDTH, height, description, Markup().join(parts))
