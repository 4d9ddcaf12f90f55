"""Small SVG charts that need no script. The stylesheet gives them their size and type."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from markupsafe import Markup

_WIDTH, _PANEL_WIDTH, _ROW, _LABEL_CHARS = 700, 260, 24, 24
# Okabe and Ito's palette, which colour-blind readers can tell apart, without its yellow.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_DASHES = ("none", "8 3", "2 3", "10 3 2 3", "4 4", "14 5")
"""For print in grey. One fewer than the colours, so that a pair of both is slow to repeat."""

Format = Callable[[float], str]


class Point(NamedTuple):
    """An estimate, with its interval if it has one. `at` is a label in one chart and a place on x in the other."""

    at: str | float
    estimate: float
    low: float | None = None
    high: float | None = None


def interval_chart(points: Sequence[Point], description: str, tick: Format = "{:g}".format) -> Markup:
    """A row for each point, around a line at zero. An interval that runs off the axis ends in an arrow."""
    if not points:
        return Markup()
    axis, bottom = Axis([0, *_extent(points)], 175, _WIDTH - 25), _ROW * len(points) + 4
    parts, least, most = [], axis.ticks[0], axis.ticks[-1]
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
            for end, back, beyond in (point.low, 6, point.low < least), (point.high, -6, point.high > most):
                if beyond:
                    arrow = f"M{axis(end)} {y}m{back} -4l{-back} 4l{back} 4"
                    parts.append(element("path", d=arrow, fill="none", **_stroke(0)))
        parts.append(element("circle", cx=axis(point.estimate), cy=y, r=4, fill=_COLOURS[0]))
    return svg(bottom + 22, description, parts)


def line_chart(
    series: Mapping[str, Sequence[Point]],
    description: str,
    x_label: str = "",
    tick: Format = "{:g}".format,
    x_names: Sequence[str] = (),
) -> Markup:
    """A line for each series. With `x_names`, a point's place is an index into them."""
    series = {name: points for name, points in series.items() if points}
    if not series:
        return Markup()
    plot = _Plot(series, (55, _WIDTH - 195), (210, 10))
    names = {index: name for index, name in enumerate(x_names) if index in plot.x.ticks}
    parts = plot.axes(x_label, tick, names or {value: f"{value:,g}" for value in plot.x.ticks})
    for index, (name, points) in enumerate(series.items()):
        legend_y = 14 + 16 * index
        parts += [
            plot.line(points, **_stroke(index)),
            plot.dot(points[-1], _stroke(index)["stroke"]),
            element("path", d=f"M{plot.x.end + 14} {legend_y}h28", **_stroke(index)),
            label(plot.x.end + 47, legend_y + 4, name, "start"),
        ]
    return svg(max(250, 14 + 16 * len(series)), description, parts)


def band_charts(
    series: Mapping[str, Sequence[Point]],
    description: str,
    x_label: str,
    tick: Format,
    level: tuple[str, float] | None = None,
) -> Markup:
    """A panel for each series, on one scale, since bands that overlap cannot be told apart.

    The other series are thin lines in it. `level` is a named line to compare with.
    """
    plot, panels = _Plot(series, (44, _PANEL_WIDTH - 16), (125, 24), level[1] if level else 0), []
    names = {value: f"{value:,g}" for value in plot.x.ticks[:: -(-len(plot.x.ticks) // 4)]}
    for name, points in series.items():
        parts = [label(plot.x.start, 13, name, "start", "name"), plot.band(points), *plot.axes(x_label, tick, names)]
        parts += [plot.line(other, **{"class": "other"}) for other in series.values() if other is not points]
        if level:
            height = plot.y(level[1])
            parts += [
                rule(plot.x.start, height, plot.x.end, height, "level"),
                label(plot.x.end, height - 4, level[0], "end"),
            ]
        parts += [plot.line(points, **_stroke(0)), plot.dot(points[-1], _COLOURS[0])]
        panels.append(_picture(_PANEL_WIDTH, 165, name, parts))
    figure = Markup('<figure><div class="panels">{}</div><figcaption>{}</figcaption></figure>')
    return figure.format(Markup().join(panels), description)


class _Plot:
    """Two axes that hold all the series, between these pixels."""

    def __init__(
        self, series: Mapping[str, Sequence[Point]], across: tuple[int, int], up: tuple[int, int], level: float = 0
    ) -> None:
        every = [point for points in series.values() for point in points]
        self.x, self.y = Axis([float(point.at) for point in every], *across), Axis([0, level, *_extent(every)], *up)

    def axes(self, x_label: str, tick: Format, x_names: Mapping[float, str] | Mapping[int, str]) -> list[Markup]:
        x, y = self.x, self.y
        parts = [label((x.start + x.end) / 2, y.start + 34, x_label)]
        parts += [label(x(value), y.start + 17, name) for value, name in x_names.items()]
        for value in y.ticks:
            parts.append(rule(x.start, y(value), x.end, y(value), _rule(value)))
            parts.append(label(x.start - 8, y(value) + 4, tick(value), "end"))
        return parts

    def line(self, points: Sequence[Point], **style: object) -> Markup:
        return element("polyline", points=self._path((p.at, p.estimate) for p in points), fill="none", **style)

    def dot(self, point: Point, colour: object) -> Markup:
        """Without it, a line of one point would not show."""
        return element("circle", cx=self.x(float(point.at)), cy=self.y(point.estimate), r=3, fill=colour)

    def band(self, points: Sequence[Point]) -> Markup:
        edge = [*((point.at, point.low) for point in points), *((point.at, point.high) for point in reversed(points))]
        return element("polygon", points=self._path(edge), fill=_COLOURS[0], stroke=_COLOURS[0], opacity=0.2)

    def _path(self, places: Iterable[tuple[str | float, float | None]]) -> str:
        return " ".join(f"{self.x(float(at))},{self.y(value)}" for at, value in places if value is not None)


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
    colour, dashes = _COLOURS[index % len(_COLOURS)], _DASHES[index % len(_DASHES)]
    return {"stroke": colour, "stroke-width": 2, "stroke-dasharray": dashes}


def _rule(value: float) -> str:
    return "rule" if value else "zero"


def rule(x1: float, y1: float, x2: float, y2: float, kind: str) -> Markup:
    return element("line", x1=x1, y1=y1, x2=x2, y2=y2, **{"class": kind})


def label(x: float, y: float, text: str, anchor: str = "middle", kind: str = "") -> Markup:
    if anchor != "middle" and len(text) > _LABEL_CHARS:
        text = f"{text[: _LABEL_CHARS - 8]}…{text[-7:]}"
    return Markup('<text x="{}" y="{}" text-anchor="{}" class="{}">{}</text>').format(x, y, anchor, kind, text)


def element(name: str, **attributes: object) -> Markup:
    return Markup("<{}{}/>").format(
        name, Markup().join(Markup(' {}="{}"').format(*pair) for pair in attributes.items())
    )


def svg(height: int, description: str, parts: Iterable[Markup]) -> Markup:
    """On a narrow screen it scrolls, as it would be illegible if it shrank."""
    figure = Markup('<figure><div class="scroll" tabindex="0">{}</div><figcaption>{}</figcaption></figure>')
    return figure.format(_picture(_WIDTH, height, description, parts), description)


def _picture(width: int, height: int, description: str, parts: Iterable[Markup]) -> Markup:
    picture = Markup('<svg class="chart" viewBox="0 0 {} {}" role="img" aria-label="{}">{}</svg>')
    return picture.format(width, height, description, Markup().join(parts))
