"""What each person did in one segment, as far as pay goes. It counts whether or not the trial can use it."""

from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple, Protocol

from postedit.events import Aid, Event, Pause, Return, Save, is_bulk, is_contested
from postedit.observations import capped_seconds
from postedit.versions import History
from postedit.visits import Visit, visits

DAY_MS = 86_400_000

State = Literal["confirmed", "late", "handed_over", "begun"]
"""How far a person got. `late` is a confirmation set aside, and `handed_over` a draft that another confirmed."""
Stretch = tuple[int, int]
"""A date, and the active milliseconds of the visit that ended then."""


class Made(Protocol):
    @property
    def created_at(self) -> int: ...


class Calendar(NamedTuple):
    """What the server knows of when things happened, in milliseconds since 1970."""

    project_made: int
    draws: Mapping[str, Made]
    arrivals: Mapping[str, int]
    """By event id."""
    earlier_idle_seconds: Sequence[Sequence[int]] = ()
    """Until when each earlier idle limit held, and the limit, oldest first."""

    def idle_limit_at(self, date: int, present_ms: int) -> int:
        return next((1000 * seconds for until, seconds in self.earlier_idle_seconds if date < until), present_ms)

    def date_of(self, visit: Visit) -> int:
        """When the visit ended. Only the editor's clock can date work done offline, so it is believed within reason."""
        last = visit.events[-1]
        earliest, arrival = (
            self.draws[visit.draw].created_at if visit.draw else self.project_made,
            self.arrivals[last.id],
        )
        if last.at < earliest - DAY_MS:  # a clock that was never set says nothing
            return arrival
        return min(max(last.at, earliest), arrival)


class Earning(NamedTuple):
    state: State
    confirmed_at: int | None
    """The date of the first confirmation that counts."""
    stretches: list[Stretch]
    """Oldest first. If no time was recorded there is one, of 0."""
    untimed: bool
    """Whether some of the work has no time."""
    draw: str | None
    """The draw that their translation began from."""
    inherited: bool
    """Whether they began from a translation that someone else had confirmed."""


class _Step(NamedTuple):
    """A visit, as pay sees it."""

    date: int
    visit: Visit
    save: Save | None
    """Its draft or confirmation. To confirm a text again makes no version, but counts here."""
    stands: bool
    """False if it met a lock or a hand-over, and the delivered text is not built on it."""
    depth: int
    """How many versions lie between it and the delivered text, or -1 if that is not built on it."""


def earnings(
    events: Mapping[int, Sequence[Event]],
    versions: History,
    late: Container[str],
    calendar: Calendar,
    source_words: float,
    idle_limit_ms: int,
) -> dict[int, Earning]:
    """What each person who visited the segment did there, from its events by person."""
    depths = {save.id: depth for depth, save in enumerate(versions.lineage)}
    steps = defaultdict[int, list[_Step]](list)
    for person, logged in events.items():
        for visit in visits(logged, source_words, idle_limit_ms):
            last = visit.events[-1]
            save = last if isinstance(last, Save) and (last.text is not None or last.confirmed) else None
            depth = depths.get(last.id, -1)
            stands = depth >= 0 or last.id not in late or is_contested(last)
            steps[person].append(_Step(calendar.date_of(visit), visit, save, stands, depth))
    confirmed_at = {
        person: min((step.date for step in own if step.stands and step.save and step.save.confirmed), default=None)
        for person, own in steps.items()
    }
    finished = any(date is not None for date in confirmed_at.values())
    found = {}
    for person, own in steps.items():
        saved = [step for step in own if step.save]
        counted = [step for step in saved if step.stands] or saved
        inherited = _built_on_others(events, person)
        returned = _returned_stretches(own, source_words)
        edited = [
            (step.date, _recorded_ms(step.visit, calendar.idle_limit_at(step.date, idle_limit_ms))) for step in own
        ]
        found[person] = Earning(
            "confirmed" if confirmed_at[person] is not None else _unconfirmed_state(saved, finished),
            confirmed_at[person],
            sorted(stretch for stretch in returned + edited if stretch[1]) or [(own[0].date, 0)],
            any(not returned if isinstance(step.save, Return) else _untimed(step.visit) for step in saved),
            min(counted, key=lambda step: (-step.depth, step.date)).visit.draw if counted else None,
            bool(counted) and all(step.save and step.save.base in inherited for step in counted),
        )
    return found


def _unconfirmed_state(saved: Sequence[_Step], finished: bool) -> State:
    if any(step.save and step.save.confirmed for step in saved):
        return "late"
    drafted = any(step.stands and not _filled_in(step.visit) for step in saved)
    return "handed_over" if drafted and finished else "begun"


def _recorded_ms(visit: Visit, idle_limit_ms: int) -> int:
    """An editor's active time, even where the visit was paused or its end is yet to come."""
    return sum(
        min(max(after.ms - before.ms, 0), idle_limit_ms)
        for before, after in pairwise(visit.events)
        if before.ms is not None and after.ms is not None and not isinstance(before, Pause)
    )


def _returned_stretches(steps: Sequence[_Step], source_words: float) -> list[Stretch]:
    """What each return added to the tool's running total. The newest total is the true one."""
    returns = [(event, step) for step in steps if isinstance(event := step.visit.events[0], Return) and step.stands]
    totals: list[Stretch] = []
    date = None
    for event, step in sorted(returns, key=lambda found: (found[0].at, found[0].run, found[0].seq)):
        if step.save or date is None:  # a tool's log may bring the time days after the text that took it
            date = step.date
        if event.total_ms is not None:
            totals.append((date, round(1000 * capped_seconds(event.total_ms / 1000, source_words))))
    stretches, reached = [], 0
    for date, total_ms in totals:
        if (added := min(total_ms, totals[-1][1]) - reached) > 0:
            stretches.append((date, added))
            reached += added
    return stretches


def _untimed(visit: Visit) -> bool:
    return visit.active_ms is None and not _filled_in(visit)


def _filled_in(visit: Visit) -> bool:
    """Whether the editor copied a repetition's translation in, which takes nobody any time."""
    return any(isinstance(event, Aid) and event.name == "propagation" for event in visit.events)


def _built_on_others(events: Mapping[int, Sequence[Event]], person: int) -> set[str]:
    """The versions that someone else confirmed, and all that descend from them."""
    if len(events) == 1:
        return set()
    children, waiting = defaultdict[str, list[str]](list), []
    for author, own in events.items():
        for event in own:
            if isinstance(event, Save) and event.text is not None:
                children[event.base].append(event.id)
                if event.confirmed and author != person and not is_bulk(event):
                    waiting.append(event.id)
    found = set()
    while waiting:
        found.add(version := waiting.pop())
        waiting += children.pop(version, ())
    return found
