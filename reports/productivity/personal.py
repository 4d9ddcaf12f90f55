"""A translator's own figures. Nothing here tells the engines apart."""

from collections.abc import Mapping, Sequence

import polars as pl

from postedit.observations import NO_MT
from reports.inputs.frame import IN_ARM
from reports.output.tables import Column, Table, count, signed_percent
from reports.pay.rates import Money
from reports.productivity.breakdowns import groups
from reports.productivity.findings import Group
from reports.productivity.sections import Figure, group_table
from reports.stats.adjustment import with_texts


def own_groups(frame: pl.DataFrame, *facets: str) -> dict[str, list[Group]]:
    """By each facet. The frame holds one translator's confirmed work."""
    in_arms = with_texts(frame.filter(IN_ARM))
    return {facet: groups(in_arms, facet) for facet in facets}


def own_figures(by_pair: Sequence[Group], an_hour: Money | None) -> list[Figure]:
    figures = []
    for own in by_pair:
        for totals, label, arm in ((own.with_mt, "with MT", "*"), (own.without_mt, "without MT", NO_MT)):
            if totals.words_per_hour:
                figures.append(Figure(count(totals.words_per_hour), f"words an hour {label}", "", {"arm": arm}))
        if gain := own.speed_gain:
            estimate, bounds = Column("Speed gain", signed_percent).parts(gain)
            figures.append(Figure(estimate, "words an hour with MT, on like text", bounds))
    if an_hour:
        figures.append(Figure(str(an_hour), "earned in an hour of active time"))
    return figures


def own_tables(found: Mapping[str, list[Group]]) -> list[Table]:
    tables = [group_table("By file", facet, found[facet], {}) for facet in ("document", "stage")]
    return [table for table in tables if len(table.rows) > 1]
