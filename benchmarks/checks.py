"""The checks beside Translate Toolkit's `pofilter`, on real translations: `python -m benchmarks.checks`.

Every finding on a professional's translation counts as wrong, though some are real slips. Errors are planted in the
same translations. These hold no placeholders, so one is first put at a random place on both sides.
"""

import csv
import gzip
import re
import time
from collections.abc import Callable, Iterator
from random import Random
from statistics import fmean

from translate.filters.checks import CheckerConfig, StandardChecker
from translate.storage.po import pounit

from assist.glossary import Glossary
from assist.messages import Term
from benchmarks.figures import SHARED, Figures
from postedit.checks.checker import Checker
from postedit.checks.findings import Problem

STUDIES = {"zouhar2021": "cs", "iwslt_en_de": "de"}
PLACEHOLDERS = ["%s", "%d", "%1$s", "%(name)s", "%@", "%1", "{0}", "{name}", "{{name}}", "%{name}", "%name%", ":name"]
# Those of its filters that look for what ours do.
FILTERS = [
    "numbers", "printf", "pythonbraceformat", "variables", "xmltags", "newlines", "startwhitespace", "endwhitespace",
    "unchanged", "doublewords", "doublespacing",
]  # fmt: skip
FILTERS_FOR = {Problem.NUMBERS: {"numbers"}, Problem.PLACEHOLDERS: {"printf", "pythonbraceformat", "variables"}}

Pair = tuple[str, str]
Check = Callable[[str, str], set[str]]


def translations(study: str) -> list[Pair]:
    """The distinct post-edits and references."""
    with gzip.open(SHARED / "data" / study / "segments.csv.gz", "rt", encoding="utf-8") as file:
        pairs = ((row["source"], row[column]) for row in csv.DictReader(file) for column in ("target", "reference"))
        return [pair for pair in dict.fromkeys(pairs) if pair[1].strip()]


def pofilter(language: str, filters: list[str] | None) -> Check:
    checker = StandardChecker(checkerconfig=CheckerConfig(targetlanguage=language), limitfilters=filters)

    def check(source: str, target: str) -> set[str]:
        unit = pounit(source)
        unit.target = target
        return set(checker.run_filters(unit))

    return check


def with_wrong_number(pairs: list[Pair], rng: Random) -> Iterator[Pair]:
    """A digit changed, added or lost, or the whole number lost."""
    for source, target in pairs:
        if shared := [found for found in re.finditer(r"\d+", target) if found[0] in re.findall(r"\d+", source)]:
            number = rng.choice(shared)
            digits, place = number[0], rng.randrange(len(number[0]))
            other = rng.choice([digit for digit in "0123456789" if digit != digits[place]])
            for wrong in dict.fromkeys((digits[:place] + other + digits[place + 1 :], digits + other, digits[:-1], "")):
                yield source, target[: number.start()] + wrong + target[number.end() :]


def with_wrong_placeholder(pairs: list[Pair], rng: Random) -> Iterator[Pair]:
    """One that is lost, renamed, split by a space or cut short."""

    def holding(text: str, word: str) -> str:
        words = text.split(" ")
        words.insert(rng.randrange(len(words) + 1), word)
        return " ".join(filter(None, words))

    for source, target in pairs:
        right = rng.choice(PLACEHOLDERS)
        renamed = re.sub(r"name|[sd@01]", lambda found: {"name": "Nom", "0": "1", "1": "2"}.get(found[0], "f"), right)
        yield holding(source, right), holding(target, rng.choice(["", renamed, f"{right[0]} {right[1:]}", right[:-1]]))


def microseconds(check: Callable[[str, str], object], pairs: list[Pair]) -> float:
    start = time.process_time()
    for pair in pairs:
        check(*pair)
    return 1e6 * (time.process_time() - start) / len(pairs)


def measure(figures: Figures, study: str, language: str) -> None:
    pairs, rng, checker = translations(study), Random(1), Checker("en", language)
    theirs = pofilter(language, FILTERS)

    def ours(source: str, target: str) -> set[str]:
        return {finding.problem for finding in checker.check(source, target)}

    def flagged(check: Check) -> float:
        return 100 * fmean(1 if check(*pair) else 0 for pair in pairs)

    figures.show(f"{study}: flagged of {len(pairs):,} professional translations", flagged(ours), "%", at_most=3)
    figures.show("  pofilter, the same kinds of check", flagged(theirs), "%")
    figures.show("  pofilter, all of its checks", flagged(pofilter(language, None)), "%")
    for problem, plant in ((Problem.NUMBERS, with_wrong_number), (Problem.PLACEHOLDERS, with_wrong_placeholder)):
        planted = list(plant([pair for pair in pairs if problem not in ours(*pair)], rng))
        found = fmean(1 if problem in ours(*pair) else 0 for pair in planted)
        figures.show(f"{study}: found of {len(planted):,} planted, {problem}", 100 * found, "%", at_least=95)
        found = fmean(1 if FILTERS_FOR[problem] & theirs(*pair) else 0 for pair in planted)
        figures.show("  pofilter", 100 * found, "%")
    figures.show(f"{study}: a segment", microseconds(checker.check, pairs), "µs", at_most=200)
    figures.show("  pofilter, the same kinds of check", microseconds(theirs, pairs), "µs")
    longest = [[max(side.split(), key=len).strip(".,") for side in pair] for pair in rng.sample(pairs, 100)]
    glossary = Glossary((Term(source, target) for source, target in longest), "en", language)
    with_terms = Checker("en", language, glossary.findings)
    figures.show("  ours, with 100 terms taken from the text", microseconds(with_terms.check, pairs), "µs", at_most=200)


if __name__ == "__main__":
    with Figures() as shown:
        for name, target_language in STUDIES.items():
            measure(shown, name, target_language)
