"""`tryandsee simulate`"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from postedit.errors import InputError
from server.commands._options import INPUT_FILE, format_option, print_json
from server.commands._race_options import race_options

if TYPE_CHECKING:
    from broker.race import RaceSettings
    from broker.simulation import Summary


@click.command("simulate")
@click.argument("table", type=INPUT_FILE)
@click.option("--runs", type=click.IntRange(1), default=200, show_default=True, help="How many trials to simulate.")
@race_options(no_mt_share=0)
@click.option(
    "--delay",
    type=click.IntRange(0, 10_000),
    default=0,
    help="Confirm each segment this many segments later on average, and the harder ones later still.",
)
@click.option(
    "--max-segments",
    type=click.IntRange(1, 1_000_000),
    default=100_000,
    show_default=True,
    help="Give up a trial after this many.",
)
@click.option("--shortlist", type=INPUT_FILE, help="Seed each race with this JSON result of `tryandsee shortlist`.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True, help="Of the random draws.")
@format_option()
def command(
    table: Path,
    runs: int,
    settings: "RaceSettings",
    delay: int,
    max_segments: int,
    shortlist: Path | None,
    seed: int,
    output_format: str,
) -> None:
    """Run the race many times on recorded post-edits.

    In TABLE every engine was post-edited on every segment, so the best engine is known. Each trial draws segments
    with replacement and sees only the post-edit of the engine that it picks.
    """
    import numpy as np
    from tqdm import trange

    from broker.simulation import run, summarise
    from broker.simulation.recorded import TableWorld
    from postedit.files import UserFile
    from reports.inputs.tables import COLUMNS, read_post_edits, table_observations

    file = UserFile.open(table)
    observations = table_observations(read_post_edits(file, (*COLUMNS, "segment|source", "mt", "target")))
    try:
        world = TableWorld(observations, settings, delay)
    except InputError as error:
        raise file.error(str(error)) from None
    if world.left_out:
        click.echo(f"Using {world.segments:,} segments. {world.left_out:,} lack an arm and are left out.", err=True)
    if not world.sharing:
        click.echo("Identical outputs were edited too differently to share observations, so none are shared.", err=True)
    expected = _expected(shortlist, world.engines) if shortlist else None
    numbers = trange(runs, desc="Simulating", unit="trial", leave=False, delay=0.5)
    rngs = (np.random.default_rng([seed, number]) for number in numbers)
    summary = summarise(world, (run(world, settings, rng, max_segments, expected) for rng in rngs))
    if output_format == "json":
        print_json(summary)
    else:
        click.echo(_text(summary))


def _expected(path: Path, engines: list[str]) -> dict[str, float]:
    import msgspec

    from postedit.files import UserFile
    from reports.shortlist.findings import Shortlist

    file = UserFile.open(path)
    try:
        expected = msgspec.json.decode(file.text(), type=Shortlist).expected()
    except msgspec.DecodeError:
        raise file.error("this is not what `tryandsee shortlist --format json` prints.") from None
    if expected.keys().isdisjoint(engines):
        raise file.error("it ranks none of the table's engines. Name them as the engine column does.")
    return expected


def _text(summary: "Summary") -> str:
    from reports.output.tables import Column, aligned_lines, count, distance

    verdicts = ", ".join(f"{verdict.replace('_', ' ')} {runs:,}" for verdict, runs in summary.verdicts.items())
    lines = [
        f"Simulated trials  {summary.runs:,} ({verdicts})",
        f"Mean segments     {summary.mean_segments:,.0f} ({summary.mean_words:,.0f} words); "
        f"half took at most {summary.median_segments:,.0f}, nine in ten at most {summary.p90_segments:,.0f}",
        f"Wrong verdicts    {summary.wrong_rate:.1%}",
        f"Excess edits      {summary.mean_excess_edits:,.1f} a trial, in whole segments rewritten",
    ]
    if summary.unfinished_rate:
        lines.append(f"Given up          {summary.unfinished_rate:.1%}, at --max-segments")
    columns = [Column("Engine"), Column("Edit distance", distance), Column("Behind best", distance)]
    columns += [Column("Recommended", "{:.1%}".format), Column("Mean segments", count)]
    rows = [
        (row.engine, row.edit_distance, row.behind, row.recommended_rate, row.mean_segments) for row in summary.engines
    ]
    return "\n".join([*lines, "", *aligned_lines(columns, rows)])
