import json
import random

import numpy as np
import pytest
from lxml import etree

pytest.importorskip("wordfreq", reason="needs the style extra")
pytest.importorskip("sklearn", reason="needs the style extra")

from postedit.formats.tmx import write_tmx
from reports.style import svm
from reports.style.features import extract
from reports.style.sampling import Text, balanced_sample
from reports.style.translationese import evaluate

COLUMNS = ["text", "label", "lang", "document", "domain"]
HABITS = {"original": ["we", "but"], "translated": ["however", "of"]}


@pytest.fixture
def run(tryandsee):
    def run(*args):
        result = tryandsee("translationese", *args, "--format", "json")
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    return run


@pytest.fixture
def labelled(write, prose):
    domains = {"news": [], "talks": ["it", "this", "a", "was"] * 2}
    rows = [
        [prose(35, habit + topic), label, "en", f"{label}{domain}{number}", domain]
        for domain, topic in domains.items()
        for label, habit in HABITS.items()
        for number in range(12)
    ]
    return write("texts.csv", COLUMNS, rows)


@pytest.fixture
def model(run, labelled, tmp_path):
    assert run("train", labelled, "--tokens", 400, "--model", tmp_path / "en.json")["accuracy"] > 0.95
    return tmp_path / "en.json"


@pytest.mark.parametrize("language", ["en", "de", "zh"])
def test_news_translations_are_told_from_originals(run, shared, language):
    table = shared / f"data/wmt_translationese/{language}.csv.gz"
    words, characters = run("evaluate", table, "--features", "function words,character-trigrams")["features"]
    assert words["accuracy"] >= 0.92 and characters["accuracy"] >= 0.97
    assert words["distinguishable"] and characters["distinguishable"]


def test_evaluation_lists_what_it_skipped_and_tests_across_domains(run, tryandsee, labelled, no_tagger):
    [found] = run("evaluate", labelled, "--tokens", 400)["languages"]
    assert found["chunks"] == {"original": 24, "translated": 24}
    assert {(it["train"], it["test"]) for it in found["cross_domain"]} == {("news", "talks"), ("talks", "news")}
    assert "en_core_web_sm" in {it["name"]: it["reason"] for it in found["skipped"]}["pos_trigrams"]
    assert "too little text" in tryandsee("translationese", "evaluate", labelled).output


def test_a_documents_own_words_cannot_pass_for_style(prose):
    """Each document fills several chunks with its own word, and has a label at random."""
    texts = [Text(prose(60, [f"word{n}"] * 2), "ab"[n % 2], f"d{n}", "", n) for n in range(20)]
    [feature] = evaluate(texts, "en", ["token_unigrams"], tokens=200).features
    assert feature.accuracy < 0.75 and not feature.distinguishable


def test_no_document_is_in_two_folds_even_with_both_labels():
    rng = random.Random(0)
    texts = [
        Text(f"{n} " + f"doc{n % 60} is here. " * rng.randint(5, 60), rng.choice("ab"), str(n % 60), "", n)
        for n in range(150)
    ]
    sample = balanced_sample(texts, "en", 100, np.random.default_rng(0))
    chunks, folds = sample.chunks, svm.folds_of(sample)
    named = chunks.by_type(lambda token: token.startswith("doc"))
    placed = set(zip(chunks.types[named], folds[chunks.chunk[named]], strict=True))
    assert len(placed) == len(dict(placed)) > 40
    assert sample.sides.mean() == 0.5 and chunks.chunk_tokens.min() >= 100


def test_labels_from_different_domains_are_warned_of(prose):
    texts = [Text(prose(3), "ab"[n % 2], str(n), f"subject {n}", n) for n in range(80)]
    found = evaluate(texts, "en", ["contractions", "function_words"], tokens=100)
    assert "subject can pass for style" in found.notes[0]
    assert [feature.verdict for feature in found.features] == ["not distinguishable"] * 2


def test_copies_of_a_text_count_once_and_not_at_all_with_both_labels(prose):
    texts = [Text(prose(10), "ab"[n % 2], str(n), "", n) for n in range(20)]
    copies = [texts[0]._replace(document="copy"), texts[1]._replace(label="a")]
    found = evaluate(texts + copies, "en", ["pronouns"], tokens=100)
    assert found.notes == ["Rows left out for repeating another’s text: 3."]


def test_shuffled_labels_keep_to_the_risk(prose):
    rng, rows = random.Random(0), [prose(10, ["we"] * (n % 3)) for n in range(40)]
    names, findings = ["token_bigrams", "type_token_ratio", "mean_word_length"], 0
    for _ in range(40):
        texts = [Text(text, rng.choice("ab"), str(n), "", n) for n, text in enumerate(rows)]
        findings += any(feature.distinguishable for feature in evaluate(texts, "en", names, tokens=100).features)
    assert findings <= 4


def test_the_quick_permutation_test_equals_refitting(prose):
    texts = [Text(prose(20), "ab"[n % 2], str(n), "", n) for n in range(12)]
    sample = balanced_sample(texts, "en", 100, rng := np.random.default_rng(0))
    features, labels = extract(sample.chunks, ["function_words"])[0], svm.relabellings(sample, rng)[:5]
    values = svm.scaled(features, np.ones(len(sample.sides), bool))[1]
    for row, accuracy in zip(labels, svm.relabelled_accuracies(features, sample.groups, labels), strict=True):
        scores = np.zeros(len(row))
        for held in (sample.groups == group for group in set(sample.groups)):
            known = values[~held]
            dual = np.linalg.solve(known @ known.T + np.eye(len(known)), (row - row.mean())[~held])
            scores[held] = values[held] @ known.T @ dual
        assert accuracy == pytest.approx(np.mean([np.mean(scores[row == side] * side > 0) for side in (-1, 1)]))


def test_a_saved_model_labels_new_documents(run, model, write, prose):
    rows = [[prose(30, HABITS["translated"]), "a"], [prose(30, HABITS["original"]), "b"], [prose(2), "c"]]
    passages = run("apply", write("new.csv", ["text", "document"], rows), "--model", model)["passages"]
    assert [it["label"] for it in passages] == ["translated", "original", "too little text"]


@pytest.mark.parametrize("options", [(), ("--domains", 2), ("--domains", 2, "--flat")])
def test_clusters_are_found_and_named(run, labelled, model, no_tagger, options):
    found = run("cluster", labelled, "--tokens", 400, "--model", model, *options)
    assert found["features"][-1]["name"] == "vote" and found["features"][-1]["accuracy"] >= 0.9


def test_a_table_without_labels_is_clustered_by_document(run, model, write, prose, no_tagger):
    labels = list(HABITS) * 8
    table = write("new.csv", ["text", "document"], [[prose(30, HABITS[it]), n] for n, it in enumerate(labels)])
    assert [it["label"] for it in run("cluster", table, "--lang", "en", "--model", model)["passages"]] == labels


def test_the_wanted_direction_of_a_memory_is_exported_unchanged(run, model, prose, tmp_path):
    labels = ["translated"] * 40 + ["original"] * 40 + ["translated"] * 2
    root = etree.fromstring(write_tmx([("Ein Satz.", prose(1, HABITS[label])) for label in labels], "de", "en-GB"))
    for number, unit in enumerate(root.iter("tu")):
        unit.set("tuid", str(number))
        etree.SubElement(unit, "prop", type="x-document").text = f"file{number // 40}"
    (tmx := tmp_path / "memory.tmx").write_bytes(etree.tostring(root))
    for source, target, kept in (("de", "en", range(40)), ("en", "de", range(40, 80))):
        found = run(
            "direction", tmx, "--from", source, "--to", target, "--model", model, "--export", tmp_path / "x.tmx"
        )
        assert [part["direction"] for part in found["parts"]] == ["de>en", "en>de", "too little text"]
        assert [int(unit.get("tuid")) for unit in etree.parse(tmp_path / "x.tmx").iter("tu")] == list(kept)


def test_corpora_are_ranked_by_fit_and_not_by_size(run, write, prose, tmp_path):
    job = write("job.csv", ["source"], [[prose(1, HABITS["translated"])] for _ in range(100)])
    (large := tmp_path / "large.txt").write_text(prose(3000, HABITS["original"]))
    (small := tmp_path / "small.tmx").write_bytes(write_tmx([("Satz", prose(300, HABITS["translated"]))], "de", "en"))
    best, worst = run("rank", job, large, small, "--lang", "en")["corpora"]
    assert (best["corpus"], worst["corpus"]) == (str(small), str(large))
    assert best["perplexity"] == pytest.approx(best["whole_perplexity"], rel=0.05)


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ([["A.", "original", "en"], ["B.", "", "en"]], (), "row 3: label is empty"),
        ([["A.", "original", "en"], ["B.", "Original", "English"]], (), "must hold two values"),
        ([["A.", "original", "??"]], (), "row 2: “??” is not a language"),
        ([["A.", "original", "en"]], ("--lang", "de"), "no row has any text in de"),
        ([["A.", "original", "en"]], ("--features", "colour"), "no feature set “colour”"),
    ],
)
def test_mistakes_are_named(tryandsee, write, rows, options, message):
    result = tryandsee("translationese", "evaluate", write("t.csv", COLUMNS[:3], rows), *options)
    assert result.exit_code == 1 and message in result.output


def test_only_a_model_is_read_as_one(tryandsee, labelled):
    assert "is not a model" in tryandsee("translationese", "apply", labelled, "--model", labelled).output
    assert "one of the files to read" in tryandsee("translationese", "train", labelled, "--model", labelled).output


@pytest.mark.parametrize("command", [("translationese", "evaluate"), ("posteditese",)])
def test_a_missing_extra_is_explained(tryandsee, labelled, monkeypatch, command):
    monkeypatch.setattr("reports.style.find_spec", lambda name: None)
    assert "pip install '.[style]'" in tryandsee(*command, labelled).output


def test_a_few_documents_that_fill_most_chunks_are_too_little_text(run, write, prose):
    rows = [[prose(18), label, "en", f"{label}{number}", ""] for label in HABITS for number in range(12)]
    rows += [[prose(13 * 17, habit), label, "en", name, ""] for name in "AB" for label, habit in HABITS.items()]
    found = run(
        "evaluate", write("texts.csv", COLUMNS, rows), "--tokens", 220, "--features", "function_words,token_unigrams"
    )
    assert [feature["verdict"] for feature in found["features"]] == ["too little text"] * 2
    [language] = found["languages"]
    assert "too little text" in language["headline"] and "more documents" in " ".join(language["notes"])


def test_the_result_leads_with_features_that_carry_no_topic(tryandsee, labelled):
    names = "token_unigrams,character_trigrams,function_words"
    lines = tryandsee("translationese", "evaluate", labelled, "--tokens", 400, "--features", names).stdout.splitlines()
    assert lines[0].startswith("English: The labels differ in style: function_words") and "function_words" in lines[2]
