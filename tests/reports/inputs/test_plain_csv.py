import csv
import io
import random

import pytest

from postedit.delimited import Dialect
from postedit.errors import InputError
from postedit.files import UserFile
from postedit.tables import read_table
from reports.inputs.plain_csv import plain_columns

TEXTS = [
    "",
    "",
    " ",
    "a",
    "ä漢😀",
    "1.5",
    "null",
    "#",
    "x^",
    "\ufeff",
    "\0",
    "\x85",
    "\\",
    "Source",
    *',;|\t"\r\n',
    "\r\n",
]
DAMAGE = [b"", b'"', b'""', b",", b";", b" ", b"\r", b"\n", b"\n\n", b"\xff"]


def written(rows, **style):
    csv.writer(text := io.StringIO(newline=""), **style).writerows(rows)
    return text.getvalue()


def untidy_file(rng):
    header, separator = ["source", "", "seconds", "note"][: rng.randint(1, 4)], rng.choice(",,;|\t")
    texts = rng.sample(TEXTS, rng.randint(2, len(TEXTS)))
    rows = [["".join(rng.choices(texts, k=rng.randint(0, 3))) for _ in header] for _ in range(rng.randint(0, 8))]
    rows.insert(rng.randint(0, len(rows)), rng.choice([header, [""] * len(header), ["Tür"] * len(header)]))
    text = written(
        [*rng.choice([[], [], [["Two\nlines"], []]]), header, *rows],
        delimiter=separator,
        lineterminator=rng.choice(["\n", "\n", "\r\n", "\r\n", "\r"]),
        quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    )
    text = text.replace(separator, f"{separator} ") if rng.random() < 0.05 else text
    data = bytearray(text.encode(rng.choice(["utf-8"] * 6 + ["utf-8-sig", "utf-16", "cp1252"]), "ignore"))
    for _ in range(rng.choice([0, 0, 1, 2])):
        place = rng.choice([rng.randrange(len(data)), len(data) - 1])
        data[place : place + rng.randint(0, 1)] = rng.choice(DAMAGE)
    return UserFile("t.csv", bytes(data))


def outcome(file, quickly=None):
    try:
        return read_table(file, ["source"], quickly)
    except InputError as error:
        return str(error)


@pytest.mark.parametrize("bytes_at_once", [1, 20, 10**6])
def test_any_file_gives_the_same_table_or_refusal_as_without_polars(monkeypatch, bytes_at_once):
    monkeypatch.setattr("reports.inputs.plain_csv._BYTES_AT_ONCE", bytes_at_once)
    rng, taken = random.Random(bytes_at_once), []

    def quickly(*arguments):
        taken.append(plain_columns(*arguments))
        return taken[-1]

    for _ in range(300):
        file = untidy_file(rng)
        assert outcome(file, quickly) == outcome(file), file
    assert sum(map(bool, taken)) > 50


@pytest.mark.parametrize("first", ["Größe", "size", "\ufeffsize", "x^2"])
@pytest.mark.parametrize("style", [{}, {"lineterminator": "\n"}, {"quoting": csv.QUOTE_ALL}])
def test_what_programs_write_is_plain(first, style):
    rows = [[first, 'a "b",\nc'], ["", "1"]]
    file = UserFile("t.csv", written([["source", "note"], *rows], **style).encode())
    assert plain_columns(file, file.encoding(), Dialect(","), 1, 2) == list(map(list, zip(*rows, strict=True)))
