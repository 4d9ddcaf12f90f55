import tempfile
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import click

from server.commands._options import OUTPUT_FILE, format_option
from server.commands._server import print_links, settings_options, write_trials_report
from server.core.settings import Settings


@click.command("demo")
@click.option("--report", type=OUTPUT_FILE, help="Play to the end, write the French trial's report here and exit.")
@settings_options(listening=True)
@format_option()
def command(report: Path | None, settings: Settings, output_format: str) -> None:
    """Serve sample jobs that simulated translators have begun. They are kept only if you give --data."""
    import numpy as np

    from reports.productivity.render import report_format
    from server.core.services import Services
    from server.demo.programme import start_demo
    from server.running import running_server, until_stopped

    if report:
        report_format(report)
    with ExitStack() as stack:
        if click.get_current_context().get_parameter_source("data") is not click.core.ParameterSource.COMMANDLINE:
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="tryandsee-demo-"))
            settings = replace(settings, data=Path(folder), database=None)
        services = stack.enter_context(Services(settings) if report else running_server(settings))
        services.rng = np.random.default_rng(0)
        demo = start_demo(services, to_the_end=report is not None)
        if report:
            write_trials_report(services, [demo.project_id], report, output_format)
        else:
            with until_stopped():
                print_links(services.settings, demo.links, output_format)
