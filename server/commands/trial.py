from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from postedit.errors import InputError
from postedit.events import LEVELS
from postedit.files import UserFile
from server.commands._options import INPUT_FILE, format_option
from server.commands._server import print_links, settings_options
from server.core.settings import Settings

if TYPE_CHECKING:
    from sqlmodel import Session

    from broker.batches import Reply
    from server.core.actions import Scope


@click.command("trial")
@click.argument("files", metavar="FILE...", type=INPUT_FILE, nargs=-1, required=True)
@click.option("--engine", "specs", metavar="SPEC", multiple=True, required=True, help="NAME=KIND[,key=value...]")
@click.option("--from", "source_lang", default="", help="The source language, if the files do not state it.")
@click.option("--to", "target_lang", default="", help="The target language, if the files do not state it.")
@click.option("--translator", "translators", metavar="NAME", multiple=True, help="Several share the job equally.")
@click.option("--memory", type=INPUT_FILE, help="A TMX file, for match bands.")
@click.option("--name", help="The project's name. Default: the first file's.")
@click.option("--no-mt-share", type=float, default=0.15, show_default=True, help="The fraction that gets no MT.")
@click.option("--level", type=click.Choice(LEVELS), default="timing", show_default=True, help="The most to log.")
@click.option("--local-only", is_flag=True, help="Refuse engines that send text to others.")
@click.option("--replace-targets", is_flag=True, help="Put segments that have a target into the trial.")
@settings_options(listening=True)
@format_option()
def command(
    files: tuple[Path, ...],
    specs: tuple[str, ...],
    translators: tuple[str, ...],
    memory: Path | None,
    name: str | None,
    settings: Settings,
    output_format: str,
    **project_settings: Any,
) -> None:
    """Start a trial on your files and print a link for each role. `tryandsee serve` takes it up again later."""
    from broker.spec import EngineSpec
    from server.core import access
    from server.core.actions import Scope
    from server.engines.actions import add_engine
    from server.people.actions import invite
    from server.projects.actions import create_project
    from server.running import running_server, until_stopped

    engines = [EngineSpec.parse(spec) for spec in specs]
    uploads, tmx = [UserFile.open(path) for path in files], UserFile.open(memory) if memory else None
    with running_server(settings) as services:
        with Scope.of_administrator(services) as (scope, db):
            created = create_project(
                scope, name=name or Path(uploads[0].name).stem, files=uploads, memory=tmx, **project_settings
            )
            if len(created.projects) > 1:
                raise InputError(
                    "`trial` takes one target language: choose with --to. For several, use `manage create-project`."
                )
            project = scope.project
            warnings = [created.warning, *(add_engine(scope, spec=spec).warning for spec in specs)]
            links = {"manager": access.new_link(db, scope.account, services.settings)}
            for translator in translators or ["Translator"]:
                links[f"translator {translator}" if translators else "translator"] = (
                    invite(scope, name=translator).link or ""
                )
            _share_equally(scope, db, translators or ("Translator",))
            for engine in engines:
                links[f"vendor {engine.name}"] = (
                    invite(scope, name=engine.name, role="vendor", engine=engine.name).link or ""
                )
        for warning in filter(None, warnings):
            click.echo(warning, err=True)
        for engine in (engine for engine in engines if engine.kind != "file"):
            services.fanout.submit(
                engine, ["Good morning."], project.source_lang, project.target_lang, _warn_of_failure
            )
        with until_stopped():
            print_links(services.settings, links, output_format)


def _share_equally(scope: "Scope", db: "Session", translators: tuple[str, ...]) -> None:
    """Assign each translator one unbroken stretch of the job's segments."""
    from server.files.progress import progress_of
    from server.people.actions import assign

    sizes = {share.file: share.last for share in progress_of(db, scope.project)}
    total, passed = sum(sizes.values()), 0
    for file, size in sizes.items():
        for place, translator in enumerate(translators):
            start, end = (total * cut // len(translators) - passed for cut in (place, place + 1))
            if (first := max(start, 0) + 1) <= (last := min(end, size)):
                assign(scope, file=file, translator=translator, first=first, last=last)
        passed += size


def _warn_of_failure(reply: "Reply") -> None:
    if failure := reply.outputs[0].failure:
        click.echo(f"Engine {reply.spec.name} does not work: {failure}", err=True)
