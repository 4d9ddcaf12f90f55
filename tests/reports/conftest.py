import json

import pytest

from postedit.distance import edit_distance
from postedit.observations import Observation
from tests.harness import table


@pytest.fixture
def analyse(tryandsee):
    def report(*arguments):
        result = tryandsee("analyse", *arguments, "--format", "json")
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    return report


@pytest.fixture
def saved(tmp_path):
    """Writes rows, given as dictionaries, to a CSV file."""

    def save(rows, name="table.csv"):
        (tmp_path / name).write_bytes(table(name, list(rows[0]), [row.values() for row in rows]).data)
        return tmp_path / name

    return save


@pytest.fixture
def work():
    """Makes one observation in English to German."""

    def make(number, engine="a", mt="eins zwei", target="eins drei", translator="T", **fields):
        distance = edit_distance(mt, target) if engine else None
        row = Observation("", "doc", str(number), translator, "en", "de", engine, f"source {number}", mt, target, 10)
        return row._replace(**{"edit_distance": distance, **fields})

    return make
