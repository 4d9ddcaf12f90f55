"""What a report says. These are its JSON keys, and None means that a figure cannot be known."""

from decimal import Decimal

from msgspec import Struct

from broker.race import Decision, Moment, RaceSettings, Verdict
from postedit.intervals import Interval
from reports.pay.rates import Money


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


class MoneySaved(Struct):
    currency: str
    estimate: Decimal
    low: Decimal
    high: Decimal
    after_engine_cost: bool
    """False if that cost is unknown or in another currency."""


class Saving(Struct):
    """For 1,000 source words with the recommended engine instead of none."""

    minutes: Interval
    break_even_discount: Interval
    """The cut in a word rate that leaves the translators' hourly earnings as they are."""
    engine_cost: Money | None
    money: list[MoneySaved]
    """One for each currency that translators are paid in."""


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
    """`text`, `translator` or `text and translator`, if the data cannot separate the engines from it."""


class Pair(Conclusion, kw_only=True):
    key: str
    source_lang: str
    target_lang: str
    effort: str
    randomised: bool
    segments: int
    translators: int
    arms: list[Arm]
    excluded: dict[str, int]
    mt_gain: Interval | None
    """Of all engines together."""
    saving: Saving | None
    notes: list[str]
    breakdowns: dict[str, list[Group]]
    discard_runs: list[DiscardRun]
    settings: RaceSettings
    decisions: list[Decision]
    history: list[Moment]
    signature: str | None
    """The settings of HTER, chrF and BLEU."""
