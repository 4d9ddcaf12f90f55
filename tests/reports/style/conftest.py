import random

import pytest

from postedit.observations import Observation
from tests.harness import table


@pytest.fixture
def tagger():
    tagging = pytest.importorskip("reports.style.tagging")
    try:
        for language in ("en", "de"):
            tagging.model_for(language)
    except tagging.UnavailableError as error:
        pytest.skip(str(error))


@pytest.fixture
def write(tmp_path):
    def write(name, columns, rows):
        (tmp_path / name).write_bytes(table(name, columns, rows).data)
        return tmp_path / name

    return write


@pytest.fixture
def prose():
    """prose(sentences, habit) is random English-like text. A habit is a list of words that it uses often."""
    rng = random.Random(0)
    function_words = ["the", "of", "a", "in", "and", "to", "it", "we", "was", "on", "but", "however", "this", "for"]
    nouns = ["".join(rng.choices("bdklmnrst", k=2)) + "".join(rng.choices("aeiou", k=2)) + "n" for _ in range(400)]

    def sentence(habit):
        words = [rng.choice(rng.choice([function_words + list(habit) * 4, nouns])) for _ in range(rng.randint(9, 16))]
        return " ".join(words).capitalize() + "."

    return lambda sentences=1, habit=(): " ".join(sentence(habit) for _ in range(sentences))


@pytest.fixture
def work():
    def work(segment, engine, target, translator="T1", document="job"):
        source = f"Source {document} {segment}"
        return Observation("", document, str(segment), translator, "de", "en", engine, source, "", target, 10)

    return work
