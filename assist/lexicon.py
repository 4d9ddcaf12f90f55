"""Which source and target words go together, from the sentence pairs that hold both."""

from collections.abc import Sequence

import numpy as np

from assist.tokens import folded_words

MAX_PAIRS = 10_000
_STEM_CHARS = 6


class Lexicon:
    def __init__(self) -> None:
        # For each stem, the numbers of the pairs that hold it, two bytes each. Most stems are rare.
        self._sides: tuple[dict[str, bytes], dict[str, bytes]] = ({}, {})
        self._pairs = 0

    def add(self, source: str, target: str) -> None:
        if self._pairs == MAX_PAIRS:
            return
        for holders, text in zip(self._sides, (source, target), strict=True):
            for stem in {word[:_STEM_CHARS] for word in folded_words(text)}:
                holders[stem] = holders.get(stem, b"") + self._pairs.to_bytes(2, "little")
        self._pairs += 1

    def association(self, source_words: Sequence[str], target_words: Sequence[str]) -> np.ndarray:
        """Dice's coefficient for folded words, less what chance gives and damped where the pairs are few."""
        sources, targets = (
            [self._as_bits(holders.get(word[:_STEM_CHARS], b"")) for word in words]
            for holders, words in zip(self._sides, (source_words, target_words), strict=True)
        )
        both = np.array([[(source & target).bit_count() for target in targets] for source in sources])
        rows, columns = (np.array([holders.bit_count() for holders in side]) for side in (sources, targets))
        by_chance = np.outer(rows, columns) / (self._pairs + 1)
        return np.asarray(2 * (both - by_chance) / (rows[:, None] + columns + 2)).clip(0)

    def _as_bits(self, numbers: bytes) -> int:
        held = np.zeros(self._pairs, bool)
        held[np.frombuffer(numbers, "<u2")] = True
        return int.from_bytes(np.packbits(held).tobytes())
