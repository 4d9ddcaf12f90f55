"""Visits to a segment and their times, derived from events alone."""

from collections.abc import Iterable
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

from postedit.events import Aid, Aside, Close, Discard, Edit, Event, Offer, Open, Pause, Return, Revise, Save, is_bulk
from postedit.observations import Exclusion, capped_seconds

IDLE_LIMIT_MS = 120_000
EMPTY_FIELD_MS = 2_000
"""A field left empty this long is a discard. Replacing a selection empties it for an instant."""
GLANCE_MS = 2_000


class Visit(NamedTuple):
    events: list[Event]
    draw: str | None
    saved: Save | None
    raw_ms: int | None = None
    active_ms: int | None = None
    discarded: bool | None = None
    """None where the log cannot show a discard."""
    discard_ms: int | None = None
    """Active time from the start of the visit."""
    excluded: Exclusion | None = None
    """Why this visit takes the segment out of the trial."""

    @property
    def passed_through(self) -> bool:
        touched = self.saved is not None or any(isinstance(event, Edit | Discard) for event in self.events)
        return not touched and (self.raw_ms or 0) < GLANCE_MS


def visits(events: Iterable[Event], source_words: float, idle_limit_ms: int = IDLE_LIMIT_MS) -> list[Visit]:
    """One translator's visits to one segment, oldest first, from events in any order."""
    groups: list[list[Event]] = []
    returns = []
    for event in sorted(events, key=attrgetter("run", "seq")):
        if isinstance(event, Return):
            returns.append(event)
        elif not (isinstance(event, Offer | Revise | Aside) or is_bulk(event)):
            last = groups[-1][-1] if groups else None
            if last is None or last.run != event.run or isinstance(last, Close) or isinstance(event, Open):
                groups.append([event])
            else:
                groups[-1].append(event)
    found = [_editor_visit(group, idle_limit_ms) for group in groups]
    newest_return = max(returns, key=attrgetter("at", "run", "seq"), default=None)
    for event in returns:
        found.append(_returned_visit(event, event.total_ms if event is newest_return else 0, source_words))
    # Clocks jump, so they order runs but not the visits within one.
    run_starts: dict[str, int] = {}
    for visit in found:
        run_starts.setdefault(visit.events[0].run, visit.events[0].at)
    return sorted(found, key=lambda visit: run_starts[visit.events[0].run])


def _returned_visit(event: Return, total_ms: int | None, source_words: float) -> Visit:
    active_ms = None if total_ms is None else round(1000 * capped_seconds(total_ms / 1000, source_words))
    saved = None if event.text is None else event
    excluded = Exclusion.UNMATCHED if event.unmatched else Exclusion.OTHER_ORIGIN if event.other_origin else None
    return Visit([event], event.draw, saved, total_ms, active_ms, excluded=excluded)


def _editor_visit(events: list[Event], idle_limit_ms: int) -> Visit:
    first, last = events[0], events[-1]
    draw = first.draw if isinstance(first, Open) else None
    saved = last if isinstance(last, Close) and last.text is not None else None
    other_mt = any(isinstance(event, Aid) and event.name == "other_mt" for event in events)
    excluded = Exclusion.OTHER_ORIGIN if other_mt else None
    times = [event.ms for event in events if event.ms is not None and not isinstance(event, Pause)]
    if not isinstance(first, Open) or len(times) < len(events) or times != sorted(times):
        return Visit(events, draw, saved, excluded=excluded)

    active = [0]
    for before, after in pairwise(times):
        active.append(active[-1] + min(after - before, idle_limit_ms))
    discard = _first_discard(events, times)
    discarded = None if first.level == "text" else discard is not None
    discard_ms = active[discard] if discarded and discard is not None else None
    return Visit(events, draw, saved, times[-1] - times[0], active[-1], discarded, discard_ms, excluded)


def _first_discard(events: list[Event], times: list[int]) -> int | None:
    emptied = None
    for place, event in enumerate(events):
        if emptied is not None and times[place] - times[emptied] >= EMPTY_FIELD_MS:
            return emptied
        if isinstance(event, Discard):
            return place
        if isinstance(event, Edit):
            emptied = place if event.length == 0 else None
    return None
