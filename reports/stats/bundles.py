"""Rows that a model cannot tell apart need only be counted, so most of a fit's work is done once for each bundle."""

from typing import NamedTuple

import numpy as np

from reports.stats.arrays import Codes, Floats, examples, paired, summed, varying


class Bundles(NamedTuple):
    """A bundle's rows have one unit of work and one length, in one text or in texts that were worked on alike.

    Such texts have as many rows of each unit and length. All that a fit gives their rows then differs only by the
    text's own effect, and to the fit they are one text.
    """

    of_rows: Codes
    text_of_rows: Codes
    example: Codes
    """A row of each."""
    text: Codes
    """With one number for texts that are alike."""
    length: Floats
    """The logarithm. It is 0 in a text whose rows are all as long, as the text's effect takes it up."""

    @classmethod
    def of(cls, units: Codes, text: Codes, words: Floats, words_code: Codes, weights: Floats) -> "Bundles":
        """Rows of one unit agree in every factor, block and cluster. Equal `words` have an equal code."""
        lengths = (words_code + 1) * varying(text, words_code)
        alike = _alike(text, units, lengths)[text] if weights.min() == weights.max() else text
        example = examples(of_rows := paired(paired(alike, units), lengths))
        length = np.log(np.maximum(words[example], 1))
        return cls(of_rows, text, example, alike[example], (length - length.mean()) * (lengths[example] > 0))

    def summed(self, of_rows: Floats) -> Floats:
        return summed(self.of_rows, of_rows)


def _alike(text: Codes, units: Codes, lengths: Codes) -> Codes:
    """Numbers the texts by their rows' units and lengths, in any order, through a sum of 64 random bits a row."""
    rng, sums = np.random.default_rng(0), np.zeros(text.max() + 1, np.uint64)
    of_units, of_lengths = (rng.integers(2**64, size=each.max() + 1, dtype=np.uint64) for each in (units, lengths))
    np.add.at(sums, text, of_units[units] * (of_lengths | 1)[lengths])  # an even factor would lose bits
    return np.unique(sums, return_inverse=True)[1]
