"""The race beside an even split, its errors in the hard cases, and its speed.

python -m benchmarks.race [PART...] [--trials N]

The parts are tables, other-tables, errors, habits, slower, files, gains, alarms, quiet, planning and speed.
"""

import argparse
import json
import math
import runpy
import statistics
import subprocess
import sys
import time
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import msgspec
import numpy as np

from benchmarks.figures import SHARED, Figures
from broker.race import Context, Draw, Opened, Outcome, Race, RaceSettings, Revision
from broker.race.counting import PATIENCE_SEGMENTS
from broker.race.outcomes import UNCONFIRMED
from broker.simulation import Summary, World, batches, play, run, summarise
from broker.simulation.recorded import TableWorld
from postedit.files import UserFile
from postedit.observations import Observation
from reports.inputs.tables import read_observations
from tests.broker.race.cases import CASES, Case, MadeUpWorld, errors, over_varying_files, watched
from tests.broker.race.habits import HABITS, JobInMemory, is_misled, settings_for

RUNS = 200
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
        figures.show(f"{name}: wrong verdicts", ours["wrong_rate"], at_most=allowed(RUNS))
        world = TableWorld(read_observations(UserFile.open(path)), ENGINES_ONLY)
        world.stop_sharing()
        savings_unshared.append(theirs["mean_segments"] / _simulate(world).mean_segments)
        figures.show(f"{name}: fewer segments, identical outputs not shared", savings_unshared[-1], "times")
    segments, excess = np.exp(np.log(savings).mean(0))
    figures.show("Geometric mean: fewer segments", segments, "times", at_least=4.5)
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
        figures.show(f"{name}: wrong (even split: {wrong:g})", ours.wrong_rate, at_most=allowed(RUNS))


def hard_cases(figures: Figures, trials: int) -> None:
    # This study has real times but no texts, so each engine gets an output of its own.
    novel = read_observations(UserFile.open(SHARED / "data" / "toral2018_novel" / "segments.csv.gz"))
    on_time = RaceSettings(measure="time")
    real_times = TableWorld([row._replace(mt=row.engine or "", edit_distance=0.0) for row in novel], on_time)
    for name, case in {**CASES, "race on the real times of toral2018_novel": Case(real_times, on_time)}.items():
        for kind, rate in errors(case, trials)._asdict().items():
            if kind != "speed_interval_missed" or case.world.times is not None:
                figures.show(f"{name}: {kind.replace('_', ' ')}", rate, at_most=allowed(trials))


def habits(figures: Figures, trials: int) -> None:
    """Jobs of 600 segments, from events."""
    for habit in HABITS:
        rows = []
        for seed in range(trials):
            habit(job := JobInMemory(600, np.random.default_rng(seed), **settings_for(habit)))
            rows.append((is_misled(habit, job.standings), job.standings[-1].verdict != "not_enough_data"))
        misled, decided = np.mean(rows, 0)
        name = f"{habit.__name__.replace('_', ' ')} ({decided:.0%} end with a verdict)"
        figures.show(f"{name}: wrong verdict", misled, at_most=allowed(trials))


def slower(figures: Figures, trials: int) -> None:
    """One engine needs 0.05 fewer edits than the other, and more time."""
    for extra in (0.25, 0.5):
        world, rows = MadeUpWorld([0.0, 0.05], gain=0.3, slower=1 / (1 + extra) - 1), []
        for seed in range(trials):
            looks = play(world, RaceSettings(), np.random.default_rng(seed), 3000, batches(0.2))
            chosen = [race.chosen == world.engines[0] for race, *_ in looks]
            rows.append((any(chosen), chosen[-1]))
        ever, finally_ = np.mean(rows, 0)
        figures.show(f"{extra:.0%} more time: recommended at some look", ever)
        figures.show(f"{extra:.0%} more time: recommended after 3,000 segments", finally_, at_most=allowed(trials))


def files(figures: Figures, trials: int) -> None:
    first_wrong, firm, firm_wrong = np.mean([over_varying_files(seed) for seed in range(trials)], 0)
    figures.show("Varying files: first verdict wrong for the job", first_wrong)
    figures.show("Varying files: trials with a verdict that is not provisional", firm)
    figures.show("Varying files: of those, wrong for the job at any look", firm_wrong / firm, at_most=0.05)


def gains(figures: Figures, trials: int) -> None:
    """What is reported after 5,000 segments with two level engines."""
    for gain in (0.1, 0.2, 0.3):
        world, rows = MadeUpWorld([0.0, 0.0], gain=gain), []
        for seed in range(trials):
            unsafe = False
            for race, *_ in play(world, RaceSettings(), np.random.default_rng(seed), 5000, batches(0.3)):
                found = race.estimates.speed_gain(race.estimates.leader)
                unsafe |= found is not None and found.low > gain
            standing = race.standing()
            rows.append((standing.speed_gain.estimate if standing.speed_gain else np.nan, standing.mt_pays, unsafe))
        reported, pays, unsafe_rate = np.array(rows, float).T
        name, within = f"True gain {gain:.0%}", {"at_least": round(gain - 0.03, 2), "at_most": round(gain + 0.03, 2)}
        figures.show(f"{name}: mean reported", np.nanmean(reported), "", **within)
        figures.show(f"{name}: mean where MT is shown to pay ({np.mean(pays == 1):.0%})", reported[pays == 1].mean())
        figures.show(f"{name}: safe discount above break-even at any look", unsafe_rate.mean(), at_most=0.05)


def alarms(figures: Figures, trials: int) -> None:
    """The recommended engine falls 0.05 behind its best rival."""
    medians = []
    for name, path in TABLES.items():
        world = TableWorld(read_observations(UserFile.open(path)), ENGINES_ONLY)
        medians.append(statistics.median(watched(world, 0.05, 2000, seed).segments for seed in range(trials)))
        figures.show(f"{name}: median segments to the alarm", medians[-1])
    figures.show("Geometric mean: median segments to the alarm", statistics.geometric_mean(medians), at_most=1000)


def quiet(figures: Figures, trials: int) -> None:
    """Nothing changes in the 20,000 segments after the verdict."""
    tables = {name: TableWorld(read_observations(UserFile.open(path)), ENGINES_ONLY) for name, path in TABLES.items()}
    worlds: dict[str, World] = {**tables, "two level engines": MadeUpWorld([0.0, 0.0])}
    for name, world in worlds.items():
        alarmed, _, share = np.mean([watched(world, 0, 20_000, seed) for seed in range(trials)], 0)
        figures.show(f"{name}: false alarms", alarmed, at_most=0.05)
        figures.show(f"{name}: share of the rivals", share, at_most=0.1)


def planning(figures: Figures) -> None:
    """The words that trials took, over what was foretold after 300 segments."""
    for name, path in TABLES.items():
        world, ratios = TableWorld(read_observations(UserFile.open(path)), ENGINES_ONLY), []
        for seed in range(RUNS):
            foretold = 0.0
            for race, segments, words, _ in play(
                world, ENGINES_ONLY, np.random.default_rng(seed), 100_000, batches(0.05)
            ):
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

    def update(count: int, first: Outcome, revised: int = 0) -> None:
        race, done = Race.loads(stored), Outcome(0.2, 40.0, False)
        opened = [Opened(race.frozen + n, decode(draws[n]), done if n else first) for n in range(count)]
        race.update(lambda _: opened, [Revision(Opened(n, decode(draws[n]), first), done) for n in range(revised)])
        race.dumps()
        race.standing()

    def median_ms(call: Callable[[], object]) -> float:
        seconds: list[float] = timeit.repeat(call, number=1, repeat=21)
        return 1000 * statistics.median(seconds)

    name = f"{len(race.surviving)} engines, 100,000 observations"
    usual = median_ms(lambda: update(10, Outcome(0.3, 50.0, False), revised=2))
    figures.show(f"{name}: update", usual, "ms", at_most=100)
    figures.show(
        f"{name}: update, longest backlog", median_ms(lambda: update(PATIENCE_SEGMENTS, UNCONFIRMED)), "ms", at_most=100
    )
    figures.show(f"{name}: load and draw", median_ms(lambda: Race.loads(stored).draw(context, outputs, rng)), "ms")
    figures.show(f"{name}: stored state", len(stored) / 1000, "kB")


def _simulate(world: TableWorld) -> Summary:
    return summarise(world, (run(world, ENGINES_ONLY, np.random.default_rng(seed), 100_000) for seed in range(RUNS)))


def allowed(trials: int) -> float:
    """5%, and two standard errors of sampling."""
    return round(0.05 + 2 * math.sqrt(0.05 * 0.95 / trials), 3)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--trials", type=int, default=1000)
    arguments = parser.parse_args()
    parts: dict[str, Callable[[Figures], None]] = {"tables": tables, "other-tables": other_tables}
    parts["errors"] = partial(hard_cases, trials=arguments.trials)
    for repeated in (habits, slower, files, gains, alarms, quiet):
        parts[repeated.__name__] = partial(repeated, trials=arguments.trials)
    parts |= {"planning": planning, "speed": speed}
    with Figures() as figures:
        for part in arguments.parts or parts:
            parts[part](figures)
