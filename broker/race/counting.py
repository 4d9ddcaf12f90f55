"""Brings a race's sums in line with its segments. Each counts once, as it stands now."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from broker.race.batches import Array, Entries
from broker.race.evidence import Case, Evidence
from broker.race.records import RaceSettings
from broker.race.state import State

PATIENCE_SEGMENTS = 2000
"""An unconfirmed segment is awaited until this many more have been opened. It still counts if it comes later."""
_REVISED_AT_ONCE = 10_000

Reader = Callable[[int], Entries]
"""Gives the opened segments from a number on."""


class Revised(NamedTuple):
    """Segments that the race has seen with other outcomes."""

    before: Entries
    after: Entries


def revise(state: State, revised: Revised) -> None:
    """Replace the terms of the segments that are in the sums, and give up the bounds that the change undermines."""
    before, after = (_known(state, entries).no_longer_awaited() for entries in revised)
    settled, frozen = state.settled, before.number < state.frozen
    _exchange(settled, before, after, frozen, state.settings)
    # No bound rests on the value of a segment that counted for nothing, or at its worst.
    relied_on = ~before.unconfirmed | (frozen & before.lost)
    change = Case.new(len(state.entrants), settled.case.start)
    _exchange(change, before, after, relied_on, state.settings)
    settled.case.effort.weaken(change.effort, state.risks.effort)
    settled.case.discards.weaken(change.discards, state.risks.discards)


def count(state: State, read: Reader) -> None:
    """Add the segments up to the first that is awaited to the sums, and count the rest on top of a copy."""
    entries, risks = read(state.frozen), state.risks
    if len(entries):
        state.opened = max(state.opened, int(entries.number[-1]) + 1)
    entries = _known(state, entries)
    awaited = entries.unconfirmed & entries.awaited & (entries.number >= state.opened - PATIENCE_SEGMENTS)
    split = int(awaited.argmax()) if awaited.any() else len(entries)
    state.settled.add(entries[:split].no_longer_awaited(), state.settings, risks=risks)
    state.frozen, state.tail = state.opened, None
    if split < len(entries):
        state.frozen, state.tail = int(entries.number[split]), state.settled.fork()
        state.tail.add(entries[split:], state.settings, risks=risks)
    state.case.hold(state.settings, risks)
    state.settled.case.take_bounds(state.case)


def start_case(state: State, start: int, read: Reader) -> None:
    """Let the verdicts rest on the segments from this number on."""
    state.settled.case = Case.new(len(state.entrants), start)
    if len(entries := frozen_entries(state, read, start)):
        state.settled.case.add(entries, state.settings, risks=state.risks)
    count(state, read)


def frozen_entries(state: State, read: Reader, start: int) -> Entries:
    """The segments from this number on that are in the sums, as they count there."""
    entries = _known(state, read(start))
    return entries[entries.number < state.frozen].no_longer_awaited()


def _exchange(sums: Evidence | Case, before: Entries, after: Entries, which: Array, settings: RaceSettings) -> None:
    """A part at a time, as the terms of a whole job take many times the room of its entries."""
    rows = np.flatnonzero(which)
    for entries, sign in ((before, -1), (after, 1)):
        for start in range(0, len(rows), _REVISED_AT_ONCE):
            sums.add(entries[rows[start : start + _REVISED_AT_ONCE]], settings, sign)


def _known(state: State, entries: Entries) -> Entries:
    """Without the draws that a retired engine took part in. They stay in the sums as they were."""
    if not state.retired:
        return entries
    entered = np.array([entrant.entered for entrant in state.entrants])
    return entries[np.flatnonzero(~(entries.draws.eligible & (entries.draws.epoch[:, None] < entered)).any(1))]
