"""Observations from a table of post-edits."""

import datetime
from collections.abc import Sequence
from functools import cache
from itertools import repeat
from operator import ne
from typing import Annotated, Any

import msgspec
import polars as pl

from postedit.distance import edit_distance
from postedit.errors import InputError
from postedit.files import UserFile
from postedit.languages import language_tag
from postedit.observations import NO_MT, Exclusion, Observation, capped_seconds
from postedit.tables import Table, column_name, read_table
from postedit.totals import without_totals
from postedit.words import count_words
from reports.inputs.columns import columns_from
from reports.inputs.dates import moments
from reports.inputs.plain_csv import plain_columns

UNKNOWN_LANGUAGE = "und"
COLUMNS = ("engine", "source|source_words")
"""What a table must have. It also needs times or texts, or there is nothing to measure."""
_EXPORTED = ("raw_seconds", "active_seconds", "discard_seconds", "edit_distance", "excluded")
_NO_MT_NAMES = {"no_mt", "nomt", "none", "null", "na", "n/a", "_", "–", "scratch", "from_scratch", "ht", "human"}
"""What people write instead of leaving `engine` empty. It counts only if none of those rows has a proposal."""
_NAMES = ("project", "document", "segment", "translator", "client", "domain", "job", "reviewer")
_read_chances = msgspec.json.Decoder(dict[str, Annotated[float, msgspec.Meta(ge=0, le=1)]]).decode


def read_observations(
    file: UserFile, source_lang: str | None = None, target_lang: str | None = None
) -> list[Observation]:
    """One observation a row, in the table's order. The languages given stand in where the table names none."""
    return table_observations(read_post_edits(file), source_lang, target_lang)


def read_post_edits(file: UserFile, required: Sequence[str] = COLUMNS) -> Table:
    """The table's segments, without any rows that sum them up."""
    identity = "engine", "translator", "source", "mt", "target"
    table = read_table(file, required, plain_columns)
    return without_totals(table, ("seconds", "source_words", "active_seconds"), identity)


def table_observations(
    table: Table, source_lang: str | None = None, target_lang: str | None = None
) -> list[Observation]:
    given, defaults = _fields(table, source_lang, target_lang), Observation._field_defaults
    fields = [given[name] if name in given else repeat(defaults[name]) for name in Observation._fields]
    return list(map(Observation._make, zip(*fields, strict=False)))


def table_columns(table: Table, source_lang: str | None = None, target_lang: str | None = None) -> pl.DataFrame:
    """`table_observations` as columns."""
    return columns_from(_fields(table, source_lang, target_lang))


def _fields(table: Table, source_lang: str | None, target_lang: str | None) -> dict[str, list[Any]]:
    exported = all(column in table for column in _EXPORTED)
    if not (exported or "seconds" in table or ("mt" in table and "target" in table)):
        raise InputError(f"{table.name}: nothing to measure. Add the column seconds, or the columns mt and target.")
    sources, mts, targets = map(table.texts, ("source", "mt", "target"))
    engines, words, seconds = _engines(table, mts), _words(table, sources), _seconds(table, "seconds")
    dates, distance = moments(table, "date"), cache(edit_distance)
    active = [
        None if total is None else capped_seconds(total, count) for total, count in zip(seconds, words, strict=True)
    ]
    columns: dict[str, list[Any]] = {
        **{name: table.names(name) for name in _NAMES},
        "source_lang": _languages(table, "source_lang", source_lang),
        "target_lang": _languages(table, "target_lang", target_lang),
        "engine": engines,
        "source": sources,
        "mt": mts,
        "target": targets,
        "source_words": words,
        # A blank cell is text that was not recorded, which says nothing about how much was edited.
        "edit_distance": [
            distance(mt, target) if engine and mt.strip() and target.strip() else None
            for engine, mt, target in zip(engines, mts, targets, strict=True)
        ],
        "raw_seconds": seconds,
        "active_seconds": active,
        "capped": list(map(ne, active, seconds)),
        "order": _order(table, dates),
        "date": [moment and moment.date() for moment in dates],
        "effort": _efforts(table),
        "simulated": [flag is True for flag in _flags(table, "simulated")],
    }
    return columns | _exported(table, engines) if exported else columns


def _engines(table: Table, mts: list[str]) -> list[str | None]:
    names = table.names("engine")
    no_mt = {name for name in set(names) if column_name(name) in _NO_MT_NAMES}
    no_mt -= {name for name, mt in zip(names, mts, strict=True) if name in no_mt and mt.strip()}
    return [name if name and name not in no_mt else None for name in names]


def _exported(table: Table, engines: list[str | None]) -> dict[str, list[Any]]:
    """A report's own export knows more than its texts: what was excluded, each pause, and each draw's chances."""
    reasons = {"": None} | {reason.value: reason for reason in Exclusion}
    cells = table.names("excluded")
    if unknown := set(cells) - reasons.keys():
        raise table.error(cells.index(min(unknown)), f"“{min(unknown)[:40]}” is no reason to exclude a segment.")
    measures: dict[str, list[Any]] = {
        **{name: _seconds(table, name) for name in ("raw_seconds", "active_seconds")},
        **{name: _amounts(table, name) for name in ("discard_seconds", "edit_distance")},
    }
    return measures | {
        "excluded": list(map(reasons.get, cells)),
        "probabilities": _probabilities(table, engines),
        "capped": list(map(ne, measures["raw_seconds"], measures["active_seconds"])),
        "discarded": _flags(table, "discarded"),
        "match": [None if match is None else round(match) for match in table.numbers("match", per_cent=True)],
    }


def _probabilities(table: Table, engines: list[str | None]) -> list[dict[str, float] | None]:
    """None for a row whose engine had no chance by its own record: it was renamed or edited, not drawn."""
    spelling = {engine.casefold(): engine for engine in set(engines) if engine}
    draws: list[dict[str, float] | None] = []
    for index, (cell, engine) in enumerate(zip(table.texts("probabilities"), engines, strict=True)):
        try:
            stated = _read_chances(cell) if cell.strip() else {}
        except msgspec.DecodeError:
            raise table.error(index, "probabilities is not as it was exported. Restore it, or empty it.") from None
        chances = {spelling.get(arm.casefold(), arm): chance for arm, chance in stated.items()}
        draws.append({NO_MT: 0.0} | chances if chances.get(engine or NO_MT) else None)
    return draws


def _flags(table: Table, column: str) -> list[bool | None]:
    return list(map(cache(lambda cell: {"true": True, "false": False}.get(cell.lower())), table.names(column)))


def _seconds(table: Table, column: str) -> list[float | None]:
    """Nobody translates in no time: 0 is what a tool writes for a segment that it did not time."""
    return [seconds or None for seconds in _amounts(table, column)]


def _amounts(table: Table, column: str) -> list[float | None]:
    if column not in table:
        return [None] * table.height
    amounts = table.numbers(column)
    if negative := next((amount for amount in dict.fromkeys(amounts) if amount and amount < 0), None):
        raise table.error(amounts.index(negative), f"{column} is negative. Leave the cell empty if it is not known.")
    return amounts


def _words(table: Table, sources: list[str]) -> list[float]:
    words, counted = list[float](), cache(count_words)
    for index, (stated, source) in enumerate(zip(_amounts(table, "source_words"), sources, strict=True)):
        words.append(counted(source) if stated is None else stated)
        if stated is None and not source and "source_words" in table:
            raise table.error(index, "both source and source_words are empty. Fill in one of them.")
    if not any(words):
        raise InputError(f"{table.name}: no row has any source words. Fill in the column source or source_words.")
    return words


def _languages(table: Table, column: str, fallback: str | None) -> list[str]:
    tags = table.languages(column, language_tag(fallback) if fallback else "")
    if not any(tags):
        return [UNKNOWN_LANGUAGE] * len(tags)
    if "" in tags:
        raise table.error(tags.index(""), f"{column} is empty, though other rows have one. Fill it in.")
    return tags


def _efforts(table: Table) -> list[str]:
    """Tables use the heading `effort` for ratings too, so only the word `light` means anything."""
    return list(map(cache(lambda cell: "light" if "light" in cell.casefold() else "full"), table.names("effort")))


def _order(table: Table, dates: list[datetime.datetime | None]) -> list[int]:
    """From `order`, or else the dates. 0 without them: the order of the rows need not be the order of the work."""
    if "order" in table or None in dates:
        return [round(place or 0) for place in _amounts(table, "order")]
    return [round(moment.replace(tzinfo=datetime.UTC).timestamp()) for moment in dates if moment]
