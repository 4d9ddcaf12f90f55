"""Simulated studies in which the true speed gain is known."""

from typing import Literal, NamedTuple

import numpy as np

from broker.race import Interval
from postedit.observations import NO_MT, Observation
from reports.productivity.findings import Pair
from reports.productivity.report import build_report
from reports.stats.adjustment import Comparison


class Study(NamedTuple):
    gains: dict[str, float] = {"mt": 0.25}  # noqa: RUF012 (a tuple's default)
    translators: int = 6
    documents: int = 4
    """For each translator."""
    segments: int = 30
    """In each document."""
    assigned_by: Literal["segment", "document", "draw"] = "segment"
    """`draw` is a trial: it stores its probabilities, and moves them as the text gets harder."""
    shared_text: bool = False
    """Whether everyone translates the same documents."""
    pace_spread: float = 0.4
    gain_spread: float = 0.0
    sitting_spread: float = 0.0
    noise: float = 0.5
    """The spreads and the noise are standard deviations of log time."""

    def observations(self, seed: int) -> list[Observation]:
        rng, arms = np.random.default_rng(seed), [NO_MT, *self.gains]
        shape = self.translators, self.documents, self.segments
        texts = 1 if self.shared_text else self.translators
        translator, document, segment = np.indices(shape)

        def factor(spread: float, *size: int) -> np.ndarray:
            return np.exp(rng.normal(-(spread**2) / 2, spread, size))

        chances = np.full((*shape, len(arms)), 1 / len(arms))
        words = np.broadcast_to(np.ceil(15 * factor(0.6, texts, *shape[1:])), shape)
        seconds = (words + 2) * 4 * factor(self.pace_spread, self.translators, 1, 1) * factor(self.noise, *shape)
        seconds *= factor(0.3, texts, self.documents, 1) * factor(0.3, texts, *shape[1:])
        seconds *= factor(self.sitting_spread, self.translators, self.documents, 1)
        if self.assigned_by == "draw":
            late = segment >= self.segments / 2
            chances[late] = [0.15, *[0.85 / len(self.gains)] * len(self.gains)]
            seconds *= 1 + late
        arm = (chances.cumsum(-1) > rng.random((*shape, 1))).argmax(-1)
        if self.assigned_by == "document":
            arm = (translator + document) % len(arms)
        seconds *= factor(self.gain_spread / 2**0.5, self.translators, len(arms))[translator, arm]
        seconds /= 1 + np.array([0, *self.gains.values()])[arm]
        columns = (column.ravel().tolist() for column in (translator, document, segment, arm, words, seconds))
        draws = [dict(zip(arms, row, strict=True)) for row in chances.reshape(-1, len(arms)).tolist()]
        return [
            Observation(
                "simulated", f"d{doc}" if self.shared_text else f"d{person}.{doc}", str(number), f"t{person}", "en",
                "de", arms[shown] or None, "", "", "", count, raw_seconds=time, active_seconds=time, order=order + 1,
                probabilities=draws[order] if self.assigned_by == "draw" else None,
            )
            for order, (person, doc, number, shown, count, time) in enumerate(zip(*columns, strict=True))
        ]  # fmt: skip


CASES = {
    "6 translators": Study(),
    "1 translator": Study(translators=1, documents=8),
    "2 translators": Study(translators=2),
    "3 translators whose gains differ": Study(translators=3, gain_spread=0.15),
    "6 translators whose gains differ": Study(gain_spread=0.15),
    "20 translators whose gains differ": Study(translators=20, segments=10, gain_spread=0.15),
    "6 translators, ten times apart": Study(pace_spread=0.9, gain_spread=0.15),
    "heavy-tailed times": Study(noise=1.0),
    "48 segments": Study(translators=2, documents=2, segments=12),
    "engine by document": Study(
        assigned_by="document", sitting_spread=0.15, shared_text=True, documents=12, segments=10
    ),
    "3 by 3 Latin square": Study(
        {"mt": 0.25, "other": 0.1}, 3, 3, assigned_by="document", shared_text=True, sitting_spread=0.15
    ),
    "same text for everyone": Study(shared_text=True),
}


def gain_of(observations: list[Observation]) -> Interval | None:
    seconds = [observation.active_seconds for observation in observations]
    return Comparison.of(observations, seconds, ratio=True).interval(NO_MT, "mt")


def coverage(study: Study, runs: int) -> float:
    """A run that gives no interval counts as a miss."""
    gains = (gain_of(study.observations(seed)) for seed in range(runs))
    return float(np.mean([bool(gain and gain.low <= study.gains["mt"] <= gain.high) for gain in gains]))


def ever_missed(study: Study, runs: int, looks: int = 12) -> float:
    """The share of trials in which someone who keeps looking sees an interval without the truth."""

    def missed(observations: list[Observation]) -> bool:
        sizes = np.geomspace(20, len(observations), looks).astype(int)
        gains = filter(None, (gain_of(observations[:size]) for size in sizes))
        return any(not gain.low <= study.gains["mt"] <= gain.high for gain in gains)

    return float(np.mean([missed(study.observations(seed)) for seed in range(runs)]))


def verdicts(study: Study, runs: int) -> list[Pair]:
    return [build_report(study.observations(seed)).pairs[0] for seed in range(runs)]
