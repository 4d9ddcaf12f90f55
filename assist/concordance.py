"""Finds a phrase in the sources and targets of a translation memory."""

import re
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing

import regex

from assist.messages import Hit
from assist.tokens import fold
from postedit.tags import TAG, without_tags

TABLES = "CREATE TABLE IF NOT EXISTS pages (first INTEGER PRIMARY KEY, text BLOB NOT NULL);"
"""Many pairs to a row, since searching one long text is far quicker than searching many short ones."""
_BETWEEN_SIDES, _BETWEEN_PAIRS = b"\xfe", b"\xff"  # in no UTF-8 text
_MARKUP = re.compile(rf"{TAG.pattern}|</?[A-Za-z][^<>]*>")


def add(db: sqlite3.Connection, first: int, pairs: Sequence[tuple[str, str]]) -> None:
    """Index pairs whose places run on from the first."""
    text = _BETWEEN_PAIRS.join(
        _BETWEEN_SIDES.join(map(_key, (*_readings(source), *_readings(target)))) for source, target in pairs
    )
    db.execute("INSERT INTO pages VALUES (?, ?)", (first, text))


def places_with(db: sqlite3.Connection, query: str) -> Iterator[int]:
    """The places of the pairs that hold the query, the last first."""
    if not (key := _key(without_tags(query))):
        return
    with closing(db.execute("SELECT first, text FROM pages ORDER BY first DESC")) as pages:
        for first, text in pages:
            if key in text:
                holders = [place for place, pair in enumerate(text.split(_BETWEEN_PAIRS), first) if key in pair]
                yield from reversed(holders)


def hit(query: str, source: str, target: str) -> Hit:
    """The pair without its tags, and where the query stands in it."""
    pattern = regex.compile(r"\s+".join(map(regex.escape, without_tags(query).split())), regex.I | regex.FULLCASE)
    source, target = (next(filter(pattern.search, _readings(text)), without_tags(text)) for text in (source, target))
    return Hit(source, target, *([found.span() for found in pattern.finditer(text)] for text in (source, target)))


def _readings(text: str) -> Iterable[str]:
    """The ways to read past its tags: one may stand inside a word, as bold does, or between two, as a line break."""
    if "<" not in text and (text.isascii() or not TAG.search(text)):
        return (text,)
    return dict.fromkeys((without_tags(text), _MARKUP.sub("", text), " ".join(_MARKUP.sub(" ", text).split())))


def _key(text: str) -> bytes:
    """The language is not known here, and in Turkish the small I is ı."""
    return " ".join(fold(text).replace("ı", "i").split()).encode()
