import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from postedit.errors import InputError
from reports.productivity import MAX_YEARLY_WORDS, YEARLY_WORDS
from server.commands._options import INPUT_FILE, OUTPUT_FILE, format_option, rest_the_collector

if TYPE_CHECKING:
    import polars as pl

    from assist.glossary import Glossary
    from postedit.files import UserFile

_FILTERS = ("client", "domain", "project", "job", "document", "translator", "reviewer")


def _filter_options(command: Callable[..., None]) -> Callable[..., None]:
    for facet in reversed(_FILTERS):
        command = click.option(f"--{facet}", metavar="NAME", help=f"Only this {facet}.")(command)
    return command


@click.command()
@click.argument("files", nargs=-1, required=True, type=INPUT_FILE)
@format_option("text", "json", "html", "csv", "jsonl", "xlsx")
@click.option("--report", "report_paths", type=OUTPUT_FILE, multiple=True, help="Also write the report, by extension.")
@click.option(
    "--summary", type=OUTPUT_FILE, help="Also write the one-page summary, as .html. It holds no text or names."
)
@click.option("--title", default="Machine translation report", show_default=True, help="Of the report.")
@click.option(
    "--yearly-words",
    type=click.IntRange(1, MAX_YEARLY_WORDS),
    default=YEARLY_WORDS,
    show_default=True,
    help="The volume that the summary states money for.",
)
@click.option("--from", "source_lang", metavar="LANG", help="The source language, where a file names none.")
@click.option("--to", "target_lang", metavar="LANG", help="The target language, where a file names none.")
@click.option("--engines", type=INPUT_FILE, help="A table that says which engine each CAT-tool file or segment had.")
@click.option("--tm-as-mt", is_flag=True, help="The MT reached the CAT tool as a translation memory.")
@click.option(
    "--tms", metavar="SPEC", help="Take clients, jobs and reviewers from a TMS, such as sheet,file=jobs.xlsx."
)
@_filter_options
@click.option("--since", metavar="DATE", default="", help="Only work from this day or month on, such as 2026-03.")
@click.option("--until", metavar="DATE", default="", help="Only work up to and including this day or month.")
@click.option("--word-rate", metavar="AMOUNT", help="What translators are paid for a word without MT.")
@click.option("--hourly-rate", metavar="AMOUNT", help="What translators are paid for an hour.")
@click.option("--mt-discount", metavar="PERCENT", default="0", help="The cut in the word rate for words with MT.")
@click.option("--cost", "costs", metavar="ENGINE=AMOUNT", multiple=True, help="An engine's cost for 1,000 words.")
@click.option("--currency", metavar="CODE", default="EUR", show_default=True, help="Of the rates and costs.")
@click.option("--glossary", type=INPUT_FILE, help="TBX or a table, for each engine's term hits in one language pair.")
@click.option("--statement", type=OUTPUT_FILE, help="Write what each translator is owed, as .csv or .xlsx.")
@click.option("--research", is_flag=True, help="Add the research questions and post-editese. Slower.")
def command(
    files: tuple[Path, ...],
    output_format: str,
    report_paths: tuple[Path, ...],
    summary: Path | None,
    title: str,
    yearly_words: int,
    source_lang: str | None,
    target_lang: str | None,
    engines: Path | None,
    tm_as_mt: bool,
    tms: str | None,
    since: str,
    until: str,
    word_rate: str | None,
    hourly_rate: str | None,
    mt_discount: str,
    costs: tuple[str, ...],
    currency: str,
    glossary: Path | None,
    statement: Path | None,
    research: bool,
    **wanted: str | None,
) -> None:
    """Report on post-editing that is already done, from tables and CAT-tool files.

    A table is CSV, TSV or xlsx. It needs the columns engine (empty for no MT) and source or source_words, with
    seconds, or mt and target, or all three. Give translator, document, segment, source_lang, target_lang, order, date,
    client and domain too if you have them.
    """
    rest_the_collector()
    from postedit.files import write_whole
    from reports.appendices import add_appendices, qualities_under
    from reports.inputs.dates import date_range
    from reports.inputs.frame import frame_of, spelt
    from reports.output.sheets import sheet_bytes
    from reports.pay import statements
    from reports.pay.rates import MT_BAND, Money, Rate, Rates, parse_amount, parse_currency
    from reports.pay.statements import pay_lines
    from reports.productivity.render import breakdowns_in, render, report_format, write_report
    from reports.productivity.report import build_report
    from reports.stats.threads import both

    for path in (*report_paths, statement) if statement else report_paths:
        report_format(path)
    if summary and report_format(summary) != "html":
        raise click.UsageError("--summary needs a name that ends in .html.")
    if word_rate and hourly_rate:
        raise click.UsageError("Give --word-rate or --hourly-rate, not both.")
    if statement and not ((word_rate or hourly_rate) and statement.suffix.lower() in (".csv", ".xlsx")):
        raise click.UsageError("--statement needs a name that ends in .csv or .xlsx, and --word-rate or --hourly-rate.")
    if output_format == "xlsx" and sys.stdout.isatty():
        raise click.UsageError("A workbook cannot be shown here. Use --report FILE.xlsx.")
    rate, dates = word_rate or hourly_rate, date_range(since, until)
    rates = Rates(
        Rate.parse(rate, currency, "word" if word_rate else "hour") if rate else None,
        grid={MT_BAND: 100 - parse_amount(mt_discount.removesuffix("%"), "the MT discount", 100)},
    )

    columns, reviews = _read(files, source_lang, target_lang, engines, tm_as_mt)
    frame = frame_of(_with_tms(columns, tms) if tms else columns)
    engine_costs = {
        spelt(frame, "engine", engine): Money(parse_amount(amount, "a cost"), parse_currency(currency))
        for engine, _, amount in (cost.rpartition("=") for cost in costs)
    }
    filters = {facet: spelt(frame, facet, name) for facet, name in wanted.items() if name is not None} | dates
    if dates and frame["date"].is_null().all():
        raise InputError("--since and --until need a table with a date column, and these files have no dates.")
    glossaries = _glossaries(glossary, frame) if glossary else {}
    build = partial(
        build_report,
        frame,
        title=title,
        filters=filters,
        rates=rates,
        engine_costs=engine_costs,
        glossaries=glossaries,
        broken_down_by=breakdowns_in(output_format, *map(report_format, report_paths)),
    )
    report, qualities = both(build, partial(qualities_under, filters, columns, frame, reviews), len(reviews))
    if not report.pairs:
        raise InputError("No segment passes all of these filters.")
    add_appendices(report, columns, qualities, research)
    report.yearly_words = yearly_words

    if summary:
        write_whole(summary, render(report, "summary"))
    for path in report_paths:
        write_report(report, path)
    if statement:
        sheet = statements.statement(pay_lines(frame, rates, filters))
        write_whole(statement, sheet_bytes(sheet, statement.suffix.lower()[1:]))
    click.echo(render(report, output_format), nl=False)


def _glossaries(path: Path, frame: "pl.DataFrame") -> "dict[str, Glossary]":
    from assist.glossary import Glossary
    from assist.glossary_files import read_glossary
    from postedit.files import UserFile
    from reports.inputs.tables import UNKNOWN_LANGUAGE

    pairs = frame.select("source_lang", "target_lang").unique().rows()
    if len(pairs) != 1 or UNKNOWN_LANGUAGE in pairs[0]:
        raise InputError("--glossary needs work in one language pair. Where the files name none, give --from and --to.")
    return dict.fromkeys(frame["project"].unique(), Glossary(read_glossary(UserFile.open(path), *pairs[0]), *pairs[0]))


def _read(
    paths: tuple[Path, ...], source_lang: str | None, target_lang: str | None, engines: Path | None, tm_as_mt: bool
) -> "tuple[pl.DataFrame, pl.DataFrame]":
    """The observations and the reviews, as columns."""
    from postedit.files import UserFile
    from reports.inputs.cat_files import cat_observations, is_cat_file
    from reports.inputs.columns import columns_of, joined
    from reports.inputs.tables import read_post_edits, table_columns
    from reports.quality.reviews import table_reviews

    parts, reviews, cat_files = [], [], []
    files = _unpacked(paths)
    while files:
        file = files.pop(0)
        if is_cat_file(file):
            cat_files.append(file)
        else:
            table = read_post_edits(file)
            del file  # its bytes take as much memory as its columns will
            parts.append(table_columns(table, source_lang, target_lang))
            reviews.append(table_reviews(table, parts[-1]))
    if not cat_files and (engines or tm_as_mt):
        raise click.UsageError("--engines and --tm-as-mt apply to CAT-tool files, and these are all tables.")
    side_table = UserFile.open(engines) if engines else None
    observations = cat_observations(
        cat_files, tm_as_mt=tm_as_mt, engines=side_table, source_lang=source_lang, target_lang=target_lang
    )
    return joined([*parts, columns_of(observations)]), joined(reviews)


def _unpacked(paths: tuple[Path, ...]) -> "list[UserFile]":
    """A file given twice counts once."""
    from postedit.files import UserFile
    from postedit.formats.archives.unpacking import unpack

    unpacked = unpack(map(UserFile.open, paths), "study")
    for note in unpacked.notes():
        click.echo(note, err=True)
    files = list(unpacked.files())
    return list({file.data: file for file in files}.values()) if len(files) > 1 else files


def _with_tms(columns: "pl.DataFrame", spec: str) -> "pl.DataFrame":
    from reports.tms import Connection, read_snapshot
    from reports.tms.linking import Directory

    snapshot = read_snapshot(Connection.parse(spec))
    directory = Directory(snapshot)
    documents = columns.select("document", "source_lang", "target_lang").unique(maintain_order=True).rows()
    unlinked = [
        f"{key[0]}: not found in the TMS, or more than once." for key in documents if directory.file(*key).id is None
    ]
    for note in (*snapshot.notes, *unlinked):
        click.echo(note, err=True)
    return directory.annotate(columns)
