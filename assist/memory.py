"""The translation memory: fuzzy matches by word edit distance, and a concordance."""

import sqlite3
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from assist import bit_sets, concordance, word_index
from assist.messages import MemoryMatch
from assist.tokens import folded_words

Pair = tuple[str, str]

IN_RAM, TEMPORARY_FILE = ":memory:", ""
_AT_ONCE = 256
_TABLES = f"""
    PRAGMA page_size = 16384;
    PRAGMA cache_size = -512;
    PRAGMA journal_mode = WAL;
    PRAGMA journal_size_limit = 0;
    CREATE TABLE IF NOT EXISTS pairs (place INTEGER PRIMARY KEY AUTOINCREMENT, source TEXT, target TEXT);
    {word_index.TABLES}
    {concordance.TABLES}
"""


class Memory:
    """Pairs of source and target, in SQLite so that a large memory can stay on disk. Not for several threads at once.

    A match is one minus the word edit distance over the longer length. Case, punctuation and tags are not counted,
    but only an identical source reaches 100. Of equally good matches, the later pair comes first.
    """

    def __init__(self, pairs: Iterable[Pair] = (), path: Path | str = IN_RAM, *, kept_words: int = 0) -> None:
        """Each kept word makes matching quicker, for a bit of RAM a pair. No other may then `replace` in its file."""
        self._db = sqlite3.connect(path, check_same_thread=False)
        self.close = weakref.finalize(self, self._db.close)
        self._db.executescript(_TABLES)
        self._index = word_index.Reader(self._db, kept_words)
        self.add(pairs)

    def add(self, pairs: Iterable[Pair]) -> range:
        """Gives the new pairs' places."""
        with self._db:
            return self._append(iter(pairs))

    def remove(self, places: Iterable[int]) -> None:
        # The indexes may go on naming a place, as it is never used again.
        with self._db:
            self._db.executemany("DELETE FROM pairs WHERE place = ?", zip(places))

    def replace(self, pairs: Iterable[Pair]) -> None:
        """All or nothing. Others who read the same file see the old pairs until it is done."""
        self._index.forget()
        with self._db:
            for (table,) in self._db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
                self._db.execute(f"DELETE FROM {table}")
            self._append(iter(pairs))

    def pairs(self) -> list[Pair]:
        return self._db.execute("SELECT source, target FROM pairs ORDER BY place").fetchall()

    def sample(self, most: int) -> Iterator[Pair]:
        """Pairs from all over the memory."""
        step = (last := self._last_place()) // most + 1
        return filter(None, map(self._pair, range(1, last + 1, step)))

    def best_match(self, source: str, at_least: int = 50) -> int | None:
        """In per cent, or None if nothing reaches `at_least`."""
        return next((match.percent for match in self.matches(source, at_least, most=1)), None)

    def matches(
        self, source: str, at_least: int = 50, most: int = 3, barred: Callable[[Pair], bool] = lambda pair: False
    ) -> list[MemoryMatch]:
        words = _words(source)
        query, best = word_index.coded(words), dict[Pair, tuple[int, int]]()
        # A pair must beat this per cent and place.
        bar = max(1, at_least), 0
        with self._snapshot():
            for reach, candidates in word_index.candidates(self._index, query, bar[0]):
                places = bit_sets.highest_first(candidates)
                while (some := list(islice(places, _AT_ONCE))) and (reach, some[0]) > bar:
                    for hope, place in self._likely(query, some, bar[0]):
                        if (hope, place) < bar or (pair := self._pair(place)) is None:
                            continue
                        percent = _percent(Levenshtein.normalized_similarity(words, _words(pair[0])))
                        rank = 100 if pair[0] == source else min(99, percent), place
                        if rank > best.get(pair, bar) and not barred(pair):
                            best = dict(sorted((best | {pair: rank}).items(), key=lambda item: item[1])[-most:])
                            bar = min(best.values()) if len(best) == most else bar
        return [MemoryMatch(percent, *pair) for pair, (percent, _) in reversed(best.items())]

    def search(self, query: str, most: int) -> list[Pair]:
        """The latest pairs that hold the query, whatever its case, spacing and tags."""
        found: dict[Pair, None] = {}
        with self._snapshot():
            for pair in filter(None, map(self._pair, concordance.places_with(self._db, query))):
                found[pair] = None
                if len(found) == most:
                    break
        return list(found)

    def _likely(self, query: str, places: list[int], at_least: int) -> list[tuple[int, int]]:
        """The most that each can reach by the order of its words' codes, with its place, the best first."""
        coded, cutoff = word_index.coded_at(self._db, places), (at_least - 0.001) / 100
        scored = process.extract(
            query, coded, scorer=Levenshtein.normalized_similarity, score_cutoff=cutoff, limit=None
        )
        return [(_percent(similarity), place) for _, similarity, place in scored]

    def _append(self, pairs: Iterator[Pair]) -> range:
        first = place = self._last_place() + 1
        index = word_index.Writer(self._db)
        while some := list(islice(pairs, _AT_ONCE)):
            self._db.executemany("INSERT INTO pairs (source, target) VALUES (?, ?)", some)
            index.add(place, [word_index.coded(_words(source)) for source, _ in some])
            concordance.add(self._db, place, some)
            place += len(some)
        index.flush()
        return range(first, place)

    def _last_place(self) -> int:
        return int(self._db.execute("SELECT TOTAL(seq) FROM sqlite_sequence").fetchone()[0])

    def _pair(self, place: int) -> Pair | None:
        pair: Pair | None = self._db.execute("SELECT source, target FROM pairs WHERE place = ?", (place,)).fetchone()
        return pair

    @contextmanager
    def _snapshot(self) -> Iterator[None]:
        with self._db:
            self._db.execute("BEGIN")
            yield


def _words(source: str) -> list[str]:
    """A source with no words is like nothing but itself."""
    return folded_words(source) or [source]


def _percent(similarity: float) -> int:
    return int(100 * similarity + 0.001)
