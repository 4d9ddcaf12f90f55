from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from postedit.errors import InputError
from postedit.files import UserFile, write_whole
from server.commands._options import INPUT_FILE, OUTPUT_FILE, format_option, print_json
from server.commands._server import settings_options
from server.core.settings import Settings

if TYPE_CHECKING:
    from server.core.actions import Action, Field


def _actions() -> Mapping[str, "Action"]:
    import server.features  # noqa: F401 - for its actions
    from server.core.actions import all_actions

    return all_actions()


class _Actions(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_actions())

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        action = _actions().get(cmd_name)
        return _subcommand(action) if action else None


@click.group("manage", cls=_Actions)
def command() -> None:
    """Do anything that the manager's pages do, as an administrator, whether or not the server runs."""


def _subcommand(action: "Action") -> click.Command:
    options = [_option(field) for field in action.fields]
    if action.on_project:
        number = click.IntRange(1, 2**31 - 1)
        options.insert(0, click.Option(["--project"], type=number, metavar="ID", help="Needed if there are several."))
    if action.downloads:
        options.append(click.Option(["--output"], type=OUTPUT_FILE, help="Where to save it. Default: standard output."))
    run = format_option()(settings_options(listening=False)(partial(_run, action)))
    return click.command(action.name, params=[*options], help=action.help)(run)


def _option(field: "Field") -> click.Option:
    import msgspec

    flag = "--" + field.name.replace("_", "-")
    described = [part.description for part in field.parts if isinstance(part, msgspec.Meta) and part.description]
    required = field.default is msgspec.NODEFAULT
    if not required and field.default:
        described.append(f"[default: {field.default}]")
    if bool in field.parts:
        return click.Option([f"{flag}/--no-{flag[2:]}"], default=None, help=" ".join(described))
    choices = field.choices
    numeric = int in field.parts or float in field.parts
    return click.Option(
        [flag],
        type=INPUT_FILE if field.is_file else click.Choice(choices, case_sensitive=False) if choices else str,
        metavar="NUMBER" if numeric else None,
        multiple=field.is_list,
        required=required,
        help=" ".join(described),
    )


def _run(
    action: "Action",
    settings: Settings,
    output_format: str,
    project: int | None = None,
    output: Path | None = None,
    **given: Any,
) -> None:
    from werkzeug.exceptions import HTTPException

    from server.core import access
    from server.core.actions import FileWithWarning
    from server.core.services import Services
    from server.segments.versioning import derive_due_earnings
    from server.store.tables import ServerValue

    fields = {name: _loaded(value) for name, value in given.items() if value not in (None, ())}
    with Services(settings) as services:
        with services.store.write() as db:
            derive_due_earnings(db)
            account = access.first_administrator(db)
            if not settings.public_url and (served := db.get(ServerValue, "base_url")):
                services.settings = replace(settings, public_url=served.value)
            if action.on_project and project is None:
                if len(projects := access.projects_of(db, account)) != 1:
                    raise InputError(f"There are {len(projects)} projects here. Give --project, or check --data.")
                project = projects[0].id
        try:
            result = action.run(services, account, project, fields)
        except HTTPException as error:
            raise InputError(error.description) from None
    if isinstance(result, UserFile):
        if output:
            write_whole(output, result.data)
        else:
            click.echo(result.data, nl=False)
        if isinstance(result, FileWithWarning):
            click.echo(result.warning, err=True)
    elif output_format == "json":
        print_json(result)
    else:
        _print_text(result)


def _loaded(value: Any) -> Any:
    if isinstance(value, tuple):
        return [_loaded(item) for item in value]
    return UserFile.open(value) if isinstance(value, Path) else value


def _print_text(result: Any) -> None:
    from server.commands._text import lines_of
    from server.core.actions import Done

    if isinstance(result, Done):
        click.echo("\n".join(filter(None, [result.message, result.link])))
        if result.warning:
            click.echo(result.warning, err=True)
    else:
        click.echo("\n".join(lines_of(result)))
