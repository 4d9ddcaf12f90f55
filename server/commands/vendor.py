"""`tryandsee vendor`"""

from pathlib import Path
from typing import get_args

import click

from postedit.errors import InputError
from reports.vendor.rivals import ShowRivals
from server.commands._options import INPUT_FILE, OUTPUT_FILE, format_option


@click.command("vendor")
@click.argument("table", type=INPUT_FILE)
@click.option("--engine", required=True, metavar="NAME", help="The vendor's own engine.")
@click.option("--to", "target_lang", metavar="LANG", help="Only this target language; also for rows that name none.")
@click.option("--share-text", is_flag=True, help="Include frequent corrections, which show the client's text.")
@click.option(
    "--show-rivals",
    type=click.Choice(get_args(ShowRivals)),
    default="several",
    show_default=True,
    help="When to include rivals' figures. A lone rival is easy to guess.",
)
@click.option("--new-model", type=INPUT_FILE, help="A table of source and mt, to compare with the engine's outputs.")
@click.option("--post-edits", type=OUTPUT_FILE, help="Write the engine's post-edits as .tmx, .csv or .xlsx.")
@click.option("--report", "report_path", type=OUTPUT_FILE, help="Also write the report as .html, .xlsx or .json.")
@format_option()
def command(
    table: Path,
    engine: str,
    target_lang: str | None,
    share_text: bool,
    show_rivals: ShowRivals,
    new_model: Path | None,
    post_edits: Path | None,
    report_path: Path | None,
    output_format: str,
) -> None:
    """Make the report for one engine's vendor from a table of post-edits. Rivals and translators are anonymous."""
    from postedit.files import UserFile, write_whole
    from postedit.languages import language_tag
    from reports.inputs.pairs import by_pair
    from reports.inputs.tables import read_observations
    from reports.productivity.render import render, report_format, write_report
    from reports.vendor.appendix import new_model_appendix, vendor_appendix, vendor_report
    from reports.vendor.exchange import EXPORT_FORMATS, export_post_edits, new_model_cases
    from reports.vendor.findings import vendor_findings
    from reports.vendor.new_model import compare_models

    if report_path and report_format(report_path) in ("csv", "jsonl"):
        raise click.UsageError("A vendor's report lists no segments. Name it .html, .xlsx or .json.")
    if post_edits and post_edits.suffix.lower()[1:] not in EXPORT_FORMATS:
        raise click.UsageError("--post-edits needs a name that ends in .tmx, .csv or .xlsx.")

    observations = read_observations(UserFile.open(table), target_lang=target_lang)
    if target_lang:
        observations = [row for row in observations if row.target_lang == language_tag(target_lang)]
    names = {row.engine.casefold(): row.engine for row in observations if row.engine and row.edit_distance is not None}
    if engine.casefold() not in names:
        known = ", ".join(sorted(names.values())[:20]) or "none"
        raise InputError(f"{table}: no row has a post-edit of “{engine}”. Engines with mt and target: {known}.")
    engine = names[engine.casefold()]
    pairs = {pair: rows for pair, rows in by_pair(observations).items() if any(row.engine == engine for row in rows)}
    if len(pairs) > 1 and (new_model or post_edits):
        raise InputError(f"{table}: it holds {', '.join(map(str, pairs))}. Choose one with --to, or split the table.")

    findings = [
        vendor_findings(rows, engine, pair, share_text=share_text, show_rivals=show_rivals)
        for pair, rows in pairs.items()
    ]
    appendices, (pair, rows) = {"vendor": vendor_appendix(findings)}, pairs.popitem()
    if new_model:
        old_outputs = {row.source: row.mt for row in rows if row.engine == engine}
        cases, missing = new_model_cases(UserFile.open(new_model), rows, engine, old_outputs)
        appendices["new_model"] = new_model_appendix(compare_models(cases, engine), missing)
    report = vendor_report(engine, appendices, simulated=any(row.simulated for row in observations))
    if post_edits:
        write_whole(post_edits, export_post_edits(rows, engine, pair, post_edits.suffix.lower()[1:]))
    if report_path:
        write_report(report, report_path)
    click.echo(render(report, output_format), nl=False)
