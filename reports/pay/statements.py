"""Pay, in exact decimals. Amounts in different currencies are never added."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from decimal import ROUND_HALF_UP, Decimal
from typing import NamedTuple

import polars as pl

from postedit.earnings import State, Stretch
from postedit.observations import Exclusion
from reports.inputs.frame import IN_ARM, WITH_MT, Selection, select
from reports.output.sheets import Sheet
from reports.output.tables import Column, Row, Table, count
from reports.pay.history import RateHistory
from reports.pay.rates import NO_MT_BAND, TRANSLATED_BAND, Money, Rate, Rates, band_name, band_of

HOUR_MS = 3_600_000
_TIME, _SHARED = "active time", "shared with someone else: to be agreed"
_WHOLE = Decimal(100)


class Tally(NamedTuple):
    """One person's work on a segment, or on several that are paid alike. See `postedit.earnings.Earning`."""

    translator: str
    band: str
    state: State
    untimed: bool
    segments: int
    words: float
    confirmed_at: int | None
    stretches: Sequence[Stretch]

    @property
    def active_ms(self) -> int:
        return sum(ms for _, ms in self.stretches)


class PayLine(NamedTuple):
    translator: str
    band: str
    segments: int | None
    quantity: Decimal | None
    unit: str
    rate: Decimal | None
    percent: Decimal | None
    amount: Decimal | None
    """None where a rate cannot say, as for untimed work that is paid by the hour."""
    currency: str


class _Heading(NamedTuple):
    """What the work on one line has in common."""

    name: str
    rate: Rate | None
    percent: Decimal


def rounded(amount: Decimal, currency: str) -> Decimal:
    """To the currency's smallest coin."""
    from babel.numbers import get_currency_precision

    return amount.quantize(Decimal(10) ** -get_currency_precision(currency), ROUND_HALF_UP) + 0


def pay_lines(frame: pl.DataFrame, rates: Rates, selection: Selection | None = None) -> list[PayLine]:
    """For work that was read from files, at one rate for all time. Rows that are not selected still count as copies."""
    return priced(_tallies(frame, selection or {}), RateHistory.unchanging(rates))


def _tallies(frame: pl.DataFrame, selection: Selection) -> Iterator[Tally]:
    excluded, seconds, written = pl.col("excluded"), pl.col("active_seconds"), pl.col("target") != ""
    begun = excluded.is_in([Exclusion.NOT_STARTED, Exclusion.UNCONFIRMED]) | ~((IN_ARM | written) & pl.col("confirmed"))
    handed_over, copies = excluded == Exclusion.HANDED_OVER, ("project", "pair", "source")
    translated_before = (~begun).cum_sum().shift().over(copies)  # null where the first copy is in some other file
    unaided = (excluded == Exclusion.REPETITION) & (translated_before == 0).fill_null(False)
    kinds = {
        "excluded": pl.when(~unaided).then(excluded),
        "with_mt": WITH_MT | (~IN_ARM & (pl.col("mt") != "")),
        "state": pl.when(handed_over)
        .then(pl.lit("handed_over"))
        .when(begun)
        .then(pl.lit("begun"))
        .otherwise(pl.lit("confirmed")),
        "untimed": seconds.is_null() & ~begun,
        "timed": seconds.fill_null(0) > 0,
    }
    work = frame.lazy().filter(excluded != Exclusion.LOCKED).with_columns(**kinds)
    sums = (
        select(work, selection)
        .group_by("translator", "match", *kinds)
        .agg(pl.len(), pl.col("source_words").sum(), (1000 * seconds).sum().round().cast(pl.Int64))
    )
    for translator, match, reason, with_mt, state, untimed, _, segments, words, ms in sums.collect().iter_rows():
        band, confirmed_at = band_of(reason, match, with_mt=with_mt), 0 if state == "confirmed" else None
        yield Tally(translator, band, state, untimed, segments, words, confirmed_at, [(0, ms)])


def priced(tallies: Iterable[Tally], history: RateHistory) -> list[PayLine]:
    """A line for each translator, kind of work and rate."""
    segments, quantities = defaultdict[tuple[str, _Heading], int](int), defaultdict[tuple[str, _Heading], float](float)
    for tally in tallies:
        for heading, quantity in _entries(tally, history):
            segments[tally.translator, heading] += tally.segments
            quantities[tally.translator, heading] += quantity
    lines = [_line(*key, segments[key], quantities[key]) for key in segments]
    return sorted(
        lines,
        key=lambda line: (line.translator, line.amount is None, line.currency, line.band, line.rate, line.percent),
    )


def hourly_earnings(tallies: Sequence[Tally], history: RateHistory) -> Money | None:
    """What timed work came to in an hour, before any rounding. None unless it is all in one currency."""
    sums = defaultdict[str, Decimal](Decimal)
    for tally in tallies:
        for (_, rate, share), quantity in _entries(tally, history):
            if rate:
                sums[rate.currency] += _worth(Decimal(quantity), rate, share)
    if len(sums) != 1:
        return None
    currency, amount = sums.popitem()
    return Money(rounded(amount * HOUR_MS / sum(tally.active_ms for tally in tallies), currency), currency)


def _worth(quantity: Decimal, rate: Rate, share: Decimal) -> Decimal:
    """Of words, or of milliseconds at an hourly rate."""
    return quantity * rate.amount * share / (100 * HOUR_MS if rate.unit == "hour" else 100)


def _entries(tally: Tally, history: RateHistory) -> Iterator[tuple[_Heading, float]]:
    """The lines that a tally goes on, each with its words or milliseconds."""
    confirmed_at = tally.confirmed_at
    rates = history.for_work(tally.translator, tally.stretches[-1][0] if confirmed_at is None else confirmed_at)
    rate, share, band = rates.of(tally.translator), rates.percent(tally.band), band_name(tally.band)
    if tally.band == TRANSLATED_BAND and share == _WHOLE:
        band = NO_MT_BAND  # where statements had it before it was a band: a line of its own would round differently
    by_word = rate is None or rate.unit == "word"

    times = defaultdict[Rate, int](int)
    for date, ms in tally.stretches:
        then = history.for_work(tally.translator, date).of(tally.translator)
        # The rate at the confirmation settles how all that led up to it is paid, so that it is paid once.
        if confirmed_at is not None and date <= confirmed_at and (by_word or (then and then.unit == "word")):
            then = rate
        if ms and then and then.unit == "hour":
            times[then] += ms
    yield from ((_Heading(_TIME, hourly, _WHOLE), ms) for hourly, ms in times.items())

    if tally.state == "late" and (by_word or tally.untimed):
        yield _Heading(f"{band}: set aside", None, share), tally.words
    elif not by_word:
        if tally.untimed:
            yield _Heading(f"{band}: not timed", None, share), tally.words
    elif tally.state == "handed_over" and not times:
        yield _Heading(_SHARED, None, _WHOLE), tally.words
    elif tally.state == "confirmed":
        yield _Heading(band if rate else f"{band}: no rate set", rate, share), tally.words


def _line(translator: str, heading: _Heading, segments: int, quantity: float) -> PayLine:
    name, rate, share = heading
    exact = Decimal(f"{quantity:.3f}".removesuffix(".000"))
    if rate is None:
        return PayLine(translator, name, segments, exact, "word", None, share, None, "")
    shown = round(exact / HOUR_MS, 6) if rate.unit == "hour" else exact
    amount = rounded(_worth(exact, rate, share), rate.currency)
    return PayLine(translator, name, segments, shown, rate.unit, rate.amount, share, amount, rate.currency)


def sum_line(translator: str, name: str, money: Money) -> PayLine:
    """A line with an amount and no working."""
    return PayLine(translator, name, None, None, "", None, None, money.amount, money.currency)


def payable(lines: Iterable[PayLine]) -> dict[str, list[Money]]:
    """By translator, a sum for each currency."""
    sums = defaultdict[str, dict[str, Decimal]](lambda: defaultdict(Decimal))
    for line in lines:
        if line.amount is not None:
            sums[line.translator][line.currency] += line.amount
    return {name: [Money(own[currency], currency) for currency in sorted(own)] for name, own in sums.items()}


def statement(lines: list[PayLine]) -> Sheet:
    totals = [sum_line(name, "total", total) for name, own in payable(lines).items() for total in own]
    return Sheet("Statement", PayLine._fields, sorted([*lines, *totals], key=lambda line: line.translator))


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
    note = (
        "Confirmed words, or recorded time, at the rate in force when the work was done. "
        "Words that got no MT are paid in full, and pay never depends on edit distance."
    )
    return Table(title, columns, rows, note, most_rows=len(rows))
