"""What a reader must know before trusting the measures."""

from collections.abc import Sequence

import polars as pl

from reports.output.tables import printable
from reports.process.logs import Detail
from reports.process.study import Study

_MOST_NAMED = 20


def notices(study: Study) -> list[str]:
    passages = study.passages.with_columns(
        name=pl.col("Session") + pl.when(pl.col("Unit") != "").then(" segment " + pl.col("Unit")).otherwise(pl.lit(""))
    )
    found = []
    if names := passages.filter(~pl.col("Rebuilt"))["name"].to_list():
        found.append(
            f"Replaying the edits does not rebuild the final text of {', '.join(names)}. "
            "Their times stand, but their measures by word are approximate."
        )
    if names := passages.filter(pl.col("Rebuilt").is_null(), detail=Detail.KEYSTROKES)["name"].to_list():
        found.append(f"Not checked by replay, for want of the text before or after: {_some(names)}.")
    if (
        names := passages.filter(pl.Series([not log.alignment for log in study.logs]))["Session"]
        .unique()
        .sort()
        .to_list()
    ):
        where = f", in {_some(names)}" if any(log.alignment for log in study.logs) else ""
        found.append(f"Words were aligned automatically, so measures by word are rough{where}.")
    if sum(not session.target_lang for session in study.sessions) > 1:
        found.append("Logs that state no languages are taken to be of one pair. Analyse other pairs apart.")
    if study.others:
        found.append(f"Entropies also count the other translations found beside the logs: {len(study.others):,}.")
    return list(map(printable, found))


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more
