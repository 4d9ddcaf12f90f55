"""Reports as HTML: the parts that the server shows, and the one file that needs no server."""

from collections.abc import Sequence
from importlib.resources import files

import polars as pl
from markupsafe import Markup

from postedit.observations import NO_MT
from postedit.tags import labelled
from reports.inputs.frame import Selection, select
from reports.output.differences import marked_differences
from reports.output.html import Link, macro_html, templates
from reports.output.tables import Appendix, counted
from reports.productivity import sections
from reports.productivity.findings import Pair
from reports.productivity.report import Report
from reports.productivity.summary import dateline, summarise, yearly_figures

MOST_EMBEDDED = 3000
"""Segments in the one file. More would make it slow to open."""
templates.globals.update(sections=sections, labelled=labelled, marked_differences=marked_differences, counted=counted)
templates.globals.update(summarise=summarise, yearly_figures=yearly_figures, dateline=dateline)
_UNNAMED = {
    "translator": "one translator’s work",
    "reviewer": "one reviewer’s work",
    "document": "one file",
    "job": "one job",  # a TMS names a job after its file
}


def report_html(
    pairs: Sequence[Pair],
    yearly_words: int,
    link: Link,
    appendices: Sequence[Appendix] = (),
    toolbar: Markup | None = None,
) -> Markup:
    """The toolbar stands between the summaries and the detail."""
    return macro_html("parts.html", "report", pairs, yearly_words, appendices, link, toolbar or "")


def figures_html(figures: Sequence[sections.Figure], link: Link) -> Markup:
    return macro_html("parts.html", "figures", figures, link)


def segments_html(segments: pl.DataFrame, *, name_engines: bool = True) -> Markup:
    return macro_html("parts.html", "segments", segments.to_dicts(), name_engines)


def describe(selection: Selection) -> str:
    """Which segments these are, in words."""

    def words(facet: str, value: str) -> str:
        if facet == "arm":
            return {"*": "with MT", NO_MT: "without MT"}.get(value, f"with {value}")
        if facet == "discard":
            return "discarded at once" if value == "instant" else "discarded"
        if facet in ("since", "until"):
            return f"work {facet} {value}"
        if facet in sections.FACET_NAMES:
            return f"{sections.FACET_NAMES[facet]}: {value or '(not named)'}"
        return "with a break cut out" if facet == "capped" else value.replace("_", " ").replace(">", " to ")

    return ", ".join(filter(None, (words(facet, value) for facet, value in selection.items())))


def standalone_html(report: Report) -> str:
    """With no script: a figure links to a heading, and a style rule for that heading shows its segments."""
    numbers: dict[tuple[tuple[str, str], ...], int] = {}

    def link(selection: Selection) -> str:
        return f"#s{numbers.setdefault(tuple(selection.items()), len(numbers))}"

    body = report_html(report.pairs, report.yearly_words, link, list(report.appendices.values()))
    shown = report.segments.gather_every(max(1, -(-len(report.segments) // MOST_EMBEDDED)))
    segments = {segment["row"]: segment | {"classes": ""} for segment in shown.to_dicts()}
    for selection, number in numbers.items():
        for row in select(shown, dict(selection))["row"]:
            segments[row]["classes"] += f" s{number}"
    return templates.get_template("standalone.html").render(
        report=report,
        body=body,
        only=describe(report.filters),
        style=_style(),
        headings=[describe(dict(selection)) for selection in numbers],
        segments=list(segments.values()),
    )


def summary_html(report: Report) -> str:
    """The summaries alone, in a file that can be sent on."""
    only = ", ".join(_UNNAMED.get(facet) or describe({facet: name}) for facet, name in report.filters.items())
    return templates.get_template("summary.html").render(report=report, only=only, style=_style())


def _style() -> Markup:
    return Markup((files("reports") / "static/style.css").read_text("utf-8"))
