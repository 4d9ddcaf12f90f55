"""A segment in the journal: what the server last said, with the saves that it did not have on top."""

import sqlite3
from collections.abc import Iterator
from typing import Any

from msgspec import Raw, Struct
from msgspec.json import decode, encode
from msgspec.structs import replace

from postedit.events import Close
from postedit.protocol import SegmentState, Version
from postedit.versions import history


class ServedFile(Struct):
    """A `FileContent` whose segments are read one at a time, as those of a large file would fill the agent."""

    id: int
    name: str
    finished: bool
    segments: list[Raw]

    def states(self) -> Iterator[SegmentState]:
        return (decode(segment, type=SegmentState) for segment in self.segments)


def read_state(data: bytes) -> SegmentState:
    return decode(data, type=SegmentState)


def serve(db: sqlite3.Connection, file_id: int, served: SegmentState, old: tuple[bytes, bytes] | None) -> bool:
    """Store what the server says of a segment, given its old `served` and `state`. Says whether the state changed."""
    if old and served.shown is None:
        served = replace(served, shown=read_state(old[0]).shown)
    data = encode(served)
    return old != (data, data) and write_segment(db, file_id, served, old[1] if old else None)


def write_segment(db: sqlite3.Connection, file_id: int, served: SegmentState, old_state: bytes | None) -> bool:
    rows = db.execute("SELECT id, event, served FROM saves WHERE segment = ?", (served.id,)).fetchall()
    included = {id_ for id_, _, was_served in rows if was_served}
    state = served
    if len(included) < len(rows):
        state = _with_saves(served, {id_: decode(event, type=Close) for id_, event, _ in rows}, included)
    unopened = state.editable and state.in_trial and state.shown is None and not state.version
    data = encode(state)
    db.execute(
        "REPLACE INTO segments VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        (state.id, file_id, state.position, state.editable, state.confirmed, unopened, encode(served), data),
    )
    if changed := data != old_state:
        db.execute("REPLACE INTO changes (segment) VALUES (?)", (state.id,))
    return changed


def _with_saves(served: SegmentState, saves: dict[str, Close], included: set[str]) -> SegmentState:
    """The server's current version stands for all the saves that it had, except those that it lists as conflicts."""
    clashing = {version.id for version in served.conflicts}
    for version in [Version(served.version, served.target, served.confirmed), *served.conflicts]:
        if version.id and version.id not in saves:
            run, _, seq = version.id.rpartition(":")
            origin: dict[str, Any] = {"device": "server", "run": run, "seq": int(seq), "segment": served.id, "at": 0}
            saves[version.id] = Close(**origin, text=version.text, confirmed=version.confirmed)
    if head := saves.get(served.version):
        replaces = (*head.replaces, *(included - clashing - {head.id}))
        saves[head.id] = replace(head, replaces=replaces, dismissed=tuple(served.dismissed))
    lineage, rivals = versions = history(saves.values(), late=clashing)
    conflicts = [Version(rival.id, rival.text or "", rival.confirmed) for rival in rivals]
    if not lineage:
        return replace(served, conflicts=conflicts)
    current = lineage[0]
    state = replace(served, target=current.text, version=current.id, confirmed=current.confirmed)
    return replace(state, conflicts=conflicts, dismissed=versions.dismissed)
