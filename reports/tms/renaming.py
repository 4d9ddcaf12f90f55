"""Follows what a new sheet has renamed. A sheet has no ids, so they are made of its names, and change with them."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from reports.tms.snapshot import Member, Snapshot, Task

_Item = TypeVar("_Item", Task, Member)


def carried_over(
    before: Snapshot, after: Snapshot, files: Mapping[str, str], people: Mapping[str, str]
) -> tuple[dict[str, str], dict[str, str]]:
    """The manager's own links to files and to people, with the ids that the new sheet gives them."""
    tasks = _renamed(before.tasks, after.tasks, _is_same_task)
    # Another name on the same work may as well be another person, so only a new spelling is followed.
    members = _renamed(before.members, after.members, lambda old, new: old.name.casefold() == new.name.casefold())
    return _following(files, tasks), _following(people, members)


def _following(links: Mapping[str, str], new_ids: Mapping[str, str]) -> dict[str, str]:
    return {name: new_ids.get(id_, id_) for name, id_ in links.items()}


def _renamed(before: Sequence[_Item], after: Sequence[_Item], alike: Callable[[_Item, _Item], bool]) -> dict[str, str]:
    """The new id of each item that is gone, if it is like just one that is new, and no other is."""
    old, new = ({item.id: item for item in items} for items in (before, after))
    gone, come = [old[id_] for id_ in old.keys() - new], [new[id_] for id_ in new.keys() - old]
    pairs = [(one.id, other.id) for one in gone for other in come if alike(one, other)]
    claims = Counter(id_ for pair in pairs for id_ in pair)
    return {one: other for one, other in pairs if claims[one] == claims[other] == 1}


def _is_same_task(old: Task, new: Task) -> bool:
    """One of its names has changed. If that is the file's, the word count must show that it is no other file."""
    changed = [name for name in ("client", "project", "job", "file") if getattr(old, name) != getattr(new, name)]
    same_pair = (old.source_lang, old.target_lang) == (new.source_lang, new.target_lang)
    if changed == ["file"]:
        return same_pair and old.words is not None and old.words == new.words
    return same_pair and len(changed) == 1
