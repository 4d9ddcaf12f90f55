"""The time and money that a speed gain saves."""

from collections.abc import Mapping
from decimal import Decimal

from postedit.intervals import Interval
from reports.pay.rates import MT_BAND, Money, Rate, Rates
from reports.pay.statements import rounded
from reports.productivity.findings import MoneySaved, Saving


def saving(
    gain: Interval, hours_without_mt: float, words: Mapping[str, float], rates: Rates, engine_cost: Money | None
) -> Saving:
    """For 1,000 words, which take these hours without MT. `words` are each translator's, to weigh their rates."""
    shares = [1 - 1 / max(1 + bound, 0.01) for bound in (gain.estimate, gain.low, gain.high)]
    hours = [hours_without_mt * share for share in shares]
    paid: dict[str, list[tuple[Rate, Decimal]]] = {}
    for translator, own_words in words.items():
        if own_words and (rate := rates.of(translator)):
            paid.setdefault(rate.currency, []).append((rate, Decimal(own_words)))

    def labour(rate: Rate, hours: float) -> Decimal:
        # At a word rate the time saved is the translator's, and the buyer saves only the discount.
        return rate.amount * (Decimal(hours) if rate.unit == "hour" else 10 * (100 - rates.percent(MT_BAND)))

    money = []
    for currency, team in sorted(paid.items()):
        cost = (
            engine_cost.amount if engine_cost and (engine_cost.currency == currency or not engine_cost.amount) else None
        )
        team_words = sum(weight for _, weight in team)
        means = (sum(labour(rate, bound) * weight for rate, weight in team) / Decimal(team_words) for bound in hours)
        estimate, low, high = (rounded(mean - (cost or 0), currency) for mean in means)
        money.append(MoneySaved(currency, estimate, low, high, cost is not None))
    return Saving(Interval(*(60 * bound for bound in hours)), Interval(*shares), engine_cost, money)
