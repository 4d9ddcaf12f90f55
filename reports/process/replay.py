"""Plays a passage's edits again, to check them against its text and to find the word behind each key and fixation."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from postedit.tags import labelled
from reports.process.logs import SOURCE, TARGET, UNKNOWN, Fixation, Hand, Passage, Visit

NOWHERE = -1
_NOT_IN_KD = re.compile(f"[\\s_\"'{UNKNOWN}]")


class Strokes(NamedTuple):
    """Columns with a row for each character inserted or deleted in one visit."""

    ms: np.ndarray
    cursors: np.ndarray
    signs: np.ndarray
    """1 for an insertion and -1 for a deletion."""
    chars: list[str]
    places: np.ndarray
    """Where in the final text the character, or the gap that it left, ended up."""

    @classmethod
    def of(cls, ms: list[int], cursors: list[int], signs: list[int], chars: list[str], places: list[int]) -> "Strokes":
        return cls(
            np.array(ms, np.int64),
            np.array(cursors, np.int64),
            np.array(signs, np.int8),
            chars,
            np.array(places, np.int64),
        )


class Replay(NamedTuple):
    strokes: list[Strokes]
    seen: list[int]
    """For each fixation, its place in the source or in the final text."""
    rebuilt: bool | None
    """Whether the edits give the text that the log ends with. None if it cannot be checked."""
    origins: Counter[Hand | None] | None = None
    """The final text's characters by what put them there. None is the proposal, or an edit outside the log."""
    changed: int = 0
    """The edit distance from the first text to the last."""
    missed: int = 0
    """The edit distance from what the edits give to what the log says was left."""


class _Field:
    """A text whose characters are numbered as they appear, kept on both sides of the cursor."""

    def __init__(self) -> None:
        self.chars: list[str] = []
        self.hands: list[Hand | None] = []
        self.left: list[int] = []
        self.right: list[int] = []
        self.heirs: dict[int, int] = {}

    def numbers(self) -> list[int]:
        return self.left + self.right[::-1]

    def text(self) -> str:
        return "".join(map(self.chars.__getitem__, self.numbers()))

    def at(self, position: int) -> int:
        """Gaze past the end of the text counts for its last character."""
        if position < len(self.left):
            return self.left[position]
        if self.right:
            return self.right[max(0, len(self.left) + len(self.right) - 1 - position)]
        return self.left[-1] if self.left else NOWHERE

    def move(self, position: int) -> None:
        left, right = self.left, self.right
        giver, taker, steps = (left, right, len(left) - position)
        if steps < 0:
            giver, taker, steps = right, left, -steps
        if steps:
            taker += giver[: -steps - 1 : -1]
            del giver[-steps:]

    def delete(self, position: int, count: int) -> list[int]:
        """Gives the numbers, last first. As in TPR-DB, a deletion belongs to the word on its left."""
        self.move(position + count)
        gone = self.left[position:][::-1]
        del self.left[position:]
        heir = self.left[-1] if self.left else self.right[-1] if self.right else len(self.chars)
        for number in gone:
            self.heirs[number] = heir
        return gone

    def insert(self, text: str, hand: Hand | None = None) -> range:
        numbers = range(len(self.chars), len(self.chars) + len(text))
        self.chars += text
        self.hands += [hand] * len(text)
        self.left += numbers
        return numbers

    def become(self, text: str) -> None:
        """Follow changes that the log does not hold, keeping what stayed."""
        if (old := self.text()) == text:
            return
        for step in reversed(list(Levenshtein.opcodes(old, text, score_hint=64))):
            if step.tag != "equal":
                self.delete(step.src_start, step.src_end - step.src_start)
                self.insert(text[step.dest_start : step.dest_end])

    def places(self) -> list[int]:
        """By number. The two entries past the last are for an heir that never came, and for `NOWHERE`."""
        places = [0] * (len(self.chars) + 1) + [NOWHERE]
        for place, number in enumerate(self.numbers()):
            places[number] = place
        for number, heir in reversed(self.heirs.items()):
            places[number] = places[heir]
        return places


def replay(passage: Passage) -> Replay:
    field, played, missed = _Field(), [], 0
    seen: list[int] = []
    for visit in passage.visits:
        if visit.before is not None:
            field.become(visit.before)
        played.append(_play(field, visit, seen))
        missed += 0 if visit.after is None else _distance(field.text(), visit.after)
    field.become(passage.final)
    places = field.places()
    by_number = np.array(places)
    fixations = (fixation for visit in passage.visits for fixation in visit.fixations)
    return Replay(
        [strokes._replace(places=by_number[strokes.places]) for strokes in played],
        [f.position if f.window == SOURCE else places[number] for f, number in zip(fixations, seen, strict=True)],
        not missed,
        Counter(map(field.hands.__getitem__, field.numbers())),
        _distance(passage.visits[0].before or "", passage.final) if passage.visits else 0,
        missed,
    )


def _distance(one: str, other: str) -> int:
    return Levenshtein.distance(one.strip(), other.strip(), score_hint=64)


def rebuilds_tokens(visit: Visit) -> bool | None:
    """For a .kd table, which loses spaces and quotation marks, and holds neither the MT nor the final text."""
    if visit.before is None or visit.after is None:
        return None
    field = _Field()
    for change in visit.changes:
        if change.deleted:
            field.delete(change.position, len(change.deleted))
        else:
            field.move(change.position)
            field.insert(change.inserted)
    return _NOT_IN_KD.sub("", field.text()) == _NOT_IN_KD.sub("", visit.after)


def _play(field: _Field, visit: Visit, seen: list[int]) -> Strokes:
    """Places are still the characters' numbers."""
    times: list[int] = []
    cursors: list[int] = []
    signs: list[int] = []
    numbers: list[int] = []
    fixations = iter(visit.fixations)
    waiting = next(fixations, None)
    free_ms = 0
    for change in visit.changes:
        # TPR-DB gives each character a millisecond of its own, and leaves one free after each deletion or insertion.
        ms = change.ms if change.ms > free_ms else free_ms
        if waiting and waiting.ms <= ms:
            waiting = _look(field, waiting, fixations, ms, seen)
        position = change.position
        if change.deleted and (gone := field.delete(position, len(change.deleted))):
            times += range(ms, ms + len(gone))
            cursors += range(position + len(gone) - 1, position - 1, -1)
            signs += [-1] * len(gone)
            numbers += gone
            ms = free_ms = ms + len(gone) + 1
        if count := len(change.inserted):
            if position != len(field.left):
                field.move(position)
            times += range(ms, ms + count)
            cursors += range(position, position + count)
            signs += [1] * count
            numbers += field.insert(change.inserted, change.hand)
            free_ms = ms + count + 1
    _look(field, waiting, fixations, float("inf"), seen)
    return Strokes.of(times, cursors, signs, list(map(field.chars.__getitem__, numbers)), numbers)


def _look(
    field: _Field, waiting: Fixation | None, fixations: Iterator[Fixation], until_ms: float, seen: list[int]
) -> Fixation | None:
    while waiting and waiting.ms <= until_ms:
        seen.append(field.at(waiting.position) if waiting.window == TARGET else NOWHERE)
        waiting = next(fixations, None)
    return waiting


def frames(passage: Passage) -> dict[str, object]:
    """For a page's player: steps of time, position, how many characters go (None for all), and those that come."""
    steps: list[tuple[int, int, int | None, list[str]]] = []
    start_ms = 0
    for visit in passage.visits:
        if visit.before is not None:
            steps.append((start_ms, 0, None, list(map(labelled, visit.before))))
        steps += [(start_ms + c.ms, c.position, len(c.deleted), list(map(labelled, c.inserted))) for c in visit.changes]
        start_ms += visit.length_ms
    return {"steps": steps, "length_ms": start_ms}
