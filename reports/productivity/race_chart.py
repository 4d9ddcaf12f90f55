"""The race over time."""

from collections import defaultdict
from collections.abc import Sequence

from markupsafe import Markup

from broker.race import Moment, RaceSettings
from reports.output.charts import Point, line_chart

_AXIS_TOPS = (0.05, 0.1, 0.2, 0.3, 0.5, 1, 5)


def race_chart(history: Sequence[Moment], settings: RaceSettings) -> Markup:
    """How far each engine was behind the best, beside the margin. Empty until there is a race to draw."""
    latest = {engine: behind.estimate for moment in history for engine, behind in moment.behind.items()}
    if len(history) < 2 or len(latest) < 2:
        return Markup()
    # The first intervals span the whole scale, and would squeeze the margin flat.
    needed = max(*latest.values(), 4 * settings.engine_margin)
    top = next(top for top in _AXIS_TOPS if top >= needed)
    series = defaultdict[str, list[Point]](list)
    for moment in history:
        for engine, behind in moment.behind.items():
            values = (min(value, top) for value in (behind.estimate, behind.low, behind.high))
            series[engine].append(Point(moment.segments, *values))
    on_time = settings.measure == "time"
    description = (
        f"How far each engine is behind the best in {'time' if on_time else 'edit distance'}, with its range. "
        "A line ends where its engine went out. The race stops when one engine's whole range is below the margin."
    )
    tick = ("{:.0%}" if on_time else "{:g}").format
    return line_chart(series, description, "confirmed segments", tick, level=("margin", settings.engine_margin))
