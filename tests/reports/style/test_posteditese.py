import json
import random

import numpy as np
import pytest

pytest.importorskip("wordfreq", reason="needs the style extra")

from reports.stats.permutation import sign_flips
from reports.style import contrast
from reports.style.matching import matches
from reports.style.posteditese import compare, text_pairs

pytestmark = pytest.mark.usefixtures("no_tagger")


def test_torals_post_edits_have_less_lexical_variety(tryandsee, shared):
    result = tryandsee("posteditese", shared / "data/posteditese_toral2019/texts.csv.gz", "--format", "json")
    found = {pair["corpus"]: pair for pair in json.loads(result.stdout)["pairs"]}
    for corpus, segments in (("iwslt", 600), ("microsoft", 1000)):
        features = {feature["name"]: feature for feature in found[corpus]["features"]}
        for name in ("lexical_variety", "sampled_type_token_ratio"):
            assert features[name]["post_edited"] < features[name]["from_scratch"]
        assert (found[corpus]["verdict"], found[corpus]["matched_segments"]) == ("distinguishable", segments)


def test_a_habit_of_post_edits_is_found_and_ranked_first(work, prose):
    rows = [work(n, None, prose()) if n % 4 == 0 else work(n, "mt", prose(1, ["although"])) for n in range(1200)]
    [found] = compare(rows)
    assert (found.verdict, found.warnings) == ("distinguishable", [])
    assert found.classifier.distinguishable and found.classifier.accuracy > 0.9
    best = max(found.features[1:], key=lambda feature: feature.information_gain)
    assert best.name.startswith("concessive") and best.effect_size.low > 0
    assert all(it.distinguishable == (it.difference.low > 0 or it.difference.high < 0) for it in found.features)


def test_a_trial_with_no_effect_keeps_to_the_risk(work, prose):
    """The subject drifts, the translators differ, and few segments are without MT."""
    rng, habits = random.Random(0), {"T0": ["however"], "T1": ["we", "it"]}
    texts = [(f"T{n // 600}", prose(2, [f"topic{n // 30}", *habits[f"T{n // 600}"]])) for n in range(1200)]
    verdicts = []
    for _ in range(30):
        chances = {"T0": 0.1, "T1": 0.25}
        rows = [work(n, None if rng.random() < chances[by] else "mt", text, by) for n, (by, text) in enumerate(texts)]
        verdicts.append(compare(rows)[0].verdict)
    assert verdicts.count("not distinguishable") >= 27


def test_choosing_among_many_noisy_features_gains_nothing():
    rng = np.random.default_rng(0)
    scratch, edited = rng.normal(size=(2, 80, 2000))
    accuracy, pairs = contrast.held_out_accuracies(scratch, edited, np.arange(80), sign_flips(80, rng)[:50])
    assert abs(accuracy - 0.5) < 0.12 and abs(pairs.mean() - 0.5) < 0.03


def test_a_source_is_in_one_pair_of_texts_only(work, prose):
    rows = [
        work(n, engine, prose(), document=copy)._replace(source=f"Source {n}")
        for copy in "ab"
        for engine in (None, "x", "y")
        for n in range(200)
    ]
    rng = np.random.default_rng(0)
    texts = text_pairs(matches(rows, rng), rng)
    sources = [row.source for text in texts for row in text.scratch]
    assert len(set(sources)) == len(sources) > 180
    assert sources == [row.source for text in texts for row in text.post_edits]
    assert all(len({row.engine for row in text.post_edits}) == 1 for text in texts)


def test_neither_side_of_the_matches_keeps_closer_to_the_order_of_the_text(work):
    rng = random.Random(0)
    found = matches([work(n, rng.choice(["mt", None]), "A text.") for n in range(4000)], np.random.default_rng(0))
    steps = [np.abs(np.diff([int(match[side][0].segment) for match in found])).mean() for side in (0, 1)]
    assert steps[0] == pytest.approx(steps[1], rel=0.1)


def test_informativeness():
    assert contrast.informativeness(np.zeros(10), np.ones(10)) == pytest.approx((1, 1, 20))
    assert contrast.informativeness(np.arange(4.0), np.arange(4.0, 8)) == pytest.approx((1, 0.5, 8))
    assert contrast.informativeness(np.ones(10), np.ones(10)) == (0, 0, 0)


def test_other_translators_and_other_subjects_are_warned_of(work, prose):
    [people] = compare([work(n, "mt" if n % 2 else None, prose(), f"T{n % 2}") for n in range(100)])
    [subjects] = compare([work(n, "mt" if n < 400 else None, prose(), document=str(n // 400)) for n in range(800)])
    assert ["differ in translator" in warning for warning in people.warnings] == [True]
    assert ["subject" in warning for warning in subjects.warnings] == [True]
    # Two documents are one comparison, however long they are.
    assert (subjects.verdict, subjects.independent_texts, people.verdict) == ("too little text", 1, "too little text")


def test_the_three_layouts_give_one_result(tryandsee, write, prose):
    texts = [(n, prose(), prose(1, ["although"])) for n in range(200)]
    long = [row for n, ht, pe in texts for row in ([n, "", ht], [n, "mt", pe])]
    tables = [
        write("a.csv", ["segment", "engine", "target"], long),
        write("b.csv", ["segment", "kind", "text"], [[n, "PE" if engine else "HT", text] for n, engine, text in long]),
        write("c.csv", ["segment", "ht", "pe"], texts),
    ]
    [output] = {tryandsee("posteditese", table, "--to", "en").output for table in tables}
    assert "to English: distinguishable" in output and "translators are not named" in output
    assert "<svg" in tryandsee("posteditese", tables[0], "--to", "en", "--format", "html").output
    assert "Give it with --to" in tryandsee("posteditese", tables[0]).output
    assert "post-edit of “other”" in tryandsee("posteditese", tables[0], "--engine", "other").output
    only_edits = write("d.csv", ["engine", "target"], [["mt", "A text."]])
    assert "No row was translated from scratch" in tryandsee("posteditese", only_edits).output
