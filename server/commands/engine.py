"""`tryandsee engine`: try an engine, and list the kinds."""

from contextlib import closing

import click

from server.commands._options import format_option, print_json

SAMPLE = "Press the ⟦1⟧green button⟦/1⟧ to start the machine."


@click.group("engine")
def command() -> None:
    """Try an MT engine, or list the kinds of engine."""


@command.command()
@click.argument("spec")
@click.option("--from", "source_lang", required=True, metavar="LANGUAGE", help="The source language.")
@click.option("--to", "target_lang", required=True, metavar="LANGUAGE", help="The target language.")
@click.option("--text", help="What to translate, with tags as ⟦1⟧, ⟦/1⟧ and ⟦2/⟧.  [default: an English sentence]")
@format_option()
def check(spec: str, source_lang: str, target_lang: str, text: str | None, output_format: str) -> None:
    """Print an engine's translation of one sentence, or what is wrong.

    SPEC is NAME=KIND[,key=value...], such as inhouse=libretranslate,url=http://localhost:5000.
    """
    from broker.engines.file import read_outputs
    from broker.fanout import FanOut
    from broker.spec import EngineSpec
    from postedit.errors import InputError
    from postedit.files import UserFile
    from postedit.languages import language_tag
    from postedit.tags import coded, labelled
    from postedit.words import has_words

    engine, pair = EngineSpec.parse(spec), (language_tag(source_lang), language_tag(target_lang))
    if engine.kind == "file":
        if not engine.settings["path"]:
            raise InputError(f"Engine {engine.name}: add the setting path, to name the table to check.")
        table = UserFile.open(engine.settings["path"])
        text = text or next(iter(read_outputs(table, engine.settings["engine"], *pair)))
    source = coded(SAMPLE if text is None else text)
    if not has_words(source):
        raise InputError("--text holds no words to translate.")
    with closing(FanOut()) as fan_out:
        [reply] = fan_out.translate(engine, [source], *pair)
    [output], usage = reply.outputs, reply.usage
    (source_code, target_code), warning = engine.languages(*pair), engine.language_warning(pair[1])
    translation = output.text and labelled(output.text)
    if output_format == "json":
        about = {"engine": engine.name, "kind": engine.kind, "hosted": engine.hosted, "source": labelled(source)}
        outcome = {"translation": translation, "failure": output.failure, "tags_damaged": output.tags_damaged}
        codes = {"source_code": source_code, "target_code": target_code, "warning": warning or None}
        print_json(about | codes | outcome | usage._asdict() | {"cost": float(usage.cost) if engine.priced else None})
    elif translation:
        click.echo(translation)
        where = f"{engine.destination}, {'outside' if engine.hosted else 'inside'} your network"
        click.echo(f"{engine.name} answered in {usage.latency_ms} ms. Text goes to {where}.", err=True)
        if output.tags_damaged:
            click.echo("It lost or misplaced a tag or placeholder.", err=True)
    if output_format != "json" and engine.kind != "file":
        click.echo(f"The languages are sent as “{source_code}” and “{target_code}”. {warning}".strip(), err=True)
    if output.failure:
        raise InputError(f"Engine {engine.name}: {output.failure}")


@command.command("kinds")
@format_option()
def list_kinds(output_format: str) -> None:
    """List the kinds of engine and their settings."""
    from broker.spec import options_by_kind

    options = options_by_kind()
    if output_format == "json":
        print_json(options)
        return
    for kind, settings in options.items():
        click.echo(kind)
        for name, setting in settings.items():
            click.echo(f"  {name:<21}{setting.help}" + "".join(f" [{note}]" for note in setting.notes))
