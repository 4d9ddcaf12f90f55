"""Dates as people type them and as spreadsheets and tools save them."""

import datetime as dt
import re
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from postedit.errors import InputError
from postedit.tables import Table

_TIME_OF_DAY = re.compile(
    r"(?:T|,? +)(\d{1,2}):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([ap]m)? ?(?:Z|UTC|[+-]\d\d(?::?\d\d)?)?$", re.IGNORECASE
)
_DAY_NUMBER = re.compile(r"(\d{5})([.,]\d+)?")
_SPREADSHEET_EPOCH = dt.datetime(1899, 12, 30)
_PLAIN = (
    "%Y %m %d", "%Y %m", "%m %Y", "%d %B %Y", "%d %b %Y", "%d %b %y", "%B %d %Y", "%b %d %Y", "%B %Y", "%b %Y",
    "%A %B %d %Y", "%A %d %B %Y", "%a %b %d %Y", "%a %d %b %Y",
)  # fmt: skip
_DAY_FIRST, _MONTH_FIRST = ("%d %m %Y", "%d %m %y"), ("%m %d %Y", "%m %d %y")
_BLANK = {"", "-", "–", "na", "n/a", "#n/a", "nan", "nat", "none", "null"}


class _Readings(NamedTuple):
    """What a cell means under each convention. None where it is no date under that one."""

    day_first: dt.datetime | None
    month_first: dt.datetime | None


def moments(table: Table, column: str) -> list[dt.datetime | None]:
    """None where a cell is blank. The column as a whole decides between 31/12/2026 and 12/31/2026."""
    cells = table.texts(column)
    read = {cell: _readings(cell.strip()) for cell in dict.fromkeys(cells) if cell.strip().casefold() not in _BLANK}

    def refusal(cell: str, cause: str) -> InputError:
        return table.error(cells.index(cell), f"{column} “{cell[:40]}” {cause}. Write dates like 2026-03-31.")

    for cell, readings in read.items():
        if not any(readings):
            raise refusal(cell, "is not a date")
    day_first = {cell: readings.day_first for cell, readings in read.items()}
    month_first = {cell: readings.month_first for cell, readings in read.items()}
    possible = [meaning for meaning in (day_first, month_first) if all(meaning.values())]
    if not possible:
        raise refusal(next(cell for cell in read if not day_first[cell]), "has the month first, unlike other rows")
    if doubtful := next((cell for cell in read if possible[0][cell] != possible[-1][cell]), None):
        raise refusal(doubtful, "may have the day or the month first")
    return list(map(possible[0].get, cells))


def date_range(since: str = "", until: str = "") -> dict[str, str]:
    """The filters for the dates that a user typed. Both ends count, and a month or a year counts whole."""
    ends = {name: _end(name, text.strip()).isoformat() for name, text in (("since", since), ("until", until)) if text}
    if len(ends) == 2 and ends["since"] > ends["until"]:
        raise InputError(f"The dates are the wrong way round: {ends['since']} comes after {ends['until']}.")
    return ends


def _end(name: str, text: str) -> dt.date:
    with suppress(ValueError, OverflowError):
        if not (found := re.fullmatch(r"(\d{4})(?:-(\d\d?)(?:-(\d\d?))?)?", text)):
            raise ValueError
        year, month, day = found.groups()
        if day or name == "since":
            return dt.date(int(year), int(month or 1), int(day or 1))
        next_month = dt.date(int(year), int(month or 12), 28) + dt.timedelta(4)
        return next_month - dt.timedelta(next_month.day)
    raise InputError(f"“{text[:40]}” cannot be the date for {name}. Write it like 2026-03-31, or 2026-03 for a month.")


def _readings(cell: str) -> _Readings:
    """A time zone is ignored: the day is that of whoever wrote the cell."""
    with suppress(ValueError):
        moment = dt.datetime.fromisoformat(cell).replace(tzinfo=None)
        return _Readings(moment, moment)
    if _DAY_NUMBER.fullmatch(cell):
        moment = _SPREADSHEET_EPOCH + dt.timedelta(float(cell.replace(",", ".")))
        return _Readings(moment, moment)
    if not (time := _TIME_OF_DAY.search(cell)):
        return _days(cell)
    hours, minutes, seconds, half = time.groups()
    hour = int(hours) % 12 + {"am": 0, "pm": 12}[half.lower()] if half else int(hours)
    since_midnight = dt.timedelta(hours=hour, minutes=int(minutes), seconds=float(seconds or 0))
    return _Readings(*(day and day + since_midnight for day in _days(cell[: time.start()])))


@lru_cache(maxsize=4096)
def _days(text: str) -> _Readings:
    parts = " ".join(re.sub(r"(?<=\d)(st|nd|rd|th)\b|[-/.,年月日년월일]", " ", text).split())
    if plain := _parsed(parts, _PLAIN):
        return _Readings(plain, plain)
    day_first = _parsed(parts, _DAY_FIRST)
    # Nobody who writes dates with points puts the month first.
    return _Readings(day_first, day_first if "." in text else _parsed(parts, _MONTH_FIRST))


def _parsed(text: str, formats: tuple[str, ...]) -> dt.datetime | None:
    for form in formats:
        with suppress(ValueError):
            return dt.datetime.strptime(text, form)
    return None
