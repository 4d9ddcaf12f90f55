import click

from server.commands._options import format_option
from server.commands._server import print_links, settings_options
from server.core.settings import Settings


@click.command("serve")
@settings_options(listening=True, backing_up=True)
@format_option()
def command(settings: Settings, output_format: str) -> None:
    """Run the server. On a new database it prints the first manager's link."""
    from sqlmodel import select

    from server.core import access
    from server.running import running_server, until_stopped
    from server.store.tables import Account

    with running_server(settings, log_requests=True) as services:
        links = {}
        with services.store.write() as db:
            if db.exec(select(Account)).first() is None:
                links["manager"] = access.new_link(db, access.first_administrator(db), services.settings)
        with until_stopped():
            print_links(services.settings, links, output_format)
