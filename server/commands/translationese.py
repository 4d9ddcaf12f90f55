"""`tryandsee translationese`"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from postedit.errors import InputError
from reports.style import require_extra
from server.commands._options import INPUT_FILE, OUTPUT_FILE, format_option, print_json

if TYPE_CHECKING:
    from reports.output.tables import Table
    from reports.style.model import Model
    from reports.style.sampling import Text

_table = click.argument("table", type=INPUT_FILE)
_language = click.option("--lang", metavar="LANG", help="Only this language; also for rows that name none.")
_features = click.option("--features", metavar="NAME,...", multiple=True, help="Use these feature sets.")
_tokens = click.option(
    "--tokens", type=click.IntRange(50, 100_000), default=2000, show_default=True, help="The size of a chunk."
)
_seed = click.option("--seed", type=click.IntRange(0, 2**31), default=0, help="Draw another sample of chunks.")


@click.group("translationese")
def command() -> None:
    """Tell translations from text that was first written in the language."""
    require_extra()


@command.command()
@_table
@_language
@_features
@_tokens
@_seed
@format_option()
def evaluate(
    table: Path, lang: str | None, features: tuple[str, ...], tokens: int, seed: int, output_format: str
) -> None:
    """Cross-validate a classifier for each feature set.

    TABLE has the columns text, label (original or translated) and lang. Give document and domain too if you can.
    """
    texts = _texts(table, lang, labelled=True)
    from reports.style import features as sets
    from reports.style import tables, translationese

    names = sets.feature_names(features)
    found = [translationese.evaluate(rows, language, names, tokens, seed) for language, rows in texts.items()]
    result = {
        "features": [feature for it in found for feature in it.features],
        "languages": [{key: value for key, value in vars(it).items() if key != "features"} for it in found],
    }
    _show(result, [table for it in found for table in tables.evaluation_tables(it)], output_format)


@command.command()
@_table
@click.option("--model", "model_path", type=OUTPUT_FILE, required=True, help="Where to save it, as JSON.")
@_language
@_features
@_tokens
@format_option()
def train(
    table: Path, model_path: Path, lang: str | None, features: tuple[str, ...], tokens: int, output_format: str
) -> None:
    """Train a classifier on a table like evaluate's, and save it. By default it uses function words."""
    language, texts = _one_language(table, lang, labelled=True)
    import msgspec

    from postedit.files import write_whole
    from reports.output.tables import Column, Row, Table, count
    from reports.style import model, tables
    from reports.style.features import feature_names

    made, notes = model.train(texts, language, feature_names(features), tokens)
    write_whole(model_path, msgspec.json.format(msgspec.json.encode(made)))
    columns = [Column("Feature sets"), Column("Chunks", count), Column("Accuracy", tables.share, "cross-validated")]
    row = Row([", ".join(made.weights), made.chunks, made.accuracy])
    result = {"lang": language, "features": list(made.weights), "chunks": made.chunks, "accuracy": made.accuracy}
    _show(result | {"notes": notes}, [Table(f"Saved {model_path}", columns, [row], " ".join(notes))], output_format)


@command.command()
@_table
@click.option("--model", "model_path", type=INPUT_FILE, required=True, help="From train.")
@format_option()
def apply(table: Path, model_path: Path, output_format: str) -> None:
    """Label each document of a table (columns text and, if you have it, document) with a saved model."""
    model = _model(model_path)
    from reports.style.model import classify
    from reports.style.tables import passage_table

    passages = classify(model, _one_language(table, model.lang, labelled=False)[1])
    hint = f"above 0 is {model.labels[1]}, beyond ±1 is clear"
    note = "Short passages, and subjects unlike the training text’s, are often labelled wrongly."
    _show({"lang": model.lang, "passages": passages}, [passage_table(passages, hint, note)], output_format)


@command.command()
@_table
@click.option("--domains", type=click.IntRange(1, 20), help="Find this many domains too, where the table names none.")
@click.option("--flat", is_flag=True, help="Find domains and origins at once, not in two phases.")
@click.option("--model", "model_path", type=INPUT_FILE, help="From train, on any domain. It only names the clusters.")
@_language
@_features
@_tokens
@_seed
@format_option()
def cluster(
    table: Path,
    domains: int | None,
    flat: bool,
    model_path: Path | None,
    lang: str | None,
    features: tuple[str, ...],
    tokens: int,
    seed: int,
    output_format: str,
) -> None:
    """Split a table's text into originals and translations without training. If it has labels, check against them."""
    if flat and not domains:
        raise click.UsageError("--flat needs --domains.")
    language, texts = _one_language(table, lang, labelled=False)
    from reports.style import clustering, tables
    from reports.style.features import feature_names

    names, model = feature_names(features), _model(model_path) if model_path else None
    found = clustering.cluster(texts, language, names, tokens, domains=domains, flat=flat, model=model, seed=seed)
    _show(found, tables.clustering_tables(found), output_format)


@command.command()
@click.argument("tmx", type=INPUT_FILE)
@click.option("--from", "source_lang", metavar="LANG", required=True, help="The wanted source language.")
@click.option("--to", "target_lang", metavar="LANG", required=True, help="The wanted target language.")
@click.option("--model", "model_paths", type=INPUT_FILE, multiple=True, required=True, help="For either, or one each.")
@click.option("--export", type=OUTPUT_FILE, help="Write the units that run the wanted way, as TMX.")
@format_option()
def direction(
    tmx: Path,
    source_lang: str,
    target_lang: str,
    model_paths: tuple[Path, ...],
    export: Path | None,
    output_format: str,
) -> None:
    """Tell which way each part of a translation memory was translated."""
    models = list(map(_model, model_paths))
    from postedit.files import UserFile, write_whole
    from postedit.languages import language_tag
    from reports.style.direction import directions, only_units
    from reports.style.tables import direction_table

    file = UserFile.open(tmx)
    found, wanted = directions(file, language_tag(source_lang), language_tag(target_lang), models)
    if export:
        write_whole(export, only_units(file, wanted))
    _show(found, [direction_table(found)], output_format)


@command.command()
@click.argument("job", type=INPUT_FILE)
@click.argument("corpora", nargs=-1, required=True, type=INPUT_FILE)
@click.option("--lang", metavar="LANG", required=True, help="The language to compare in.")
@format_option()
def rank(job: Path, corpora: tuple[Path, ...], lang: str, output_format: str) -> None:
    """Rank corpora by how well a language model of each predicts the job. Files are TMX, tables, text or job files."""
    from postedit.files import UserFile
    from postedit.languages import base_language, language_tag
    from reports.style import perplexity, tables

    language = base_language(language_tag(lang))
    texts = {path: perplexity.texts_in(UserFile.open(path), language) for path in (job, *corpora)}
    fits = perplexity.rank(texts[job], {str(path): texts[path] for path in corpora}, language)
    _show({"lang": language, "corpora": fits}, [tables.fit_table(fits)], output_format)


def _texts(table: Path, language: str | None, *, labelled: bool) -> "dict[str, list[Text]]":
    from postedit.files import UserFile
    from reports.style.sampling import read_texts

    return read_texts(UserFile.open(table), language, labelled=labelled)


def _one_language(table: Path, language: str | None, *, labelled: bool) -> "tuple[str, list[Text]]":
    texts = _texts(table, language, labelled=labelled)
    if len(texts) > 1:
        raise InputError(f"{table}: it holds {', '.join(texts)}. Choose one with --lang.")
    return texts.popitem()


def _model(path: Path) -> "Model":
    from postedit.files import UserFile
    from reports.style.model import Model

    return Model.read(UserFile.open(path))


def _show(result: object, tables: "Sequence[Table]", output_format: str) -> None:
    from reports.style.tables import as_text

    if output_format == "json":
        print_json(result)
    else:
        click.echo(as_text(tables))
