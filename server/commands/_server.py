"""Options of the commands that open the store or run the server."""

from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from server.commands._options import print_json
from server.core.settings import Settings

if TYPE_CHECKING:
    from server.core.services import Services

_Command = Callable[..., Any]


def settings_options(*, listening: bool, backing_up: bool = False) -> Callable[[_Command], _Command]:
    """Passes them to the command as one `settings`."""
    options: dict[str, dict[str, Any]] = {
        "data": {"type": click.Path(file_okay=False, path_type=Path), "help": "The folder for the server's data."},
        "database": {"metavar": "URL", "help": "A postgresql:// URL, instead of SQLite in the data folder."},
        "public_url": {"metavar": "URL", "help": "The address that others reach the server at, for links."},
    }
    if listening:
        options["host"] = {"help": "The address to listen on."}
        options["port"] = {"type": click.IntRange(0, 65535), "help": "The port to listen on; 0 takes a free one."}
    if backing_up:
        options["backups"] = {
            "type": click.Path(file_okay=False, path_type=Path),
            "help": "A folder for daily backups.",
        }
        options["keep_backups"] = {"type": click.IntRange(1), "help": "How many of them to keep."}

    def decorate(command: _Command) -> _Command:
        @wraps(command)
        def with_settings(*args: Any, **values: Any) -> Any:
            return command(*args, settings=Settings(**{name: values.pop(name) for name in options}), **values)

        decorated: _Command = with_settings
        for name, details in reversed(options.items()):
            decorated = click.option(
                f"--{name.replace('_', '-')}",
                default=getattr(Settings, name),
                envvar=f"TRYANDSEE_{name.upper()}",
                show_default=True,
                show_envvar=True,
                **details,
            )(decorated)
        return decorated

    return decorate


def print_links(settings: Settings, links: dict[str, str], output_format: str) -> None:
    if output_format == "json":
        print_json({"url": settings.base_url, "links": links})
    else:
        width = max(map(len, links), default=0)
        for role, link in links.items():
            click.echo(f"{role:<{width}}  {link}")
    click.echo(f"Serving on {settings.base_url}. Stop with Ctrl+C.", err=True)
    if settings.loopback_warning:
        click.echo(f"{settings.loopback_warning} Give it with --host and --public-url.", err=True)


def write_trials_report(
    services: "Services", project_ids: Sequence[int], path: Path | None, output_format: str
) -> None:
    """One report on the whole trials of these projects: printed, and written to the path if there is one."""
    import polars as pl

    from reports.productivity.render import render, write_report
    from server.reporting.builds import report_of
    from server.reporting.subjects import Subject
    from server.store.tables import Project

    with services.store.read() as db:
        trial_ids = (db.get_one(Project, project_id).trial_id for project_id in project_ids)
        report, *others = (report_of(db, Subject.whole_trial(db, None, trial_id)) for trial_id in trial_ids)
    for other in others:
        report.pairs += other.pairs
        report.segments = pl.concat([report.segments, other.segments], how="diagonal").drop("row").with_row_index("row")
    if path:
        write_report(report, path)
    click.echo(render(report, output_format))
