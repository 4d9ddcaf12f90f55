"""The findings on translationese as tables."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

from postedit.languages import language_name
from reports.output.tables import Column, Row, Table, count, counted, decimal, percent, table_text

if TYPE_CHECKING:
    from reports.style.clustering import Clustering
    from reports.style.direction import Directions
    from reports.style.model import Passage
    from reports.style.perplexity import Fit
    from reports.style.translationese import Evaluation

share = "{:.1%}".format
P_VALUE = Column("p", "{:.4f}".format)
_SCORE = "{:+.2f}".format


def as_text(tables: Sequence[Table]) -> str:
    return "\n\n".join(table_text(table._replace(most_rows=len(table.rows))) for table in tables if table.rows)


def skipped_note(skipped: Sequence[dict[str, str]]) -> str:
    by_reason = defaultdict(list)
    for feature in skipped:
        by_reason[feature["reason"]].append(feature["name"])
    return " ".join(f"Skipped: {', '.join(names)}. {reason}" for reason, names in by_reason.items())


def evaluation_tables(found: "Evaluation") -> list[Table]:
    sizes = " and ".join(f"{number:,} {label}" for label, number in found.chunks.items()) or "no"
    routes = defaultdict[tuple[str, str, int, int], dict[str, float]](dict)
    for it in found.cross_domain:
        routes[it.train or "all others", it.test, it.training_chunks, it.test_chunks][it.feature] = it.accuracy
    names = list(dict.fromkeys(transfer.feature for transfer in found.cross_domain))
    method = (
        f"From {sizes} chunks of {counted(found.chunk_tokens, 'token')}. Chance is 50%. "
        f"p is corrected for the number of feature sets, at a risk of {percent(found.risk)}."
    )
    return [
        Table(
            f"{language_name(found.lang)}: {found.headline}",
            [
                Column("Category"),
                Column("Feature set"),
                Column("Accuracy", share),
                P_VALUE,
                Column("Result"),
                Column("Topic"),
            ],
            [
                Row(
                    [it.category, it.name, it.accuracy, it.p_value, it.verdict, "may count" if it.carries_topic else ""]
                )
                for it in found.features
            ]
            + [Row([None, it["name"], None, None, "skipped", ""]) for it in found.skipped],
            " ".join([method, *found.notes, skipped_note(found.skipped)]),
        ),
        Table(
            "Accuracy across domains",
            [Column("Trained on"), Column("Tested on"), Column("Chunks"), *(Column(name, share) for name in names)],
            [
                Row([train, test, f"{trained} > {tested}", *map(accuracies.get, names)])
                for (train, test, trained, tested), accuracies in routes.items()
            ],
            "A figure from a few chunks is a rough one.",
        ),
    ]


def passage_table(passages: "Sequence[Passage]", score_hint: str, note: str = "") -> Table:
    return Table(
        "Passages",
        [
            Column("Document"),
            Column("Rows"),
            Column("Tokens", count),
            Column("Label"),
            Column("Score", _SCORE, score_hint),
        ],
        [Row([it.document, _span(it.first_row, it.last_row), it.tokens, it.label, it.score]) for it in passages],
        note,
    )


def clustering_tables(found: "Clustering") -> list[Table]:
    basis = "the model" if found.labelled_by == "model" else "a rule of thumb, which can swap them; --model is safer"
    note = " ".join([f"Clusters were labelled by {basis}.", *found.notes, skipped_note(found.skipped)])
    return [
        Table(
            f"{language_name(found.lang)}: {counted(found.chunks, 'chunk')} clustered ({found.method})",
            [
                Column("Feature set"),
                Column("Accuracy", share, "with automatic labels"),
                Column("Separation", share, "had each cluster got its best label"),
            ],
            [Row([it.name, it.accuracy, it.separation]) for it in found.features],
            note,
        ),
        passage_table(found.passages, "from −1, all votes for original, to +1", note),
    ]


def direction_table(found: "Directions") -> Table:
    lacking = found.units_without_both_languages
    return Table(
        f"{found.wanted_units:,} of {counted(found.units, 'unit')} seem to have been translated {found.wanted}",
        [
            Column("Document"),
            Column("Units"),
            Column("Tokens", count),
            Column("Direction"),
            Column("Score", _SCORE, "near 0 is doubtful, beyond ±1 is clear"),
        ],
        [
            Row([it.document, _span(it.first_unit, it.last_unit), it.tokens, it.direction, it.score])
            for it in found.parts
        ],
        f"Units that lack one of the languages: {lacking:,}." if lacking else "",
    )


def fit_table(fits: "Sequence[Fit]") -> Table:
    return Table(
        "Corpora by their fit to the job, best first",
        [
            Column("Corpus"),
            Column("Tokens", count),
            Column("Perplexity", decimal, "from equal amounts of each, lower is better"),
            Column("Whole corpus", decimal),
            Column("Unknown", share, "of the job’s tokens"),
        ],
        [Row([it.corpus, it.tokens, it.perplexity, it.whole_perplexity, it.unknown_rate]) for it in fits],
    )


def _span(first: int, last: int) -> str:
    return str(first) if first == last else f"{first}-{last}"
