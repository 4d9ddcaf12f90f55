from contextlib import closing
from pathlib import Path

import click

from server.commands._options import INPUT_FILE, OUTPUT_FILE
from server.commands._server import settings_options
from server.core.settings import Settings


@click.group("database")
def command() -> None:
    """Back up and restore the server's database, or move it to PostgreSQL."""


@command.command()
@click.argument("file", type=OUTPUT_FILE)
@settings_options(listening=False)
def backup(file: Path, settings: Settings) -> None:
    """Copy the whole database to a new file. The server may be running."""
    from server.backup import back_up
    from server.store import Store

    if not (settings.database or settings.data.is_dir()):
        raise click.ClickException(f"There is no data folder {settings.data}. See --data.")
    with closing(Store(settings.database_url)) as store:
        click.echo(f"Wrote {back_up(store, file):,} rows to {file}.", err=True)


@command.command()
@click.argument("file", type=INPUT_FILE)
@settings_options(listening=False)
def restore(file: Path, settings: Settings) -> None:
    """Fill a new database from a backup, or from a server's own tryandsee.db. Links and passwords keep working."""
    from server import backup
    from server.store import Store

    with closing(Store(settings.database_url)) as store:
        click.echo(f"Restored {backup.restore(file, store):,} rows.", err=True)
