"""A report as text, JSON, HTML, xlsx, or a row for each segment."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec
import polars as pl

from postedit.errors import InputError
from postedit.files import write_whole
from reports.output.sheets import Sheet, csv_bytes, xlsx_bytes
from reports.output.tables import Table, printable, table_sheet, table_text, wrapped
from reports.productivity import sections
from reports.productivity.breakdowns import BREAKDOWNS
from reports.productivity.report import Report
from reports.productivity.summary import dateline, summarise, yearly_figures

FORMATS = {".txt": "text", ".json": "json", ".html": "html", ".xlsx": "xlsx", ".csv": "csv", ".jsonl": "jsonl"}
"""By extension. `csv` and `jsonl` hold the segments that the figures add up from."""

SEGMENT_COLUMNS = (
    "project", "document", "segment", "translator", "source_lang", "target_lang", "engine", "source", "mt", "target",
    "source_words", "raw_seconds", "active_seconds", "capped", "edit_distance", "discarded", "discard_seconds",
    "excluded", "probability", "order", "match", "effort", "client", "job", "reviewer", "date", "domain",
    "probabilities",
)  # fmt: skip


def report_format(path: str | Path) -> str:
    """Call this before long work: it refuses a name that no report can be written to."""
    path = Path(path)
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"{path}: a report’s name must end in one of {', '.join(FORMATS)}.")
    if not path.parent.is_dir():
        raise InputError(f"{path}: there is no folder {path.parent}.")
    return FORMATS[path.suffix.lower()]


def breakdowns_in(*formats: str) -> Sequence[str]:
    """Those that a report needs, if it is to be written in these formats."""
    if {"json", "html", "xlsx"} & set(formats):
        return BREAKDOWNS
    return sections.UNFOLDED_FACETS if "text" in formats else ()


def write_report(report: Report, path: str | Path) -> None:
    write_whole(path, render(report, report_format(path)))


def render(report: Report, format: str) -> bytes:
    match format:
        case "text":
            return ("\n\n".join(_paragraphs(report)) + "\n").encode()
        case "json":
            findings = {name: getattr(report, name) for name in ("title", "date", "simulated", "filters")}
            findings["summaries"] = [summarise(pair, report.yearly_words) for pair in report.pairs]
            appendices = {key: appendix.data for key, appendix in report.appendices.items()}
            return msgspec.json.format(msgspec.json.encode(findings | {"pairs": report.pairs} | appendices)) + b"\n"
        case "html" | "summary":
            from reports.productivity.html import standalone_html, summary_html

            return (summary_html if format == "summary" else standalone_html)(report).encode()
        case "xlsx":
            return xlsx_bytes(_sheets(report))
        case "csv":
            return csv_bytes(segment_sheet(report.segments))
        case "jsonl":
            return _export(report.segments).write_ndjson().encode()
    raise InputError(f"A report comes as {', '.join(FORMATS.values())}, not as “{format}”.")


def segment_sheet(segments: pl.DataFrame) -> Sheet:
    rows = _export(segments)
    if isinstance(rows.schema["probabilities"], pl.Struct):
        chances = pl.col("probabilities")
        rows = rows.with_columns(pl.when(chances.is_not_null()).then(chances.struct.json_encode()))
    return Sheet("Segments", rows.columns, rows.iter_rows())


def _export(segments: pl.DataFrame) -> pl.DataFrame:
    """`probability` is that of the arm that was drawn, and `probabilities` has every arm's."""
    arms = sorted(column.removeprefix("chance:") for column in segments.columns if column.startswith("chance:"))
    chances = pl.DataFrame({arm: segments[f"chance:{arm}"] for arm in arms})
    drawn = [pl.when(pl.col("arm") == arm).then(chances[arm]) for arm in arms]
    return segments.with_columns(
        engine=pl.when(pl.col("arm").is_not_null() | pl.col("randomised")).then("engine"),
        capped=pl.col("capped") == "true",
        excluded=pl.col("excluded").replace("", None),
        probability=pl.coalesce(*drawn, pl.lit(None, pl.Float64)),
        probabilities=pl.when("randomised").then(chances.to_struct()) if arms else None,
        date=pl.col("date").cast(pl.String),
    ).select(*SEGMENT_COLUMNS, *(["simulated"] if segments["simulated"].any() else []))


def _paragraphs(report: Report) -> Iterator[str]:
    yield f"{printable(report.title)}\n{dateline(report.date)}".strip()
    if report.simulated:
        yield "This report holds simulated work."
    if report.filters:
        yield printable("Only " + ", ".join(f"{facet} {value}" for facet, value in report.filters.items()))
    for pair in report.pairs:
        summary = summarise(pair, report.yearly_words)
        yield "\n".join(
            [f"{sections.pair_title(pair)}: {sections.verdict_name(pair).upper()}", *wrapped(summary.advice)]
        )
        yield "\n".join(wrapped(pair.sentence))
        if figures := [*sections.headline(pair), *yearly_figures(summary)]:
            yield "\n".join(
                printable(f"  {figure.value:>12}  {figure.label} {figure.interval and f'({figure.interval})'}".rstrip())
                for figure in figures
            )
        if lines := wrapped(" ".join([sections.basis_in_words(pair), *pair.notes])):
            yield "\n".join(lines)
        yield from (
            table_text(table) for name, table in sections.tables(pair).items() if not table.folded or name == "Time"
        )
    for appendix in report.appendices.values():
        yield from map(table_text, [table for table in appendix.tables if not table.folded] or appendix.tables)


def _sheets(report: Report) -> Iterator[Sheet]:
    summary = [["", "Report", report.title], ["", "Date", report.date.isoformat()]]
    if report.simulated:
        summary.append(["", "Note", "This report holds simulated work."])
    summary += [["", f"Only {facet}", value] for facet, value in report.filters.items()]
    by_sheet: dict[str, dict[str, Table]] = {}
    for pair in report.pairs:
        title = sections.pair_title(pair)
        plain = summarise(pair, report.yearly_words)
        summary.append([title, sections.verdict_name(pair), pair.sentence])
        summary.append([title, "What to do now", f"{plain.advice} {plain.reason}"])
        figures = [*sections.headline(pair), *yearly_figures(plain)]
        summary += [[title, figure.label, figure.value, figure.interval] for figure in figures]
        summary += [[title, "Note", note] for note in (sections.basis_in_words(pair), *pair.notes) if note]
        for name, table in sections.tables(pair).items():
            by_sheet.setdefault(name, {})[title] = table
    yield Sheet("Summary", ["Language pair", "Finding", "Value", "Interval"], summary)
    yield from (table_sheet(name, tables, "Language pair") for name, tables in by_sheet.items())
    for key, appendix in report.appendices.items():
        for number, table in enumerate(appendix.tables, 1):
            yield table_sheet(f"{key.capitalize()} {number}", {table.title: table}, "Table")
    if len(report.segments):
        yield segment_sheet(report.segments)
