"""The translation memory: fuzzy matches by word edit distance."""

import math
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import count

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from assist.messages import MemoryMatch
from assist.tokens import folded_words

_CODE_POINTS = sys.maxunicode + 1


class Memory:
    """Pairs of source and target. Of equally good matches, the later pair comes first.

    A match is one minus the word edit distance over the longer length. Case, punctuation and tags are not counted,
    but only an identical source reaches 100.
    """

    def __init__(self, pairs: Iterable[tuple[str, str]]) -> None:
        self.pairs = list(dict.fromkeys(reversed([(source, target) for source, target in pairs])))
        self._identical: dict[str, list[int]] = {}
        # Each word becomes one character, so that RapidFuzz compares sentences as it would short strings.
        codes = defaultdict[str, str](map(chr, (number % _CODE_POINTS for number in count(1))).__next__)
        coded = []
        for place, (source, _) in enumerate(self.pairs):
            self._identical.setdefault(source, []).append(place)
            coded.append("".join(map(codes.__getitem__, folded_words(source))))
        self._codes = dict(codes)
        self._coded = np.array(coded, dtype=object)
        self._lengths = np.fromiter(map(len, coded), np.int32, len(coded))
        words = np.frombuffer("".join(coded).encode("utf-32-le", "surrogatepass"), np.uint32)
        places = np.repeat(np.arange(len(coded), dtype=np.uint64), self._lengths)
        postings = np.sort(words.astype(np.uint64) << np.uint64(32) | places)
        self._holders = postings.astype(np.uint32)
        self._starts = np.searchsorted(postings, np.arange(len(codes) + 2, dtype=np.uint64) << np.uint64(32))

    def best_match(self, source: str, at_least: int = 50) -> int | None:
        """In per cent, or None if nothing reaches `at_least`."""
        return next((match.percent for match in self.matches(source, at_least, most=1)), None)

    def matches(self, source: str, at_least: int = 50, most: int = 3) -> list[MemoryMatch]:
        found = dict.fromkeys(self._identical.get(source, ()), 100)
        query = "".join(self._codes.get(word, "\0") for word in folded_words(source))
        if query and len(found) < most and at_least < 100:
            places = self._candidates(query, at_least)
            scored = process.extract(
                query,
                self._coded[places].tolist(),
                scorer=Levenshtein.normalized_similarity,
                score_cutoff=max(0, at_least - 0.001) / 100,
                limit=most + len(found),
            )
            for _, similarity, index in scored:
                found.setdefault(int(places[index]), min(99, int(100 * similarity + 0.001)))
        return [MemoryMatch(percent, *self.pairs[place]) for place, percent in found.items()][:most]

    def _candidates(self, query: str, at_least: int) -> np.ndarray:
        """Every pair that could reach `at_least`, found from the query's rarer words alone."""
        holders = {code: self._holders[self._starts[ord(code)] : self._starts[ord(code) + 1]] for code in set(query)}
        needed, unchecked, lists = math.ceil(at_least * len(query) / 100), len(query), list[np.ndarray]()
        for code, times in sorted(Counter(query).items(), key=lambda item: len(holders[item[0]])):
            # A match lacks few words, so it has some of the rarer ones. Two must be found, which few pairs pass.
            if unchecked < needed - 1 and lists:
                break
            lists.append(holders[code])
            unchecked -= times
        places, shared = np.unique(np.concatenate(lists), return_counts=True)
        lengths = self._lengths[places]
        possible = 100 * np.minimum(shared + unchecked, lengths) >= at_least * np.maximum(lengths, len(query))
        return np.asarray(places[possible])
