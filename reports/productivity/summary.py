"""The report's first page, for someone who decides on money and reads no statistics.

It is written afresh from the figures, so it holds no client's text and names no person, file or other client.
"""

import math
from datetime import date
from decimal import Decimal

from msgspec import Struct
from msgspec.structs import astuple

from postedit.intervals import Interval
from postedit.observations import NO_MT
from reports.output.tables import counted, listed, percent
from reports.productivity.findings import Arm, MoneySaved, Pair, Saving
from reports.productivity.savings import whole_percent
from reports.productivity.sections import Figure, confidence

_TOO_LONG_WORDS = 200_000
"""Five times what a verdict among four engines takes at most."""
_MIXED_UP = {
    "text": "an easier text",
    "translator": "a faster translator",
    "text and translator": "an easier text or a faster translator",
    "period": "a good day, or growing practice",
}
_WHERE = {"client": "one client’s work", "domain": "the content type “{}”", "period": "the work of {}"}


class YearlyMoney(Struct):
    currency: str
    estimate: Decimal
    low: Decimal
    high: Decimal


class Summary(Struct):
    key: str
    """The pair's."""
    advice: str
    reason: str
    certainty: str
    yearly_words: int
    yearly_hours: Interval | None
    """Saved by translators. None until it is shown whether MT pays, as is the money."""
    yearly_money: list[YearlyMoney]
    money: str
    quality: str
    basis: str

    def paragraphs(self) -> dict[str, str]:
        return {
            "How sure": self.certainty,
            "Money": self.money,
            "Quality": self.quality,
            "What it rests on": self.basis,
        }


def summarise(pair: Pair, yearly_words: int) -> Summary:
    saving, thousands = pair.saving if pair.mt_pays is not None else None, Decimal(yearly_words) / 1000
    minutes = saving and (saving.minutes.estimate, saving.minutes.low, saving.minutes.high)
    return Summary(
        pair.key,
        _advice(pair, saving),
        " ".join(filter(None, [_withdrawn(pair), _found(pair), _exceptions(pair), _outlook(pair, yearly_words)])),
        _certainty(pair),
        yearly_words,
        Interval(*(bound * yearly_words / 60_000 for bound in minutes)) if minutes else None,
        [
            YearlyMoney(
                saved.currency, *(_roughly(bound * thousands) for bound in (saved.estimate, saved.low, saved.high))
            )
            for saved in (saving.money if saving else ())
        ],
        _money(pair, saving, yearly_words),
        _quality(pair),
        _basis(pair),
    )


def yearly_figures(summary: Summary) -> list[Figure]:
    volume = f"on {summary.yearly_words:,} words a year"
    figures = [_yearly(astuple(one)[1:], one.currency, f"by the buyer {volume}") for one in summary.yearly_money]
    if hours := summary.yearly_hours:
        bounds = (_roughly(Decimal(bound)) for bound in (hours.estimate, hours.low, hours.high))
        figures.append(_yearly(tuple(bounds), "hours", f"by translators {volume}"))
    return figures


def dateline(day: date) -> str:
    return f"Made with tryandsee on {day.day} {day:%B %Y}"


def _advice(pair: Pair, saving: Saving | None) -> str:
    engine, decided = pair.recommended, pair.verdict != "not_enough_data"
    if pair.verdict == "mt_does_not_pay":
        return "Do not buy MT yet: so far it does not pay." if pair.provisional else "Translate this work without MT."
    if pair.failed_review:
        return f"Do not commit to {engine} yet: it failed its review."
    if pair.reversals:
        return f"Do not settle on one engine: {engine} is not the best for all of the work."
    if saving and saving.costs_more:
        return f"Do not buy {engine} at this price: it costs more than it is shown to save."
    if decided and pair.mt_pays:
        return f"Use {engine} for now, but sign nothing yet." if pair.provisional else f"Use {engine}."
    if decided:
        return f"If you use MT, use {engine}. Do not cut rates for it."
    if pair.mt_pays:
        return f"Use MT, with {engine} for now."
    if not pair.randomised and not pair.words_needed:
        return "Decide nothing on this work. Run a trial first."
    return f"Change no contract or rate {'on the strength of this trial' if pair.ended else 'yet'}."


def _withdrawn(pair: Pair) -> str:
    """For a reader who has acted on an earlier summary."""
    arms = [decision.arm for decision in pair.decisions if decision.kind in ("alarm", "reopened")]
    engines = [arm for arm in arms if arm != NO_MT]
    if engines and pair.verdict == "not_enough_data":
        return f"An earlier verdict for {engines[-1]} has been withdrawn."
    return "An earlier verdict on whether MT pays has been withdrawn." if NO_MT in arms and pair.mt_pays is None else ""


def _found(pair: Pair) -> str:
    engine, gain = pair.recommended, pair.speed_gain
    others = [arm.engine for arm in pair.arms if arm.engine and arm.engine != engine]
    rivals = [name for name in others if not pair.coverage or name in pair.coverage.engines]
    beaten_by = {decision.arm: decision.rival for decision in pair.decisions}
    left_out = [name for name in others if name not in rivals and not beaten_by.get(name)]
    untried = f"This says nothing of {listed(left_out)}, which may be better." if left_out else ""
    if pair.verdict == "mt_does_not_pay":
        subject = f"Even the best engine, {engine}," if rivals else engine
        return f"{subject} saves no time worth having. {untried}".strip()
    if pair.confounded_with:
        return f"What looks like an engine’s merit may only be {_MIXED_UP[pair.confounded_with]}."
    speed = (
        f"With {engine}, translators do about {percent(gain.estimate)} more words an hour than without MT."
        if gain
        else ""
    )
    sentences = [speed if pair.mt_pays else ""]
    if pair.verdict == "winner" and rivals:
        sentences.append(f"{engine} is shown to be better than {listed(rivals)}.")
    elif pair.verdict == "as_good_as_any" and rivals:
        sentences.append(f"Nothing worth having would be gained by {listed(rivals).replace(' and ', ' or ')} instead.")
    elif len(rivals) + bool(engine) > 1:
        sentences.append("It is not known which engine is best.")
    if not pair.mt_pays:
        sentences.append("It is not known whether MT saves time.")
    return " ".join(filter(None, [*sentences, untried]))


def _exceptions(pair: Pair) -> str:
    places = {f"{found.engine} is better for {_WHERE[found.by].format(found.group)}": None for found in pair.reversals}
    return f"But {listed(list(places), 3)}." if places else ""


def _outlook(pair: Pair, yearly_words: int) -> str:
    """What it would take to know more."""
    if pair.ended:
        is_open = pair.verdict == "not_enough_data" or pair.provisional or pair.mt_pays is None
        return "The trial has ended, so waiting will not settle it." if is_open else ""
    if not pair.words_needed:
        untimed = not any(arm.timed_segments for arm in pair.arms if arm.engine is None)
        return (
            "To learn what MT saves, time some work that is done without it."
            if untimed and pair.mt_pays is None
            else ""
        )
    weeks = 52 * pair.words_needed / yearly_words
    wait = counted(math.ceil(weeks), "week") if weeks >= 1 else "under a week"
    amount = f"about {pair.words_needed:,} more words"
    amount += f", or {wait} at {yearly_words:,} words a year" if weeks <= 104 else ""
    if pair.words_needed < _TOO_LONG_WORDS:
        return f"Carry on: to settle it is likely to take {amount}."
    instead = "choose on price and terms" if pair.randomised else "run a trial, which needs less"
    return f"To settle it this way would take {amount}. If that is too long to wait, {instead}."


def _certainty(pair: Pair) -> str:
    gain, sentences = pair.speed_gain, []
    if pair.verdict != "not_enough_data":
        sentences.append(f"Chance gives a wrong verdict in at most {100 * pair.settings.risk:g} trials of 100.")
    # A range that is all gain, beside “it is not known”, rests on too few segments to be sure of.
    if gain and pair.recommended and not (pair.mt_pays is None and gain.low > 0):
        lower, upper = _pace(gain.low), "" if gain.open_ended else _pace(gain.high)
        span = f"between {lower} and {upper}" if upper else f"{'at least' if gain.low >= 0 else 'at worst'} {lower}"
        sentences.append(f"We are {confidence(pair)} sure that work with {pair.recommended} is {span} than without MT.")
    if pair.provisional:
        sentences.append("It is provisional: more work could still change it.")
    if not pair.randomised:
        sentences.append("The work was not drawn at random by a trial, so something other than MT may be the cause.")
    return " ".join(sentences) or "Nothing is shown yet."


def _pace(gain: float) -> str:
    return f"{percent(abs(gain))} {'faster' if gain >= 0 else 'slower'}"


def _money(pair: Pair, saving: Saving | None, yearly_words: int) -> str:
    if saving is None:
        reason = "until it is shown whether MT pays" if pair.mt_pays is None else "from this part of the work"
        return f"No saving can be counted on {reason}."
    thousands, cost = Decimal(yearly_words) / 1000, saving.engine_cost
    sentences = ["The yearly volume is of text like this, with no good match in the translation memory."]
    if not pair.mt_pays:
        sentences.insert(0, f"The figures show what would come of using {pair.recommended} all the same.")
    if not saving.money:
        sentences.append("Give the translators’ rates to see the saving in money.")
    elif len(saving.money) > 1:
        sentences.append("Each sum is for the whole volume, done by those paid in that currency: do not add them up.")
    if cost and cost.amount:
        bill = f"{_roughly(cost.amount * thousands):,} {cost.currency}"
        net = [saved.after_engine_cost for saved in saving.money]
        how = "not counted" if not any(net) else "counted" if all(net) else f"counted only in the {cost.currency} sum"
        sentences.append(f"The engine costs {bill} a year, which is {how}.")
    elif not cost:
        sentences.append("The engine’s cost is not known, and is not counted.")
    if pair.mt_pays:
        sentences.append(
            f"A discount of up to {whole_percent(saving.safe_discount)}% on the word rate is safe for translators."
        )
        sentences += [_at_word_rates(saved, thousands) for saved in saving.money if saved.word_rate]
    if cut := pair.discount:
        unfair = "" if cut.safe else ", which is not shown to be fair to translators"
        counts = "The figure above counts" if saving.money else "No figure here counts"
        sentences.append(f"{counts} your discount of {100 * cut.proposed:g}%{unfair}.")
    return " ".join(sentences)


def _at_word_rates(saved: MoneySaved, thousands: Decimal) -> str:
    amount = f"{_signed(_roughly(saved.at_safe_discount * thousands))} {saved.currency}"
    return f"At a word rate the buyer saves only by a discount, and that one would save {amount} a year."


def _quality(pair: Pair) -> str:
    reviewed = pair.failed_review or pair.review or "No blind review has compared the finished translations."
    sentences = [reviewed, "" if pair.failed_review or pair.review else "The verdict is about effort alone."]
    if arm := next((arm for arm in pair.arms if arm.engine and arm.engine == pair.recommended), None):
        sentences.append(_proposals(arm))
    return " ".join(filter(None, sentences))


def _proposals(arm: Arm) -> str:
    facts = []
    if arm.untouched:
        facts.append(f"{percent(arm.untouched.estimate)} were left untouched")
    if arm.dangerous_errors:
        facts.append(f"{percent(arm.dangerous_errors.rate.estimate)} had a wrong number, placeholder or tag")
    return f"Of {arm.engine}’s proposals, {' and '.join(facts)}." if facts else ""


def _basis(pair: Pair) -> str:
    if not pair.coverage:
        return "No finished work has been measured yet."
    sentences = [pair.coverage.sentence.replace("edit distance", "the amount of editing")]
    if pair.part_of_trial:
        sentences.insert(0, "The verdict is that of the whole trial, of which this work is only a part.")
    if pair.randomised and sum(arm.engine is not None for arm in pair.arms) > 1:
        sentences.append("Each segment’s engine was drawn at random, and the translators did not know which it was.")
    elif pair.randomised:
        sentences.append("Whether a segment had MT was drawn at random.")
    return " ".join(sentences)


def _yearly(amounts: tuple[Decimal, ...], unit: str, by: str) -> Figure:
    estimate, low, high = amounts
    outcome, bounds = ("lost", (-high, -low)) if estimate < 0 else ("saved", (low, high))
    return Figure(
        f"{abs(estimate):,} {unit}", f"{outcome} {by}", " to ".join(map(_signed, bounds)) if low != high else ""
    )


def _signed(amount: Decimal) -> str:
    return f"{amount:z,}".replace("-", "−")


def _roughly(amount: Decimal) -> Decimal:
    """In whole units, and to three digits: more would pass for precision."""
    return Decimal(round(float(f"{amount:.3g}")))
