"""Which version of a segment's target is current, whatever order the versions arrived in.

Every version is current, is a conflict, has the current text, or was replaced by someone who had seen it.
"""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from itertools import takewhile
from operator import attrgetter
from typing import NamedTuple

from postedit.events import Close, Event, Save


class History(NamedTuple):
    lineage: list[Save]
    """The current version, the one it was built on, and so on. Empty while the file's own target stands."""
    conflicts: list[Save]
    """Versions with another text that nothing has built on or settled, newest first."""

    @property
    def current(self) -> Save | None:
        return self.lineage[0] if self.lineage else None

    @property
    def dismissed(self) -> list[str]:
        """The problems that are dismissed for the current text. They lapse when it changes."""
        same_text = takewhile(lambda save: save.text == self.lineage[0].text, self.lineage)
        return next((list(save.dismissed) for save in same_text if save.dismissed is not None), [])


def history(events: Iterable[Event], late: Container[str] = ()) -> History:
    """Sort out one segment's versions. Those with ids in `late` met a lock, and stay conflicts until built on.

    Of two versions whose authors had not seen each other's, the newer is current and the other is a conflict.
    So a wrong clock can choose between them, but cannot hide either.
    """
    saves = {event.id: event for event in events if isinstance(event, Save) and event.text is not None}
    if len(saves) == 1 and next(iter(saves)) not in late:
        return History(list(saves.values()), [])
    replaced = _replaced_by_each(saves)
    newest_first = sorted(saves, key=lambda id_: (saves[id_].at, saves[id_].run, saves[id_].seq), reverse=True)
    timely = _heads([id_ for id_ in newest_first if id_ not in late], replaced)
    rivals = set(timely[1:])
    if any(id_ in late for id_ in saves):
        rivals.update(id_ for id_ in _heads(newest_first, replaced) if id_ in late)
    lineage: dict[str, Save] = {}
    step = timely[0] if timely else ""
    while step in saves and step not in lineage:
        lineage[step] = saves[step]
        step = saves[step].base
    current_text = saves[timely[0]].text if timely else None
    conflicts = [saves[id_] for id_ in newest_first if id_ in rivals and saves[id_].text != current_text]
    return History(list(lineage.values()), conflicts)


def _replaced_by_each(saves: Mapping[str, Save]) -> dict[str, set[str]]:
    """For each version, those that it directly takes the place of."""
    runs: dict[str, list[Save]] = defaultdict(list)
    # Two computers that make the same change have made one version, and whoever sees either has seen both.
    alike: dict[object, list[str]] = defaultdict(list)
    for save in sorted(saves.values(), key=attrgetter("seq")):
        runs[save.run].append(save)
        alike[_change(save)].append(save.id)

    def last_before(run: str, seq: int) -> list[str]:
        return [save.id for save in runs.get(run, []) if save.seq < seq][-1:]

    replaced = {}
    for id_, save in saves.items():
        parents = [save.base, *save.replaces]
        if save.base and save.base not in saves:
            # The base is on its way, or lost. All that is sure is that each editor had seen its own earlier text.
            run, _, seq = save.base.rpartition(":")
            parents += last_before(run, int(seq)) + last_before(save.run, save.seq)
        replaced[id_] = {twin for parent in parents if parent in saves for twin in alike[_change(saves[parent])]}
    return replaced


def _change(save: Save) -> object:
    return (save.text, save.base, save.replaces) if isinstance(save, Close) else save.id


def _heads(ids: list[str], replaced: Mapping[str, set[str]]) -> list[str]:
    """Those that none of the others has replaced, in order. Of versions that cite each other, the first is one."""
    superseded = _ancestors(ids, replaced)
    heads = {id_ for id_ in ids if id_ not in superseded}
    accounted_for = heads | _ancestors(heads, replaced)
    for id_ in ids:
        if id_ not in accounted_for:
            heads.add(id_)
            accounted_for |= _ancestors([id_], replaced)
    return [id_ for id_ in ids if id_ in heads]


def _ancestors(ids: Iterable[str], replaced: Mapping[str, set[str]]) -> set[str]:
    found: set[str] = set()
    waiting = list(ids)
    while waiting:
        parents = replaced[waiting.pop()] - found
        found |= parents
        waiting += parents
    return found
