"""The answers to the research questions as tables."""

from collections.abc import Sequence
from dataclasses import asdict

from postedit.observations import Observation
from reports.inputs.pairs import LanguagePair, by_pair, post_edits
from reports.output.tables import Appendix, Column, Row, Table, count, percent
from reports.research.metrics import MetricAgainstTime, metrics_against_time
from reports.research.team import TeamAgreement, team_agreement
from reports.stats.metrics import METRIC_NAMES

_correlation = "{:z.2f}".format


def research_appendix(observations: Sequence[Observation]) -> Appendix | None:
    data, tables = [], []
    for pair, edits in by_pair(post_edits(observations)).items():
        metrics, team = metrics_against_time(edits), team_agreement(edits)
        if metrics or team.translators:
            data.append({**pair._asdict(), "metrics": metrics, **asdict(team)})
            tables += [table for table in (_metrics(metrics, pair), _team(team, pair)) if table.rows]
    return Appendix(data, tables) if data else None


def _metrics(metrics: list[MetricAgainstTime], pair: LanguagePair) -> Table:
    return Table(
        f"Research, {pair}: how well each metric predicts editing time",
        [
            Column("Metric"),
            Column("Segments", count),
            Column("Correlation", _correlation, "1 is perfect, 0 is none"),
            Column("Shown behind the first"),
        ],
        [Row([METRIC_NAMES[row.metric], row.segments, row.correlation, _yes(row.behind_best)]) for row in metrics],
        "Spearman's, between a worse score and more active seconds a word, with 95% intervals. "
        "It is taken within each translator, with the segment's length held fixed.",
        folded=True,
    )


def _team(team: TeamAgreement, pair: LanguagePair) -> Table:
    caveat = " Each engine had its own texts here, so agreement on engines may only be agreement on texts."
    return Table(
        f"Research, {pair}: one translator against the rest of the team",
        [
            Column("Translator"),
            Column("Engines", count),
            Column("Same order", percent, "of pairs of engines; 50% is chance"),
            Column("Same best engine"),
            Column("Shared segments", count),
            Column("Correlation", _correlation, "of distances on shared segments"),
        ],
        [
            Row([row.translator, row.engines, row.same_order, _yes(row.same_best), row.shared_segments or None,
                 row.segment_correlation])
            for row in team.translators
        ],
        "Engines are ordered by edit distance." + caveat * team.texts_differ,
        folded=True,
    )  # fmt: skip


def _yes(answer: bool | None) -> str | None:
    return None if answer is None else "yes" if answer else "no"
