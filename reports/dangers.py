"""How often an engine's raw proposals hold an error that changes a fact or breaks a program."""

from collections.abc import Iterable

import numpy as np
from msgspec import Struct

from postedit.checks.checker import Checker
from postedit.checks.findings import Problem
from postedit.intervals import Interval
from reports.output.tables import Column, count
from reports.stats.rare_events import share

COLUMNS = [
    Column("Checked", count, "proposals"),
    Column("With a dangerous error", "{:.1%}".format, "of those; lower is better"),
    Column("Numbers", count, "proposals"),
    Column("Placeholders", count, "proposals"),
    Column("Tags", count, "proposals"),
]
NOTE = (
    "Proposals as they were shown, in which a number, placeholder or tag differs from the source, with 95% intervals "
    "for a single look. The checks are automatic, so a converted unit counts too. Not adjusted for the text."
)


class Dangers(Struct):
    """The counts are of proposals, and one may have several kinds."""

    checked: int
    rate: Interval
    numbers: int
    placeholders: int
    tags: int


def dangers_in(proposals: Iterable[tuple[str, str]], source_lang: str, target_lang: str) -> Dangers | None:
    """Of pairs of source and proposal. None if there are none, as in a log without texts."""
    checker = Checker(source_lang, target_lang)
    stated = [(source, mt) for source, mt in proposals if source and mt]
    # In a study, many translators are given the same proposal.
    problems = {pair: {finding.problem for finding in checker.dangers(*pair)} for pair in set(stated)}
    found = [problems[pair] for pair in stated]
    if not found:
        return None
    kinds = (Problem.NUMBERS, Problem.PLACEHOLDERS, Problem.TAGS)
    counts = (sum(1 for problems in found if kind in problems) for kind in kinds)
    return Dangers(len(found), share(np.array([bool(problems) for problems in found])), *counts)
