"""The guessing game: can readers tell which texts were post-edited? (Daems, De Clercq and Macken 2017, section 4)"""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from postedit.observations import Observation
from postedit.tags import without_tags
from postedit.words import count_words
from reports.stats.arrays import numbered
from reports.stats.permutation import PERMUTATIONS, corrected_p_values
from reports.style import DISTINGUISHABLE, NOT_DISTINGUISHABLE, RISK, TOO_LITTLE_TEXT
from reports.style.matching import matches

MIN_WORDS = 6
"""A shorter segment gives a reader nothing to go by."""
MOST_TEXTS = 200
"""Of each kind."""
MIN_TEXTS = 10
"""Of each kind, for a test."""
ENOUGH_GUESSES = 100
"""With fewer, finding no difference means only that there are too few answers."""
_NAMES = {True: "PE", False: "HT"}


class Guess(NamedTuple):
    text: int
    post_edited: bool
    guessed_post_edited: bool


class Answer(NamedTuple):
    reader: str
    left: Guess
    right: Guess


@dataclass
class Category:
    """A row of a contingency table."""

    actual: str
    guessed: dict[str, int]
    precision: float | None
    recall: float | None


@dataclass
class Guessing:
    verdict: str
    readers: int
    guesses: int
    accuracy: float | None
    p_value: float | None
    texts: list[Category]
    pairs: list[Category]


def survey_texts(observations: Sequence[Observation], rng: np.random.Generator) -> list[tuple[str, bool]]:
    """Distinct texts and whether each was post-edited: as many of either kind, matched for translator and place."""
    plain = [row._replace(target=" ".join(without_tags(row.target).split())) for row in observations]
    times = Counter(row.target for row in plain)
    found = matches([row for row in plain if times[row.target] == 1 and count_words(row.target) >= MIN_WORDS], rng)
    chosen = [found[place] for place in rng.permutation(len(found))[:MOST_TEXTS]]
    return [(side[0].target, bool(side[0].engine)) for match in chosen for side in (match.scratch, match.post_edits)]


def draw_questions(post_edited: dict[int, bool], questions: int, rng: random.Random) -> list[tuple[int, int]]:
    """A coin decides each text's kind, so one answer says nothing of another. No text comes twice."""
    piles = [rng.sample([text for text, kind in post_edited.items() if kind == side], 2 * questions) for side in _NAMES]
    return [(rng.choice(piles).pop(), rng.choice(piles).pop()) for _ in range(questions)]


def tally(answers: Sequence[Answer]) -> Guessing:
    guesses = [guess for answer in answers for guess in (answer.left, answer.right)]
    p_value, verdict = _p_value(guesses), TOO_LITTLE_TEXT
    if p_value is not None and (p_value <= RISK or len(guesses) >= ENOUGH_GUESSES):
        verdict = DISTINGUISHABLE if p_value <= RISK else NOT_DISTINGUISHABLE
    return Guessing(
        verdict,
        len({answer.reader for answer in answers}),
        len(guesses),
        sum(guess.post_edited == guess.guessed_post_edited for guess in guesses) / len(guesses) if guesses else None,
        p_value,
        _contingency([[guess] for guess in guesses], ["PE", "HT"]),
        _contingency([[answer.left, answer.right] for answer in answers], ["PE-PE", "HT-HT", "PE-HT", "HT-PE"]),
    )


def _contingency(cases: list[list[Guess]], names: list[str]) -> list[Category]:
    actual = ["-".join(_NAMES[guess.post_edited] for guess in case) for case in cases]
    guessed = ["-".join(_NAMES[guess.guessed_post_edited] for guess in case) for case in cases]
    counts = Counter(zip(actual, guessed, strict=True))

    def share(name: str, among: list[str]) -> float | None:
        return counts[name, name] / among.count(name) if name in among else None

    return [
        Category(name, {other: counts[name, other] for other in names}, share(name, guessed), share(name, actual))
        for name in names
    ]


def _p_value(guesses: list[Guess]) -> float | None:
    """Two-sided. Texts are relabelled, not guesses: readers who agree on one odd text are one piece of evidence."""
    kinds = np.array(list({guess.text: guess.post_edited for guess in guesses}.values()), float)
    if min(kinds.sum(), len(kinds) - kinds.sum()) < MIN_TEXTS:
        return None
    votes = np.array([guess.guessed_post_edited for guess in guesses], float)
    leaning = np.bincount(numbered(guess.text for guess in guesses), votes - votes.mean())
    labels = np.vstack([kinds, np.random.default_rng(0).permuted(np.tile(kinds, (PERMUTATIONS, 1)), axis=1)])
    return float(corrected_p_values(np.abs(labels @ leaning)[:, None])[0])
