"""Read-only connectors to translation management systems. Each gives a whole `Snapshot` or raises `InputError`."""

import importlib

from reports.tms.connection import Connection
from reports.tms.snapshot import Snapshot

__all__ = ["Connection", "Snapshot", "read_snapshot"]

_MOST_PAIRS = 20


def read_snapshot(connection: Connection) -> Snapshot:
    snapshot: Snapshot = importlib.import_module(f"{__name__}.{connection.kind}").read(connection)
    if not snapshot.tasks:
        snapshot.notes.append("No file was found. Check the language pair, and that the account is in the project.")
        if pairs := [f"{source} to {target}" for source, target in sorted(connection.passed_over)]:
            listed = ", ".join(pairs[:_MOST_PAIRS]) + (" and others" if pairs[_MOST_PAIRS:] else "")
            snapshot.notes.append(f"These language pairs were passed over: {listed}.")
    # A person works on many tasks, and an item comes twice if the list grows between two pages.
    return Snapshot(
        list({task.id: task for task in snapshot.tasks}.values()),
        list({member.id: member for member in snapshot.members}.values()),
        list(dict.fromkeys(snapshot.rates)),
        sorted(set(snapshot.edits), key=lambda edit: (edit.at, edit.id)),
        list(dict.fromkeys(snapshot.notes)),
    )
