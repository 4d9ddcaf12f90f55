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
