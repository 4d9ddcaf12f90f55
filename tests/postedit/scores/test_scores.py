import csv
import gzip
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sacrebleu.metrics import BLEU, CHRF, TER
from sacrebleu.metrics.lib_ter import BeamEditDistance

from postedit.scores import score_pairs, signature, tokenise
from postedit.scores.ter_alignment import Aligner
from postedit.tags import Kind, Tag
from tests.postedit.scores.oracle import sacrebleu_scores

OPEN, CLOSE = Tag(1, Kind.OPEN).char, Tag(1, Kind.CLOSE).char
PIECES = [
    *"ab.,-15' \n\t\u00a0\0(/…é猫のカー。！กั\U00020000",
    "'s",
    "e\u0301",
    "&amp;",
    "&quot;",
    "lt;",
    "<skipped>",
    OPEN,
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


def assert_as_sacrebleu(pairs, language=""):
    scores = score_pairs([mt for mt, _ in pairs], [post_edit for _, post_edit in pairs], language)
    for pair, *ours in zip(pairs, scores.ter_edits, scores.ter_words, scores.chrf, scores.bleu, strict=True):
        assert ours == pytest.approx(sacrebleu_scores(*pair, language), abs=1e-10), pair


@given(TEXTS, st.sampled_from(["", "It is John's."]))
def test_an_untouched_proposal_has_no_edits(text, end):
    assert score_pairs([text + end], [text + end]).ter_edits.tolist() == [0]


def scrambled(seed, words, vocabulary, changes, block):
    """A text, and the same after blocks were moved, dropped and added."""
    rng = random.Random(seed)
    before = [f"w{rng.randrange(vocabulary)}" for _ in range(words)]
    after = list(before)
    for _ in range(changes):
        start, length, kind = rng.randint(0, len(after)), rng.randint(1, block), rng.random()
        moved = (
            after[start : start + length] if kind < 0.6 else [f"w{rng.randrange(vocabulary)}" for _ in range(length)]
        )
        if kind < 0.8:
            del after[start : start + length]
        if kind > 0.15:
            place = rng.randint(0, len(after))
            after[place:place] = moved
    return " ".join(before), " ".join(after)


@pytest.mark.parametrize(
    ("mt", "post_edit", "expected"),
    [
        ("", "", (0, 0, 0, 0, 0, 0)),
        (" ", "\t", (1, 0, 0, 0, 0, 0)),
        ("", "zwei Wörter", (1, 2, 2, 1, 0, 0)),
        ("zwei Wörter", "", (1, 2, 0, 1, 0, 0)),
        ("a b c", "d", (1, 3, 1, 3, 0, 0)),
        ("cafe\u0301", "café", (0, 0, 1, 0, 100, 100)),
        ("5 km", "5\u00a0km", (0.25, 0, 2, 0, 100, 100)),
        ("a", "A", (1, 1, 1, 1, 0, 0)),
        (OPEN + CLOSE, OPEN + CLOSE, (0, 0, 2, 0, 100, 100)),
        (OPEN, CLOSE, (1, 1, 1, 1, 0, 0)),
    ],
)
def test_edge_cases(mt, post_edit, expected):
    scores = score_pairs([mt], [post_edit])
    found = scores.edit_distance, scores.ter_edits, scores.ter_words, scores.hter, scores.chrf, scores.bleu
    assert np.concatenate(found) == pytest.approx(expected)


def test_no_pairs():
    assert len(score_pairs([], [])) == 0


@pytest.mark.parametrize(
    ("text", "language", "tokens"),
    [
        (f"{OPEN}Save{CLOSE} 1,000.5 km, now!", "en", [OPEN, "Save", CLOSE, "1,000.5", "km", ",", "now", "!"]),
        ("猫がいる。OK", "ja-JP", [*"猫がいる。", "OK"]),
        ("แมว", "th", [*"แมว"]),
        ("我用Python。", "zh-Hans", ["我", "用", "Python", "。"]),
    ],
)
def test_tokenise(text, language, tokens):
    assert tokenise(text, language) == tokens


@pytest.mark.parametrize("language", ["en", "zh", "ja"])
@given(st.lists(st.tuples(TEXTS, TEXTS), min_size=5, max_size=20))
def test_odd_text_scores_as_in_sacrebleu(language, pairs):
    assert_as_sacrebleu(pairs, language)


def test_a_large_alphabet_scores_as_in_sacrebleu():
    characters = [chr(0x4E00 + number) for number in range(3000)]
    texts = ["".join(characters[start : start + 20]) for start in range(0, 3000, 20)]
    assert_as_sacrebleu([(text, text[:9] + "的" + text[11:]) for text in texts], "zh")


@settings(max_examples=150)
@given(st.integers(), st.integers(1, 22), st.sampled_from([2, 4, 30]), st.integers(1, 5))
def test_shifts_break_ties_as_in_sacrebleu(seed, words, vocabulary, changes):
    assert_as_sacrebleu([scrambled(seed, words, vocabulary, changes, 5)])


@given(st.integers(), st.integers(1, 150), st.integers(1, 150), st.sampled_from(["ab", "abcdefghijklmnop"]))
def test_the_beam_gives_sacrebleus_distance(seed, rows, columns, alphabet):
    text = "".join(random.Random(seed).choices(alphabet, k=200))
    hypothesis, reference = text[:rows], text[40 : 40 + columns]
    distance, trace = BeamEditDistance(list(reference))(list(hypothesis))
    alignment = Aligner(rows, reference, beam=True).align(hypothesis)
    assert alignment.distance == distance
    assert list(alignment.wrong_in_hypothesis) == [step != " " for step in trace if step != "i"]
    assert list(alignment.wrong_in_reference) == [step != " " for step in trace if step != "d"]


def numbered(*ranges):
    return " ".join(f"w{number}" for start, end in ranges for number in range(start, end))


@pytest.mark.parametrize(
    "pair",
    [
        pytest.param((numbered((0, 23)), numbered((11, 23), (0, 11))), id="block longer than a shift"),
        pytest.param((numbered((0, 51)), numbered((1, 51), (0, 1))), id="farthest shift"),
        pytest.param((numbered((0, 52)), numbered((1, 52), (0, 1))), id="too far to shift"),
        pytest.param((numbered((0, 45)), numbered((30, 75))), id="match outside the beam"),
        pytest.param((numbered((100, 102)), numbered((0, 130))), id="widened beam"),
        pytest.param(scrambled(1, 36, 2, 12, 9), id="candidates run out"),
        pytest.param((numbered((0, 410)), numbered((0, 370), (374, 380), (370, 374), (500, 560))), id="long"),
    ],
)
def test_limits_are_sacrebleus(pair):
    assert_as_sacrebleu([pair])


def real_pairs(shared):
    tables = [(path, "target") for path in sorted(shared.glob("data/*/segments.csv.gz"))]
    for path, column in [*tables, (shared / "data/multienja/texts.csv.gz", "pe")]:
        with gzip.open(path, "rt", encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file):
                yield row.get("target_lang", "ja"), (row["mt"], row[column])


@pytest.mark.parametrize("step", [40, pytest.param(1, marks=pytest.mark.optin)])
def test_real_post_edits_score_as_in_sacrebleu(shared, step):
    by_language = {}
    for language, pair in list(real_pairs(shared))[::step]:
        if step == 1 or language != "ja" or len(pair[1]) < 60:
            by_language.setdefault(language, []).append(pair)
    assert len(by_language) > 5
    for language, pairs in by_language.items():
        assert_as_sacrebleu(pairs, language)


def test_corpus_scores_come_from_summed_counts():
    mts, post_edits = zip(*(scrambled(seed, seed % 12, 9, 2, 3) for seed in range(60)), strict=True)
    expected = [metric.corpus_score(mts, [post_edits]).score for metric in (TER(), CHRF(), BLEU())]
    hter, chrf, bleu = score_pairs(mts, post_edits).corpus()
    assert [100 * hter, chrf, bleu] == pytest.approx(expected)


def test_processes_repeats_and_mixed_languages_keep_the_order():
    pairs = [scrambled(seed % 3000, 30, 500, 1, 3) for seed in range(3200)] + [("ねこです", "いぬです")]
    mts, post_edits = zip(*pairs, strict=True)
    scores = score_pairs(mts, post_edits, ["de", "cs"] * 1600 + ["ja"], processes=2)
    assert (scores.counts[:-1] == score_pairs(mts[:-1], post_edits[:-1]).counts).all()
    assert (scores.ter_edits[-1], scores.ter_words[-1]) == (2, 4)


def test_the_signature_names_the_tokenisers():
    assert "tok:tercom|" in signature("de") and "tok:13a" in signature("de")
    assert "tok:zh" in signature("zh-TW")
    assert "tok:tercom+char" in signature("ja") and "tok:char" in signature("th")
