"""What all the visits to one segment add up to."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from postedit.events import Event, Revise, Save, is_bulk
from postedit.observations import Exclusion
from postedit.versions import History
from postedit.visits import IDLE_LIMIT_MS, Visit, visits


class Work(NamedTuple):
    translator: int
    draw: str | None
    """The draw that the translation began from."""
    began_at: int
    text: str = ""
    """The translator's last text, whatever a reviewer did to it afterwards."""
    raw_ms: int | None = None
    active_ms: int | None = None
    discarded: bool | None = None
    discard_ms: int | None = None
    excluded: Exclusion | None = None


def work_on(
    events: Mapping[int, Sequence[Event]], versions: History, source_words: float, idle_limit_ms: int = IDLE_LIMIT_MS
) -> Work | None:
    """Sum up a segment's events, given by person. None if it was at most passed through."""
    visited = {person: visits(own, source_words, idle_limit_ms) for person, own in events.items()}
    return _sum_up(visited, _post_edits(events, versions))


def joint_work(
    work: Work | None,
    events: Mapping[int, Sequence[Event]],
    versions: History,
    source_words: float,
    idle_limit_ms: int = IDLE_LIMIT_MS,
) -> Work | None:
    """The same work, with that of every translator who built on it: the last of their texts, and all of their time."""
    if work is None or len(events) == 1:
        return work
    edits = _post_edits(events, versions)
    ids = {save.id for save in edits}
    editors = [own for own in events.values() if any(event.id in ids for event in own)]
    if len(editors) < 2:
        return work
    together = [visit for own in editors for visit in visits(own, source_words, idle_limit_ms)]
    return _sum_up({work.translator: together}, edits)


def _post_edits(events: Mapping[int, Sequence[Event]], versions: History) -> list[Save]:
    """The versions behind the current text that translators saved in visits, oldest first.

    A bulk edit amends its author's own text. On any other it is left out, as it would pass that text off as theirs.
    """
    edits: list[Save] = []
    amendable = None
    for save in reversed(versions.lineage):
        if not (isinstance(save, Revise) or is_bulk(save)):
            edits.append(amendable := save)
        elif is_bulk(save) and any(save in own and amendable in own for own in events.values()):
            edits[-1] = replace(edits[-1], text=save.text)
        else:
            amendable = None
    return edits


def _sum_up(visited: Mapping[int, list[Visit]], edits: Sequence[Save]) -> Work | None:
    saved_in = {visit.saved.id: (person, visit) for person, own in visited.items() for visit in own if visit.saved}
    if not edits:
        begun = [(person, visit) for person, own in visited.items() for visit in own if not visit.passed_through]
        if not begun:
            return None
        person, visit = min(begun, key=lambda found: (found[1].events[0].at, found[0]))
        return Work(person, visit.draw, visit.events[0].at, excluded=Exclusion.UNCONFIRMED)

    translator, first = saved_in[edits[0].id]
    own_edits = [save for save in edits if saved_in[save.id][0] == translator]
    own_visits = visited[translator]
    excluded = next((visit.excluded for visit in own_visits if visit.excluded), None)
    if not excluded and not any(save.confirmed for save in own_edits):
        excluded = Exclusion.UNCONFIRMED if own_edits == edits else Exclusion.HANDED_OVER
    work = Work(translator, first.draw, first.events[0].at, own_edits[-1].text or "", excluded=excluded)
    return _with_times(work, own_visits)


def _with_times(work: Work, own_visits: list[Visit]) -> Work:
    # Part of a segment's time would flatter its arm, so one untimed stretch of work leaves it all untimed.
    worked = [visit for visit in own_visits if not visit.passed_through]
    if any(visit.raw_ms is None for visit in worked):
        return work
    raw_ms = active_ms = 0
    discard_ms = None
    for visit in own_visits:
        if discard_ms is None and visit.discard_ms is not None:
            discard_ms = active_ms + visit.discard_ms
        raw_ms += visit.raw_ms or 0
        active_ms += visit.active_ms or 0
    work = work._replace(raw_ms=raw_ms, active_ms=active_ms)
    if any(visit.discarded is None for visit in worked):
        return work
    return work._replace(discarded=discard_ms is not None, discard_ms=discard_ms)
