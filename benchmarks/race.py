"""The race beside an even split, its errors in the hard cases, and its speed.

python -m benchmarks.race [tables] [other-tables] [errors] [planning] [speed]
"""

import json
import math
import runpy
import statistics
import subprocess
import sys
import time
import timeit
from collections.abc import Callable
from pathlib import Path

import msgspec
import numpy as np

from benchmarks.figures import SHARED, Figures
from broker.race import Context, Draw, Opened, Outcome, Race, RaceSettings
from broker.race.race import LAG_SEGMENTS, PATIENCE_SEGMENTS
from broker.simulation import Summary, play, run, summarise
from broker.simulation.recorded import TableWorld
from postedit.files import UserFile
from postedit.observations import Observation
from reports.inputs.tables import read_observations
from tests.broker.race.cases import CASES, Case, MadeUpWorld, errors

RUNS, TRIALS = 200, 1000
TABLES = {name: SHARED / "data" / name / "segments.csv.gz" for name in ("iwslt_en_de", "taraxu_en_de", "zouhar_en_cs")}
BASELINE = SHARED / "tools" / "even_split.py"
ENGINES_ONLY = RaceSettings(no_mt_share=0)


def tables(figures: Figures) -> None:
    def result(*command: object) -> dict[str, float]:
        printed = subprocess.run([*map(str, command)], capture_output=True, check=True).stdout
        return dict(json.loads(printed))

    savings, savings_unshared = [], []
    for name, path in TABLES.items():
        began = time.perf_counter()
        ours = result(Path(sys.executable).with_name("tryandsee"), "simulate", path, "--runs", RUNS, "--format", "json")
        figures.show(f"{name}: {RUNS} runs", time.perf_counter() - began, "s", at_most=120)
        theirs = result(sys.executable, BASELINE, path)
        for key in ("mean_segments", "mean_excess_edits"):
            figures.show(f"{name}: {key} (even split: {theirs[key]:,.0f})", ours[key])
        savings.append([theirs[key] / ours[key] for key in ("mean_segments", "mean_excess_edits")])
        figures.show(f"{name}: fewer segments", savings[-1][0], "times", at_least=2.5)
        figures.show(f"{name}: wrong verdicts", ours["wrong_rate"], at_most=_allowed(RUNS))
        world = TableWorld(read_observations(UserFile.open(path)), ENGINES_ONLY)
        world.stop_sharing()
        savings_unshared.append(theirs["mean_segments"] / _simulate(world).mean_segments)
        figures.show(f"{name}: fewer segments, identical outputs not shared", savings_unshared[-1], "times")
    segments, excess = np.exp(np.log(savings).mean(0))
    figures.show("Geometric mean: fewer segments", segments, "times", at_least=4)
    figures.show("Geometric mean: fewer excess edits", excess, "times", at_least=8)
    figures.show("Geometric mean: fewer segments, not shared", statistics.geometric_mean(savings_unshared), "times")


def other_tables(figures: Figures) -> None:
    """Tables made from the real ones, with fewer engines, level engines or few edits."""
    iwslt, taraxu, zouhar = (read_observations(UserFile.open(path)) for path in TABLES.values())

    def lightly_edited(rows: list[Observation], least: float) -> list[Observation]:
        return [row if (row.edit_distance or 0) >= least else row._replace(edit_distance=0.0) for row in rows]

    made = {
        "iwslt, the 2015 engines": [row for row in iwslt if str(row.engine).startswith("15.")],
        "iwslt, the five middle engines": [
            row for row in iwslt if row.engine in ("16.ufal", "15.kit", "16.fbk", "15.uedin", "15.hdu")
        ],
        "taraxu, the two SMT engines": [row for row in taraxu if str(row.engine).startswith("smt")],
        "zouhar, without its best engine": [row for row in zouhar if row.engine != "google"],
        "iwslt, distances under 0.4 set to 0": lightly_edited(iwslt, 0.4),
        "iwslt, distances under 0.6 set to 0": lightly_edited(iwslt, 0.6),
    }
    even_split = runpy.run_path(str(BASELINE))["one_trial"]
    for name, rows in made.items():
        world, rng = TableWorld(rows, ENGINES_ONLY), np.random.default_rng(0)
        ours = _simulate(world)
        distances = np.array([[row.edit_distance for row in rows if row.engine == engine] for engine in world.engines])
        segments, wrong, _ = np.mean([even_split(distances.T, rng, 5000, 0.02) for _ in range(RUNS)], 0)
        figures.show(f"{name}: fewer segments than {segments:,.0f}", segments / ours.mean_segments, "times")
        figures.show(f"{name}: wrong (even split: {wrong:g})", ours.wrong_rate, at_most=_allowed(RUNS))


def hard_cases(figures: Figures) -> None:
    # This study has real times but no texts, so each engine gets an output of its own.
    novel = read_observations(UserFile.open(SHARED / "data" / "toral2018_novel" / "segments.csv.gz"))
    on_time = RaceSettings(measure="time")
    real_times = TableWorld([row._replace(mt=row.engine or "", edit_distance=0.0) for row in novel], on_time)
    for name, case in {**CASES, "race on the real times of toral2018_novel": Case(real_times, on_time)}.items():
        for kind, rate in errors(case, TRIALS)._asdict().items():
            if kind != "speed_interval_missed" or case.world.times is not None:
                figures.show(f"{name}: {kind.replace('_', ' ')}", rate, at_most=_allowed(TRIALS))


def planning(figures: Figures) -> None:
    """The words that trials took, over what was foretold after 300 segments."""
    for name, path in TABLES.items():
        world, ratios = TableWorld(read_observations(UserFile.open(path)), ENGINES_ONLY), []
        for seed in range(RUNS):
            foretold = 0.0
            for race, segments, words, _ in play(world, ENGINES_ONLY, np.random.default_rng(seed), 100_000, 0.05):
                if race.settled:
                    break
                if segments >= 300 and not foretold:
                    foretold = words + (race.standing().words_needed or 0)
            ratios += [words / foretold] if foretold else []
        for share, ratio in zip((0.1, 0.5, 0.9), np.quantile(ratios, (0.1, 0.5, 0.9)), strict=True):
            figures.show(f"{name}: words taken over words foretold, quantile {share}", ratio)


def speed(figures: Figures) -> None:
    """As a server does it: load the state, decode the pending draws, update, store."""
    # So fine a margin keeps all 15 engines running, which is the most work.
    settings, rng = RaceSettings(margin=0.001), np.random.default_rng(0)
    world = MadeUpWorld([0.0] * 15, gain=0.03, discard_rates=[0.1] * 15)
    *_, (race, *_) = play(world, settings, rng, 100_000)
    stored = race.dumps()
    context = Context("T1", "manual", "Check the oil level before you start the pump for the first time.", 13)
    outputs = {
        engine: f"Prüfen Sie den Ölstand, bevor Sie Pumpe {engine} zum ersten Mal starten." for engine in world.engines
    }
    draws = [msgspec.json.encode(race.draw(context, outputs, rng)) for _ in range(PATIENCE_SEGMENTS)]
    decode = msgspec.json.Decoder(Draw).decode

    def update(count: int, first: Outcome | None) -> None:
        race = Race.loads(stored)
        outcomes = [first] + [Outcome(0.2, 40.0, False)] * (count - 1)
        race.update([Opened(decode(draw), outcome) for draw, outcome in zip(draws[:count], outcomes, strict=True)])
        race.dumps()

    def median_ms(call: Callable[[], object]) -> float:
        seconds: list[float] = timeit.repeat(call, number=1, repeat=21)
        return 1000 * statistics.median(seconds)

    name = f"{len(race.surviving)} engines, 100,000 observations"
    usual = median_ms(lambda: update(LAG_SEGMENTS + 10, Outcome(0.2, 40.0, False)))
    figures.show(f"{name}: update", usual, "ms", at_most=100)
    figures.show(
        f"{name}: update, longest backlog", median_ms(lambda: update(PATIENCE_SEGMENTS, None)), "ms", at_most=100
    )
    figures.show(f"{name}: load and draw", median_ms(lambda: Race.loads(stored).draw(context, outputs, rng)), "ms")
    figures.show(f"{name}: stored state", len(stored) / 1000, "kB")


def _simulate(world: TableWorld) -> Summary:
    return summarise(world, (run(world, ENGINES_ONLY, np.random.default_rng(seed), 100_000) for seed in range(RUNS)))


def _allowed(trials: int) -> float:
    """5%, and two standard errors of sampling."""
    return round(0.05 + 2 * math.sqrt(0.05 * 0.95 / trials), 3)


if __name__ == "__main__":
    parts = {"tables": tables, "other-tables": other_tables, "errors": hard_cases, "planning": planning, "speed": speed}
    with Figures() as figures:
        for part in sys.argv[1:] or parts:
            parts[part](figures)
