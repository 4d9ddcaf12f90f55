"""Segments in batches: arrays with a row for each segment and, where it applies, a column for each engine.

The race computes on these alone. A live draw is a batch of one, so a simulation runs the very same code.
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from broker.race.records import Context, Draw, Opened, Outcome
from postedit.distance import edit_distance

Array = NDArray[Any]

NO_ENGINE = -1
BUCKETS = 512
"""Translators and documents are hashed, so that the state has a fixed size. A collision only blunts a prediction."""

_COMPARED_CHARS = 1000
LEAST_DISAGREEMENT = 1 / _COMPARED_CHARS
"""Of outputs that are not identical."""
FEATURES = 9

_CELLS_AT_ONCE = 30_000
_BY_ENGINE = {"eligible", "identical", "shares", "watch", "seconds", "effort", "effort_effects", "discard_effects"}
_KINDS = {"engine": int, "epoch": int, "translator": int, "document": int, "eligible": bool, "identical": bool}


@dataclass(frozen=True)
class _Batch:
    def __len__(self) -> int:
        return len(next(iter(vars(self).values())))

    def __getitem__(self, rows: slice | Array) -> Self:
        return type(self)(*(column[rows] for column in vars(self).values()))

    @classmethod
    def joined(cls, batches: Sequence[Self]) -> Self:
        def join(parts: Sequence[Any]) -> Any:
            return parts[0].joined(parts) if isinstance(parts[0], _Batch) else np.concatenate(parts)

        return cls(*map(join, zip(*(vars(batch).values() for batch in batches), strict=True)))


@dataclass(frozen=True)
class Offers(_Batch):
    """All that is known before the draw."""

    translator: Array
    document: Array
    words: Array
    source_chars: Array
    answered: Array
    chars: Array
    disagreement: Array
    """The edit distance between each two engines' outputs: 0 only if they are identical."""

    @classmethod
    def of(cls, contexts: Sequence[Context], outputs: Sequence[Sequence[str | None]]) -> Self:
        return cls(
            np.array([bucket(context.translator) for context in contexts]),
            np.array([bucket(context.document) for context in contexts]),
            np.array([context.words for context in contexts], float),
            np.array([len(context.source) for context in contexts], float),
            np.array([[text is not None for text in texts] for texts in outputs]),
            np.array([[len(text or "") for text in texts] for texts in outputs], float),
            np.array([_disagreement(texts) for texts in outputs]),
        )


@dataclass(frozen=True)
class Draws(_Batch):
    """Draws, with all that their analysis may depend on. Fixing it before the outcome is what keeps the bounds valid.

    The field names are keys in every stored `Draw`.
    """

    engine: Array
    """The index of the engine that was drawn, or `NO_ENGINE`."""
    epoch: Array
    eligible: Array
    identical: Array
    """The engines whose output is the one that was shown."""
    shares: Array
    """What each engine's chance would have been if all had answered and no MT were not an arm."""
    no_mt_share: Array
    watch: Array
    """1 for the recommended engine and −1 for the rival that it was watched against, if any."""
    translator: Array
    document: Array
    words: Array
    features: Array
    """Of the arm that was drawn."""
    seconds: Array
    no_mt_seconds: Array
    unit_seconds: Array
    effort: Array
    """Predictions of the measure that the race runs on."""
    effort_effects: Array
    effort_variance: Array
    effort_least_lead: Array
    effort_ceiling: Array
    effort_top: Array
    discard_rate: Array
    discard_effects: Array
    discard_variance: Array

    @classmethod
    def of(cls, draws: Sequence[Draw], engines: int) -> Self:
        def column(name: str) -> Array:
            cells: list[Any] = [draw.notes[name] for draw in draws]
            shape: tuple[int, ...] = (FEATURES,) if name == "features" else ()
            if name in _BY_ENGINE:
                shape = (engines,)
                if min(map(len, cells), default=engines) < engines:  # engines have entered since
                    cells = [cell + [0] * (engines - len(cell)) for cell in cells]
            return np.array(cells, _KINDS.get(name, float)).reshape(len(draws), *shape)

        return cls(*map(column, cls.__dataclass_fields__))

    def notes(self, row: int) -> dict[str, float | list[float]]:
        return {name: column[row].astype(float).tolist() for name, column in vars(self).items()}

    def chances(self) -> Array:
        """Each engine's probability, given that the segment gets MT."""
        return chances(self.shares, self.eligible)

    def scores(self, predictions: Array, outcomes: Array, mt_chance: Array | float = 1.0) -> Array:
        """Doubly robust scores: unbiased for each engine's outcome on each segment, however poor the predictions."""
        shown_chance = (self.chances() * self.identical).sum(1) * mt_chance
        weights = np.divide(1, shown_chance, out=np.zeros(len(self)), where=shown_chance > 0)
        scores: Array = predictions + self.identical * weights[:, None] * (outcomes[:, None] - predictions)
        return scores


@dataclass(frozen=True)
class Outcomes(_Batch):
    """What is not known is NaN."""

    status: Array
    distance: Array
    seconds: Array
    discarded: Array

    @classmethod
    def of(cls, outcomes: Sequence[Outcome]) -> Self:
        rows = [(outcome.distance, outcome.active_seconds, outcome.discarded) for outcome in outcomes]
        return cls(np.array([outcome.status for outcome in outcomes], str), *np.array(rows, float).reshape(-1, 3).T)


@dataclass(frozen=True)
class Entries(_Batch):
    """Opened segments, in order. The fields are those of `Opened`."""

    number: Array
    draws: Draws
    outcomes: Outcomes
    file: Array
    translator: Array
    day: Array
    awaited: Array

    @classmethod
    def of(cls, opened: Sequence[Opened], engines: int) -> Self:
        rows = [(each.number, each.file, each.translator, each.day, each.awaited) for each in opened]
        number, file, translator, day, awaited = np.array(rows, int).reshape(-1, 5).T
        draws, outcomes = Draws.of([each.draw for each in opened], engines), [each.outcome for each in opened]
        return cls(number, draws, Outcomes.of(outcomes), file, translator, day, awaited.astype(bool))

    @property
    def unconfirmed(self) -> Array:
        unconfirmed: Array = (self.outcomes.status == "unconfirmed") | (self.outcomes.status == "scrolled")
        return unconfirmed

    @property
    def pending(self) -> Array:
        """Put off, perhaps because of the proposal. These count at their worst."""
        pending: Array = (self.outcomes.status == "unconfirmed") & self.awaited
        return pending

    @property
    def lost(self) -> Array:
        """Not expected to have an outcome, perhaps because of the proposal."""
        lost: Array = (self.outcomes.status == "strayed") | ((self.outcomes.status == "unconfirmed") & ~self.awaited)
        return lost

    @property
    def measured(self) -> Array:
        """An untimed segment without MT measures nothing, and neither does one that left the trial."""
        measured: Array = ~(np.isnan(self.outcomes.distance) & np.isnan(self.outcomes.seconds))
        return measured

    def no_longer_awaited(self) -> Self:
        return replace(self, awaited=np.zeros(len(self), bool))


class Column(NamedTuple):
    """Makes a blank column for an entering engine in an array whose last axes end in the engines."""

    reused: int | None = None
    """A retired engine's column, counted from the end. Without it, a column is added."""

    def blank(self, array: Array, axes: int = 1, fill: float = 0.0) -> Array:
        if self.reused is None:
            widened = np.full(array.shape[:-axes] + tuple(size + 1 for size in array.shape[-axes:]), fill)
            widened[tuple(map(slice, array.shape))] = array
            return widened
        blanked = array.copy()
        for axis in range(-axes, 0):
            np.moveaxis(blanked, axis, 0)[self.reused] = fill
        return blanked


def bucket(name: str) -> int:
    return zlib.crc32(name.encode(errors="replace")) % BUCKETS


def chances(shares: Array, eligible: Array) -> Array:
    weights = shares * eligible
    shared_out: Array = weights / weights.sum(1, keepdims=True)
    return shared_out


def pair_precision(one: Array | float, other: Array | float) -> Array:
    """What a segment tells about the difference of two arms with these chances, in observations."""
    return np.asarray(one * other / np.maximum(one + other, 1e-12))


def pair_precisions(chances: Array) -> Array:
    """By segment and pair of different arms."""
    precisions: Array = pair_precision(chances[:, :, None], chances[:, None, :]) * (1 - np.eye(chances.shape[1]))
    return precisions


def slices(rows: int, arms: int) -> list[slice]:
    """Parts of a batch whose arrays over segments and pairs stay in the processor's cache."""
    step = max(1, _CELLS_AT_ONCE // arms**2)
    return [slice(start, start + step) for start in range(0, rows, step)]


def _disagreement(texts: Sequence[str | None]) -> Array:
    distances = np.zeros((len(texts), len(texts)))
    answers = [(engine, text) for engine, text in enumerate(texts) if text is not None]
    for (first, one), (second, other) in combinations(answers, 2):
        if one != other:
            distance = edit_distance(one[:_COMPARED_CHARS], other[:_COMPARED_CHARS])
            distances[first, second] = distances[second, first] = max(distance, LEAST_DISAGREEMENT)
    return distances
