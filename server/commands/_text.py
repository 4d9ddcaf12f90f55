"""An action's reply for a terminal: words and rounded figures. JSON has the rest."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import msgspec

from broker.race import Standing
from postedit.intervals import signed_percent
from reports.output.tables import UNKNOWN, Column, aligned_lines, printable

_ARM_COLUMNS = (
    Column("Engine"),
    Column("Segments", "{:,.0f}".format),
    Column("Score", "{:.3f}".format),
    Column("Behind the best", "{:.3f}".format),
    Column("Speed gain", signed_percent),
    Column("Share", "{:.0%}".format),
)


def lines_of(result: Any) -> Iterator[str]:
    return _standing(result) if isinstance(result, Standing) else _lines(msgspec.to_builtins(result))


def _standing(standing: Standing) -> Iterator[str]:
    yield printable(("Provisional. " if standing.provisional else "") + standing.sentence)
    if standing.coverage:
        yield printable(standing.coverage.sentence)
    if rows := [
        (f"{arm.engine}{' (out)' if arm.pruned else ''}", arm.segments, arm.estimate, behind, arm.speed_gain, arm.share)
        for arm in standing.arms
        for behind in [None if arm.estimate is None else arm.behind]
    ]:
        yield from ("", *aligned_lines(_ARM_COLUMNS, rows), "")
    for decision in standing.decisions:
        yield printable(f"After {decision.segments:,} segments: {decision.sentence}")


def _lines(plain: Any) -> Iterator[str]:
    if _is_table(plain):
        keys = list(dict.fromkeys(key for row in plain for key in row))
        rows = [[_cell(row.get(key)) for key in keys] for row in plain]
        yield from aligned_lines([Column(_words(key)) for key in keys], rows) or ["None."]
    elif isinstance(plain, Mapping):
        for key, value in plain.items():
            if value and (_is_table(value) or (isinstance(value, Mapping) and not _is_interval(value))):
                yield from (f"{_words(key)}:", *(f"  {line}" for line in _lines(value)))
            else:
                yield printable(f"{_words(key)}: {_cell(value)}")
    else:
        yield printable(_cell(plain))


def _cell(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:,.2f}" if abs(value) >= 1 else f"{value:.3g}"
    if isinstance(value, Mapping):
        if _is_interval(value):
            return "{} ({} to {})".format(*(_cell(value[part]) for part in ("estimate", "low", "high")))
        return ", ".join(f"{_words(key)} {_cell(part)}" for key, part in value.items()) or UNKNOWN
    if isinstance(value, list | tuple):
        return "; ".join(map(_cell, value)) or UNKNOWN
    return UNKNOWN if value is None else str(value)


def _is_table(value: Any) -> bool:
    return isinstance(value, Sequence) and not isinstance(value, str) and all(isinstance(row, dict) for row in value)


def _is_interval(value: Mapping[str, Any]) -> bool:
    return {"estimate", "low", "high"} <= value.keys()


def _words(key: object) -> str:
    return str(key).replace("_", " ")
