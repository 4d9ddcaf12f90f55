from decimal import Decimal

from postedit.intervals import Interval
from postedit.observations import Exclusion, Observation
from reports.inputs.frame import frame_of
from reports.pay.rates import Money, Rate, Rates
from reports.pay.statements import pay_lines, payable
from reports.productivity.savings import saving

WORD_RATE = Rate(Decimal("0.10"), "EUR", "word")


def done(translator="T", engine=None, **more):
    mt = "proposal" if engine else ""
    return Observation("p", "d", "1", translator, "en", "de", engine, "source", mt, "target", 100, **more)


def test_each_band_is_paid_its_share_and_words_without_mt_in_full():
    rows = [
        done(),
        done(excluded=Exclusion.OUTAGE),
        done(engine="a", edit_distance=0),
        done(engine="b", edit_distance=1, discarded=True),
        done(engine="a", excluded=Exclusion.AFTER_TRIAL),
        done(excluded=Exclusion.MATCH, match=90),
        done(excluded=Exclusion.REPETITION, match=90),
        done(engine="a", excluded=Exclusion.HANDED_OVER),
        *(done(excluded=reason) for reason in (Exclusion.LOCKED, Exclusion.UNCONFIRMED, Exclusion.NOT_STARTED)),
    ]
    lines = pay_lines(frame_of(rows), Rates(WORD_RATE, grid={"MT": Decimal(70), "no MT": Decimal(1)}))
    assert {line.band: line.amount for line in lines} == {
        "no MT": 20, "MT": 21, "85–94% match": 6, "repetition": 3, "shared with someone else: to be agreed": None,
    }  # fmt: skip


def test_currencies_stay_apart_and_untimed_hours_are_not_guessed():
    rates = Rates(None, {"T": WORD_RATE, "U": Rate(Decimal(4001), "JPY", "hour")})
    lines = pay_lines(frame_of([done(), done("U", active_seconds=1800), done("U"), done("V")]), rates)
    assert payable(lines) == {"T": [Money(Decimal(10), "EUR")], "U": [Money(Decimal(2001), "JPY")]}
    assert [line.band for line in lines if line.amount is None] == ["no MT: not timed", "no MT: no rate set"]


def test_files_are_paid_by_the_rules_of_a_live_project():
    rows = [
        done("A", excluded=Exclusion.UNCONFIRMED, active_seconds=1800),
        *(done(excluded=Exclusion.REPETITION) for _ in range(2)),
        done(excluded=Exclusion.MATCH, match=90, confirmed=False),
    ]
    lines = pay_lines(frame_of(rows), Rates(WORD_RATE, {"A": Rate(Decimal(30), "EUR", "hour")}))
    assert [(line.band, line.amount) for line in lines] == [("active time", 15), ("no MT", 10), ("repetition", 3)]
    assert pay_lines(frame_of(rows), Rates(WORD_RATE), {"translator": "T"}) == lines[1:]


def test_an_engines_cost_is_taken_only_from_savings_in_its_currency():
    rates = Rates(Rate(Decimal(30), "EUR", "hour"), {"U": Rate(Decimal(50), "USD", "hour")})
    saved = saving(Interval(1, 0, 3), 2, {"T": 5, "U": 5}, rates, Money(Decimal("0.10"), "USD"))
    assert [(money.currency, money.estimate, money.low, money.after_engine_cost) for money in saved.money] == [
        ("EUR", 30, 0, False),
        ("USD", Decimal("49.90"), Decimal("-0.10"), True),
    ]
