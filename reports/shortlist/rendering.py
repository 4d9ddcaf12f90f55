"""A shortlist and its cost, for people to read."""

from collections.abc import Sequence

from reports import terms
from reports.output.tables import Column, Row, Table, count, counted, decimal, listed, percent, price
from reports.shortlist.asking import EngineCost
from reports.shortlist.findings import Shortlist

_COLUMNS = [
    Column("Engine"),
    Column("Keep"),
    Column("chrF", decimal, "against the memory; higher is better"),
    Column("Behind", decimal, "points of chrF"),
    terms.COLUMN,
    Column("Tag damage", percent, "of the sentences with tags or placeholders"),
    Column("Latency", count, "ms for one sentence"),
    Column("Price", price, "of 1,000 words"),
]


def cost_table(costs: Sequence[EngineCost]) -> Table:
    columns = [Column("Engine"), Column("Text goes to"), Column("To translate", count), Column("Costs at most", price)]
    rows = [
        Row(
            [
                cost.engine,
                f"{cost.destination}{', outside your network' if cost.hosted else ''}",
                cost.sentences,
                cost.most,
            ]
        )
        for cost in costs
    ]
    return Table("Cost", columns, rows)


def cost_in_words(costs: Sequence[EngineCost]) -> str:
    most = sum(cost.most or 0 for cost in costs)
    if unknown := listed([cost.engine for cost in costs if cost.sentences and cost.hosted and cost.most is None]):
        rest = f" The rest costs at most {price(most)}." if most else ""
        return f"No price is set for {unknown}, so that cost is unknown.{rest}"
    return f"This costs at most {price(most)}." if most else "This costs nothing."


def shortlist_in_words(shortlist: Shortlist) -> str:
    if not shortlist.yardstick:
        return "No engine has translated any of the sample."
    kept = [row.engine for row in shortlist.engines if row.keep]
    basis = f"{counted(shortlist.segments, 'sentence')} ({counted(shortlist.words, 'word')})"
    if len(kept) == len(shortlist.engines):
        return f"On {basis}, no engine can be ruled out."
    return f"On {basis}, keep {len(kept)} of {len(shortlist.engines)} engines: {listed(kept, 10)}."


def ranking_table(shortlist: Shortlist) -> Table:
    rows = [
        Row(
            [
                row.engine,
                "yes" if row.keep else "no",
                row.chrf,
                None if row.engine == shortlist.yardstick else row.behind,
                row.term_hits.rate if row.term_hits else None,
                row.tag_damage,
                row.latency_ms,
                row.cost_per_1000_words,
            ],
            chosen=row.keep,
        )
        for row in shortlist.engines
    ]
    note = f"Intervals are 95%. Engines are measured against {shortlist.yardstick} on the same sentences."
    return Table("Ranking", _COLUMNS, rows, note if shortlist.yardstick else "")
