import json

import numpy as np
import pytest

from broker.race import RaceSettings
from broker.simulation import run, summarise
from tests.broker.race.cases import MadeUpWorld
from tests.harness import table

COLUMNS = ["segment", "target_lang", "engine", "source", "mt", "target", "seconds"]


def rows(edits, same_mt=False):
    """Each engine's output has 20 characters, of which about `edits[engine]` are changed. "" is from scratch."""
    found = []
    for segment in range(30):
        for place, (engine, count) in enumerate(edits.items()):
            mt, changed = "abc"[0 if same_mt else place] * 20 if engine else "", count + segment % 3
            found.append([segment, "de", engine, "Start the pump.", mt, "#" * changed + mt[changed:], 10 + changed])
    return found


@pytest.fixture
def simulate(tmp_path, tryandsee):
    def call(rows, *options):
        (path := tmp_path / "edits.csv").write_bytes(table("", COLUMNS, rows).data)
        return tryandsee("simulate", path, "--runs", 5, *options)

    return call


def test_simulate_finds_the_better_engine_and_counts_the_edits_spent_on_the_other(simulate):
    result = json.loads(simulate(rows({"poor": 6, "good": 2}), "--format", "json").stdout)
    good, poor = result["engines"]
    assert (result["runs"], result["wrong_rate"], good["engine"], good["recommended_rate"]) == (5, 0, "good", 1)
    assert (good["edit_distance"], poor["behind"]) == pytest.approx((0.15, 0.2))
    assert result["mean_segments"] == pytest.approx(good["mean_segments"] + poor["mean_segments"])
    assert result["mean_excess_edits"] == pytest.approx(0.2 * poor["mean_segments"])


def test_the_order_of_rows_does_not_matter_and_incomplete_segments_are_named(simulate):
    whole = rows({"a": 2, "b": 4})
    shuffled = simulate([*reversed(whole), [99, "de", "a", "Stop.", "Halt.", "Halt!", 3]])
    assert shuffled.stdout == simulate(whole).stdout
    assert "1 lack an arm" in shuffled.stderr


def test_simulate_with_delays_and_a_no_mt_arm(simulate):
    options = "--no-mt-share", 0.2, "--measure", "time", "--delay", 30, "--format", "json"
    result = json.loads(simulate(rows({"a": 12, "b": 16, "": 0}), *options).stdout)
    assert (result["verdicts"], result["wrong_rate"]) == ({"mt_does_not_pay": 5}, 0)


def test_identical_outputs_are_not_shared_where_the_table_contradicts_it(simulate):
    result = simulate(rows({"a": 6, "b": 2}, same_mt=True), "--format", "json")
    assert json.loads(result.stdout)["wrong_rate"] == 0
    assert "none are shared" in result.stderr


def test_a_trial_that_is_given_up_is_reported(simulate):
    result = json.loads(simulate(rows({"a": 2, "b": 2}), "--max-segments", 15, "--format", "json").stdout)
    assert (result["mean_segments"], result["unfinished_rate"]) == (15, 1)


def test_a_wrong_verdict_is_counted():
    world, settings = MadeUpWorld([0.0, 0.2]), RaceSettings(no_mt_share=0)
    trial = run(world, settings, np.random.default_rng(0), 5000)
    assert summarise(world, [trial]).wrong_rate == 0
    assert summarise(MadeUpWorld([0.2, 0.0]), [trial]).wrong_rate == 1


@pytest.mark.parametrize(
    ("table_rows", "cause"),
    [
        (rows({"a": 2}), "needs two engines"),
        (rows({"a": 2, "b": 3})[::3], "no segment has"),
        ([*rows({"a": 2, "b": 3}), [1, "fr", "a", "Stop.", "Stop.", "Stop !", 3]], "mixes language pairs"),
    ],
)
def test_an_unfit_table_is_refused_with_the_cause(simulate, table_rows, cause):
    result = simulate(table_rows)
    assert result.exit_code == 1
    assert "edits.csv" in result.stderr
    assert cause in result.stderr


def test_real_post_edits_need_under_half_of_an_even_split(tryandsee, shared):
    result = tryandsee("simulate", shared / "data/taraxu_en_de/segments.csv.gz", "--runs", 30, "--format", "json")
    summary = json.loads(result.stdout)
    assert summary["mean_segments"] < 3469 / 2.5
    assert summary["wrong_rate"] == 0


def test_the_plan_foretells_simulated_trials(tryandsee):
    plan = json.loads(tryandsee("plan", "--engines", 3, "--no-mt-share", 0, "--format", "json").stdout)
    settings = RaceSettings(no_mt_share=0)
    for gaps, words in (([0.0] * 3, plan["engine_words"]), ([0, 0.05, 0.05], plan["clear_lead_words"])):
        trials = [run(MadeUpWorld(gaps), settings, np.random.default_rng(seed), 20_000) for seed in range(15)]
        assert 0.6 < np.median([trial.words for trial in trials]) / words < 1.7


def test_what_is_in_reach_of_the_planned_words_is_what_was_planned_for(tryandsee):
    def plan(*options):
        return json.loads(tryandsee("plan", "--engines", 4, "--format", "json", *options).stdout)

    assert plan("--words", plan()["engine_words"])["margin_in_reach"] == pytest.approx(0.02, rel=0.05)
    assert plan("--words", plan()["mt_words"])["gain_in_reach"] == pytest.approx(0.25, rel=0.05)
    assert "too small" in tryandsee("plan", "--engines", 4, "--words", 20).stdout
