"""What a reviewer is shown to have seen, when no stamp says which copy they worked in."""

from collections.abc import Iterable

from postedit.distance import edit_distance
from postedit.events import Close, Return, Undo
from server.round_trips.cases import Arrival, versions_in
from server.segments.versioning import Log

MOST_CHANGED = 0.5
"""The edit distance up to which a text is taken for a correction of the segment's only translation."""


class Seen:
    """The texts that a review left alone date its copy: it cannot be older than they are."""

    def __init__(self, segments: Iterable[tuple[Log, Arrival]], restored_at: int) -> None:
        """`restored_at` is 0 unless the project has come back from a backup."""
        self._restored_at = restored_at
        self._until, self._files = 0, set[str]()
        for log, arrival in segments:
            kept = [save for save in versions_in(log.stored) if save.text == arrival.returned.text]
            if kept and not arrival.is_raw and arrival.returned.text != arrival.original:
                first = min(kept, key=lambda save: log.arrivals[save.id])
                if isinstance(first, Return):  # the reviewer may have had that file from its sender, and not from us
                    self._files.add(first.run)
                elif isinstance(first, Close):  # after a restore it arrives again, long after it went out
                    self._until = max(self._until, min(first.at, log.arrivals[first.id]))

    def includes(self, log: Log, arrival: Arrival) -> bool:
        """Whether the copy held the segment's current text."""
        current, texts = arrival.history.current, versions_in(log.stored)
        if current is None:
            return True
        undos = [event for event in log.stored.values() if isinstance(event, Undo)]
        changed_at = max(log.arrivals[event.id] for event in (*texts, *undos))
        if changed_at <= self._until:
            return True
        if self._until < self._restored_at <= changed_at:  # the copy may hold texts that the restore has lost
            return False
        if current.run in self._files and changed_at == log.arrivals[current.id]:
            return True
        only = {save.text for save in texts} | {arrival.original or current.text} == {current.text}
        return only and edit_distance(current.text or "", arrival.returned.text) <= MOST_CHANGED
