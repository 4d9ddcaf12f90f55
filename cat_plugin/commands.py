"""The `tryandsee-cat` command. What is heavy is imported inside the commands, so that `--help` answers at once."""

from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import click
from platformdirs import user_data_path

from cat_plugin.command_group import CommandGroup
from postedit.errors import InputError

if TYPE_CHECKING:
    from cat_plugin.agent.home import Home
    from cat_plugin.agent.relay import Relay

_FOLDER = click.Path(file_okay=False, path_type=Path)
_PORT = click.IntRange(0, 65535)


class _Options(NamedTuple):
    folder: Path
    port: int

    @property
    def home(self) -> "Home":
        from cat_plugin.agent.home import Home

        return Home(self.folder)

    def relays(self, project: str | None = None) -> "list[Relay]":
        """The joined jobs, only to be read. They are closed when the command ends."""
        from cat_plugin.agent.relay import Relay

        relays = [Relay(path) for path in self.home.journals()]
        for relay in relays:
            click.get_current_context().with_resource(closing(relay))
        chosen = [relay for relay in relays if project in (None, relay.sync.job.project)]
        if project is not None and not chosen:
            raise InputError(f"You have joined no job named “{project}”. See: tryandsee-cat status")
        return chosen


@click.group("tryandsee-cat", cls=CommandGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "--folder",
    type=_FOLDER,
    envvar="TRYANDSEE_CAT_FOLDER",
    show_envvar=True,
    help="Where the agent keeps its jobs. By default, in your own application data.",
)
@click.option(
    "--port",
    type=_PORT,
    default=8517,
    show_default=True,
    envvar="TRYANDSEE_CAT_PORT",
    show_envvar=True,
    help="The agent's loopback port. If it is taken, a free one is used.",
)
@click.pass_context
def main(context: click.Context, folder: Path | None, port: int) -> None:
    """The translator's agent: keeps proposals and your work on this computer, so that you never wait."""
    context.obj = _Options(folder or user_data_path("tryandsee-cat", appauthor=False), port)


@main.command()
@click.argument("link")
@click.pass_obj
def join(options: _Options, link: str) -> None:
    """Fetch the jobs behind your link and start the agent, which then fetches later ones by itself."""
    from cat_plugin.agent import process
    from cat_plugin.agent.joining import jobs_behind, join_all
    from cat_plugin.agent.upstream import Link

    jobs = jobs_behind(Link.parse(link))
    with process.stopped(options.home, options.port):
        join_all(options.home, jobs)
    process.start(options.home, options.port)
    click.get_current_context().invoke(status)


@main.command()
@click.option("--format", "output_format", type=click.Choice(["text", "json"]), default="text", show_default=True)
@click.pass_obj
def status(options: _Options, output_format: str) -> None:
    """Show your jobs, and whether the server has all of your work."""
    import msgspec

    from cat_plugin.agent.status import describe, status_of

    found = status_of(options.home, options.relays())
    click.echo(describe(found) if output_format == "text" else msgspec.json.format(msgspec.json.encode(found)))


@main.command()
@click.argument("folder", type=_FOLDER, default="delivery")
@click.option("--job", help="Only the job with this name.")
@click.pass_obj
def export(options: _Options, folder: Path, job: str | None) -> None:
    """Write the translated files to FOLDER (by default, “delivery”). This needs no server."""
    from cat_plugin.agent.relay import write_all
    from cat_plugin.names import file_names

    relays = options.relays(job)
    if not relays:
        raise InputError("There is nothing to export. First run: tryandsee-cat join LINK")
    names = file_names({place: relay.sync.job.project for place, relay in enumerate(relays)})
    for place, relay in enumerate(relays):
        files, into = relay.journal.files(), folder / names[place] if len(relays) > 1 else folder
        paths = relay.export_to(into, [file.id for file in files])
        for file, path in zip(files, paths, strict=True):
            click.echo(path)
            if file.confirmed < file.segments:
                click.echo(f"{file.segments - file.confirmed} of its segments are not confirmed.", err=True)
        if rescued := relay.journal.rescued():
            for path in write_all(into / "rescued", rescued):
                click.echo(path)
                click.echo("The server lost this file when it was restored. Tell your project manager.", err=True)


@main.command()
@click.argument("job")
@click.option("--lose-unsent", is_flag=True, help="Leave although the server does not have all of your work.")
@click.pass_obj
def leave(options: _Options, job: str, lose_unsent: bool) -> None:
    """Remove the job named JOB, with its text, from the agent."""
    from cat_plugin.agent import process

    with process.stopped(options.home, options.port):
        relays = options.relays(job)
        if not lose_unsent and any(relay.journal.unsent() for relay in relays):
            raise InputError("The server does not have all of your work yet. See: tryandsee-cat status")
        for relay in relays:
            relay.close()
            options.home.leave(relay.sync.job.id)


@main.command()
@click.pass_obj
def start(options: _Options) -> None:
    """Start the agent in the background. The OmegaT plugin does this by itself."""
    from cat_plugin.agent import process

    process.start(options.home, options.port)


@main.command()
@click.pass_obj
def run(options: _Options) -> None:
    """Run the agent in this terminal."""
    import logging
    import os
    import signal
    import sys

    from cat_plugin.agent.running import serving

    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    os.umask(0o077)
    # By default, a background thread may keep an editor's request waiting for 5 ms at a time.
    sys.setswitchinterval(0.0005)
    with options.home.locked(), suppress(KeyboardInterrupt), serving(options.home, options.port) as agent:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        logging.info("The agent is at %s", agent.url)
        # Windows delivers Ctrl+C only between waits.
        while not agent.stopping.wait(1):
            pass


@main.command()
@click.pass_obj
def stop(options: _Options) -> None:
    """Stop the agent. Unsent work stays on disk until it runs again."""
    from cat_plugin.agent import process

    with process.stopped(options.home):
        pass


@main.command("install-omegat")
@click.option("--config-dir", type=_FOLDER, help="OmegaT's configuration folder, if you start it with another.")
@click.pass_obj
def install_omegat(options: _Options, config_dir: Path | None) -> None:
    """Install the OmegaT plugin for this user."""
    from cat_plugin.agent.process import command_line
    from cat_plugin.omegat.install import PluginInUseError, default_config_folder, install

    start_command = command_line(options.home, options.port, "start")
    while True:
        try:
            click.echo(install(config_dir or default_config_folder(), options.home.address_file, start_command))
            break
        except PluginInUseError as error:
            click.confirm(f"{error} Close OmegaT. Try again?", default=True, abort=True, err=True)
    click.echo("The plugin loads when OmegaT next starts.", err=True)


@main.command()
@click.argument("state", type=click.Choice(["on", "off"]))
@click.option("--port", type=click.IntRange(1, 65535), default=8500, show_default=True, help="As set in your tool.")
@click.pass_obj
def gateway(options: _Options, state: str, port: int) -> None:
    """Give proposals to Trados, memoQ or Wordfast through their OPUS-CAT connector."""
    from cat_plugin.agent import process
    from cat_plugin.agent.running import loopback_socket
    from postedit.files import write_whole

    with process.stopped(options.home, options.port):
        if state == "off":
            options.home.gateway_file.unlink(missing_ok=True)
            return
        if (trial := loopback_socket(port)) is None:
            raise InputError(f"Port {port} is taken. Close OPUS-CAT's own engine, or choose another with --port.")
        trial.close()
        write_whole(options.home.gateway_file, str(port).encode())
    process.start(options.home, options.port)
    click.echo(f"Point your tool's OPUS-CAT connector at localhost, port {port}.")
