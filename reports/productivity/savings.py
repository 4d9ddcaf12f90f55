"""The time and money that a speed gain saves, and what a discount for it does to translators."""

import math
from collections.abc import Iterable, Mapping
from decimal import Decimal

from postedit.intervals import Interval, gain_range
from reports.output.tables import counted, listed, percent
from reports.pay.rates import MT_BAND, Money, Rate, Rates
from reports.pay.statements import rounded
from reports.productivity.findings import Discount, MoneySaved, Saving, Totals


def break_even(gain: float) -> float:
    """The cut in a word rate that leaves hourly earnings as they are: also the share of the time that is saved."""
    return 1 - 1 / max(1 + gain, 0.01)


def whole_percent(discount: float) -> int:
    """Rounded down, so that a safe discount stays safe."""
    return math.floor(round(100 * discount, 6))


def hours_without(gain: Interval, faster: Totals, other: Totals) -> float | None:
    """What 1,000 words take in the other arm. The work of both counts, as the other may have had little."""
    if not (words := faster.timed_words + other.timed_words):
        return None
    return ((other.active_seconds or 0) + (faster.active_seconds or 0) * (1 + gain.estimate)) / 3.6 / words


def saving(
    gain: Interval, hours_without_mt: float, words: Mapping[str, float], rates: Rates, engine_cost: Money | None
) -> Saving:
    """For 1,000 words, which take these hours without MT. `words` are each translator's, to weigh their rates."""
    shares = list(map(break_even, (gain.estimate, gain.low, gain.high)))
    hours = [hours_without_mt * share for share in shares]
    paid: dict[str, list[tuple[Rate, Decimal]]] = {}
    for translator, own_words in words.items():
        if own_words and (rate := rates.of(translator)):
            paid.setdefault(rate.currency, []).append((rate, Decimal(own_words)))

    def labour(rate: Rate, hours: float, cut: Decimal) -> Decimal:
        # At a word rate the time saved is the translator's, and the buyer saves only the discount.
        return rate.amount * (Decimal(hours) if rate.unit == "hour" else 10 * cut)

    safe = max(shares[1], 0)
    cases = [*((bound, 100 - rates.percent(MT_BAND)) for bound in hours), (hours[0], Decimal(whole_percent(safe)))]

    money = []
    for currency, team in sorted(paid.items()):
        cost = (
            engine_cost.amount if engine_cost and (engine_cost.currency == currency or not engine_cost.amount) else None
        )
        team_words = sum(weight for _, weight in team)
        means = (sum(labour(rate, *case) * weight for rate, weight in team) / Decimal(team_words) for case in cases)
        estimate, low, high, if_safe = (rounded(mean - (cost or 0), currency) for mean in means)
        word_rate = any(rate.unit == "word" for rate, _ in team)
        money.append(MoneySaved(currency, estimate, low, high, cost is not None, word_rate, if_safe))
    return Saving(Interval(*(60 * bound for bound in hours)), Interval(*shares), safe, engine_cost, money)


def saving_in_words(engine: str, saved: Saving) -> str:
    sentence = f"On 1,000 words, {engine} saves translators about {counted(saved.minutes.estimate, 'minute')}."
    if not saved.money:
        return sentence
    amounts = [
        f"{'loses' if money.estimate < 0 else 'saves'} {abs(money.estimate):,} {money.currency} "
        f"{'after' if money.after_engine_cost else 'before'} the engine’s cost"
        for money in saved.money
    ]
    whose = "At a word rate that time is theirs, and the" if any(money.word_rate for money in saved.money) else "The"
    return f"{sentence} {whose} buyer {listed(amounts)}."


def discounted(rates: Rates, translators: Iterable[str]) -> list[str]:
    """Those whom the MT discount would cost money: all but the ones who are paid by the hour."""
    by_word = [name for name in translators if not (rate := rates.of(name)) or rate.unit == "word"]
    return by_word if rates.percent(MT_BAND) < 100 else []


def discount(rates: Rates, gain: Interval | None, own_gains: Mapping[str, Interval | None]) -> Discount:
    kept = float(rates.percent(MT_BAND)) / 100

    def earnings(gain: Interval) -> Interval:
        return Interval(*(round(kept * (1 + bound) - 1, 6) for bound in (gain.estimate, gain.low, gain.high)))

    team = earnings(gain) if gain else None
    own = sorted(((name, earnings(gain)) for name, gain in own_gains.items() if gain), key=lambda own: own[1].estimate)
    worse_off = {name: change for name, change in own if change.estimate < 0}
    return Discount(round(1 - kept, 6), bool(team and team.low >= 0), team, worse_off)


def discount_in_words(found: Discount) -> str:
    cut, team = f"An MT discount of {100 * found.proposed:g}%", found.earnings
    if not team:
        sentence = f"{cut} is not shown to be fair: nothing here shows that translators make up for it."
    elif found.safe:
        sentence = f"{cut} is safe for the team as a whole."
    elif team.estimate < 0:
        loses = "lose" if team.high < 0 else "are likely to lose"
        sentence = (
            f"Translators {loses} by an MT discount of {100 * found.proposed:g}%: "
            f"it cuts their hourly earnings by about {percent(-team.estimate)}."
        )
    else:
        sentence = f"{cut} is not shown to be safe: translators could lose by it (hourly earnings {gain_range(team)})."
    names = list(filter(None, found.worse_off))
    return f"{sentence} On their own figures, it leaves {listed(names)} worse off." if names else sentence
