"""Whether one translator can speak for the team: in ranking the engines, and segment by segment."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from postedit.intervals import Interval
from postedit.observations import Observation
from reports.stats.arrays import Floats, numbered
from reports.stats.bootstrap import percentile_interval, segment_numbers
from reports.stats.correlation import correlations, ranks

MIN_SEGMENTS_PER_ENGINE = 5


@dataclass(frozen=True)
class TranslatorAgainstTeam:
    """The team is everyone else, so nobody agrees with it merely by being part of it."""

    translator: str
    engines: int
    """Those that both the translator and the team edited enough of."""
    same_order: float | None
    """The share of pairs of engines that both put in the same order by edit distance. A tie counts half."""
    same_best: bool | None
    shared_segments: int
    """Proposals that someone else edited too."""
    segment_correlation: Interval | None
    """Spearman's, between the translator's distances and the team's mean distances on the shared segments."""


@dataclass(frozen=True)
class TeamAgreement:
    translators: list[TranslatorAgainstTeam]
    texts_differ: bool
    """The engines were neither drawn at random nor given the same sources, so an order of engines is one of texts."""


def team_agreement(edits: Sequence[Observation]) -> TeamAgreement:
    """`edits` are post-edits in one language pair, each with an edit distance."""
    names = list(dict.fromkeys(row.translator for row in edits))
    if len(names) < 2:
        return TeamAgreement([], False)
    distances = np.array([row.edit_distance for row in edits], np.float64)
    translators, engines = numbered(row.translator for row in edits), numbered(row.engine for row in edits)
    sources = segment_numbers(edits)
    proposals = numbered(zip(sources.tolist(), (row.mt for row in edits), strict=True))

    # Text is allowed for by the draw where there was one, and otherwise by comparing engines within each source.
    randomised = all(row.probabilities for row in edits)
    crossed = np.bincount(sources, (engines - _means(engines, sources)[sources]) ** 2)[sources] > 0
    within_source = not randomised and crossed.mean() > 0.5
    usable = crossed if within_source else np.ones(len(edits), bool)
    effort = distances - _means(distances, translators)[translators]
    if within_source:
        effort -= _means(effort, sources)[sources]
    elif randomised:
        contests = numbered(frozenset(row.probabilities or ()) for row in edits)
        usable = _contested(contests, engines)

    results = []
    for number, name in enumerate(names):
        own = translators == number
        order = _order(effort, engines, own & usable, ~own & usable)
        results.append(TranslatorAgainstTeam(name, *order, *_shared(distances, proposals, own)))
    compared = [result for result in results if result.same_order is not None or result.segment_correlation]
    texts_differ = not randomised and not within_source and any(r.same_order is not None for r in compared)
    return TeamAgreement(sorted(compared, key=lambda result: result.translator), texts_differ)


def _contested(contests: NDArray[np.int64], engines: NDArray[np.int64]) -> NDArray[np.bool_]:
    """The segments drawn while the most engines were in the race: later ones are other text, for survivors only."""
    fields = np.bincount(np.unique(np.column_stack([contests, engines]), axis=0)[:, 0])
    return np.asarray(fields[contests] == fields.max())


def _means(values: Floats | NDArray[np.int64], groups: NDArray[np.int64], size: int = 0, least: int = 1) -> Floats:
    """NaN for a group with fewer than `least` values."""
    counts = np.bincount(groups, minlength=size)
    return np.where(counts >= least, np.bincount(groups, values, size) / np.maximum(counts, 1), np.nan)


def _order(
    effort: Floats, engines: NDArray[np.int64], own: NDArray[np.bool_], others: NDArray[np.bool_]
) -> tuple[int, float | None, bool | None]:
    count = int(engines.max()) + 1
    means = np.array([_means(effort[rows], engines[rows], count, MIN_SEGMENTS_PER_ENGINE) for rows in (own, others)])
    mine, team = means[:, np.isfinite(means).all(0)].round(12)
    if len(mine) < 2:
        return len(mine), None, None
    first, second = np.triu_indices(len(mine), 1)
    concordance = np.sign(mine[first] - mine[second]) * np.sign(team[first] - team[second])
    return len(mine), float(concordance.mean() + 1) / 2, bool(mine.argmin() == team.argmin())


def _shared(distances: Floats, proposals: NDArray[np.int64], own: NDArray[np.bool_]) -> tuple[int, Interval | None]:
    means = np.array([_means(distances[rows], proposals[rows], int(proposals.max()) + 1) for rows in (own, ~own)])
    mine, team = means[:, np.isfinite(means).all(0)]
    if not len(mine):
        return 0, None
    return len(mine), percentile_interval(correlations(ranks(mine), ranks(team), np.arange(len(mine))))
