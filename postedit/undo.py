"""A segment's events as they stand once some of them have been taken back."""

from collections.abc import Mapping

from msgspec.structs import replace

from postedit.events import Event, Save, Undo


def standing(events: Mapping[str, Event]) -> dict[str, Event]:
    """By id, the events that count: as if those that an `Undo` names had never been sent.

    A version that was built on an undone one is somebody's work, so it stays, and builds on what that one built on.
    What an undone version settled is a conflict again.
    """
    undone = {id_ for event in events.values() if isinstance(event, Undo) for id_ in event.undone}
    bases = {id_: save.base for id_ in undone if isinstance(save := events.get(id_), Save)}

    def beneath(version: str) -> str:
        for _ in bases:  # no chain is longer, and a faulty editor's may be a ring
            if version not in bases:
                break
            version = bases[version]
        return "" if version in undone else version

    return {
        id_: replace(event, base=beneath(event.base)) if isinstance(event, Save) and event.base in undone else event
        for id_, event in events.items()
        if id_ not in undone and not isinstance(event, Undo)
    }
