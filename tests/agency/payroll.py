"""The model's statement, from “Pay” in docs/reports.md."""

from collections import Counter
from decimal import ROUND_HALF_UP, Decimal

HOUR_MS = 3_600_000


def statement(job, who):
    """The amount of each line, by band, rate, share and currency."""
    quantities = Counter()
    for segment in job.segments:
        if not segment.locked:
            quantities.update(_earned(job, segment, who))
    lines = {}
    for (band, rate, share), quantity in quantities.items():
        exact = rate.amount * quantity / HOUR_MS if share is None else rate.amount * quantity * share / 100
        lines[band, rate.amount, share, rate.currency] = exact.quantize(Decimal("0.01"), ROUND_HALF_UP)
    return {line: amount for line, amount in lines.items() if amount}


def totals(job, who):
    owed = Counter()
    for (*_, currency), amount in statement(job, who).items():
        owed[currency] += amount
    return dict(owed)


def _earned(job, segment, who):
    earned, confirmed_at = Counter(), _first_confirmation(segment, who)
    settled = confirmed_at and job.terms.rate(who, confirmed_at)
    if settled and settled.unit == "word":
        band = _band(job, segment, who, confirmed_at)
        share = job.terms.share(who, band, confirmed_at)
        earned["no MT" if (band, share) == ("already translated", 100) else band, settled, share] = segment.words
    for at, ms in _times(job, segment, who):
        rate = job.terms.rate(who, at)
        if settled and at <= confirmed_at and "word" in (settled.unit, rate.unit):
            rate = settled
        if rate and rate.unit == "hour":
            earned["active time", rate, None] += ms
    return earned


def _own(segment, who):
    return [work for work in segment.standing() if work.translating and work.who == who]


def _counted(segment, who):
    """What was set aside counts while the delivered text descends from it."""
    delivered = segment.ancestry(segment.current)
    return [work for work in _own(segment, who) if not work.set_aside or work in delivered]


def _first_confirmation(segment, who):
    return min((work.at for work in _counted(segment, who) if work.confirmed), default=None)


def _band(job, segment, who, confirmed_at):
    saves = [work for work in _own(segment, who) if (work.text and work.version) or work.confirmed]
    saves = [work for work in saves if work in _counted(segment, who)] or saves
    if all(_builds_on_anothers(segment, work) for work in saves):
        return "already translated"
    if segment.unit.excluded == "repetition" and _had_a_copy(job, segment, who, confirmed_at):
        return "repetition"
    if segment.unit.excluded == "tm_match":
        return "85–94% match"
    if segment.unit.excluded == "already_translated":
        return "already translated"
    delivered = [work for work in segment.ancestry(segment.current) if work in saves]
    first = delivered[-1] if delivered else min(saves, key=lambda work: work.at)
    return "MT" if job.draws.get(first.draw) else "no MT"


def _builds_on_anothers(segment, work):
    return any(
        earlier.confirmed and earlier.who != work.who and not earlier.undone for earlier in segment.ancestry(work.base)
    )


def _had_a_copy(job, segment, who, confirmed_at):
    first = next(other for other in job.segments if other.unit.source == segment.unit.source)
    moments = {work.who: _first_confirmation(first, work.who) for work in first.work}
    return any(moment and (person == who or moment <= confirmed_at) for person, moment in moments.items())


def _times(job, segment, who):
    """Each stretch of active time, with its date."""
    for work in _own(segment, who):
        if not work.in_a_file:
            yield work.at, min(work.ms, job.terms.idle_ms.at(work.at, 120_000))
    paid, date = 0, None
    for work in (work for work in _counted(segment, who) if work.in_a_file):
        total = min(work.ms, 120_000 + 30_000 * segment.words)
        date = work.at if work.version or work.confirmed or (total and not date) else date
        if total > paid:
            yield date, total - paid
            paid = total
