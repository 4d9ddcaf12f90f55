"""Do a report's intervals and verdicts keep their promises? python -m benchmarks.report_honesty [RUNS] [PART...]"""

import sys
from collections.abc import Callable, Iterator

import numpy as np

from benchmarks.figures import SHARED, Figures
from postedit.observations import Observation
from reports.inputs.frame import frame_of
from reports.productivity.findings import Reversal
from reports.productivity.reversals import reversals
from reports.productivity.savings import break_even
from reports.stats.adjustment import Comparison, with_texts
from tests.reports.productivity.cases import CASES, Study, ever_missed, gain_of, verdicts
from tests.reports.productivity.placebos import (
    Placebo,
    by_segment,
    drifting_times,
    in_blocks,
    in_random_blocks,
    mostly,
    real_times,
    two_engines,
    untimed,
)

_DRIFTING, _MONTHS = drifting_times(), drifting_times(months=0.15)
_DESIGNS = {
    "1 translator, by segment": Placebo(_DRIFTING, by_segment(), 1),
    "1 translator, 12 blocks": Placebo(_DRIFTING, in_blocks(12), 1),
    "2 translators, 6 blocks each, rows shuffled": Placebo(_DRIFTING, in_blocks(6), 2, shuffled_with="segment"),
    "4 translators cross over once, rows shuffled": Placebo(_DRIFTING, in_blocks(2), 4, shuffled_with="order"),
    "2 cross over once, but a quarter strays": Placebo(_DRIFTING, mostly(in_blocks(2), 0.75), 2),
    "5 translators change together 3 times": Placebo(_DRIFTING, in_blocks(4, crossed=False), 5),
    "3 translators, the team's engine by month": Placebo(_MONTHS, in_random_blocks(12, True), 3, shuffled_with="date"),
}


def _percent(outcomes: Iterator[object]) -> float:
    return 100 * float(np.mean(list(map(bool, outcomes))))


def _shows_effect(observations: list[Observation]) -> bool:
    gain = gain_of(observations)
    return bool(gain and not gain.low <= 0 <= gain.high)


def _placebos(study: str) -> Callable[[Figures, int], None]:
    def placebos(figures: Figures, runs: int) -> None:
        times = real_times(SHARED / "data" / study / "segments.csv.gz")
        for translators in (1, 2, 3):
            for name, placebo in {
                "2 blocks": Placebo(times, in_blocks(2), translators),
                "6 blocks, no documents": Placebo(times, in_random_blocks(6), translators, documents=False),
                "by segment": Placebo(times, by_segment(), translators),
            }.items():
                shown = _percent(_shows_effect(placebo.observations(seed)) for seed in range(runs))
                figures.show(f"Placebo on {study}, team of {translators}, {name}", shown, "%", at_most=5)

    return placebos


def designs(figures: Figures, runs: int) -> None:
    for name, placebo in _DESIGNS.items():
        shown = _percent(_shows_effect(placebo.observations(seed)) for seed in range(runs))
        figures.show(f"Simulated placebo: {name}", shown, "%", at_most=5)
        gains = (gain_of(placebo._replace(gain=0.3).observations(seed)) for seed in range(runs // 10))
        figures.show("  a gain of 30% is shown", _percent(gain and gain.low > 0 for gain in gains), "%")
    useless = Placebo(_DRIFTING, by_segment(), 2)
    for share in (0.02, 0.1):
        shown = _percent(_shows_effect(untimed(useless.observations(seed), share, True)) for seed in range(runs))
        figures.show(f"Simulated placebo: the slowest {share:.0%} with MT untimed", shown, "%", at_most=5)


def intervals(figures: Figures, runs: int) -> None:
    for name, study in CASES.items():
        truth, gains = study.gains["mt"], [gain_of(study.observations(seed)) for seed in range(runs)]
        covered = _percent(gain and gain.low <= truth <= gain.high for gain in gains)
        figures.show(f"95% interval covers the simulated truth: {name}", covered, "%", at_least=94)
        unsafe = _percent(gain and break_even(gain.low) > break_even(truth) for gain in gains)
        figures.show("  the safe discount exceeds the true break-even", unsafe, "%", at_most=5)


def looks(figures: Figures, runs: int) -> None:
    trial = Study(assigned_by="draw", translators=2, segments=60)
    figures.show("A trial's interval misses at any of 12 looks", 100 * ever_missed(trial, runs // 5), "%", at_most=5)
    for engines in (1, 2, 8):
        found = verdicts(Study(dict.fromkeys("abcdefgh"[:engines], 0.0), documents=2), runs // 5)
        wrong = _percent(pair.mt_pays or pair.verdict == "winner" for pair in found)
        figures.show(f"{engines} useless engines, yet MT pays or one wins", wrong, "%", at_most=5)


def _reversals(observations: list[Observation]) -> list[Reversal]:
    frame = with_texts(frame_of(observations))
    extra_time = Comparison(frame, "active_seconds", ratio=True).difference("b", "a") or 0
    return reversals(frame, "a" if extra_time > 0 else "b", 0.05)


def groups(figures: Figures, runs: int) -> None:
    for name, extra_time in (
        ("level", lambda row: 0.0),
        ("level but for one client", lambda row: 0.5 if row.client == "Birch" else 0.0),
    ):
        made_up = _percent(_reversals(two_engines(seed, extra_time)) for seed in range(runs))
        figures.show(f"A false reversal between two simulated engines that are {name}", made_up, "%", at_most=5)
    for by, inside in (("client", lambda row: row.client == "Birch"), ("period", lambda row: row.date.month <= 3)):
        studies = (two_engines(seed, lambda row, f=inside: -0.3 if f(row) else 0.3) for seed in range(runs // 20))
        found = _percent(any(each.by == by for each in _reversals(study)) for study in studies)
        figures.show(f"  a true one by {by}, of 30% either way, is found", found, "%")


PARTS = {
    "scarton": _placebos("scarton2019"),
    "zouhar": _placebos("zouhar2021"),
    "designs": designs,
    "intervals": intervals,
    "looks": looks,
    "groups": groups,
}

if __name__ == "__main__":
    count = next((int(word) for word in sys.argv[1:] if word.isdigit()), 1000)
    with Figures() as shown_figures:
        for part in [word for word in sys.argv[1:] if not word.isdigit()] or PARTS:
            PARTS[part](shown_figures, count)
