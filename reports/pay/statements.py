"""Pay, in exact decimals. Amounts in different currencies are never added."""

from decimal import ROUND_HALF_UP, Decimal
from typing import NamedTuple

import polars as pl

from postedit.observations import Exclusion
from reports.inputs.frame import IN_ARM, WITH_MT
from reports.output.sheets import Sheet
from reports.output.tables import Column, Row, Table, count
from reports.pay.rates import DEFAULT_GRID, MT_BAND, Money, Rates, band_name

FULL_RATE = "no MT"
_SHARED = "shared with someone else"
_UNPAID = [Exclusion.LOCKED, Exclusion.NOT_STARTED, Exclusion.UNCONFIRMED]


class PayLine(NamedTuple):
    translator: str
    band: str
    segments: int
    quantity: Decimal
    unit: str
    rate: Decimal | None
    percent: Decimal
    amount: Decimal | None
    """None where a rate cannot say, as for untimed work that is paid by the hour."""
    currency: str


def rounded(amount: Decimal, currency: str) -> Decimal:
    """To the currency's smallest coin."""
    from babel.numbers import get_currency_precision

    return amount.quantize(Decimal(10) ** -get_currency_precision(currency), ROUND_HALF_UP) + 0


def pay_lines(frame: pl.DataFrame, rates: Rates) -> list[PayLine]:
    """For each translator and band, the work that is done."""
    match = pl.col("match_band").is_in(DEFAULT_GRID) & (pl.col("excluded") == Exclusion.MATCH)
    band = (
        pl.when(pl.col("excluded") == Exclusion.HANDED_OVER).then(pl.lit(_SHARED))
        .when(pl.col("excluded") == Exclusion.REPETITION).then(pl.lit("repetition"))
        .when(match).then("match_band")
        .when(WITH_MT | (~IN_ARM & (pl.col("mt") != ""))).then(pl.lit(MT_BAND))
        .otherwise(pl.lit(FULL_RATE))
    )  # fmt: skip
    hourly = [name for name in frame["translator"].unique() if (rate := rates.of(name)) and rate.unit == "hour"]
    untimed = pl.col("translator").is_in(hourly) & pl.col("active_seconds").is_null()
    sums = (
        frame.filter(IN_ARM | (~pl.col("excluded").is_in(_UNPAID) & (pl.col("target") != "")))
        .group_by("translator", band=band, untimed=untimed)
        .agg(pl.len(), pl.col("source_words", "active_seconds").sum())
        .sort("translator", "untimed", "band")
    )
    lines = []
    for translator, name, not_timed, segments, words, seconds in sums.iter_rows():
        rate = rates.of(translator)
        quantity, unit, share = Decimal(f"{words:.3f}".removesuffix(".000")), "word", rates.percent(name)
        if not rate or not_timed or (name == _SHARED and rate.unit == "word"):
            name = f"{band_name(name)}: {'no rate set' if not rate else 'not timed' if not_timed else 'to be agreed'}"
            lines.append(PayLine(translator, name, segments, quantity, unit, None, share, None, ""))
            continue
        if rate.unit == "hour":
            quantity, unit, share = Decimal(f"{seconds / 3600:.4f}"), "hour", Decimal(100)
        amount = rounded(quantity * rate.amount * share / 100, rate.currency)
        lines.append(
            PayLine(translator, band_name(name), segments, quantity, unit, rate.amount, share, amount, rate.currency)
        )
    return lines


def payable(lines: list[PayLine]) -> dict[str, Money]:
    """By translator, who has one rate and so one currency."""
    sums: dict[str, Money] = {}
    for line in lines:
        if line.amount is not None:
            before = sums[line.translator].amount if line.translator in sums else 0
            sums[line.translator] = Money(before + line.amount, line.currency)
    return sums


def statement(lines: list[PayLine]) -> Sheet:
    totals = [
        (name, "total", None, None, "", None, None, total.amount, total.currency)
        for name, total in payable(lines).items()
    ]
    return Sheet("Statement", PayLine._fields, sorted([*lines, *totals], key=lambda row: str(row[0])))


def statement_table(lines: list[PayLine], title: str) -> Table:
    exact = "{:,f}".format
    columns = [
        Column("Translator"),
        Column("Work"),
        Column("Segments", count),
        Column("Quantity", exact),
        Column("Unit"),
        Column("Rate", exact),
        Column("Share", exact, "per cent of the rate"),
        Column("Amount", exact),
        Column("Currency"),
    ]
    rows = [Row(cells, chosen=cells[1] == "total") for cells in statement(lines).rows]
    note = "Confirmed segments only. Words that got no MT are paid in full, and pay never depends on edit distance."
    return Table(title, columns, rows, note, most_rows=len(rows))
