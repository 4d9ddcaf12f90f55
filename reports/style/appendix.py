"""Post-editese and the guessing game as sections of a report."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from postedit.observations import Observation
from reports.inputs.pairs import LanguagePair
from reports.output.charts import Point, interval_chart
from reports.output.tables import Appendix, Column, Row, Table, count, counted, percent
from reports.style import DISTINGUISHABLE, NOT_DISTINGUISHABLE, has_extra
from reports.style.guessing import Category, Guessing
from reports.style.tables import P_VALUE, share, skipped_note

if TYPE_CHECKING:
    from reports.style.posteditese import Comparison, Effect

_STRONGEST = 10


def posteditese_appendix(observations: Sequence[Observation]) -> Appendix | None:
    """None where the extra is not installed, or one of the two sides has no text."""
    sides = {bool(row.engine) for row in observations if row.target and not row.excluded}
    if len(sides) < 2 or not has_extra():
        return None
    from reports.style.posteditese import compare

    return comparisons_appendix(compare(observations))


def comparisons_appendix(comparisons: "Sequence[Comparison]") -> Appendix:
    return Appendix(comparisons, [table for found in comparisons for table in _tables(found)])


def guessing_tables(found: Guessing) -> list[Table]:
    def contingency(title: str, categories: list[Category], note: str) -> Table:
        guessed = [Column(f"Guessed {name}", count) for name in categories[0].guessed]
        return Table(
            title,
            [Column("Shown"), *guessed, Column("Precision", share), Column("Recall", share)],
            [Row([it.actual, *it.guessed.values(), it.precision, it.recall]) for it in categories],
            note,
        )

    return [
        Table(
            f"Post-edits against translations from scratch, to readers: {found.verdict}",
            [Column("Readers", count), Column("Guesses", count), Column("Right", share, "chance is 50%"), P_VALUE],
            [Row([found.readers, found.guesses, found.accuracy, found.p_value])],
            "The test is two-sided, and counts a text once however many read it. It holds for one look at the results.",
        ),
        contingency("Single texts", found.texts, "PE is post-edited, and HT translated from scratch."),
        contingency("Pairs", found.pairs, "Left and right. By chance, 25% of the pairs are right."),
    ]


def _tables(found: "Comparison") -> Iterator[Table]:
    name = f"{found.corpus} {LanguagePair(found.source_lang, found.target_lang, found.effort)}".strip()
    machine = found.classifier
    yield Table(
        f"Post-edits against translations from scratch, {name}: {found.verdict}",
        [
            Column("Matched segments", count),
            Column("Pairs of texts", count),
            P_VALUE,
            Column("Texts classed rightly", share, "held out, chance is 50%"),
            Column("Pairs classed rightly", share),
        ],
        [
            Row(
                [found.matched_segments, found.texts, found.p_value]
                + ([machine.accuracy, machine.pair_accuracy] if machine else [None, None])
            )
        ],
        " ".join([_meaning(found), *(f"Warning: {warning}" for warning in found.warnings)]),
    )
    if not found.features:
        return
    variety, *measures = found.features
    largest = sorted(measures, key=lambda it: (it.p_value, -abs(it.effect_size.estimate) if it.effect_size else 0))
    skipped = [{**feature, "name": _words(feature["name"])} for feature in found.skipped]
    points = [
        Point(_words(it.name), size.estimate, size.low, size.high)
        for it in largest[:_STRONGEST]
        if (size := it.effect_size)
    ]
    yield _effects(f"Lexical variety and the clearest differences, {name}", [variety, *largest[:_STRONGEST]])._replace(
        chart=interval_chart(points, "Post-edited minus from scratch, in standard deviations"),
        note=f"The {percent(1 - found.risk)} intervals and p are corrected for all {len(found.features)} features. "
        f"Lexical variety is the type-token ratio of a whole side. {skipped_note(skipped)}",
    )
    yield Table(
        f"Features by what they tell of the side, {name}",
        [
            Column("Feature"),
            Column("Information gain", "{:.4f}".format, "bits"),
            Column("Gain ratio", "{:.4f}".format),
            Column("Chi-squared", "{:.1f}".format),
        ],
        [
            Row([_words(it.name), it.information_gain, it.gain_ratio, it.chi_squared])
            for it in sorted(measures, key=lambda it: -(it.information_gain or 0))[:_STRONGEST]
        ],
        "A ranking always has a top, even by chance. It is no test, and the classifier does not use it.",
    )
    yield _effects(f"All features, {name}", found.features)._replace(folded=True, most_rows=len(found.features))


def _meaning(found: "Comparison") -> str:
    from reports.style.posteditese import ENOUGH_GROUPS, TEXT_WORDS

    if found.verdict == DISTINGUISHABLE:
        return (
            f"Chance gives such a result at most {percent(found.risk)} of the time. A difference need not be a fault."
        )
    if found.verdict == NOT_DISTINGUISHABLE:
        return "No difference was found. The intervals show how large one could still be."
    same = " Pairs from the same two documents count as one." if found.texts > found.independent_texts else ""
    return (
        f"This needs {ENOUGH_GROUPS} independent pairs of texts, or about {ENOUGH_GROUPS * TEXT_WORDS:,} words on "
        f"each side, and has {counted(found.independent_texts, 'pair')}.{same}"
    )


def _effects(title: str, effects: "Sequence[Effect]") -> Table:
    return Table(
        title,
        [
            Column("Feature"),
            Column("From scratch", _number),
            Column("Post-edited", _number),
            Column("Difference", _number),
            Column("Effect size", "{:+z.2f}".format, "standard deviations"),
            P_VALUE,
        ],
        [
            Row(
                [_words(it.name), it.from_scratch, it.post_edited, it.difference, it.effect_size, it.p_value],
                None,
                it.distinguishable,
            )
            for it in effects
        ],
    )


def _words(name: str) -> str:
    return name.replace("type_token", "type-token").replace("_", " ")


def _number(value: float) -> str:
    return f"{value:z,.{0 if abs(value) >= 100 else 2 if abs(value) >= 1 else 4}f}"
