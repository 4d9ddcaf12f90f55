from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from assist.memory import Memory
from assist.messages import MemoryMatch
from postedit.tags import Kind, Tag

PAIRS = [("Open the red valve.", "Abra la válvula roja."), ("***", "* * *"), ("打开红色阀门", "Open the red valve")]


@pytest.mark.parametrize(
    ("source", "percent"),
    [
        ("Open the red valve.", 100),
        ("open the red valve", 99),
        (f"Open the {Tag(1, Kind.ALONE).char}red valve.", 99),
        ("Open the blue valve.", 75),
        ("Close the door.", None),
        ("***", 100),
        ("", None),
        ("打开蓝色阀门", 83),
    ],
)
def test_best_match(source, percent):
    assert Memory(PAIRS).best_match(source) == percent


def test_an_empty_memory_matches_nothing():
    assert Memory([]).best_match("Open the valve.") is None


def test_the_later_translation_comes_first():
    memory = Memory([("a b c", "old"), ("a b c", "new"), ("a b c", "new")])
    assert memory.matches("a b c") == [MemoryMatch(100, "a b c", "new"), MemoryMatch(100, "a b c", "old")]
    assert [match.target for match in memory.matches("a b d")] == ["new", "old"]


sentences = st.lists(st.sampled_from("abcdef"), min_size=1, max_size=9)


@given(st.lists(sentences, max_size=30), sentences, st.integers(1, 100))
def test_the_index_misses_nothing_that_a_full_scan_finds(sources, query, at_least):
    def percent(source):
        longer = max(len(source), len(query))
        return 100 if source == query else 100 * (longer - Levenshtein.distance(source, query)) // longer

    expected = sorted({tuple(s): percent(s) for s in sources if percent(s) >= at_least}.values(), reverse=True)
    found = Memory((" ".join(source), "") for source in sources).matches(" ".join(query), at_least, most=30)
    assert [match.percent for match in found] == expected


def test_matches_and_hits_come_from_all_over_a_memory_that_grows_and_shrinks():
    memory = Memory((f"part {n} of kit {n % 7}", f"Teil {n}.") for n in range(8190))
    places = memory.add([("Oil the long chain daily", "Kette ölen"), *[("other", "anders")] * 2, ("Oil it", "Ölen")])
    assert memory.matches("oil the short chain daily") == [MemoryMatch(80, "Oil the long chain daily", "Kette ölen")]
    assert [match.target for match in memory.matches("part 12 of kit 5")] == ["Teil 12.", "Teil 8188.", "Teil 8181."]
    assert [target for _, target in memory.search("ÖLEN", most=30)] == ["Ölen", "Kette ölen"]
    assert memory.search("anders", most=30) == [("other", "anders")]
    assert memory.search("teil 3.", most=30) == [("part 3 of kit 3", "Teil 3.")]
    memory.remove(places[-1:])
    memory.add([("Dry it", "Trocknen")])
    assert memory.search("oil it", most=30) == []
    assert memory.matches("Oil it") == [MemoryMatch(50, "Dry it", "Trocknen")]


def test_sources_too_long_for_the_length_index_still_match():
    words = [f"w{n}" for n in range(700)]
    assert Memory([(" ".join(words), "lang")]).best_match(" ".join(words[:630])) == 90


def test_a_replacement_that_is_cut_short_leaves_the_old_memory(tmp_path):
    def cut_short():
        yield from [("Close the valve.", "Neu")] * 300
        assert reader.pairs() == PAIRS
        raise ConnectionError

    writer, reader = Memory(PAIRS, tmp_path / "memory"), Memory(path=tmp_path / "memory")
    with pytest.raises(ConnectionError):
        writer.replace(cut_short())
    assert (reader.pairs(), reader.best_match("Open the blue valve.")) == (PAIRS, 75)
    writer.replace([("Close the door.", "Neu")])
    assert (reader.search("valve", most=30), reader.best_match("Close the door.")) == ([], 100)


def test_kept_words_change_no_match_as_the_memory_grows_and_is_replaced(monkeypatch):
    monkeypatch.setattr("assist.word_index._BLOCK", 16)
    rng, plain, keeping = Random(0), Memory(), Memory(kept_words=12)

    def sentence():
        return " ".join(rng.choices("abcdefghijkl", k=rng.randint(2, 6)))

    for step in range(60):
        pairs, source = [(sentence(), str(rng.random())) for _ in range(rng.randint(0, 20))], sentence()
        for memory in (plain, keeping):
            (memory.replace if step == 40 else memory.add)(pairs)
        assert keeping.matches(source) == plain.matches(source)
