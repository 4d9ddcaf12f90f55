import tempfile
from pathlib import Path

import click

from postedit.files import UserFile
from server.commands._options import INPUT_FILE, OUTPUT_FILE, format_option
from server.commands._server import write_trials_report
from server.core.settings import Settings


@click.command("replay")
@click.argument("table", type=INPUT_FILE)
@click.option("--report", type=OUTPUT_FILE, help="Write the report here, in the format of its extension.")
@format_option()
def command(table: Path, report: Path | None, output_format: str) -> None:
    """Play a table with every engine's post-edit of every segment through a real agent and server."""
    from tqdm import tqdm

    from reports.inputs.tables import read_post_edits, table_observations
    from reports.productivity.render import report_format
    from server.demo.replay import recordings_by_pair, replay
    from server.running import running_server

    if report:
        report_format(report)
    file = UserFile.open(table)
    columns = ["segment", "source_lang", "target_lang", "engine", "source", "mt", "target"]
    jobs = recordings_by_pair(table_observations(read_post_edits(file, columns)))
    if not any(engine for job in jobs for recordings in job for engine in recordings):
        raise file.error("no row names an engine, so there is nothing to draw.")
    with (
        tempfile.TemporaryDirectory(prefix="tryandsee-replay-") as folder,
        running_server(Settings(data=Path(folder), port=0)) as services,
    ):
        with tqdm(total=sum(map(len, jobs)), unit="segment", disable=None, leave=False) as bar:
            ids = [replay(services, job, Path(folder, f"agent-{n}"), bar.update) for n, job in enumerate(jobs)]
        write_trials_report(services, ids, report, output_format)
