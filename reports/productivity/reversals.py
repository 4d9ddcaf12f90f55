"""Clients, content types and periods for which another engine than the recommended one is shown to be better."""

import math
from collections.abc import Iterator, Mapping
from itertools import accumulate, chain
from typing import NamedTuple

import polars as pl

from broker.race import RaceSettings
from postedit.intervals import Interval
from reports.inputs.frame import WITH_MT, varies
from reports.output.tables import listed
from reports.productivity.findings import MEASURE_COLUMNS, Measure, Reversal, ReversalFacet
from reports.productivity.verdict import MIN_VERDICT_SEGMENTS
from reports.stats.adjustment import TAIL, Comparison, narrowed
from reports.stats.threads import side_by_side

MOST_GROUPS = 24
"""Of each kind, the largest are searched."""

_FACETS: dict[ReversalFacet, str] = {"client": "client", "domain": "content type", "period": "period"}


class _Test(NamedTuple):
    by: ReversalFacet
    leader: str
    measure: Measure
    tail: float


def reversals(frame: pl.DataFrame, leader: str, risk: float) -> list[Reversal]:
    """The risk of any false one is split among the kinds of group, the measures, the groups and the rivals."""
    frame = _with_mt(frame)
    rivals = sorted(set(frame["arm"].unique()) - {leader})
    facets = [by for by in _FACETS if varies(frame[by])]
    measures = [measure for measure, column in MEASURE_COLUMNS.items() if frame[column].count()]
    searches = []
    for by in facets if rivals else ():
        sizes = frame.filter(pl.col(by) != "")[by].value_counts().top_k(MOST_GROUPS, by=["count", by])
        groups = sorted(sizes[by])
        # A period may also be all the months up to one, or from one on.
        tests = len(facets) * len(measures) * len(rivals) * len(groups) * (3 if by == "period" else 1)
        for measure in measures:
            searches.append(_search(frame, _Test(by, leader, measure, risk / 2 / max(tests, 1)), groups, rivals))
    found: dict[tuple[str, str, str], Reversal] = {}
    for reversal in chain(*side_by_side(list, searches, len(frame))):
        found.setdefault((reversal.by, reversal.group, reversal.engine), reversal)
    return list(found.values())


def reversals_of_part(
    frame: pl.DataFrame, leader: str, settings: RaceSettings, filters: Mapping[str, str]
) -> list[Reversal]:
    """The rivals that are shown better in all of a frame, which is a part of the work that chose the leader."""
    frame = _with_mt(frame)
    rivals = sorted(set(frame["arm"].unique()) - {leader})
    if not rivals or not (name := _name_of_part(frame, filters)):
        return []
    found = {}
    margins: dict[Measure, float] = {"distance": settings.margin, "time": settings.time_margin}
    compared = {measure: _compared(frame, measure) for measure in margins}
    for measure, margin in margins.items():
        for rival in rivals:
            lead = _shown_lead(compared[measure], leader, rival, settings.risk / 2 / len(margins) / len(rivals))
            if lead and lead.estimate > margin and not _slower(compared["time"], rival, leader):
                found[rival] = Reversal(*name, rival, measure, lead)
    return list(found.values())


def _with_mt(frame: pl.DataFrame) -> pl.DataFrame:
    return narrowed(frame, *_FACETS, *MEASURE_COLUMNS.values()).filter(WITH_MT).collect()


def _name_of_part(frame: pl.DataFrame, filters: Mapping[str, str]) -> tuple[ReversalFacet, str] | None:
    """The period, client or content type that the frame stands for, if it stands for one."""
    if filters.keys() - {"client", "domain", "since", "until", "project"}:
        return None
    if filters.keys() & {"since", "until"}:
        months = frame["period"].sort()
        return "period", "/".join(dict.fromkeys([months[0], months[-1]]))
    kinds: list[ReversalFacet] = ["domain"] if "domain" in filters else ["client", "domain"]
    return next(((by, frame[by][0]) for by in kinds if frame[by].n_unique() == 1 and frame[by][0]), None)


def _search(frame: pl.DataFrame, test: _Test, groups: list[str], rivals: list[str]) -> Iterator[Reversal]:
    within = {group: _compared(frame.filter(pl.col(test.by) == group), test.measure) for group in groups}
    for rival in rivals:
        for group, comparison in within.items():
            if lead := _lead(frame, pl.col(test.by) == group, comparison, rival, test):
                yield Reversal(test.by, group, rival, test.measure, lead)
        if test.by == "period" and len(span := _best_span(within, rival, test.leader)) > 1:
            inside = pl.col("period").is_between(pl.lit(span[0]), pl.lit(span[-1]))
            if lead := _lead(frame, inside, _compared(frame.filter(inside), test.measure), rival, test):
                yield Reversal(test.by, f"{span[0]}/{span[-1]}", rival, test.measure, lead)


def _compared(frame: pl.DataFrame, measure: Measure) -> Comparison:
    """A reversal is a fact about this team's work, not a claim about other translators."""
    return Comparison(frame, MEASURE_COLUMNS[measure], ratio=measure == "time", these_people=True)


def _lead(frame: pl.DataFrame, inside: pl.Expr, within: Comparison, rival: str, test: _Test) -> Interval | None:
    """The leader's extra effort in the group, if it is shown there and is not simply the same as everywhere else."""
    if not (lead := _shown_lead(within, test.leader, rival, test.tail)):
        return None
    rest = _compared(frame.filter(~inside.fill_null(False)), test.measure).interval(test.leader, rival)
    if not rest or lead.estimate - rest.estimate <= math.hypot(lead.estimate - lead.low, rest.high - rest.estimate):
        return None
    slower = test.measure == "distance" and _slower(_compared(frame.filter(inside), "time"), rival, test.leader)
    return None if slower else lead


def _shown_lead(comparison: Comparison, leader: str, rival: str, tail: float) -> Interval | None:
    if min(comparison.segments.get(arm, 0) for arm in (rival, leader)) < MIN_VERDICT_SEGMENTS:
        return None
    return comparison.interval_between(0, math.inf, leader, rival, tail)


def _slower(time: Comparison, rival: str, leader: str) -> bool:
    """Fewer edits do not make an engine better where it is shown to take longer."""
    return _shown_lead(time, rival, leader, TAIL) is not None


def _best_span(months: dict[str, Comparison], rival: str, leader: str) -> list[str]:
    """The first or last few months in which the rival's lead stands out most."""
    leads = {}
    for month, comparison in months.items():
        if (lead := comparison.difference(leader, rival)) is not None:
            leads[month] = lead, 1 / (1 / comparison.segments[leader] + 1 / comparison.segments[rival])
    scores: dict[tuple[str, ...], float] = {(): 0}
    for names in (list(leads)[:-1], list(leads)[:0:-1]):
        sums = accumulate(math.prod(leads[name]) for name in names)
        weights = accumulate(leads[name][1] for name in names)
        for count, (total, weight) in enumerate(zip(sums, weights, strict=True), 1):
            scores[tuple(names[:count])] = total / math.sqrt(weight)
    return sorted(max(scores, key=scores.__getitem__))


def reversals_in_words(found: list[Reversal], leader: str) -> str:
    spans = [(each.engine, *each.group.split("/")) for each in found if each.by == "period" and "/" in each.group]
    places: dict[tuple[str, Measure], list[str]] = {}
    for each in found:
        if each.by != "period":
            place = f"for {each.group}"
        elif "/" in each.group:
            place = "from {} to {}".format(*each.group.split("/"))
        elif any(engine == each.engine and first <= each.group <= last for engine, first, last in spans):
            continue
        else:
            place = f"in {each.group}"
        places.setdefault((each.engine, each.measure), []).append(place)
    claims = (
        f"{engine} {'is faster' if measure == 'time' else 'needs less editing'} than {leader} {listed(where)}"
        for (engine, measure), where in places.items()
    )
    kinds = listed(list(dict.fromkeys(_FACETS[each.by] for each in found)))
    return f"The best engine differs by {kinds}: {'; '.join(claims)}."
