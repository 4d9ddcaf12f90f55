"""A damaged file gets a result or a message, never a traceback. Job files have their own test, with the formats'."""

import io
import os
import random
import re
from contextlib import suppress

import pytest
from openpyxl import Workbook

from assist.glossary_files import read_glossary
from postedit.errors import InputError
from postedit.files import UserFile
from postedit.tables import read_table
from tests import damage
from tests.assist.test_glossary_files import TBX_3, TBX_2008

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 25))


def first_lines(count):
    return lambda data: b"".join(data.splitlines(keepends=True)[:count])


def few_events(data):
    """Keeps the keys, which must replay, and a hundred of each other empty element, so that damage hits all parts."""
    seen = {}

    def thin(found):
        seen[found[1]] = seen.get(found[1], 0) + 1
        return found[0] if seen[found[1]] <= 100 or found[1] in (b"Key", b"CharPos") else b""

    return re.sub(rb"<(\w+) [^<>]*/>", thin, data)


def first_unit(data):
    return data[: data.index(b"</unit>")] + b"</unit></job>"


@pytest.mark.parametrize(
    ("path", "shorten", "unit", "commands"),
    [
        ("zouhar2021/segments.csv.gz", first_lines(30), damage.CELLS, ["analyse", "score"]),
        ("toral2018_novel/segments.csv.gz", first_lines(60), damage.CELLS, ["analyse"]),
        ("taraxu_en_de/segments.csv.gz", first_lines(12), damage.CELLS, ["predict"]),
        ("lecontra/tables/P01_T01.kd.gz", first_lines(30), damage.CELLS, ["process"]),
        ("format_samples/translog_0.1.0.189_en-de.xml.gz", few_events, damage.XML, ["process"]),
        ("creamt/per/2br02b-t4-1-pe.per.gz", first_unit, damage.XML, ["process"]),
    ],
    ids=["post-edits", "times", "references", "kd", "Translog", "PET"],
)
def test_commands_survive_damaged_files(shared, tryandsee, tmp_path, path, shorten, unit, commands):
    sample, rng = UserFile.open(shared / "data" / path), random.Random(0)
    data, outcomes = shorten(sample.data), []
    for _ in range(ROUNDS):
        (file := tmp_path / sample.name).write_bytes(damage.damaged(data, unit, rng))
        for command in commands:
            result = tryandsee(command, file)
            assert result.exit_code == 0 or "Error: " in result.stderr
            outcomes.append(result.exit_code)
    assert 0 in outcomes


@pytest.mark.parametrize("sample", [TBX_2008, TBX_3], ids=["TBX 2008", "TBX 3"])
def test_a_damaged_glossary_gives_whole_terms_or_a_message(sample):
    rng, read = random.Random(0), []
    for _ in range(10 * ROUNDS):
        with suppress(InputError):
            terms = read_glossary(UserFile("a.tbx", damage.damaged(sample.encode(), damage.XML, rng)), "en", "de")
            assert all(term.source and term.target for term in terms)
            read += terms
    assert read, "some damage leaves terms to read"


def test_a_damaged_workbook_gives_its_own_rows_or_a_message():
    book, data, rng = Workbook(), io.BytesIO(), random.Random(0)
    for row in (["source"], ["Open the door."]):
        book.active.append(row)
    book.save(data)
    tables = []
    for _ in range(10 * ROUNDS):
        broken = bytearray(data.getvalue())
        broken[rng.randrange(len(broken))] = rng.randrange(256)
        with suppress(InputError):
            tables.append(read_table(UserFile("a.xlsx", bytes(broken)), ["source"]))
    assert tables, "damage to the archive's dates and the like does no harm"
    assert all(table.cells == [["Open the door."]] for table in tables)
