"""`tryandsee posteditese`"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from postedit.errors import InputError
from reports.style import require_extra
from server.commands._options import INPUT_FILE, format_option, print_json

if TYPE_CHECKING:
    from postedit.observations import Observation


@click.command("posteditese")
@click.argument("files", nargs=-1, required=True, type=INPUT_FILE)
@click.option("--from", "source_lang", metavar="LANG", help="The source language, where a file names none.")
@click.option("--to", "target_lang", metavar="LANG", help="The target language, where a file names none.")
@click.option("--engine", metavar="NAME", help="Only this engine's post-edits.")
@format_option("text", "json", "html")
def command(
    files: tuple[Path, ...], source_lang: str | None, target_lang: str | None, engine: str | None, output_format: str
) -> None:
    """Tell whether post-edited text differs from text that was translated from scratch.

    FILES are CAT-tool files, or tables with the columns engine (empty for no MT) and target. Give source,
    translator, document and segment too if you have them.
    """
    require_extra()
    from reports.inputs.frame import frame_of
    from reports.inputs.tables import UNKNOWN_LANGUAGE
    from reports.productivity.render import render
    from reports.productivity.report import Report
    from reports.style.appendix import comparisons_appendix
    from reports.style.posteditese import compare

    corpora = {
        name: [row for row in rows if not (engine and row.engine) or row.engine.casefold() == engine.casefold()]
        for name, rows in _read(files, source_lang, target_lang).items()
    }
    work = [row for rows in corpora.values() for row in rows if row.target.strip() and not row.excluded]
    if not any(row.engine for row in work):
        raise InputError(f"No row has a post-edit{f' of “{engine}”' if engine else ''}: an engine, and a target.")
    if all(row.engine for row in work):
        raise InputError("No row was translated from scratch. Leave engine empty in those that were.")
    if any(row.target_lang == UNKNOWN_LANGUAGE for row in work):
        raise InputError("The target language is not named. Give it with --to, or in a column target_lang.")
    appendix = comparisons_appendix([found for name, rows in corpora.items() for found in compare(rows, name)])
    simulated = any(row.simulated for row in work)
    if output_format == "json":
        print_json({"simulated": simulated, "pairs": appendix.data})
    else:
        report = Report("Post-editese", simulated, {}, [], frame_of([]), {"posteditese": appendix})
        click.echo(render(report, output_format), nl=False)


def _read(paths: tuple[Path, ...], source_lang: str | None, target_lang: str | None) -> "dict[str, list[Observation]]":
    from postedit.files import UserFile
    from reports.inputs.cat_files import cat_observations, is_cat_file
    from reports.style.versions import read_versions

    corpora, cat_files = dict[str, list["Observation"]](), []
    for file in {file.data: file for file in map(UserFile.open, paths)}.values():
        if is_cat_file(file):
            cat_files.append(file)
        else:
            for name, rows in read_versions(file, source_lang, target_lang).items():
                corpora.setdefault(name, []).extend(rows)
    corpora.setdefault("", []).extend(cat_observations(cat_files, source_lang=source_lang, target_lang=target_lang))
    return corpora
