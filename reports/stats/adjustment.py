"""Compares arms like with like: which rows count, what counts as the same text, and how wide an interval must be."""

import math
import threading
from collections.abc import Sequence
from functools import cached_property
from typing import Literal, Self

import numpy as np
import polars as pl
import polars.selectors as cs
from numpy.typing import NDArray
from scipy.special import ndtr

from broker.race.speed import boundary
from postedit.intervals import Interval
from postedit.observations import NO_MT, Observation
from reports.inputs.frame import IN_ARM, frame_of, varies
from reports.stats.arrays import Codes, codes_of, paired, varying
from reports.stats.blocks import Control, Design, Schedule
from reports.stats.bundles import Bundles
from reports.stats.regression import Clustering, Difference, Estimate, Fit
from reports.stats.sequences import with_sequences
from reports.stats.threads import side_by_side

TAIL = 0.025
"""Each side of a 95% interval."""
MIN_SEGMENTS = 5
"""In each arm, for an interval."""
MIN_CLUSTERS = 3
MAX_TRANSLATORS = 500
"""A comparison takes the busiest, as its cost grows with the cube of their number."""

_IDS = ("passage_id", "document_id", "translator_id", "words_id")
_SEQUENCES = ("by_table", "by_name", "date", "sequenced")
_DESIGN = cs.by_name("randomised", "put_off", "source_words", *_IDS, *_SEQUENCES) | cs.starts_with("chance:")

Confounder = Literal["text", "translator", "text and translator", "period"]


def with_texts(frame: pl.DataFrame) -> pl.DataFrame:
    """Numbers translators, documents, lengths and segments. Rows with one `passage_id` are translations of one text."""
    frame = frame.with_columns(
        source_id=_first_row(frame, "source"),
        translator_id=_first_row(frame, "translator"),
        document_id=_first_row(frame, "project", "client", "domain", "document"),
        words_id=_first_row(frame, "source_words"),
    )
    # A source that one person met twice in one arm is boilerplate or a placeholder: only its place identifies it.
    met_again = frame.select("source_id", "translator_id", "arm").filter(_is_shared(frame["source_id"]))
    boilerplate = met_again["source_id"].filter(met_again.is_duplicated())
    telling = (frame["source"] != "") & ~frame["source_id"].is_in(boilerplate.unique().to_list())
    place = _first_row(frame, "document_id", "segment", "source_id", "source_words") if not telling.all() else None
    passage = pl.when(telling).then("source_id").when(pl.col("segment") != "").then(place).otherwise("row")
    return with_sequences(frame.with_columns(passage_id=passage))


def narrowed(frame: pl.DataFrame, *columns: str) -> pl.LazyFrame:
    """Only what a `Comparison` reads and these columns, so that picking rows moves no text."""
    return frame.lazy().select(_DESIGN, "arm", "excluded", *columns)


class Comparison:
    """Differences between the arms of one language pair in one measure, adjusted for translator, text and length.

    With `ratio`, they are logarithms of ratios of totals, which suits times. Without, they are differences of means.
    Several threads may ask at once.
    """

    def __init__(
        self, frame: pl.DataFrame, measure: str, *, ratio: bool = False, tail: float = TAIL, these_people: bool = False
    ) -> None:
        """The frame has been through `with_texts`. With `these_people`, intervals speak of no other translators."""
        self.ratio, self.tail, self._these_people = ratio, tail, these_people
        self._rows = frame.lazy().filter(IN_ARM).select("arm", _DESIGN, value=measure).collect()
        measured = _measured(self._rows, ratio)
        self.segments: dict[str, int] = dict(measured.group_by("arm", maintain_order=True).len().iter_rows())
        self.randomised = bool(len(measured)) and measured["randomised"].all()
        self.put_off: list[str] = sorted(self._rows["arm"].filter(self._rows["put_off"]).unique())
        """The arms that get no intervals, because their segments were left unfinished more often than others."""
        self._models: dict[frozenset[str], _Model | None] = {}
        self._modelling = threading.Lock()

    @classmethod
    def of(cls, observations: Sequence[Observation], values: Sequence[float | None], *, ratio: bool = False) -> Self:
        """For any measure, with one value an observation."""
        frame = with_texts(frame_of(observations)).with_columns(pl.Series("value", values, pl.Float64).fill_nan(None))
        return cls(frame, "value", ratio=ratio)

    def difference(self, arm: str, other: str) -> float | None:
        """The bare estimate. None if an arm has no values, or cannot be separated from its translators or texts."""
        model = self._model(arm, other)
        return model.estimate(arm, other) if model else None

    def interval(self, arm: str, other: str, tail: float | None = None, *, limit: float = 1) -> Interval | None:
        """`arm` minus `other`, or with `ratio`, how much larger it is (0.25 is 25%). None if the data cannot say.

        A difference cannot be larger than `limit` either way.
        """
        model = self._model(arm, other)
        return model.interval(arm, other, tail or self.tail, limit) if model else None

    def interval_between(self, low: float, high: float, arm: str, other: str, tail: float) -> Interval | None:
        """The interval, if all of it lies between these bounds. Where its middle does not, it is never worked out."""
        model = self._model(arm, other)
        middle = model.middle(arm, other) if model else None
        found = self.interval(arm, other, tail) if middle is not None and low < middle < high else None
        return found if found and low < found.low and found.high < high else None

    def hangs_on_missing(self, arm: str, other: str) -> bool:
        """Whether the values that one arm lacks more often than the other widen the interval by half or more."""
        model = self._model(arm, other)
        found = model.difference(arm, other) if model and model.untimed(arm, other) else None
        return bool(found and found.independent and max(found.slack) > max(found.reach(self.tail) / 2, 0.01))

    def in_blocks(self, arm: str, other: str) -> bool:
        model = self._model(arm, other)
        return bool(model and model.design(arm, other).blocks)

    def confounder(self, arm: str, other: str) -> Confounder | None:
        """What the difference between two arms is mixed up with, if it is."""
        model = None if self.randomised else self._model(arm, other)
        if not model or model.estimate(arm, other) is not None:
            return None
        if model.separable(arm, other):
            return "period"
        by_text, by_translator = (model.apart(column, arm, other) for column in ("text_id", "translator_id"))
        return "text and translator" if by_text == by_translator else "text" if by_text else "translator"

    def _model(self, arm: str, other: str) -> "_Model | None":
        if arm == other or arm not in self.segments or other not in self.segments:
            return None
        key = frozenset((arm, other) if self.randomised else ())
        with self._modelling:
            if key not in self._models:
                rows = self._rows.with_columns(weight=1.0)
                if self.randomised:
                    rows = rows.filter(pl.col("arm").is_in([arm, other]))
                    rows = _overlap(rows, pl.col("arm") == arm, rows[f"chance:{arm}"], rows[f"chance:{other}"])
                self._models[key] = _Model.of(rows, self.ratio, self._these_people)
        return self._models[key]


def mt_gains(
    frame: pl.DataFrame, column: str, groups: Sequence[str], tail: float = TAIL, engine: str | None = None
) -> list[Interval | None]:
    """The speed gain in each of these groups, of one engine or of all together. One fit lets them share their texts."""
    if not groups or (engine and frame["randomised"].all() and f"chance:{engine}" not in frame):
        return [None] * len(groups)
    with_mt = pl.col("arm") != NO_MT
    number = pl.col(column).replace_strict(groups, range(len(groups)), default=-1, return_dtype=pl.Int64)
    rows = frame.lazy().filter(IN_ARM, pl.col("arm").is_in([engine, NO_MT]) if engine else True)
    work = rows.select(_DESIGN, with_mt=with_mt, arm=2 * number + with_mt, value="active_seconds", weight=1.0).collect()
    if work["with_mt"].n_unique() < 2:
        return [None] * len(groups)
    if work["randomised"].all():
        no_mt_chance = work[f"chance:{NO_MT}"]
        work = _overlap(work, pl.col("with_mt"), work[f"chance:{engine}"] if engine else 1 - no_mt_chance, no_mt_chance)
    if not (model := _Model.of(work, ratio=True)):
        return [None] * len(groups)
    return side_by_side(lambda index: model.interval(2 * index, 2 * index + 1, tail), range(len(groups)), len(work))


class _Model:
    """A fit of rows with `value`, `arm` and `weight`, and `with_mt` where the arms are groups with and without it."""

    def __init__(self, rows: pl.DataFrame, everything: pl.DataFrame, ratio: bool, these_people: bool) -> None:
        """`everything` also has the rows whose value is missing."""
        # A segment that was translated more than once is its own control. The others share their document's,
        # and documents of one segment are taken as one.
        segment, document = rows["passage_id"].cast(pl.Int64), rows["document_id"].cast(pl.Int64)
        repeated = _is_shared(segment)
        text = pl.when(repeated).then(segment).when(_is_shared(document)).then(-2 - document)
        self._rows = rows = rows.with_columns(text_id=text.otherwise(-1))
        self._has_repeats = repeated.any()
        self._arms = {arm: code for code, arm in enumerate(rows["arm"].unique().sort())}
        arm = rows["arm"]
        codes = codes_of(arm if arm.dtype.is_integer() else arm.cast(pl.Enum(map(str, self._arms))).to_physical())
        self._sizes, self._ratio, self._randomised = np.bincount(codes), ratio, rows["randomised"].all()
        translator, self._these_people = codes_of(rows["translator_id"]), these_people
        self._schedule: Schedule | None = None
        if not self._randomised:
            condition = codes_of(rows["with_mt"]) if "with_mt" in rows else codes
            self._schedule = Schedule(rows, codes, condition, translator, document.to_numpy())
        units = self._schedule.units if self._schedule else translator * len(self._arms) + codes
        words, weights = rows["source_words"].to_numpy(), rows["weight"].to_numpy()
        self._bundles = Bundles.of(units, codes_of(rows["text_id"]), words, codes_of(rows["words_id"]), weights)
        self._arm, self._translator, self._unit = (each[self._bundles.example] for each in (codes, translator, units))
        # Whoever timed nothing is compared with nobody, so what they left out favours no arm.
        self._offered: dict[str | int, int] = dict(zip(self._arms, self._sizes.tolist(), strict=True))
        if len(everything) > len(rows):
            timing = everything.lazy().filter(pl.col("translator_id").is_in(rows["translator_id"].unique().to_list()))
            self._offered = dict(timing.group_by("arm").len().collect().iter_rows())
        self._put_off = set(rows["arm"].filter(rows["put_off"]).unique())
        self._estimates: dict[tuple[int, int], tuple[Fit, Estimate] | None] = {}
        self._differences: dict[tuple[int, int], Difference] = {}
        self._fits: dict[Control, Fit] = {}
        self._fitting = threading.Lock()

    @classmethod
    def of(cls, everything: pl.DataFrame, ratio: bool, these_people: bool = False) -> Self | None:
        rows = _measured(everything, ratio)
        if rows["translator_id"].n_unique() > MAX_TRANSLATORS:
            busiest = rows["translator_id"].value_counts().top_k(MAX_TRANSLATORS, by=["count", "translator_id"])
            rows = rows.join(busiest, "translator_id", "semi")
        return cls(rows, everything, ratio, these_people) if rows["arm"].n_unique() > 1 else None

    def middle(self, arm: str, other: str) -> float | None:
        """The interval's estimate if there is an interval, and else a number that means nothing."""
        if arm not in self._arms or other not in self._arms:
            return None
        gap = self._fit(self.design(arm, other).control).gap(self._arms[arm], self._arms[other])
        return _as_share(gap) if self._ratio else _cut(gap, 1)

    def estimate(self, arm: str, other: str) -> float | None:
        found = self._estimate(arm, other)
        return found[0].gap(self._arms[arm], self._arms[other]) if found else None

    def difference(self, arm: str | int, other: str | int) -> Difference | None:
        if not (found := self._estimate(arm, other)):
            return None
        fit, estimate = found
        one, two = pair = estimate.one, estimate.other
        if self._arms[arm] != one:
            opposite = self.difference(other, arm)
            return opposite and opposite.reversed()
        if pair not in self._differences:
            wider = [each for each, met in self._wider if np.count_nonzero(met[one] | met[two]) >= MIN_CLUSTERS]
            self._differences[pair] = fit.difference(estimate, self._segments, wider, self.untimed(arm, other))
        return self._differences[pair]

    def interval(self, arm: str | int, other: str | int, tail: float, limit: float = 1) -> Interval | None:
        found = self.difference(arm, other)
        if not found or not found.independent or self._sizes[[self._arms[arm], self._arms[other]]].min() < MIN_SEGMENTS:
            return None
        if arm in self._put_off or other in self._put_off:
            return None
        if self._randomised:  # a trial is watched as it runs, so its bounds must hold at every look
            tail = float(ndtr(-boundary(found.support, 2 * tail)))
        reach, (below, above) = found.reach(tail), found.slack
        values = found.estimate, found.estimate - reach - below, found.estimate + reach + above
        return _ratio_interval(*values) if self._ratio else _difference_interval(*values, limit=limit)

    def design(self, arm: str | int, other: str | int) -> Design:
        pair = sorted((self._arms[arm], self._arms[other]))
        return self._schedule.design(*pair) if self._schedule else Design([], None)

    def separable(self, arm: str, other: str) -> bool:
        """Whether the arms could be told from their translators and texts, if only nothing changed with time."""
        return self._supported(self._fit(None).estimate(self._arms[arm], self._arms[other])) is not None

    def untimed(self, arm: str | int, other: str | int) -> float:
        """The share by which more of the first arm's times are missing than of the other's."""
        if not self._ratio or arm not in self._arms or other not in self._arms:
            return 0
        return self._lost(arm, other) - self._lost(other, arm)

    def _estimate(self, arm: str | int, other: str | int) -> tuple[Fit, Estimate] | None:
        """Of whichever arm comes first in the model, minus the other."""
        if arm not in self._arms or other not in self._arms:
            return None
        if self._arms[arm] > self._arms[other]:
            return self._estimate(other, arm)
        if (pair := (self._arms[arm], self._arms[other])) not in self._estimates:
            blocks, control = self.design(arm, other)
            fit = self._fit(control)
            found = self._supported(fit.estimate(*pair, [block[self._unit] for block in blocks]))
            self._estimates[pair] = (fit, found) if found else None
        return self._estimates[pair]

    def _supported(self, found: Estimate | None) -> Estimate | None:
        """A stray shared segment or two does not untangle arms that otherwise never meet."""
        enough = found and found.support >= min(MIN_SEGMENTS, self._sizes[[found.one, found.other]].min() / 10)
        return found if enough else None

    def _lost(self, arm: str | int, other: str | int) -> float:
        """The share of the other arm's values that this arm would have lost too, beyond what chance explains."""
        timed, other_timed = (self._sizes[self._arms[name]] / self._offered[name] for name in (arm, other))
        chance = math.sqrt(other_timed * (1 - other_timed) * (1 / self._offered[arm] + 1 / self._offered[other]))
        return max(float(other_timed - timed - 2 * chance), 0) / float(other_timed)

    def _fit(self, control: Control) -> Fit:
        with self._fitting:
            if control not in self._fits:
                factors = [self._translator]
                if self._schedule:
                    factors = [factor[self._unit] for factor in self._schedule.factors(control)]
                values, weights = self._rows["value"].to_numpy(), self._rows["weight"].to_numpy()
                self._fits[control] = Fit(values, weights, self._bundles, self._arm, factors, ratio=self._ratio)
        return self._fits[control]

    @cached_property
    def _segments(self) -> Clustering | None:
        text = self._bundles.text_of_rows
        return Clustering.of(codes_of(self._rows["passage_id"]), text) if self._has_repeats else None

    def apart(self, column: str, *arms: str) -> bool:
        """Whether one of these arms hardly ever shares a value of the column with another arm."""
        shared = self._rows.select("arm", shared=pl.col("arm").n_unique().over(column) > 1)
        return any(shared.filter(arm=arm).select(pl.col("shared").mean() < 0.1).item() for arm in arms)

    @cached_property
    def _wider(self) -> list[tuple[Clustering, NDArray[np.bool_]]]:
        """A random draw for each segment makes segments independent. Without one, people and documents matter.

        Each comes with a table of the arms, and the clusters that they occur in.
        """
        if self._randomised:
            return []
        document = codes_of(self._rows["document_id"].gather(self._bundles.example))
        sittings = paired(self._translator, document)
        clusters = [] if self._these_people else [self._translator]
        if varying(sittings, self._arm)[self._bundles.of_rows].mean() < 0.5:  # most sittings had one arm
            clusters.append(document)
        return [(Clustering.of(each, self._bundles.text), _met(self._arm, each)) for each in clusters]


def _met(arm: Codes, clusters: Codes) -> NDArray[np.bool_]:
    met = np.zeros((arm.max() + 1, clusters.max() + 1), bool)
    met[arm, clusters] = True
    return met


def _as_share(logarithm: float) -> float:
    return round(math.expm1(min(logarithm, 20)), 6)


def _cut(value: float, limit: float) -> float:
    return round(min(max(value, -limit), limit), 6)


def _ratio_interval(*logarithms: float) -> Interval | None:
    """None if it rules out next to nothing."""
    interval = Interval(*map(_as_share, logarithms))
    empty = interval.low < -0.9 if interval.open_ended else interval.low < -0.995 and interval.high > 0
    return None if empty else interval


def _difference_interval(*values: float, limit: float) -> Interval | None:
    """Cut to what is possible. None if that is all of it."""
    interval = Interval(*(_cut(value, limit) for value in values))
    return None if (interval.low, interval.high) == (-limit, limit) else interval


def _measured(rows: pl.DataFrame, ratio: bool) -> pl.DataFrame:
    """The rows with a value. In a ratio, an arm with only zeros was not timed."""
    rows = rows.filter(pl.col("value").is_not_null())
    if not ratio or (rows["value"] > 0).all():
        return rows
    return rows.filter(pl.col("value").sum().over("arm") > 0)


def _overlap(rows: pl.DataFrame, first: pl.Expr, chance: pl.Series, other_chance: pl.Series) -> pl.DataFrame:
    """Keeps the rows on which both arms could have been drawn, and weighs each by the chance of the arm that was not.

    Both arms then stand for the same mix of segments, however the probabilities changed on the way.
    """
    weight = pl.when(first).then(other_chance).otherwise(chance) / (chance + other_chance)
    return rows.with_columns(weight=weight).filter((chance > 0) & (other_chance > 0))


def _first_row(frame: pl.DataFrame, *columns: str) -> pl.Expr:
    """Most columns are the same throughout, and it is quicker to see that than to group by them."""
    varying = [name for name in columns if varies(frame[name])]
    return pl.col("row").first().over(varying) if varying else pl.col("row").first()


def _is_shared(ids: pl.Series) -> pl.Series:
    """As `is_duplicated`, and several times as fast for numbers of rows."""
    numbers = ids.cast(pl.Int64).to_numpy()
    return pl.Series((np.bincount(numbers) > 1)[numbers])
