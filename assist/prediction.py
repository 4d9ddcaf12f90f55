"""Completes what the translator has typed (Koehn 2009, section 3.1)."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from assist.agreement import consensus
from assist.evidence import Evidence
from assist.experience import Experience, Spelling
from assist.lattice import END, Lattice
from assist.messages import MemoryMatch
from assist.ranking import chances
from assist.tokens import ends_in_word, fold, is_spaced, is_word, tokens

MAX_SUGGESTED_TOKENS = 4
"""Few words at a time, so that reading a suggestion costs less than typing it."""
_GO_ON_CHANCE = 0.8
_KEPT_PREFIXES = 256

Words = tuple[str, ...]


class Predictor:
    """For one segment, with at least one output or match. `names` are more words to complete, best first."""

    def __init__(
        self,
        outputs: Sequence[str],
        experience: Experience,
        matches: Sequence[MemoryMatch] = (),
        names: Sequence[str] = (),
    ) -> None:
        texts = [*map(experience.corrected, outputs), *(match.target for match in matches)]
        # An exact match outvotes all the engines together; a poor one hardly counts.
        weights = [1 / len(outputs) for _ in outputs] + [3 * (match.percent / 100) ** 8 for match in matches]
        self.say = [weight / sum(weights) for weight in weights]
        self.lattice = Lattice(texts, consensus(texts))
        self.evidence = Evidence(self.lattice, self.say, experience)
        self._experience = experience
        self._names = {fold(name): name for text in names for name in tokens(text)}
        self._spellings = defaultdict[tuple[str, bool], Counter[Spelling]](Counter)
        for text, places in zip(texts, self.lattice.spans, strict=True):
            for place, (start, end) in enumerate(places):
                spelling = Spelling(text[start:end], text[start - 1].isspace() if place else is_spaced(text[start]))
                self._spellings[fold(spelling.text), not place][spelling] += 1
        self._capital = any(text[:1].isupper() for text in texts)
        self._costs: dict[Words, np.ndarray] = {}
        self._ranked = lru_cache(_KEPT_PREFIXES)(self._rank)

    def next_word(self, typed: Sequence[str]) -> str:
        """The likeliest token to follow these whole tokens."""
        words = tuple(map(fold, typed))
        return next((self._spell(word, words).text for word, _ in self._ranked(words) if word != END), "")

    def complete(self, prefix: str) -> str:
        """A few words to append to the prefix, which may end in mid-word."""
        words, completion = tuple(map(fold, tokens(prefix))), ""
        if ends_in_word(prefix):
            whole = self._finish(words[:-1], words[-1])
            if whole is None:
                return ""
            completion = _rest(whole, words[-1])
            words = (*words[:-1], fold(whole))
        for _ in range(MAX_SUGGESTED_TOKENS - 1 if completion else MAX_SUGGESTED_TOKENS):
            after_space = (prefix + completion)[-1:].isspace()
            # After a space, nothing follows that clings to the word before it, as a comma does.
            fitting = (
                pair for pair in self._ranked(words) if not after_space or self._may_follow_space(pair[0], words)
            )
            word, chance = next(fitting, (END, 1.0))
            text, spaced = self._spell(word, words)
            if word == END or (completion and chance < _GO_ON_CHANCE):
                break
            runs_on = is_spaced(word) and ends_in_word(prefix + completion)
            completion += f" {text}" if words and not after_space and (spaced or runs_on) else text
            words += (word,)
        return completion

    def costs(self, words: Words) -> np.ndarray:
        """The lattice's costs after these folded words. Typing mostly adds to a prefix that is already known."""
        known = next((length for length in range(len(words), 0, -1) if words[:length] in self._costs), 0)
        costs = self._costs[words[:known]] if known else self.lattice.start()
        if len(self._costs) > _KEPT_PREFIXES:
            self._costs = {}
        for length in range(known + 1, len(words) + 1):
            costs = self._costs[words[:length]] = self.lattice.advance(costs, words[length - 1])
        return costs

    def _rank(self, words: Words) -> list[tuple[str, float]]:
        candidates, evidence = self.evidence.weigh(words, self.costs(words))
        return sorted(zip(candidates, chances(evidence).tolist(), strict=True), key=lambda pair: -pair[1])

    def _finish(self, before: Words, letters: str) -> str | None:
        """The likeliest word that begins with the letters, which may be all of it."""
        word = next((word for word, _ in self._ranked(before) if word.startswith(letters)), None)
        name = next((name for folded, name in self._names.items() if folded.startswith(letters)), None)
        if word is None and name is None:
            word = self._experience.commonest_beginning(letters)
        return self._spell(word, before).text if word else name

    def _may_follow_space(self, word: str, before: Words) -> bool:
        return is_word(word) or self._spell(word, before).spaced

    def _spell(self, word: str, before: Words) -> Spelling:
        opening, within = self._spellings.get((word, True)), self._spellings.get((word, False))
        own = within if before else opening or within
        spelling = own.most_common(1)[0][0] if own else self._experience.spellings.get(word)
        if spelling is None:
            spelling = opening.most_common(1)[0][0] if opening else Spelling(word, False)
        if self._capital and not before and not opening:
            return spelling._replace(text=spelling.text[:1].upper() + spelling.text[1:])
        return spelling


def _rest(word: str, folded_letters: str) -> str:
    """Folding can change a word's length, as from ß to ss."""
    return next(word[cut:] for cut in range(len(word) + 1) if len(fold(word[:cut])) >= len(folded_letters))
