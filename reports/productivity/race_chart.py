"""The race over time."""

from collections import defaultdict
from collections.abc import Sequence

from markupsafe import Markup

from broker.race import Moment, Period, RaceSettings
from reports.output.charts import Point, band_charts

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
    return band_charts(
        dict(sorted(series.items())), description, "confirmed segments", tick, level=("margin", settings.engine_margin)
    )


def periods_chart(periods: Sequence[Period], settings: RaceSettings) -> Markup:
    """Each engine's level in each period by itself, which shows a change. Empty until there are two periods."""
    if len(periods) < 2:
        return Markup()
    series = defaultdict[str, list[Point]](list)
    for period in periods:
        for engine, level in period.levels.items():
            series[engine].append(Point(period.segments, level.estimate, level.low, level.high))
    on_time = settings.measure == "time"
    description = (
        f"Each engine's mean {'time, beside that of all engines,' if on_time else 'edit distance'} in each period. "
        "Lines that move together follow the text. One that rises alone is an engine getting worse."
    )
    return band_charts(
        dict(sorted(series.items())), description, "opened segments", ("{:.0%}" if on_time else "{:g}").format
    )
