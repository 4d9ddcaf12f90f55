"""What a report says. These are its JSON keys, and None means that a figure cannot be known."""

from decimal import Decimal
from typing import Literal

from msgspec import Struct

from broker.race import Coverage, Decision, Moment, Period, RaceSettings, Verdict
from postedit.intervals import Interval
from reports.dangers import Dangers
from reports.pay.rates import Money
from reports.terms import TermHits

Measure = Literal["time", "distance"]
MEASURE_COLUMNS: dict[Measure, str] = {"time": "active_seconds", "distance": "edit_distance"}
ReversalFacet = Literal["client", "domain", "period"]


class Totals(Struct, kw_only=True):
    """Sums and plain averages, adjusted for nothing."""

    segments: int = 0
    source_words: float = 0
    timed_segments: int = 0
    timed_words: float = 0
    raw_seconds: float | None = None
    active_seconds: float | None = None
    words_per_hour: float | None = None
    raw_words_per_hour: float | None = None
    capped: int = 0
    edit_distance: float | None = None
    discard_rate: float | None = None
    discard_seconds: float | None = None
    """The median time to discard."""


class Arm(Totals, kw_only=True):
    engine: str | None
    pruned: bool = False
    other_origin: int = 0
    """Drawn for this arm but translated from the memory or another MT, and so excluded."""
    speed_gain: Interval | None = None
    """Against no MT: 0.25 is 25% more words an hour."""
    extra_distance: Interval | None = None
    """Beyond that of the best engine."""
    extra_time: Interval | None = None
    """Beyond that of the best engine: 0.25 is 25% more."""
    hter: float | None = None
    chrf: float | None = None
    bleu: float | None = None
    scored_segments: int = 0
    dangerous_errors: Dangers | None = None
    untouched: Interval | None = None
    """The share of its proposals that were confirmed as they were."""
    term_hits: TermHits | None = None


class Variant(Struct):
    """One of several engines that differ only in their context. All figures are for 1,000 source words."""

    engine: str
    given: str
    """Its context, in words. Empty for none."""
    against: str
    """The variant that is given least. That one names itself, and saves nothing."""
    cost: float | None
    currency: str | None
    extra_cost: float | None = None
    edits_saved: Interval | None = None
    """In words rewritten: each segment's edit distance times its words."""
    minutes_saved: Interval | None = None


class Group(Struct):
    """One client, translator, length or the like."""

    name: str
    segments: int
    source_words: float
    with_mt: Totals
    without_mt: Totals
    speed_gain: Interval | None
    """Of all engines together."""


class DiscardRun(Struct):
    """Proposals in a row that were thrown away too soon to have been read."""

    translator: str
    document: str
    first_segment: str
    segments: int


class Stretch(Struct):
    """A part of the work in time."""

    name: str
    """A month, or how many segments with MT had been done by its end."""
    engines: dict[str, Totals]


class Reversal(Struct):
    """A group in which another engine than the recommended one is shown to be better."""

    by: ReversalFacet
    group: str
    """For a period, a month or a span of them: `2026-04` or `2026-04/2026-09`."""
    engine: str
    measure: Measure
    lead: Interval
    """How much more time or distance the recommended engine takes there."""


class MoneySaved(Struct):
    """The buyer's. Below zero it is lost."""

    currency: str
    estimate: Decimal
    low: Decimal
    high: Decimal
    after_engine_cost: bool
    """False if that cost is unknown or in another currency."""
    word_rate: bool
    """Whether anyone is paid by the word, and so keeps the time that MT saves."""
    at_safe_discount: Decimal
    """The estimate if word rates were cut by the safe discount, in whole per cent."""


class Saving(Struct):
    """For 1,000 source words with the recommended engine instead of none."""

    minutes: Interval
    break_even_discount: Interval
    """The cut in a word rate that leaves the translators' hourly earnings as they are."""
    safe_discount: float
    """The cut that is shown not to lower them: the lower bound of that, or 0."""
    engine_cost: Money | None
    money: list[MoneySaved]
    """One for each currency that translators are paid in."""

    @property
    def costs_more(self) -> bool:
        """Whether the buyer loses money, even with the safe discount."""
        return bool(self.money) and all(max(saved.estimate, saved.at_safe_discount) < 0 for saved in self.money)


class Discount(Struct):
    """What a proposed cut in the word rate for MT does to translators' hourly earnings: −0.1 is 10% less."""

    proposed: float
    safe: bool
    """Whether it is shown not to lower the team's."""
    earnings: Interval | None
    worse_off: dict[str, Interval]
    """The translators whose own figures say that they lose, the hardest hit first."""


class Conclusion(Struct, kw_only=True):
    verdict: Verdict
    sentence: str
    recommended: str | None = None
    """The leader, while there is no verdict. None where engines cannot be ranked."""
    mt_pays: bool | None = None
    speed_gain: Interval | None = None
    """Of the recommended engine, allowing for its having been picked as the best."""
    words_needed: int | None = None
    confounded_with: str | None = None
    """`text`, `translator`, `text and translator` or `period`, if the data cannot separate the engines from it."""


class Pair(Conclusion, kw_only=True):
    key: str
    source_lang: str
    target_lang: str
    effort: str
    randomised: bool
    segments: int
    translators: int
    arms: list[Arm]
    variants: list[Variant]
    excluded: dict[str, int]
    mt_gain: Interval | None
    """Of all engines together."""
    saving: Saving | None
    discount: Discount | None
    rules: Literal["race", "regression"]
    """Which gave the verdict: docs/race.md has the first, and docs/method.md the second."""
    coverage: Coverage | None
    provisional: bool
    ended: bool = False
    """Whether its trial has."""
    part_of_trial: bool = False
    """The verdict is the whole trial's, and the tables cover only some of its work."""
    reversals: list[Reversal]
    failed_review: str | None = None
    """What reviewers found against the recommended engine. The sentence then opens with it."""
    review: str | None = None
    """What reviewers found, if there are reviews."""
    notes: list[str]
    breakdowns: dict[str, list[Group]]
    timeline: list[Stretch]
    discard_runs: list[DiscardRun]
    settings: RaceSettings
    decisions: list[Decision]
    history: list[Moment]
    periods: list[Period]
    signature: str | None
    """The settings of HTER, chrF and BLEU."""

    def open_with_review(self, review: str | None, failure: str | None) -> None:
        """Puts what reviewers found against the recommended engine, if anything, before the verdict."""
        self.review = review
        if failure:
            self.failed_review, self.sentence = failure, f"{failure} {self.sentence}"
