"""`tryandsee process`"""

from pathlib import Path

import click

from server.commands._options import INPUT_FILE, print_json

_TABLES = ("kd", "fd", "pu", "au", "st", "tt", "sg", "attention", "activities")


@click.command("process")
@click.argument("logs", metavar="LOG...", nargs=-1, required=True, type=INPUT_FILE)
@click.option("--table", "name", type=click.Choice(_TABLES, case_sensitive=False), help="Write this TPR-DB table.")
@click.option("--models", is_flag=True, help="Add the hidden Markov model and the mixed-effects models to the summary.")
@click.option("--alone", is_flag=True, help="Take entropies over these logs only, not over the alignments beside them.")
@click.option("--from", "source_lang", metavar="LANGUAGE", help="For logs that do not state it.")
@click.option("--to", "target_lang", metavar="LANGUAGE", help="For logs that do not state it.")
@click.option(
    "--format",
    "output_format",
    type=click.Choice(("text", "json", "html"), case_sensitive=False),
    default="text",
    show_default=True,
    help="As text, a table is tab-separated. html is the summary with its graphs.",
)
def command(
    logs: tuple[Path, ...],
    name: str | None,
    models: bool,
    alone: bool,
    source_lang: str | None,
    target_lang: str | None,
    output_format: str,
) -> None:
    """Show where the time goes in keystroke and gaze logs.

    A LOG is from Translog-II, CASMACAT, PET or Qualitivity, or a TPR-DB .kd table, gzipped or not. Word alignments of
    the same name are found beside it, or in the study's alignment folder. Without --table, this prints a summary.
    """
    if name and (models or output_format == "html"):
        raise click.UsageError("--models and --format html are for the summary. Leave out --table.")
    from postedit.languages import language_tag
    from reports.process import tables
    from reports.process.notices import notices
    from reports.process.readers import read_logs
    from reports.process.study import Study

    sessions, others = read_logs(logs, alone=alone)
    for session in (*sessions, *others):
        session.source_lang = session.source_lang or (language_tag(source_lang) if source_lang else "")
        session.target_lang = session.target_lang or (language_tag(target_lang) if target_lang else "")
    if name:
        studies = [Study(sessions, others if name in tables.WITH_ENTROPIES else ())]
        studies[0].refuse_unplayable()
        made = tables.table(studies[0], name)
        click.echo(made.write_json() + "\n" if output_format == "json" else tables.tsv_bytes(made), nl=False)
    else:
        from reports.process import export

        pairs = export.pairs_of(sessions, others, models=models)
        studies = [pair.study for pair in pairs]
        for study in studies:
            study.refuse_unplayable()
        if output_format == "json":
            print_json(export.as_json(pairs))
        else:
            click.echo(export.as_html(pairs).encode() if output_format == "html" else export.as_text(pairs))
    for study in studies:
        for notice in notices(study):
            click.echo(notice, err=True)
