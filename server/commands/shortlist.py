"""`tryandsee shortlist`"""

import sys
from collections.abc import Mapping, Sequence
from contextlib import closing
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING

import click

from postedit.errors import InputError
from server.commands._options import INPUT_FILE, OUTPUT_FILE, format_option, print_json

if TYPE_CHECKING:
    from broker.spec import EngineSpec
    from reports.shortlist.answer_file import AnswerFile
    from reports.shortlist.asking import Asking
    from reports.shortlist.findings import Shortlist


@click.command("shortlist")
@click.argument("memory", type=INPUT_FILE)
@click.option(
    "--engine", "engines", multiple=True, required=True, metavar="SPEC", help="NAME=KIND[,key=value...]. Repeat it."
)
@click.option("--from", "source_lang", required=True, metavar="LANGUAGE", help="The source language.")
@click.option("--to", "target_lang", required=True, metavar="LANGUAGE", help="The target language.")
@click.option(
    "--sample", "size", type=click.IntRange(1, 10_000), default=1000, show_default=True, help="How many sentences."
)
@click.option("--glossary", type=INPUT_FILE, help="TBX or a table, for term hits and engines with terms=yes.")
@click.option("--instructions", default="", help="The client's, for engines that are set to get them.")
@click.option("--estimate", is_flag=True, help="State the cost, and send nothing.")
@click.option("--spending-cap", type=click.FloatRange(0), help="Send nothing if the run could cost more.")
@click.option("--local-only", is_flag=True, help="Refuse engines outside your network.")
@click.option("--yes", is_flag=True, help="At a terminal, spend without asking first.")
@click.option(
    "--answers", type=OUTPUT_FILE, help="Where answers are kept for 30 days.  [default: in your cache folder]"
)
@format_option()
def command(
    memory: Path,
    engines: Sequence[str],
    source_lang: str,
    target_lang: str,
    size: int,
    glossary: Path | None,
    instructions: str,
    estimate: bool,
    spending_cap: float | None,
    local_only: bool,
    yes: bool,
    answers: Path | None,
    output_format: str,
) -> None:
    """Rank engines against a memory, and say which could be the best.

    MEMORY is a TMX, or a table with the columns source and target (or reference). The cost is stated first. Run it
    again after an interruption, or with more engines or sentences: nothing is paid for twice.
    """
    from platformdirs import user_cache_path

    from assist.glossary_files import read_glossary
    from broker.engines.file import matched, read_outputs
    from postedit.context import Ingredients
    from postedit.files import UserFile
    from postedit.languages import language_tag
    from reports.output.tables import table_text
    from reports.shortlist.answer_file import AnswerFile
    from reports.shortlist.asking import Asking
    from reports.shortlist.ranking import shortlist_of
    from reports.shortlist.rendering import cost_in_words, cost_table
    from reports.shortlist.sampling import read_references, sample_of

    specs, pair = _specs(engines, local_only, spending_cap), (language_tag(source_lang), language_tag(target_lang))
    for spec in specs:
        spec.refuse_pair(*pair)
    wanted = Ingredients.for_all(spec.ingredients for spec in specs)
    terms = read_glossary(UserFile.open(glossary), *pair) if glossary else []
    if wanted.terms and not terms:
        click.echo("No --glossary is given, so no engine gets any terms.", err=True)
    pairs = read_references(UserFile.open(memory), *pair)
    owner = f"shortlist of {memory.resolve()}"
    asking = Asking(sample_of(pairs, *pair, size, wanted, terms, instructions=instructions, owner=owner), specs)
    for spec in (spec for spec in specs if spec.kind == "file"):
        outputs = read_outputs(UserFile.open(spec.settings["path"]), spec.settings["engine"], *pair)
        asking.supply(spec, matched(outputs, asking.sample.sources))
    with closing(AnswerFile(answers or user_cache_path("tryandsee") / "shortlist.sqlite")) as kept:
        asking.answers |= kept.read(asking.keys)
        costs = asking.costs()
        if estimate and output_format == "json":
            print_json({"sampled": len(asking.sample.sentences), "words": asking.sample.words, "engines": costs})
            return
        click.echo(f"{table_text(cost_table(costs))}\n{cost_in_words(costs)}", err=not estimate)
        if estimate:
            return
        if spending_cap is not None and not sum(cost.most or 0 for cost in costs) <= spending_cap:
            raise InputError(
                f"That is more than the cap of {spending_cap:g}, so nothing was sent. Take a smaller --sample."
            )
        if any(cost.sentences and (cost.most or cost.hosted) for cost in costs) and not yes and sys.stdin.isatty():
            click.confirm("Go on?", abort=True, err=True)
        spent = _translate(asking, kept)
    shortlist = shortlist_of(asking)
    shortlist.spent = float(spent)
    _print(shortlist, output_format)


def _specs(engines: Sequence[str], local_only: bool, spending_cap: float | None) -> list["EngineSpec"]:
    from broker.race import MAX_ENGINES
    from broker.spec import EngineSpec

    if len(engines) > MAX_ENGINES:
        raise InputError(f"A shortlist takes at most {MAX_ENGINES} engines.")
    specs = dict[str, EngineSpec]()
    for spec in map(EngineSpec.parse, engines):
        if specs.setdefault(spec.name.casefold(), spec) is not spec:
            raise InputError(f"Two engines are named {spec.name}. Give each its own name, as in NAME={spec.kind}.")
        if spec.kind == "file" and not spec.settings["path"]:
            raise InputError(f"Engine {spec.name}: add the setting path, to name its table of outputs.")
        if spec.hosted and local_only:
            raise InputError(f"--local-only rules out {spec.name}, which is a hosted engine.")
        if spec.hosted and spending_cap is not None and not spec.priced:
            raise InputError(f"A spending cap needs a price for {spec.name}, which is a hosted engine. It may be 0.")
    return list(specs.values())


def _translate(asking: "Asking", kept: "AnswerFile") -> Decimal:
    """Ask for all that is owed, and give what it cost."""
    from tqdm import tqdm

    from broker.fanout import FanOut, Reply
    from reports.shortlist.asking import Answer, size_of

    costs = list[Decimal]()

    def keep(reply: Reply, answers: Mapping[str, Answer]) -> None:
        costs.append(reply.usage.cost)
        kept.add(answers)

    bar = tqdm(total=size_of(asking.owed()), desc="Translating", unit="sentence", leave=False, delay=0.5)
    with bar, closing(FanOut()) as fanout:
        for owed in asking.rounds():
            for answered in asking.ask(fanout, owed, keep):
                bar.update(answered)
    return sum(costs, Decimal(0))


def _print(shortlist: "Shortlist", output_format: str) -> None:
    from reports.output.tables import table_text, wrapped
    from reports.shortlist.rendering import ranking_table, shortlist_in_words

    if not shortlist.yardstick:
        raise InputError(" ".join([shortlist_in_words(shortlist), *shortlist.warnings[1:]]))
    if output_format == "json":
        print_json(shortlist)
    else:
        reasons = (line for row in shortlist.engines for line in wrapped(f"{row.engine}: {row.reason}"))
        click.echo(
            "\n".join([*wrapped(shortlist_in_words(shortlist)), "", table_text(ranking_table(shortlist)), "", *reasons])
        )
    for warning in shortlist.warnings:
        click.echo("\n".join(wrapped(warning)), err=True)
