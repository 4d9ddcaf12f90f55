"""`tryandsee score`"""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from server.commands._options import INPUT_FILE, format_option, print_json, rest_the_collector

if TYPE_CHECKING:
    from postedit.scores.table import ScoredTable


@click.command("score")
@click.argument("table", type=INPUT_FILE)
@click.option("--to", "language", metavar="LANGUAGE", help="The language of rows that have no target_lang.")
@click.option(
    "--tokenize",
    type=click.Choice(["13a", "intl", "zh", "char", "ja-mecab", "ko-mecab", "none"]),
    help="Use this tokeniser of sacreBLEU's for BLEU, to compare with published scores.  [default: by language]",
)
@click.option("--processes", type=click.IntRange(min=1), help="The most processes to use.  [default: one a core]")
@format_option("text", "csv", "json")
def command(table: Path, language: str | None, tokenize: str | None, processes: int | None, output_format: str) -> None:
    """Score MT against its post-edits: edit distance, HTER, chrF and BLEU.

    TABLE needs the columns mt and target. Text gives the totals of each engine, csv every row, and json both.
    """
    rest_the_collector()
    from postedit.files import UserFile
    from postedit.scores.table import score_table

    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    scored = score_table(UserFile.open(table), language or "", processes or cores, tokenize or "")
    if output_format == "json":
        columns = scored.columns()
        rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        print_json({"signatures": scored.signatures(), "totals": scored.totals(), "rows": rows})
        return
    click.echo(_csv(scored) if output_format == "csv" else _text(scored), nl=False)
    for signature in scored.signatures():
        click.echo(signature, err=output_format == "csv")


def _csv(scored: "ScoredTable") -> str:
    columns = scored.columns()
    lines = map(",".join, zip(*(map(str, column) for column in columns.values()), strict=True))
    return "\n".join([",".join(columns), *lines, ""])


def _text(scored: "ScoredTable") -> str:
    from reports.output.tables import Column, aligned_lines, count, decimal, distance

    totals = scored.totals()
    names = [
        " ".join(filter(None, (">".join(filter(None, (total.source_lang, total.target_lang))), total.engine))) or "all"
        for total in totals
    ]
    columns = [Column(""), Column("segments", count), Column("words", count), Column("distance", distance)]
    columns += [Column("HTER", distance), Column("chrF", decimal), Column("BLEU", decimal)]
    rows = [
        (name, total.segments, total.ter_words, total.edit_distance, total.hter, total.chrf, total.bleu)
        for name, total in zip(names, totals, strict=True)
    ]
    lines = aligned_lines(columns, rows)
    lines += ["", "Distance and HTER: lower is better, 0 is untouched. chrF and BLEU: higher is better, up to 100."]
    if left_out := len(scored.scores) - sum(total.segments for total in totals):
        lines.append(f"Rows left out of the totals for having no MT or no post-edit: {left_out:,}.")
    if len(totals) > 1:
        lines.append("Totals are not adjusted for translator or text. To rank engines, use tryandsee analyse.")
    return "\n".join([*lines, ""])
