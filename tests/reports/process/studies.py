"""Our tables beside those of the studies in ../shared."""

import csv
import gzip
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import polars as pl

from reports.process.readers import read_logs
from reports.process.study import Study
from reports.process.tables import table
from tests import SHARED

DATA = SHARED / "data"
LECONTRA, BML12, CREAMT = "lecontra/tables/*.kd.gz", "tprdb2013/BML12/logs/*", "creamt/per/*"
_TABLES = {LECONTRA: DATA / "lecontra/tables", BML12: DATA / "tprdb2013/BML12/tables"}


@cache
def study(logs: str) -> Study:
    return Study(*read_logs(sorted(DATA.glob(logs))))


def published(path: Path) -> list[dict[str, str]]:
    header, *rows = (line.split("\t") for line in gzip.decompress(path.read_bytes()).decode().split("\n") if line)
    if header[:3] == ["TTid", "TToken", "SToken"]:  # the tables of 2013 run these two cells together
        header.remove("SToken")
    return [dict(zip(header, row, strict=False)) for row in rows]


def agreement(logs: str, name: str, column: str, theirs: str = "") -> float:
    """The share of rows that are equal. A session with another number of rows agrees in none."""
    same = total = 0
    for ours, rows in _sessions(logs, name):
        if ours[column].count():
            total += max(len(ours), len(rows))
            pairs = zip(ours[column], rows, strict=True) if len(ours) == len(rows) else ()
            same += sum(_equal(value, row[theirs or column]) for value, row in pairs)
    return same / total


def creamt_agreement(column: str, theirs: str) -> float:
    with (DATA / "creamt/per2csv.csv").open(encoding="utf-8-sig") as file:
        rows = {row["id"].lower(): row for row in csv.DictReader(file)}
    ours = table(study(CREAMT), "sg").select(pl.col("Session") + "-" + pl.col("Unit"), column).rows()
    return sum(value == int(rows[unit][theirs]) for unit, value in ours) / len(ours)


def _sessions(logs: str, name: str) -> Iterator[tuple[pl.DataFrame, list[dict[str, str]]]]:
    made = _table(logs, name)
    for session in study(logs).sessions:
        ours = made.filter(Session=session.name)
        # The published activity units stop before each session's last burst.
        yield ours.head(-1) if name == "au" else ours, published(_TABLES[logs] / f"{session.name}.{name}.gz")


@cache
def _table(logs: str, name: str) -> pl.DataFrame:
    return table(study(logs), name)


def _equal(ours: object, theirs: str) -> bool:
    return abs(ours - float(theirs)) <= 0.002 if isinstance(ours, int | float) else ours == theirs.strip('"')
