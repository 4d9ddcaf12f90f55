"""Writes reference.md from the commands themselves: `python -m docs.reference`."""

import inspect
from collections.abc import Iterator
from pathlib import Path

import click

import cat_plugin.commands
import server.commands

PAGE = Path(__file__).with_suffix(".md")

_SERVER_OPTIONS = ("data", "database", "public_url", "host", "port")
_INTRODUCTION = """# Commands

This page is generated from the commands' own help. Results go to standard output, and progress and errors to standard
error. A `SPEC` names an [engine](engines.md); the columns of a `TABLE` are under [reports](reports.md#from-files).

`demo` and `trial` also take the options of `serve`, bar those for backups. `database` and `manage` take its `--data`,
`--database` and `--public-url`. Each `manage` command takes `--format json`, and `--project ID` where there are several
projects.
"""


def reference() -> str:
    programs = server.commands.main, cat_plugin.commands.main
    sections = (section for main in programs for section in _sections(click.Context(main, info_name=main.name)))
    return "\n".join([_INTRODUCTION, *sections])


def _sections(context: click.Context) -> Iterator[str]:
    command, path = context.command, context.command_path
    arguments = [param.make_metavar(context) for param in command.params if isinstance(param, click.Argument)]
    level = "#" * min(1 + len(path.split()), 4)
    yield f"{level} {' '.join([path, *arguments])}\n\n{inspect.cleandoc(command.help or '').replace(chr(8), '')}\n"
    common = () if path.startswith(("tryandsee serve", "tryandsee-cat")) else _SERVER_OPTIONS
    common += ("output_format", "project") if path.startswith("tryandsee manage") else ()
    options = [param for param in command.params if isinstance(param, click.Option) and param.name not in common]
    if records := [record for option in options if (record := option.get_help_record(context))]:
        yield "".join(f"- `{names}` {text}".rstrip() + "\n" for names, text in records)
    if isinstance(command, click.Group):
        for name in command.list_commands(context):
            if (subcommand := command.get_command(context, name)) and not subcommand.hidden:
                yield from _sections(click.Context(subcommand, context, name))


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
