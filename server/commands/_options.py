"""Options and output that several commands share."""

import atexit
import gc
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from postedit.errors import InputError

_Command = TypeVar("_Command", bound=Callable[..., Any])


class _File(click.Path):
    """Refuses a command that would write over a file that it reads."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        path = Path(super().convert(value, param, ctx))  # type: ignore[arg-type]
        if ctx and path.is_file():
            status = path.stat()
            uses = ctx.meta.setdefault(__name__, {})
            if uses.setdefault((status.st_dev, status.st_ino), self) is not self:
                raise InputError(f"{path}: this is one of the files to read. Write to another name.")
        return path


INPUT_FILE = _File(exists=True, dir_okay=False)
OUTPUT_FILE = _File(dir_okay=False, writable=True)


def format_option(*formats: str) -> Callable[[_Command], _Command]:
    """`--format`, passed as `output_format`. The first is the default; with none given, text and json."""
    formats = formats or ("text", "json")
    choice = click.Choice(formats, case_sensitive=False)
    return click.option(
        "--format", "output_format", type=choice, default=formats[0], show_default=True, help="How to print the result."
    )


def rest_the_collector() -> None:
    """For the rest of the command, and at exit. Rows hold no cycles, but it would walk them again and again."""
    gc.disable()
    click.get_current_context().call_on_close(gc.enable)
    atexit.register(gc.freeze)


def print_json(result: object) -> None:
    """Dataclasses and structs print as objects, and NaN as null."""
    import msgspec

    click.echo(msgspec.json.format(msgspec.json.encode(result)))
