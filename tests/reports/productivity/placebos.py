"""Made-up arms on real or simulated times, in the designs that people use. The true gain is whatever is put in."""

import datetime
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from postedit.files import UserFile
from postedit.observations import Observation
from reports.inputs.tables import read_observations

Team = list[list[Observation]]
"""Each translator's work, in order."""
Times = Callable[[int, np.random.Generator], Team]
Arms = Callable[[int, int, np.random.Generator], np.ndarray]
"""From the numbers of translators and of their segments: True where a segment gets the engine."""


@cache
def _study(path: Path) -> Team:
    team = defaultdict(list)
    for work in read_observations(UserFile.open(path)):
        team[work.translator].append(work._replace(mt="", target="", edit_distance=None, order=0, domain=""))
    return list(team.values())


def real_times(path: Path, segments: int = 500) -> Times:
    """Some of a study's translators, on one stretch of its text."""

    def times(translators, rng):
        team = _study(path)
        shortest = min(map(len, team))
        length = min(segments, shortest - 10)
        start = rng.integers(shortest - length + 1)
        return [team[who][start : start + length] for who in rng.choice(len(team), translators, replace=False)]

    return times


def drifting_times(segments: int = 360, practice: float = 0.3, months: float = 0.0) -> Times:
    """Everyone has their own text, gets quicker with practice, and has good and bad stretches.

    `months` is the spread in log time of twelve shocks that the whole team shares.
    """

    def times(translators, rng):
        progress = np.arange(segments) / segments
        words = np.ceil(rng.lognormal(2.6, 0.5, (translators, segments)))
        log_pace = rng.normal(1.3, 0.4, (translators, 1)) + rng.normal(0, 0.5, words.shape)
        log_pace += rng.normal(0, 0.25 / segments**0.5, words.shape).cumsum(1) + practice * np.exp(-3 * progress)
        log_pace += rng.normal(0, months, 12)[(12 * progress).astype(int)]
        return [
            [
                Observation("", "", "", f"t{who}", "en", "de", None, "", "", "", count, None, time, time)
                for count, time in zip(own_words.tolist(), seconds.tolist(), strict=True)
            ]
            for who, (own_words, seconds) in enumerate(zip(words, (words + 2) * np.exp(log_pace), strict=True))
        ]

    return times


def by_segment(share: float = 0.5) -> Arms:
    return lambda translators, segments, rng: rng.random((translators, segments)) < share


def in_blocks(count: int, crossed: bool = True) -> Arms:
    """Alternating. If `crossed`, every second translator begins with the other arm."""

    def arms(translators, segments, rng):
        first = rng.integers(2) + np.arange(translators)[:, None] * (1 if crossed else 0)
        return (first + np.arange(segments) * count // segments) % 2 == 1

    return arms


def mostly(arms: Arms, share: float) -> Arms:
    """The same plan, which only this share of the segments follow."""

    def strayed(translators, segments, rng):
        return arms(translators, segments, rng) == (rng.random((translators, segments)) < share)

    return strayed


def in_random_blocks(count: int, together: bool = False) -> Arms:
    """Half of the blocks get the engine. If `together`, they are the same ones for everyone."""

    def arms(translators, segments, rng):
        plans = rng.permuted(np.tile(np.arange(count) % 2 == 1, (translators, 1)), axis=1)
        return (plans[[0] * translators] if together else plans)[:, np.arange(segments) * count // segments]

    return arms


def untimed(rows: list[Observation], share: float, slowest: bool) -> list[Observation]:
    """Takes the times from this share of the rows with MT: the slowest, or any."""
    with_mt = [index for index, row in enumerate(rows) if row.engine and row.active_seconds]
    ranked = sorted(with_mt, key=lambda index: -rows[index].active_seconds) if slowest else with_mt[::2] + with_mt[1::2]
    lost = set(ranked[: round(share * len(ranked))])
    return [row._replace(raw_seconds=None, active_seconds=None) if n in lost else row for n, row in enumerate(rows)]


def two_engines(seed, extra_time=lambda row: 0.0, translators=3, segments=400) -> list[Observation]:
    """Engines a and b, mixed by segment, over three clients, two content types and a year.

    `extra_time` gives the share by which b is slower than a on a row.
    """
    rng = np.random.default_rng(seed)
    rows = []
    for own in drifting_times(segments, months=0.15)(translators, rng):
        for place, (work, engine) in enumerate(zip(own, rng.choice(["a", "b"], segments).tolist(), strict=True)):
            file = place // 20
            row = work._replace(
                engine=engine,
                document=f"{work.translator}-{file}",
                client=("Acme", "Birch", "Cedar")[file % 3],
                domain=("legal", "web")[file % 2],
                date=datetime.date(2026, 1 + 12 * place // segments, 15),
            )
            seconds = work.active_seconds * (1 + extra_time(row) if engine == "b" else 1)
            rows.append(row._replace(raw_seconds=seconds, active_seconds=seconds))
    return rows


class Placebo(NamedTuple):
    times: Times
    arms: Arms
    translators: int
    gain: float = 0
    documents: bool = True
    """Whether the table keeps the study's column of documents."""
    shuffled_with: str = ""
    """`order`, `date` or `segment`: the rows are shuffled, and only this column tells how the work went."""

    def observations(self, seed: int) -> list[Observation]:
        rng = np.random.default_rng(seed)
        team = self.times(self.translators, rng)
        with_mt = self.arms(self.translators, len(team[0]), rng).tolist()
        rows = [
            self._row(work, mt, place, len(own))
            for own, arms in zip(team, with_mt, strict=True)
            for place, (work, mt) in enumerate(zip(own, arms, strict=True))
        ]
        return [rows[index] for index in rng.permutation(len(rows))] if self.shuffled_with else rows

    def _row(self, work: Observation, with_mt: bool, place: int, segments: int) -> Observation:
        seconds = work.active_seconds and work.active_seconds / (1 + self.gain if with_mt else 1)
        changes = {"engine": "mt" if with_mt else None, "raw_seconds": seconds, "active_seconds": seconds}
        if not self.documents:
            changes["document"] = ""
        match self.shuffled_with:
            case "order":
                changes["order"] = place + 1
            case "date":
                month, rest = divmod(12 * place, segments)
                changes["date"] = datetime.date(2026, month + 1, 1 + 28 * rest // segments)
            case "segment":
                changes |= {"document": "", "segment": str(place + 1)}
        return work._replace(**changes)
