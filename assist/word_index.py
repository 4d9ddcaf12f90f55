"""Narrows a memory down to the sources that could match: those of a fitting length that share enough words.

It is a signature file. Words share a few thousand codes, so no vocabulary is held, and a likeness worked out from codes
can only be too high.
"""

import sqlite3
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import chain, repeat

from msgspec.json import encode

from assist import bit_sets

TABLES = """
    CREATE TABLE IF NOT EXISTS coded (place INTEGER PRIMARY KEY, words TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS holders (feature INTEGER, block INTEGER, bits BLOB, PRIMARY KEY (feature, block));
"""
_CODES = 2039
_BLOCK = 8192
"""Places in one row of `holders`. A feature is a word's code or, below 0, a binary digit of the source's length."""
_LENGTH_DIGITS = 8
_LENGTH_FEATURES = range(-1, -1 - _LENGTH_DIGITS, -1)


def coded(words: Sequence[str]) -> str:
    """Each word as one character, so that RapidFuzz compares sentences as it would short strings."""
    return "".join(map(_code, words))


@lru_cache(2048)
def _code(word: str) -> str:
    return chr(1 + zlib.crc32(word.encode()) % _CODES)


class Writer:
    """Holds one block's bits until it is full, or until `flush`."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db, self._block = db, 0
        self._holders = defaultdict[int, int](int)

    def add(self, first: int, sources: Sequence[str]) -> None:
        """Index coded sources, whose places run on from the first."""
        self._db.executemany("INSERT INTO coded VALUES (?, ?)", enumerate(sources, first))
        for place, source in enumerate(sources, first):
            if place // _BLOCK != self._block:
                self.flush()
                self._block = place // _BLOCK
            bit, holders = 1 << place % _BLOCK, self._holders
            for feature in (*map(ord, set(source)), *_length_features(min(len(source), 2**_LENGTH_DIGITS - 1))):
                holders[feature] |= bit

    def flush(self) -> None:
        for feature, bits in sorted(self._holders.items()):
            key = feature, self._block
            for (earlier,) in self._db.execute("SELECT bits FROM holders WHERE feature = ? AND block = ?", key):
                bits |= int.from_bytes(earlier, "little")
            data = bits.to_bytes((bits.bit_length() + 7) // 8, "little")
            self._db.execute("REPLACE INTO holders VALUES (?, ?, ?)", (*key, data))
        self._holders.clear()


class Reader:
    """Reads which places hold a feature. Of the features last used, it keeps the blocks that can change no more."""

    def __init__(self, db: sqlite3.Connection, most_kept: int) -> None:
        self._db, self._most_kept = db, most_kept
        self._kept: dict[int, tuple[int, int]] = {}
        """The first block that may still grow, and the bits as they were last read."""

    def holders(self, feature: int) -> int:
        first, known = self._kept.pop(feature, (0, 0))
        data, last = bytearray(), first
        query = "SELECT block, bits FROM holders WHERE feature = ? AND block >= ? ORDER BY block"
        for last, bits in self._db.execute(query, (feature, first)):
            data += bytes((last - first) * _BLOCK // 8 - len(data)) + bits
        places = known | int.from_bytes(data, "little") << first * _BLOCK
        self._kept[feature] = last, places
        if len(self._kept) > self._most_kept:
            del self._kept[next(iter(self._kept))]
        return places

    def forget(self) -> None:
        self._kept.clear()


def candidates(index: Reader, query: str, at_least: int) -> Iterator[tuple[int, int]]:
    """Sets of the places that could match a coded source, each after the most that they can reach, the best first."""
    lengths = [index.holders(feature) for feature in _LENGTH_FEATURES]
    sets = (repeat(index.holders(ord(code)), times) for code, times in Counter(query).items())
    shared = bit_sets.tally(chain.from_iterable(sets))
    shortest = min((at_least * len(query) + 99) // 100, 2**_LENGTH_DIGITS - 1)
    left = bit_sets.above(lengths, shortest - 1)
    for count in range(min(len(query), 2 ** len(shared) - 1), 0, -1):
        if (most := 100 * count // len(query)) < at_least:
            return
        if places := bit_sets.above(shared, count - 1) & left:
            left ^= places
            yield most, places ^ (places & bit_sets.above(lengths, 100 * count // at_least))


def coded_at(db: sqlite3.Connection, places: Sequence[int]) -> dict[int, str]:
    query = "SELECT place, words FROM JSON_EACH(?) JOIN coded ON place = value"
    return dict(db.execute(query, (encode(places).decode(),)))


@cache
def _length_features(length: int) -> list[int]:
    return [feature for power, feature in enumerate(_LENGTH_FEATURES) if length >> power & 1]
