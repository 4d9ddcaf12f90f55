"""Compares arms like with like: which rows count, what counts as the same text, and how wide an interval must be."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Literal, Self

import numpy as np
import polars as pl
import polars.selectors as cs
from scipy.special import ndtr

from broker.race.speed import boundary
from postedit.intervals import Interval
from postedit.observations import NO_MT, Observation
from reports.inputs.frame import IN_ARM, frame_of
from reports.stats.regression import Clustering, Codes, Difference, Fit

TAIL = 0.025
"""Each side of a 95% interval."""
MIN_SEGMENTS = 5
"""In each arm, for an interval."""
MIN_CLUSTERS = 3
MAX_TRANSLATORS = 500
"""A comparison takes the busiest, as its cost grows with the cube of their number."""

_IDS = ("segment_id", "document_id", "translator_id")
_DESIGN = cs.by_name("randomised", "source_words", *_IDS) | cs.starts_with("chance:")

Confounder = Literal["text", "translator", "text and translator"]


def with_texts(frame: pl.DataFrame) -> pl.DataFrame:
    """Numbers the translators, documents and segments. Rows with one `segment_id` are translations of one text."""
    # A source that one person met twice in one arm is boilerplate or a placeholder: only its place identifies it.
    repeats = pl.struct("source_id", "translator_id", "arm").is_duplicated()
    telling = (pl.col("source") != "") & ~pl.col("repeats").any().over("source_id")
    place = _first_row("document_id", "segment", "source_id", "source_words")
    return (
        frame.with_columns(
            source_id=_first_row("source"),
            translator_id=_first_row("translator"),
            document_id=_first_row("project", "document"),
        )
        .with_columns(repeats=repeats)
        .with_columns(
            segment_id=pl.when(telling).then("source_id").when(pl.col("segment") != "").then(place).otherwise("row")
        )
    )


class Comparison:
    """Differences between the arms of one language pair in one measure, adjusted for translator, text and length.

    With `ratio`, they are logarithms of ratios of totals, which suits times. Without, they are differences of means.
    """

    def __init__(self, frame: pl.DataFrame, measure: str, *, ratio: bool = False) -> None:
        """The frame has been through `with_texts`."""
        self.ratio = ratio
        measured = frame.lazy().filter(IN_ARM, pl.col(measure).is_not_null())
        rows = measured.select("arm", _DESIGN, value=measure).collect()
        if ratio:
            rows = rows.filter(pl.col("value").sum().over("arm") > 0)  # an arm with only zeros was not timed
        self._rows = rows
        self.segments: dict[str, int] = dict(rows.group_by("arm", maintain_order=True).len().iter_rows())
        self.randomised = bool(len(rows)) and rows["randomised"].all()
        self._models: dict[frozenset[str], _Model | None] = {}

    @classmethod
    def of(cls, observations: Sequence[Observation], values: Sequence[float | None], *, ratio: bool = False) -> Self:
        """For any measure, with one value an observation."""
        frame = with_texts(frame_of(observations)).with_columns(pl.Series("value", values, pl.Float64).fill_nan(None))
        return cls(frame, "value", ratio=ratio)

    def difference(self, arm: str, other: str) -> float | None:
        """The bare estimate. None if an arm has no values, or cannot be separated from its translators or texts."""
        model = self._model(arm, other)
        found = model.difference(arm, other) if model else None
        return found.estimate if found else None

    def interval(self, arm: str, other: str, tail: float = TAIL) -> Interval | None:
        """`arm` minus `other`, or with `ratio`, how much larger it is (0.25 is 25%). None if the data cannot say."""
        model = self._model(arm, other)
        return model.interval(arm, other, tail) if model else None

    def confounder(self, arm: str, other: str) -> Confounder | None:
        """What the difference between two arms is mixed up with, if it is."""
        model = None if self.randomised else self._model(arm, other)
        if not model or model.difference(arm, other):
            return None
        by_text, by_translator = (model.apart(column, arm, other) for column in ("text_id", "translator_id"))
        return "text and translator" if by_text == by_translator else "text" if by_text else "translator"

    def _model(self, arm: str, other: str) -> "_Model | None":
        if arm == other or arm not in self.segments or other not in self.segments:
            return None
        key = frozenset((arm, other) if self.randomised else ())
        if key not in self._models:
            rows = self._rows.with_columns(weight=1.0)
            if self.randomised:
                rows = rows.filter(pl.col("arm").is_in([arm, other]))
                rows = _overlap(rows, pl.col("arm") == arm, rows[f"chance:{arm}"], rows[f"chance:{other}"])
            self._models[key] = _Model.of(rows, self.ratio)
        return self._models[key]


def mt_gains(frame: pl.DataFrame, column: str, groups: Sequence[str]) -> list[Interval | None]:
    """The speed gain with MT, all engines together, in each of these groups. One fit lets them share their texts."""
    with_mt = pl.col("arm") != NO_MT
    number = pl.col(column).replace_strict(groups, range(len(groups)), default=-1, return_dtype=pl.Int64)
    rows = frame.lazy().filter(IN_ARM, pl.col("active_seconds").is_not_null())
    rows = rows.select(_DESIGN, with_mt=with_mt, arm=2 * number + with_mt, value="active_seconds", weight=1.0)
    timed = rows.filter(pl.col("value").sum().over("arm") > 0).collect() if groups else None
    if timed is None or timed["with_mt"].n_unique() < 2:
        return [None] * len(groups)
    if timed["randomised"].all():
        no_mt_chance = timed[f"chance:{NO_MT}"]
        timed = _overlap(timed, pl.col("with_mt"), 1 - no_mt_chance, no_mt_chance)
    model = _Model.of(timed, ratio=True)
    return [model.interval(2 * index, 2 * index + 1, TAIL) if model else None for index in range(len(groups))]


class _Model:
    """A fit of rows with `value`, `arm` and `weight`."""

    def __init__(self, rows: pl.DataFrame, ratio: bool) -> None:
        # A segment that was translated more than once is its own control. The others share their document's,
        # and documents of one segment are taken as one.
        segment, document = pl.col("segment_id").cast(pl.Int64), pl.col("document_id").cast(pl.Int64)
        text = pl.when(segment.is_duplicated()).then(segment).when(document.is_duplicated()).then(-2 - document)
        self._rows = rows = rows.with_columns(text_id=text.otherwise(-1))
        self._arms = {arm: code for code, arm in enumerate(rows["arm"].unique().sort())}
        self._arm = rows["arm"].replace_strict(self._arms, return_dtype=pl.Int64).to_numpy()
        self._sizes, self._ratio, self._randomised = np.bincount(self._arm), ratio, rows["randomised"].all()
        self._found: dict[tuple[int, int], Difference | None] = {}
        self._translator = _codes(rows["translator_id"])
        values, words, weights = (rows[name].to_numpy() for name in ("value", "source_words", "weight"))
        self._fit = Fit(values, self._arm, self._translator, _codes(rows["text_id"]), words, weights, ratio=ratio)
        self._segments = self._fit.clustering(_codes(rows["segment_id"]))

    @classmethod
    def of(cls, rows: pl.DataFrame, ratio: bool) -> Self | None:
        if rows["translator_id"].n_unique() > MAX_TRANSLATORS:
            busiest = rows["translator_id"].value_counts().top_k(MAX_TRANSLATORS, by=["count", "translator_id"])
            rows = rows.join(busiest, "translator_id", "semi")
        return cls(rows, ratio) if rows["arm"].n_unique() > 1 and (rows["value"].sum() > 0 or not ratio) else None

    def difference(self, arm: str | int, other: str | int) -> Difference | None:
        if arm not in self._arms or other not in self._arms:
            return None
        one, two = self._arms[arm], self._arms[other]
        key = min(one, two), max(one, two)
        if key not in self._found:
            self._found[key] = self._difference(*key)
        found = self._found[key]
        return found._replace(estimate=-found.estimate) if found and one > two else found

    def interval(self, arm: str | int, other: str | int, tail: float) -> Interval | None:
        found = self.difference(arm, other)
        if not found or self._sizes[[self._arms[arm], self._arms[other]]].min() < MIN_SEGMENTS:
            return None
        if self._randomised:  # a trial is watched as it runs, so its bounds must hold at every look
            tail = float(ndtr(-boundary(found.support, 2 * tail)))
        if (reach := found.reach(tail)) is None:
            return None
        bounds = found.estimate, found.estimate - reach, found.estimate + reach
        return Interval(*(round(math.expm1(min(bound, 20)) if self._ratio else bound, 6) for bound in bounds))

    def _difference(self, one: int, two: int) -> Difference | None:
        compared = (self._arm == one) | (self._arm == two)
        wider = [each for each in self._wider if np.count_nonzero(np.bincount(each.clusters[compared])) >= MIN_CLUSTERS]
        found = self._fit.difference(one, two, self._segments, wider)
        # A stray shared segment or two does not untangle arms that otherwise never meet.
        return found if found and found.support >= min(MIN_SEGMENTS, self._sizes[[one, two]].min() / 10) else None

    def apart(self, column: str, *arms: str) -> bool:
        """Whether one of these arms hardly ever shares a value of the column with another arm."""
        shared = self._rows.select("arm", shared=pl.col("arm").n_unique().over(column) > 1)
        return any(shared.filter(arm=arm).select(pl.col("shared").mean() < 0.1).item() for arm in arms)

    @cached_property
    def _wider(self) -> list[Clustering]:
        """A random draw for each segment makes segments independent. Without one, people and documents matter."""
        if self._randomised:
            return []
        sittings = self._rows.group_by("translator_id", "document_id").agg(pl.len(), arms=pl.col("arm").n_unique())
        by_document = sittings.filter(arms=1)["len"].sum() > len(self._rows) / 2
        clusters = [self._translator, _codes(self._rows["document_id"])] if by_document else [self._translator]
        return list(map(self._fit.clustering, clusters))


def _overlap(rows: pl.DataFrame, first: pl.Expr, chance: pl.Series, other_chance: pl.Series) -> pl.DataFrame:
    """Keeps the rows on which both arms could have been drawn, and weighs each by the chance of the arm that was not.

    Both arms then stand for the same mix of segments, however the probabilities changed on the way.
    """
    weight = pl.when(first).then(other_chance).otherwise(chance) / (chance + other_chance)
    return rows.with_columns(weight=weight).filter((chance > 0) & (other_chance > 0))


def _first_row(*columns: str) -> pl.Expr:
    return pl.col("row").first().over(columns)


def _codes(ids: pl.Series) -> Codes:
    return (ids.rank("dense").cast(pl.Int64) - 1).to_numpy()
