import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

pytest.importorskip("wordfreq", reason="needs the style extra")

from postedit.tags import Kind, Tag
from reports.style import tagging
from reports.style.chunks import Chunks
from reports.style.corpus import Corpus, tokens_of
from reports.style.features import FEATURE_SETS, extract
from reports.style.lexicon import UnavailableError
from reports.style.measures import MEASURES
from reports.style.perplexity import probabilities


def chunks_of(*texts, language="en"):
    corpus = Corpus(texts, language)
    return Chunks(corpus, [corpus.sentences([place]) for place in range(len(texts))], parse=True)


def values(name, text, language="en"):
    counts = FEATURE_SETS[name].of(chunks_of(text, language=language))
    return {counts.name(column): value for column, value in zip(counts.matrix.indices, counts.matrix.data, strict=True)}


@pytest.mark.parametrize(
    ("language", "text", "tokens"),
    [
        ("en", "“It’s fine”—we don’t mind.", "\" It 's fine \" - we do n't mind ."),
        ("en", "the 'best' of O'Neill", "the ' best ' of O'Neill"),
        ("en", f"Press {Tag(1, Kind.OPEN).char}OK{Tag(1, Kind.CLOSE).char}", "Press OK"),
        ("fr", "« L’homme qu’il voit »", "\" L' homme qu' il voit \""),
        ("es", "¿Qué tal?", "¿ Qué tal ?"),
        ("zh", "我们因为下雨，所以没有去。", "我们 因为 下雨 ， 所以 没有 去 。"),
    ],
)
def test_tokens(language, text, tokens):
    assert tokens_of([text], language) == [tokens.split()]


def test_sentences_end_at_stops_and_lines_but_not_at_initials():
    corpus = Corpus(["Mr. J. Smith left. Did he? Yes\nA heading", "", "Go."], "en")
    assert corpus.sentence_tokens.tolist() == [7, 3, 1, 2, 2]
    assert corpus.text_tokens.tolist() == [13, 0, 2]


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("type_token_ratio", "The cat saw the cat.", 4 / 6),
        ("log_type_token_ratio", "The cat saw the cat.", math.log(4) / math.log(6)),
        ("hapax_ratio", "The cat saw the cat.", 100 * math.log(6) / (1 - 2 / 4)),
        ("sampled_type_token_ratio", "a b " * 100, 2 / 42),
        ("mean_word_length", "A long word, 1984.", 3),
        ("syllable_ratio", "Banana split.", 2),
        ("long_words", "A university cat.", 1 / 3),
        ("mean_sentence_length", "Go home. Please stay here.", 3.5),
        ("mean_word_rank", "the xqzzy", (1 + 6000) / 2),
        ("mean_rank_of_listed_words", "the xqzzy", 1),
        ("repetitions", "The cat saw the cat.", 2 / 6),
        ("contractions", "We don't know and do not care, nor do they not.", 1 / 3),
        ("average_pmi", "a b a b", (math.log2(2 * 4 / 4) + math.log2(1 * 4 / 4)) / 2),
        ("threshold_pmi", "a b a b", 1 / 4),
        ("causal_connectives_per_sentence", "As a result, it fell. It rose.", 1 / 2),
        ("connectives", "It is as a\nresult but", 1 / 6),
    ],
)
def test_measures(name, text, value):
    assert MEASURES[name].of(chunks_of("Other text. It must not count.", text))[1] == pytest.approx(value)


@pytest.mark.parametrize(
    ("language", "name", "text", "value"),
    [
        ("en", "passive_ratio", "The house was built by Anna. She has sold it.", 1 / 2),
        ("de", "passive_ratio", "Das Haus wurde von Anna gebaut. Sie hat es verkauft.", 1 / 2),
        ("en", "mean_multiple_naming", "Harry Truman met Churchill in May.", 4 / 3),
        ("en", "explicit_naming", "He told her about Paris.", 2),
        ("en", "lexical_density", "The dog ate the big bone.", 4 / 6),
        ("en", "parse_tree_depth", "The dog ate the bone.", 2),
        ("en", "noun_variety", "The dog saw a dog and a cat.", 2 / 3),
        ("en", "prepositional_phrases", "The cat sat on the mat in the hall.", 2),
    ],
)
def test_measures_that_need_a_tagger(tagger, language, name, text, value):
    assert MEASURES[name].of(chunks_of(text, language=language))[0] == pytest.approx(value)


def test_feature_sets():
    assert values("character_trigrams", "ab c") == dict.fromkeys([" ab", "ab ", "b c", " c "], math.sqrt(1 / 2))
    assert values("function_words", "The cat, in addition") == dict.fromkeys(["the", "in", "in addition"], 1 / 5)
    assert values("punctuation_shares", "Yes, no, maybe!") == pytest.approx({",": 2 / 3, "!": 1 / 3})
    assert set(values("prefixes_and_suffixes", "Undo")) == {"u-", "un-", "-o", "-do"}
    assert set(values("positional_token_frequency", "We all go back home now.")) == {
        "first we", "second all", "antepenultimate home", "penultimate now", "last .",
    }  # fmt: skip
    assert set(values("cohesive_markers", "因为下雨，所以没有去。", "zh")) == {"因为", "所以"}


def test_all_features_share_one_pass_of_the_tagger(tagger, monkeypatch):
    calls, tag = [], tagging.tag
    monkeypatch.setattr(tagging, "tag", lambda *args, **options: calls.append(1) or tag(*args, **options))
    chunks = chunks_of("The dog of the house was fed.", "It barked.")
    found, skipped = extract(chunks, list(FEATURE_SETS))
    assert all(np.isfinite(measure.of(chunks)).all() for measure in MEASURES.values())
    assert (len(found), skipped, len(calls)) == (35, {}, 1)
    contextual = found["contextual_function_words"]
    assert "of the NN" in map(contextual.name, contextual.matrix.indices)


def test_any_text_in_any_language_gives_finite_features(no_tagger):
    @given(st.lists(st.text(max_size=40), min_size=1, max_size=3), st.sampled_from(["en", "zh", "fr", "th", "yo"]))
    def check(texts, language):
        chunks = chunks_of(*(f"{text} a" for text in texts), language=language)
        found, skipped = extract(chunks, list(FEATURE_SETS))
        assert len(found) >= 24 and "pos_trigrams" in skipped
        assert all(np.isfinite(counts.matrix.data).all() for counts in found.values())
        for measure in MEASURES.values():
            try:
                assert np.isfinite(measure.of(chunks)).all()
            except UnavailableError as error:
                assert "needs" in str(error)

    check()


@given(st.lists(st.integers(0, 4), min_size=1, max_size=30), st.lists(st.integers(0, 5), max_size=3))
def test_the_language_model_gives_a_distribution_after_any_history(training, history):
    chances = [probabilities(np.array(training), np.array([*history, last]), 6)[-1] for last in range(6)]
    assert min(chances) > 0 and sum(chances) == pytest.approx(1)
